local function counter()
  local n = 0
  return function() n = n + 1 return n end, function() return n end
end
local bump, read = counter()
local other = counter()
show(bump(), bump(), other(), read())

-- An upvalue stays shared after an error is caught.
local count = 0
local function increment() count = count + 1 end
pcall(error, "x") increment() show(count)
pcall(function() increment() error("x") end) count = count + 10 increment() show(count)
xpcall(function() local t; return t.x end, increment) show(count)

local kept
pcall(function() local v = 1 kept = function() v = v + 1 return v end error("x") end)
show(kept(), kept())

local made = {}
for i = 1, 3 do made[#made + 1] = function() i = i + 10 return i end end
for _, v in ipairs{"a", "b"} do made[#made + 1] = function() return v end end
local j = 0
while true do
  j = j + 1
  local k = j
  made[#made + 1] = function() return k, j end
  if j == 2 then break end
end
repeat local last = j; made[#made + 1] = function() return last end; j = j + 1 until last >= 3
for _, f in ipairs(made) do show(f()) show(f()) end

local function nest(a) return function(b) return function(c) a = a + 1 return a + b + c end end end
local nested = nest(1)
show(nested(10)(100), nested(20)(200))

local function loop(n) if n == 0 then return "done" end return loop(n - 1) end
show(loop(5000))

-- Varargs.
local function pass(...) return ... end
local function describe(first, ...) return first, select("#", ...), ... end
show(pass()) show(pass(nil, nil)) show((pass(1, 2))) show(pass(1, 2), pass(3, 4))
show(describe()) show(describe(1)) show(describe(1, nil, 3, nil))
show(select(2, "a", "b", "c")) show(select(-1, "a", "b")) show(select(5, "a")) show(select("2", "a", "b"))
try(function() select(0, "a") end)
try(function() select(-3, "a") end)
local function packed(...) return arg.n, arg[1], arg[2] end
show(packed("x", nil, "z"))
local function both(...) local first = ... return first, arg end
show(both(1))
local function captures(a, ...) local rest = {...} return function() a = a + #rest return a end end
show(captures(1, 2, 3)())
show(unpack({1, 2, 3}, 2)) show(unpack({1, 2}, -1, 3)) show(unpack({}, 3, 1)) show(#{unpack({}, 1, 7000)})

-- Loops.
for i = 3, 1, -1 do show(i) end
for i = 1, 0 do show("never") end
for x = 0.1, 0.5, 0.1 do show(string.format("%.17g", x)) end
for i = "1", "2" do show(i) end
for i = 1, 3 do local before = i i = i * 10 show(before, i) end
local function range(n) local i = 0 return function() i = i + 1 if i <= n then return i, i * i end end end
for i, square, none in range(2) do show(i, square, none) end
for k, v in next, {5, 6} do show(k, v) end
for i, v in ipairs{1, 2, nil, 4} do show(i, v) end
for i, v in ipairs{false, true} do show(i, v) end
local step, list = ipairs{"a", "b", "c"}
for i, v in step, list, 1 do show(i, v) end
for v in function(_, last) if last == nil then return false end end do show(v) end
