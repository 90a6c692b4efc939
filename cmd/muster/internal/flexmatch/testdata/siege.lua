-- Imported from the FlexMatch rule set siege. These are the rules that the config cannot ensure.
local muster = require "muster"

local function map(list, f)
  local results = {}
  for _, item in ipairs(list) do results[#results + 1] = f(item) end
  return results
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

local function sum(list)
  local total = 0
  for _, x in ipairs(list) do total = total + x end
  return total
end

-- An empty list has no mean. What is nil is left out of a rule, so an empty team breaks none.
local function avg(list) return list[1] and sum(list) / #list end

local function max(list) return list[1] and math.max(unpack(list)) end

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

-- Expansions are read at the wait of the oldest ticket.
local function oldest_wait(teams)
  return max(map(teams, function(team) return team.wait end))
end

local function every_pair(measurements, references, holds)
  for _, measurement in ipairs(measurements) do
    for _, reference in ipairs(references) do
      if not holds(measurement, reference) then return false end
    end
  end
  return true
end

local rules = {}

-- The attackers are at least as good
rules["Handicap"] = function(teams, wait)
  return every_pair(
    {avg(flatten(player_values({teams[1]}, "skill", avg)))},
    {avg(flatten(player_values({teams[2]}, "skill", avg)))},
    function(a, b) return a >= b end)
end

function allow(teams)
  local wait = oldest_wait(teams)
  return rules["Handicap"](teams, wait)
end
