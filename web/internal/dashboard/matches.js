// Matches as cards, and the list of recent ones.

// Shades gives each match a colour that it keeps for as long as it is listed.
class Shades {
  next = 0;
  byMatch = new Map();

  paint(matches) {
    this.byMatch = new Map(matches.toReversed().map(({ match }) => [match, this.byMatch.get(match) ?? this.next++]));
    return matches.map((match) => ({ ...match, shade: this.byMatch.get(match.match) }));
  }
}

function seatRow(seat, pick, showRole) {
  const name = button(seat.id, () => pick({ player: seat.id }));
  name.title = [seat.id, `waited ${seconds(seat.waited_ms)}`, seat.data].filter(Boolean).join("\n");
  const rating = seat.rating == null ? "" : element("span", "rating", format(seat.rating));
  return element("li", "seat", showRole && seat.role ? element("span", "role", seat.role) : "", name, rating);
}

function teamHeading(team, i) {
  const heading = element("div", "", element("b", "", team.rating == null ? `Team ${i + 1}` : format(team.rating)));
  heading.title = `Team ${i + 1}: its rating and its chance to win`;
  if (team.win_chance == null) return [heading];
  const chance = Math.round(team.win_chance * 100) + "%", odds = element("i", "odds");
  heading.append(`${chance} to win`);
  odds.style.setProperty("--chance", chance);
  return [heading, odds];
}

function teamColumns(match, pick, seatLimit) {
  const byRole = (team) => ({ ...team, players: team.players.toSorted((a, b) => (a.role ?? "").localeCompare(b.role ?? "")) });
  const teams = match.teams.slice(0, seatLimit < Infinity ? RecentMatches.TEAMS_LISTED : Infinity).map(byRole);
  const [roles, otherRoles] = teams.map((team) => team.players.map((seat) => seat.role));
  // Two teams with the same roles face each other, with each role between its two players.
  const facing = teams.length === 2 && match.seats.length <= seatLimit && roles[0] && String(roles) === String(otherRoles);
  const shown = match.seats.length <= seatLimit ? Infinity : Math.ceil(seatLimit / 2 / teams.length);
  const more = (text) => button(`and ${text}`, () => pick({ match: match.match }));
  const columns = teams.map((team, i) => {
    const seats = team.players.slice(0, shown).map((seat) => seatRow(seat, pick, !facing));
    if (seats.length < team.players.length) seats.push(element("li", "seat more", more(`${team.players.length - seats.length} more`)));
    return element("div", "team", ...(match.teams.length > 1 ? teamHeading(team, i) : []), element("ul", "", ...seats));
  });
  if (teams.length < match.teams.length) columns.push(element("div", "seat more", more(counted(match.teams.length - teams.length, "more team"))));
  if (!facing) return element("div", "teams", ...columns);
  return element("div", "teams facing", columns[0], element("ul", "", ...roles.map((role) => element("li", "role", role))), columns[1]);
}

function matchTitle({ teams, seats, game }) {
  if (game) return counted(seats.length, "newcomer");
  if (teams.length === 1) return counted(seats.length, "player");
  return teams.length === 2 ? teams.map((team) => team.players.length).join(" v ") : `${teams.length} teams`;
}

// matchCard shows a measured match. pick is called with the status request for whatever is clicked.
function matchCard(match, pick, { seatLimit = Infinity, when = "" } = {}) {
  const color = match.shade == null ? "var(--accent)" : Charts.matchColor(match.shade);
  const title = button(matchTitle(match), () => pick({ match: match.match }));
  title.title = match.match;
  const chips = [[match.forced && "forced", "warn"], [match.game && "backfill"], [match.region], [match.connection && "assigned", "good"]];
  const [low, high] = Charts.extent([match.ratings]);
  const summary = [
    match.ratings.length && `${format(low)} to ${format(high)}`,
    match.ratings.length && `deviation ${format(match.deviation)}`,
    `mean wait ${seconds(mean(match.seats.map((seat) => seat.waited_ms)))}`,
  ];
  const card = element("article", "match",
    element("header", "", Charts.swatch(color), title,
      ...chips.filter(([text]) => text).map(([text, tone = ""]) => element("span", `chip ${tone}`, text)), element("time", "", when)),
    element("p", "", summary.filter(Boolean).join(" · ")),
    teamColumns(match, pick, seatLimit));
  card.style.setProperty("--match", color);
  return card;
}

class RecentMatches {
  static LISTED = 20;
  static TEAMS_LISTED = 4;
  static SEATS_LISTED = 10;
  root = byID("matches");

  constructor(pick, light) {
    Object.assign(this, { pick, light });
    this.root.addEventListener("pointerleave", () => light(null));
  }

  // inUse reports whether someone is reading the list, which must then hold still.
  inUse() {
    return this.root.scrollTop > 0 || this.pointedAt() || this.root.querySelector(":focus-visible") != null;
  }

  // A touch screen leaves :hover on whatever was touched last.
  pointedAt() { return matchMedia("(hover: hover)").matches && this.root.querySelector(".match:hover") != null; }

  draw({ at_ms, matches, stats }) {
    const held = stats.queue === this.queue && this.inUse();
    this.queue = stats.queue;
    byID("matches-note").textContent = held ? "Held while you read" : "";
    if (held) return;
    const items = matches.slice(0, RecentMatches.LISTED).map((match) => {
      const ago = Math.round((at_ms - match.at_ms) / 1000), when = ago < 1 ? "just now" : `${format(ago, "seconds")} ago`;
      const item = element("li", "", matchCard(match, this.pick, { seatLimit: RecentMatches.SEATS_LISTED, when }));
      item.addEventListener("pointerenter", () => this.light(match.match));
      return item;
    });
    this.root.replaceChildren(...(items.length ? items : [element("li", "none", "No matches yet")]));
    this.root.scrollTop = 0;
  }
}
