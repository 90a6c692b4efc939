local function map(list, f)
  local results = {}
  for _, item in ipairs(list) do results[#results + 1] = f(item) end
  return results
end

local function all(list, holds)
  for _, item in ipairs(list) do
    if not holds(item) then return false end
  end
  return true
end

local function flatten(lists)
  local items, n = {}, 0
  for _, list in ipairs(lists) do
    for _, item in ipairs(list) do
      n = n + 1
      items[n] = item
    end
  end
  return items
end

local function count(list) return #list end

local function sum(list)
  local total = 0
  for _, x in ipairs(list) do total = total + x end
  return total
end

-- An empty list has no mean. What is nil is left out of a rule, so an empty team breaks none.
local function avg(list) return list[1] and sum(list) / #list end

local function min(list) return list[1] and math.min(unpack(list)) end

local function max(list) return list[1] and math.max(unpack(list)) end

local function median(list)
  local sorted = {unpack(list)}
  table.sort(sorted)
  return list[1] and (sorted[math.ceil(#list / 2)] + sorted[math.floor(#list / 2) + 1]) / 2
end

local function stddev(list)
  local mean = avg(list)
  return mean and math.sqrt(avg(map(list, function(x) return (x - mean) ^ 2 end)))
end

local function as_set(list)
  local set = {}
  for _, item in ipairs(list) do set[item] = true end
  return set
end

-- The items of a list that are in a set, once each.
local function among(list, set)
  local found, seen = {}, {}
  for _, item in ipairs(list) do
    if set[item] and not seen[item] then found[#found + 1], seen[item] = item, true end
  end
  return found
end

local function set_intersection(lists)
  local common = lists[1] or {}
  for _, list in ipairs(lists) do common = among(list, as_set(common)) end
  return common
end

local function set_union(lists)
  local items = flatten(lists)
  return among(items, as_set(items))
end

local function singletons(list)
  return map(list, function(item) return {item} end)
end

-- For each party of several players, their places in the team.
local function parties(team)
  local first, places, found = {}, {}, {}
  for i, player in ipairs(team.players) do
    local ticket = player.ticket or i
    if not first[ticket] then
      first[ticket] = i
    elseif places[ticket] then
      table.insert(places[ticket], i)
    else
      places[ticket] = {first[ticket], i}
      found[#found + 1] = places[ticket]
    end
  end
  return found
end

-- Gives each player of a party the party's value.
local function aggregated(team, list, aggregate)
  if not aggregate or muster.tickets(team) == #list then return list end
  for _, places in ipairs(parties(team)) do
    local value = aggregate(map(places, function(i) return list[i] end))
    for _, i in ipairs(places) do list[i] = value end
  end
  return list
end

local function player_ids(teams)
  return map(teams, function(team) return map(team.players, function(player) return player.id end) end)
end

-- For each team, its players' values of an attribute.
local function player_values(teams, name, aggregate)
  return map(teams, function(team)
    local list = muster.values(team, name)
    for i, value in ipairs(list) do
      if not value then error("the player " .. team.players[i].id .. " has no attribute " .. name) end
    end
    return aggregated(team, list, aggregate)
  end)
end

local function player_lists(teams, name, aggregate)
  return map(teams, function(team) return aggregated(team, muster.lists(team, name), aggregate) end)
end

-- The players' latencies to the match's region.
local function latencies(teams, aggregate)
  return flatten(map(teams, function(team)
    local list = map(team.players, function(player) return player.latency_ms[team.region] or math.huge end)
    return aggregated(team, list, aggregate)
  end))
end

-- Whether some region is within a latency for both of two parties.
local function share_a_region(a, b, aggregate, most)
  local function within(party, region)
    local list = {}
    for i, player in ipairs(party.players) do list[i] = player.latency_ms[region] or math.huge end
    return (list[2] and aggregate(list) or list[1]) <= most
  end
  for region in pairs(a.players[1].latency_ms) do
    if within(a, region) and within(b, region) then return true end
  end
  return false
end

-- Expansions are read at the wait of the newest ticket.
local function newest_wait(teams)
  local wait = math.huge
  for _, team in ipairs(teams) do
    for _, player in ipairs(team.players) do wait = math.min(wait, player.wait) end
  end
  return wait
end

-- Expansions are read at the wait of the oldest ticket.
local function oldest_wait(teams)
  return max(map(teams, function(team) return team.wait end))
end

-- A property's value: the first, or that of the last expansion step which is due. A step is a wait and a value.
local function expanded(wait, value, ...)
  local steps = {...}
  for i = 1, #steps, 2 do
    if wait >= steps[i] then value = steps[i + 1] end
  end
  return value
end

local function between(x, least, most) return least <= x and x <= most end

local function every_pair(measurements, references, holds)
  for _, measurement in ipairs(measurements) do
    for _, reference in ipairs(references) do
      if not holds(measurement, reference) then return false end
    end
  end
  return true
end

local function distance(measurements, references, least, most)
  return every_pair(measurements, references, function(a, b) return between(math.abs(a - b), least, most) end)
end

local function all_equal(list)
  return all(list, function(item) return item == list[1] end)
end

local function all_different(list) return #among(list, as_set(list)) == #list end

local function intersection(collections, least, most)
  return between(#set_intersection(collections), least, most)
end

local function contains(collections, references, least, most)
  return all(references, function(reference)
    local n = 0
    for _, collection in ipairs(collections) do
      if not all(collection, function(item) return item ~= reference end) then n = n + 1 end
    end
    return between(n, least, most)
  end)
end

local function reference_intersection_count(collections, references, least, most)
  local set = as_set(references)
  return all(collections, function(collection) return between(#among(collection, set), least, most) end)
end

local function xor(...)
  return #map({...}, function(holds) return holds or nil end) == 1
end
