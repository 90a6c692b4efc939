-- Rules for a 5v5 queue, on top of those in muster.yaml. Each starts strict and loosens with
-- the wait. Save this file and a running service uses it within a second.
local muster = require "muster"
local min_tier, max_tier = muster.min_tier, muster.max_tier
local role_bitmap, popcount = muster.role_bitmap, muster.popcount

-- Seconds of waiting after which a team may span one more tier, and lack one more first choice.
local TIER_PATIENCE = 20
local ROLE_PATIENCE = 10

-- The gap allowed between the teams' scores: at once, and more for each second of waiting.
local SCORE_GAP = 20
local SCORE_GAP_PER_SECOND = 1.5

-- May these five stand as a team? Asking once about the team is cheaper than asking about
-- each pair of "teammates".
local function may_stand(team)
  local wait = team.wait

  -- Tiers: within two of each other, at first. A full party has chosen its own company.
  if max_tier(team) - min_tier(team) > 2 + wait / TIER_PATIENCE then
    local players = team.players
    local party = players[1].ticket
    for i = 2, #players do
      if party == nil or players[i].ticket ~= party then return false end
    end
  end

  -- Role coverage: three of the five roles are somebody's first choice, at first.
  return popcount(role_bitmap(team, 1)) >= 3 - wait / ROLE_PATIENCE
end

-- May these two teams meet? A team's rating is what score returned for it.
local function may_meet(a, b)
  local gap = math.abs(a.rating - b.rating)
  return gap <= SCORE_GAP or gap <= SCORE_GAP + SCORE_GAP_PER_SECOND * math.max(a.wait, b.wait)
end

function match(a, b, relation)
  if relation == "team" then return may_stand(a) end
  if relation == "opponents" then return may_meet(a, b) end
  return true -- "teammates": any two parties that muster.yaml allows
end

-- A team's rating: its players' ratings, weighted by the seats' role_weights.
function score(team)
  return muster.weighted_score(team)
end

-- The chance that a beats b. This is the built-in formula; a smaller scale gives longer odds.
local ELO_SCALE = 400

function elo(a, b)
  return 1 / (1 + 10 ^ ((b.rating - a.rating) / ELO_SCALE))
end
