# Run it with `muster serve --config muster.yaml`. Edits to this file or to moba.lua apply at
# once, and waiting tickets keep their places.
default_queue: royale
queues:
  # One against one, on Elo ratings.
  duel:
    teams: [1, 1]
    rating_gap: {0s: 50, 60s: 400}

  # Rooms of 25, on ratings of about 0 to 300. After three minutes, ten players are enough.
  royale:
    teams: [25]
    rating_gap: {0s: 20, 85s: 300}
    max_wait: 180s
    on_timeout: start
    min_players: 10

  # Five against five, with parties and roles, on Elo ratings.
  moba:
    teams: [5, 5]
    roles: [top, bot, mid, jungle, support]
    role_weights: {top: 0.3, bot: 0.2, mid: 0.2, jungle: 0.2, support: 0.1}
    rating_gap: {0s: 60, 120s: 660}
    team_gap: {0s: 25, 120s: 145}
    party_gap: {0s: 1, 180s: 4}
    # Each player joins with a tier:
    #   0 bronze, 1 silver, 2 gold, 3 platinum, 4 diamond, 5 challenger
    # A gap of 2 lets bronze meet gold, but never platinum.
    tier_gap: 2
    script: moba.lua
