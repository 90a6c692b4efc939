// The scatter of join time against rating.
class Scatter {
  static SPANS = [30, 60, 120, 300, 600, 1800, 3600, 21600, 86400];
  static CHOICES = [["Auto", null], ["30s", 30], ["2m", 120], ["10m", 600], ["1h", 3600]];
  // An automatic span shows this share of those waiting, and of this many matched players.
  static SHARE_SHOWN = 0.9;
  static LATEST_MATCHED = 500;
  static SHORTEST_SPAN = 2;
  static MARGIN = 1.01;
  root = byID("scatter");
  chosen = null;
  automatic = 0;

  constructor(pick) {
    this.press = segments(byID("spans"), Scatter.CHOICES, (span) => {
      this.chosen = span;
      this.draw(this.listing);
    });
    this.root.addEventListener("spotlight", ({ detail }) => {
      this.pointedAt = detail == null ? null : this.seats[detail];
      this.root.classList.toggle("pointing", this.pointedAt != null);
    });
    this.root.addEventListener("click", () => this.pointedAt && pick({ player: this.pointedAt.id, ticket: this.pointedAt.ticket }));
  }

  // span widens at once but narrows late, so that the axis does not flap. It ends at the earliest player.
  span({ at_ms, waiting, matches }) {
    const matchedAges = matches.flatMap((match) => match.seats.map((seat) => (at_ms - match.at_ms + seat.waited_ms) / 1000));
    const waitingAges = waiting.map((seat) => seat.waited_ms / 1000);
    const reach = (ages) => quantile(ages, Scatter.SHARE_SHOWN) ?? 0;
    const needed = Math.max(reach(waitingAges), reach(matchedAges.slice(0, Scatter.LATEST_MATCHED)));
    if (needed >= this.automatic || needed < this.automatic / 4) this.automatic = Scatter.SPANS.find((span) => span > needed) ?? needed;
    const earliest = Charts.extent([waitingAges, matchedAges])[1];
    return this.chosen ?? Math.min(this.automatic, Math.max(Scatter.SHORTEST_SPAN, earliest * Scatter.MARGIN));
  }

  draw(listing) {
    this.listing = listing;
    this.seats = [];
    const span = this.span(listing), players = { x: [], y: [], match: [], id: [] };
    // A match is added whole if any of it is in view, so that its outline is true.
    const add = (all, until, match) => {
      const seats = all.filter((seat) => listing.unrated || seat.rating != null);
      const joined = seats.map((seat) => until - seat.waited_ms / 1000);
      if (joined.every((time) => time < -span)) return;
      players.x.push(...joined);
      this.seats.push(...seats);
      players.y.push(...seats.map((seat) => seat.rating));
      players.match.push(...seats.map(() => match));
      players.id.push(...seats.map((seat) => seat.id));
    };
    for (const seat of listing.waiting) add([seat], 0, -1);
    const tooEarly = listing.waiting.filter((seat) => seat.waited_ms > span * 1000).length;
    const matches = listing.matches.map((match, i) => {
      const formed = (match.at_ms - listing.at_ms) / 1000;
      add(match.seats, formed, i);
      const [lowest, highest] = Charts.extent([match.ratings]);
      return { formed, shade: match.shade, players: match.seats.length, lowest, highest };
    });
    const empty = listing.stats.joined
      ? `Nobody who waits or was matched joined in the last ${format(span, "seconds")}.`
      : `Nobody has joined “${listing.stats.queue}” yet. Add a player with “muster join”, or run “muster serve --demo”.`;
    this.chart = Charts.draw(this.root, {
      kind: "scatter", title: "Join time against rating", empty, players, matches, unrated: listing.unrated, x: { unit: "ago", min: -span, max: 0 },
    });
    this.press(this.chosen);
    byID("scatter-note").textContent = Scatter.note(listing, tooEarly, span);
  }

  // note says who is missing from the picture.
  static note({ at_ms, stats, waiting, matches, unrated }, tooEarly, span) {
    const notes = [];
    if (unrated) notes.push("Nobody has a rating, so height means nothing.");
    else if (allSeats({ waiting, matches }).some((seat) => seat.rating == null)) notes.push("Players without a rating are left out.");
    if (waiting.length < stats.live_players) notes.push(`A sample of ${format(waiting.length)} of the ${format(stats.live_players)} waiting.`);
    else if (tooEarly) notes.push(`${counted(tooEarly, "waiting player")} joined earlier.`);
    const cutShort = matches.length < stats.matches && at_ms - matches.at(-1)?.at_ms < span * 1000;
    if (cutShort) notes.push(`The last ${counted(matches.length, "match", "matches")}.`);
    return ["A dot is a player; point at one to light up its match.", ...notes].join(" ");
  }

  light(id) { this.chart?.light(this.listing.matches.findIndex((match) => match.match === id)); }
}
