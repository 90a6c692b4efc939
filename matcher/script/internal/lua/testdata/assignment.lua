local low, high = 1900, 1000
if low > high then low, high = high, low end
show(low, high)

local function ordered(a, b) if a > b then a, b = b, a end return a, b end
show(ordered(2, 1))

local a, b, c = 1, 2, 3
a, b, c = c, a, b show(a, b, c)
a, b = b, a + b show(a, b)
a, b, c = 0 show(a, b, c)
a, b = 1, 2, show("evaluated") show(a, b)
a, a = 1, 2 show(a)
local x, x = 1, 2 show(x)

local t, i = {10, 20, 30}, 1
i, t[i] = i + 1, 99 show(i, t[1], t[2])
t[i], i = 77, i + 1 show(i, t[2], t[3])
t[1], t[3] = t[3], t[1] show(unpack(t))
local old = t
t, t.x = {}, 5 show(t.x, old.x)
G, H = 1, 2
G, H = H, G show(G, H)

local function three() return 1, 2, 3 end
local p, q, r, s = three() show(p, q, r, s)
p, q, r = three(), 10 show(p, q, r)
p, q, r = 10, three() show(p, q, r)
p, q = (three()) show(p, q)

local shadow = 1
do local shadow = shadow + 1 show(shadow) end
show(shadow)
local function outer() return "outer" end
do local outer = function() return outer() .. "!" end show(outer()) end
local function factorial(n) if n <= 1 then return 1 end return n * factorial(n - 1) end
show(factorial(20))

for round = 1, 2 do local fresh show(fresh) fresh = round end

-- A call that changes an operand.
local total, ids, n = 1, {}, 1
local function add() total, n = total + 10, n + 1 return 100 end
total = total + add() show(total)
ids[n] = add() show(n, next(ids))
show(total .. add(), total == add(), total, add(), total)

local library = {tools = {}}
function library.tools.twice(v) return 2 * v end
function library.tools:self_and(v) return self == library.tools, v end
show(library.tools.twice(4), library.tools:self_and(5))
show(#{three()}, #{three(), three()}, #{(three())}, ({[1] = "keyed", "listed"})[1], ({"listed", [1] = "keyed"})[1])
