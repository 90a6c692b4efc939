# The queues that Muster serves when it is given no config. The first three use curves, so that a few close players who are
# joined by hand meet at once. With real traffic, a target_wait like that of squad gives closer matches with no tuning.
default_queue: royale
queues:
  # One against one, on Elo-like ratings.
  duel:
    teams: [1, 1]
    rating_gap: {0s: 50, 60s: 650}

  # Rooms of 25, on ratings from about 0 to 300.
  royale:
    teams: [25]
    rating_gap: {0s: 20, 85s: 300}
    max_wait: 180s
    on_timeout: start
    min_players: 10

  # Five against five with parties and roles, on Elo-like ratings.
  moba:
    teams: [5, 5]
    roles: [top, bot, mid, jungle, support]
    role_weights: {top: 0.3, bot: 0.2, mid: 0.2, jungle: 0.2, support: 0.1}
    rating_gap: {0s: 60, 120s: 660}
    team_gap: {0s: 25, 120s: 145}
    party_gap: {0s: 1, 180s: 4}

  # Four against four with parties, on any rating scale.
  squad:
    teams: [4, 4]
    target_wait: 10s
