local function list(t) show(#t, unpack(t)) end

local t = {5, 3, 8, 1}
t[#t] = nil
table.sort(t) list(t)
t[#t] = nil
show(table.remove(t)) list(t)
table.insert(t, 9) table.insert(t, 1, 0) list(t)
show(table.remove(t, 1), table.remove(t, 7), table.remove(t, 0)) list(t)
show(table.remove({})) show(select("#", table.remove({})), table.getn(t), table.maxn({1, [7.5] = 1, x = 1}), table.maxn({}))
table.insert(t, nil) list(t)
try(function() table.insert(t) end)
try(function() table.insert(t, 1, 2, 3) end)
try(function() table.insert(nil, 1) end)

local many = {}
for i = 1, 2600 do many[i] = i end
show(#table.concat(many, ","), table.concat(many, "-", 2598), table.concat(many, "", 3, 2), table.concat({}, "x"), table.concat({1, "a", 2.5}, 0))
try(function() return table.concat({1, {}, 3}) end)
try(function() return table.concat({1, 2}, ",", 1, 3) end)
table.sort(many, function(a, b) return a > b end) show(many[1], many[2600])

local names = {"bob", "Ana", "cy", "ana", "10", "9"}
table.sort(names) list(names)
show((pcall(table.sort, {1, "a", 2})), (pcall(table.sort, {3, 1, 2, 5, 4}, function() return true end)))
try(function() table.sort(names, 1) end)

show(#{1, 2, nil}, #{nil, 2}, #{1, nil, 3}, #{1, nil, 3, nil}, #{nil, nil}, #{n = 1}, #{[1] = 1, [2] = 2, [4] = 4})
local backwards = {}
for i = 100, 1, -1 do backwards[i] = i end
show(#backwards)
local long = {}
for i = 1, 270000 do long[i] = true end
show(#long)

local function sortedKeys(of)
  local keys = {}
  for key in pairs(of) do keys[#keys + 1] = tostring(key) end
  table.sort(keys)
  return table.concat(keys, " ")
end
local mixed = {1, 2, x = 1, [200000] = 1, [-1] = 1, [0] = 1, [1.5] = 1, [true] = 1, [false] = 1}
show(sortedKeys(mixed), #mixed)
for key in pairs(mixed) do mixed[key] = key ~= "x" and 2 or nil end
show(sortedKeys(mixed))
for key in pairs(mixed) do mixed[key] = nil end
show(next(mixed))
for i, v in pairs{"a", "b", "c"} do show(i, v) end

-- A queue and a set whose keys come and go.
local queue, head, tail, set, sum = {}, 1, 0, {}, 0
for i = 1, 3000 do
  tail = tail + 1
  queue[tail], set["p" .. i] = i, true
  if i % 3 ~= 0 then
    sum = sum + queue[head]
    set["p" .. head], queue[head], head = nil, nil, head + 1
  end
end
local left, key = 0, next(set)
while key do left, set[key], key = left + 1, nil, (next(set, key)) end
show(sum, left, next(set), queue[head], queue[head - 1], queue[tail])
