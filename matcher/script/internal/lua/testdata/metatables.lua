local Rank = {}
Rank.__index = Rank
local function rank(n) return setmetatable({n = n}, Rank) end
local function n(v) return type(v) == "table" and v.n or v end
function Rank:above(other) return self.n > other.n end
Rank.__add = function(a, b) return rank(n(a) + n(b)) end
Rank.__sub = function(a, b) return n(a) - n(b) end
Rank.__mul = function() return "mul", "dropped" end
Rank.__div = function() return "div" end
Rank.__mod = function() return "mod" end
Rank.__pow = function() return "pow" end
Rank.__unm = function(a) return rank(-a.n) end
Rank.__concat = function(a, b) return n(a) .. "|" .. n(b) end
Rank.__eq = function(a, b) return a.n == b.n and 1 end
Rank.__lt = function(a, b) return a.n < b.n end
Rank.__len = function() return 99 end
Rank.__call = function(self, ...) return self.n, ... end
Rank.__tostring = function(self) return "rank " .. self.n end

local one, two = rank(1), rank(2)
show(two:above(one), (one + two).n, (5 + one).n, one - "3", one * 1, 1 / one, one % one, one ^ 2, (-two).n)
show(one .. two, "a" .. "b" .. one, one .. "a" .. "b", 1 .. one .. 2)
show(one == rank(1), one ~= rank(1), one == two, one == 1, rawequal(one, rank(1)), #one)
show(one < two, one > two, one <= two, two <= one, one >= one)
Rank.__le = function() return nil end
show(one <= two)
show(one("x", "y")) show(pcall(two, 3)) show(tostring(two))
local function tail() return one(5) end
show(tail())
try(function() return one < 2 end)
try(function() return one < setmetatable({}, {__lt = function() return true end}) end)
show(one == setmetatable({n = 1}, {__eq = function() return true end}), one == setmetatable({n = 1}, {__eq = Rank.__eq}))
local ranks = {rank(3), one, two}
table.sort(ranks) show(ranks[1].n, ranks[3].n)

local defaults = setmetatable({given = false}, {__index = function(_, key) return key .. "?" end})
show(defaults.given, defaults.absent, defaults[1], rawget(defaults, "absent"))
local child = setmetatable({}, {__index = setmetatable({}, {__index = {deep = 1}})})
show(child.deep, child.none)
local cache = setmetatable({}, {__index = function(t, k) local v = k * 2 t[k] = v return v end})
show(cache[4], rawget(cache, 4))
for _ in ipairs(defaults) do show("ipairs is raw") end

local log = {}
local watched = setmetatable({old = 1}, {__newindex = function(t, k, v) log[#log + 1] = k rawset(t, k, v) end})
watched.old, watched.new = 2, 3
watched.new = nil
watched.new = 4
table.insert(watched, "raw")
show(unpack(log))
local store = {}
local proxy = setmetatable({}, {__newindex = store})
proxy.x = 1 show(proxy.x, store.x)
local circle = {}
setmetatable(circle, {__index = circle, __newindex = circle})
try(function() return circle.x end)
try(function() circle.x = 1 end)

local locked = setmetatable({}, {__metatable = "locked"})
show(getmetatable(locked), getmetatable({}), getmetatable(1), getmetatable(one) == Rank, getmetatable("").__index == string)
try(function() setmetatable(locked, {}) end)
show(getmetatable(setmetatable(rank(1), nil)))
function string.shout(s) return s:upper() .. "!" end
show(("gg"):shout(), ("x").len == string.len, ("x")[1])
show(tostring({}) == tostring({}), tostring(store) == tostring(store), tostring(store):match("^table: 0x%x+$") ~= nil)

setmetatable(_G, {__index = function(_, k) error("unknown global " .. k, 2) end, __newindex = function(_, k) error("new global " .. k, 2) end})
try(function() return misspelt end)
try(function() leaked = 1 end)
