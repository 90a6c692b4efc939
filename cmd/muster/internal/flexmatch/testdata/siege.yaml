# Imported from the FlexMatch rule set siege.
# joins: attribute mapVotes: leave it out, since an attribute cannot be a map. A join's data can take it to the game server
# stricter: rule Map: each player of a party counts with their own maps, not the party's union
# stricter: rule Medic: each player of a party counts with their own classes, not the party's union
# stricter: rule Ping: maxLatency expands with each ticket's own wait, not with the oldest ticket's
# dropped: rule Votes: tickets are not sorted by mapVotes
# dropped: backfillPriority: running games are always filled ahead of new matches
# check: max_wait is 180s: set it to the matchmaking configuration's RequestTimeoutSeconds
queues:
  q:
    teams:
      - {name: attackers, size: 4, min_size: {0s: 4, 60s: 3}, require: [{attribute: side, not_in: [defend]}]}
      - {name: defenders, size: 4, min_size: {0s: 4, 60s: 3}}
    size_gap: .inf
    widen_by: oldest
    rating_from: skill
    rating_gap: {0s: 200, 19.999s: 200, 20s: 400}
    latency_ms: {0s: 60, 29.999s: 60, 30s: 120}
    defaults:
      classes: soldier
      skill: 1000
    rules:
      - {name: Map, same: maps}
      - {name: Medic, count: {attribute: classes, in: [medic]}, within: team, min: 1, until: 45s}
    max_wait: 180s
    script: q.lua
