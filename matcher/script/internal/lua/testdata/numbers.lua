for _, text in ipairs{
  "1e3", "1E+3", "1e-3", "010", "08", "0x10", "0XfF", "-0x10", "0x", "0x1p4", "0x.8", "0b1", "0o7", "1_000", "0x1_0", " 12 ", "\t1\n", "1 2", "",
  " ", ".5", "5.", ".", "-.5e1", "+7", "--7", "- 7", "1e", "1e+", "e1", "12abc", "1,5", "1e400", "-1e400", "1e-400", "inf", "-Infinity", "nan",
  "76561198000000001", "9007199254740993", "123456789012345678901234567890", "0.1", "-0", "1f", "１",
} do
  show(text, tonumber(text), (pcall(function() return text + 0 end)))
end
show("010" + 0, "1e2" * "2", -"3", "10" / "4", "7" % "4", "2" ^ "3", 10 .. 20, "10" == 10, math.floor("3.7"), ("x"):rep("2"))
show(tonumber(nil), tonumber(true), tonumber({}), tonumber(12.5), tonumber("1.5", 10))
show(tonumber("ff", 16), tonumber("0xFF", 16), tonumber("zz", 36), tonumber("8", 8), tonumber(" 101 ", 2), tonumber(11, 2), tonumber("", 2))
show(tonumber("1.5", 16), tonumber("-1", 16), tonumber("+11", 2), tonumber("ffffffffffffffffff", 16))
try(function() tonumber("1", 99) end)
show(010, 0x1F, 0xA, 1e2, 1E-2, .5, 3., 00, 007.5, 0e0)

for _, x in ipairs{
  1, -1, 100, 0.1, 1 / 3, 2 / 3, 1e5, 1e13, 1e14, 1e15, 1e100, 99999999999999, 123456789012345, 2 ^ 31, 2 ^ 53, 2 ^ 63, 0.0001, 0.00001,
  0.1 + 0.2, 1500.25, 3.14159265358979, 1 / 0, -1 / 0, 5e-324, 76561198000000001, 1234567.1234567,
} do
  show(x, x .. "", table.concat{x}, string.format("%s %g %.3f %5.1e", x, x, x, x), string.len(x))
end
local zero = 0
show(-zero, 1 / -zero, zero == -zero, zero / zero == zero / zero, zero / zero < 1, zero / zero >= 1)
local keyed = {[zero] = "zero", [1] = "one", ["1"] = "text", [2 ^ 53] = "large", [1.5] = "half"}
show(keyed[-zero], keyed[1.0], keyed["1"], keyed[2 ^ 53], keyed[3 / 2])

for _, a in ipairs{7, -7, 7.5, 0, 1e18} do
  for _, b in ipairs{3, -3, 0.1, zero, 1 / zero} do show(a, b, a % b, a / b, math.fmod(a, b)) end
end
show(2 ^ 3 ^ 2, -2 ^ 2, 2 ^ -1, (-8) ^ (1 / 3), 0 ^ 0, not 1 == 2, 1 + 2 .. 3 + 4, 2 * 3 % 4, -3 % 5, 1 < 2 == true, #"abc" + 1)

for _, x in ipairs{0, 0.5, -0.5, 1, 2.5, -3.7, 100, 1e20, 1 / zero} do
  show(x, math.floor(x), math.ceil(x), math.abs(x), math.sqrt(x), math.modf(x))
  show(math.exp(x), math.log(x), math.log10(x), math.deg(x), math.rad(x), math.frexp(x))
  show(string.format("%.12f", math.abs(math.tanh(x) + math.atan(x) + math.atan2(x, 2))))
end
show(math.sin(1), math.cos(1), math.tan(1), math.asin(0.5), math.acos(0.5), math.sinh(1), math.cosh(1), math.pi, math.huge, math.ldexp(3, 4))
show(math.max(1, 5, 3), math.min(4, "2", 8), math.max(-1), math.pow(2, 10), math.log(8, 2))

-- Where the last bit decides.
for i = 0, 15 do
  show(i, math.floor(math.log10(10 ^ i)), math.floor(math.log(2 ^ i) / math.log(2)), math.floor(math.log(10 ^ i) / math.log(10)))
  show(math.floor((i ^ 3) ^ (1 / 3)), math.floor((i ^ 4) ^ 0.25), math.floor((i * i) ^ 1.5), math.ceil(math.log10(10 ^ -i)))
  show(string.format("%.17g %.17g %.17g", 10 ^ -i, 1.1 ^ i, 0.95 ^ i))
end
for gap = -800, 800, 37 do show(string.format("%.17g", 1 / (1 + 10 ^ (gap / 400)))) end
