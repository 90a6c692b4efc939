local s = "eu-west-2"
for _, i in ipairs{-20, -3, -1, 0, 1, 4, 9, 10, 20, 2.9} do
  show(i, s:sub(i), s:sub(i, 5), s:sub(2, i), s:sub(i, i), s:byte(i))
  show(s:find("", i)) show(s:find("-", i, true)) show(s:byte(i, 3))
end
show(s:len(), #s, s:upper(), ("MiXed É"):lower(), ("josé"):upper(), s:reverse(), #"josé", ("ab"):rep(3), ("ab"):rep(0), ("ab"):rep(-1))
show(string.char(), string.char(72, 105, 0, 255), string.upper(12), string.sub(12345, 2, 3))
try(function() string.char(256) end)
show("a" < "b", "a" < "B", "a" < "ab", "" < "a", "10" < "9", "é" > "z", "a\0b" < "a\0c", "a" <= "a")
show("\65\066\0677", '\a\b\f\n\r\t\v\\\"\'', "line\
break", [[
long]], [==[a]]b]==], "\q")
--[[ a long
comment ]] show("after") --[==[ ]] ]==]

show(s:match("^(%a+)%-(%a+)%-(%d)$")) show(s:find("(w)(e)")) show(s:match("()west()")) show(s:match("x*")) show(s:find("t-"))
show(("  padded \t"):match("^%s*(.-)%s*$"), ("v1.20.3"):match("(%d+)%.(%d+)%.(%d+)"))
show(("THE (quick) fox"):find("%((%a+)%)")) show(("f(a(b)c)d"):match("%b()")) show(("'a' 'b'"):match("%b''"))
show(("the cat concatenates"):gsub("%f[%w]cat%f[%W]", "dog")) show(("THE (quick) fox"):find("%f[%a]%l+"))
show(('say "hi" now'):match("([\"'])(.-)%1")) show(("a$b^c"):find("$b^")) show(("a\0b"):find("%z")) show(("a.b"):find(".", 1, true))
show(("abc"):gsub("", "-")) show(("abc"):gsub("%w*", "x")) show(("abc"):gsub("^.", "")) show(("abc"):gsub(".", "%0%0", 2)) show(("abc"):gsub(".", "x", 0))
show(("$name is $age"):gsub("%$(%w+)", {name = "ana", age = 30})) show(("a b"):gsub("(%w) (%w)", "%2 %1")) show(("50"):gsub("0", "0%%"))
show(("abc"):gsub(".", function(c) if c ~= "b" then return c:byte() end end)) show(("abc"):gsub("()", "%1")) show(("a"):gsub("a", "%x"))
for key, value in ("mode=duel, map=dunes"):gmatch("(%w+)=(%w+)") do show(key, value) end
for field in ("a,,b"):gmatch("[^,]*") do show(field) end
for caret in ("^a^a"):gmatch("^a") do show(caret) end
for _, pattern in ipairs{"[a", "[^", "[]", "%", "(a", "a)", "%1", "(a%1)", "%b(", "%fa", "%0", ("(a?)"):rep(33)} do
  try(function() return (("a"):match(pattern)) end)
end
try(function() s:gsub(".", "%2") end)
try(function() s:gsub(".", {e = {}}) end)
try(function() string.gsub(s, ".", true) end)

show(("%d %5d %-5d| %05d %+d %x %X %o %c %%"):format(3.9, 42, 42, -42, 7, 255, 255, 8, 65))
show(("%f %.2f %8.3f %.0f %.0f %e %g %g %g"):format(1.5, 2.675, math.pi, 0.5, 1.5, 12345.678, 100000, 1e6, 0.00001))
show(("%s %s %6s %-6s| %.2s %6s"):format("a", 1.5, "ab", "ab", "abcdef", "é"), ("%d %i"):format("12", -3.9), ("%d"):format(2 ^ 53))
show(("%q"):format('a "b"\n\\\r\0é'), ("%5.1f %f %E"):format(1 / 0, -1 / 0, 1 / 0), ("no directive"):format(1))
show(("%#x %#X %#o %#x %#.0f %#g %#08x"):format(255, 255, 8, 0, 3, 1.5, 255))
try(function() string.format("%d", "x") end)
try(function() string.format("%s", nil) end)
try(function() string.format("%s", {}) end)
try(function() string.format("%s %s", 1) end)
try(function() string.format("%y", 1) end)
try(function() string.format("%100d", 1) end)
try(function() string.format("%------d", 1) end)
