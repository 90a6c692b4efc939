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

// playerName cuts a long id in the middle, since ids such as Steam's differ only at the end.
function playerName(id) {
  const TAIL = 5, letters = [...id];
  if (letters.length <= 2 * TAIL) return [id];
  return [element("span", "head", letters.slice(0, -TAIL).join("")), letters.slice(-TAIL).join("")];
}

function seatRow(seat, showRole) {
  const name = button({ player: seat.id, ticket: seat.ticket }, ...playerName(seat.id));
  name.ariaLabel = seat.id;
  name.title = [seat.id, `waited ${seconds(seat.waited_ms)}`, seat.data].filter(Boolean).join("\n");
  const rating = seat.rating == null ? "" : element("span", "rating", format(seat.rating));
  return element("li", "seat", showRole && seat.role ? element("span", "role", seat.role) : "", name, rating);
}

function teamHeading(team) {
  const rating = team.rating == null || !team.players.length ? "" : format(team.rating);
  const heading = element("div", "", element("b", "", [team.name ?? (!rating && `Team ${team.number}`), rating].filter(Boolean).join(" · ")));
  heading.title = `Team ${team.number}: its rating and its chance to win`;
  if (team.win_chance == null || !rating) return [heading];
  const chance = Math.round(team.win_chance * 100) + "%", odds = element("i", "odds");
  heading.append(element("span", "", team.name ? chance : `${chance} to win`));
  odds.style.setProperty("--chance", chance);
  return [heading, odds];
}

// playingTeams keeps an empty team only where it is one of two, and so a side for bots.
const playingTeams = ({ teams }) => teams.map((team, i) => ({ ...team, number: i + 1 })).filter((team) => team.players.length || teams.length <= 2);

function teamColumns(match, seatLimit) {
  const byRole = (team) => ({ ...team, players: team.players.toSorted((a, b) => (a.role ?? "").localeCompare(b.role ?? "")) });
  const playing = playingTeams(match), teams = playing.slice(0, seatLimit < Infinity ? RecentMatches.TEAMS_LISTED : Infinity).map(byRole);
  const [roles, otherRoles] = teams.map((team) => team.players.map((seat) => seat.role));
  const notes = (team) => [team.open_seats && counted(team.open_seats, "open seat"), ...attributesInWords(team.attributes)].filter(Boolean);
  // Two teams with the same roles face each other, with each role between its two players.
  const facing = teams.length === 2 && match.seats.length <= seatLimit && roles[0] && String(roles) === String(otherRoles) && !teams.flatMap(notes).length;
  const shown = match.seats.length <= seatLimit ? Infinity : Math.ceil(seatLimit / 2 / teams.length);
  const more = (text) => button({ match: match.match }, `and ${text}`);
  const columns = teams.map((team) => {
    const seats = team.players.slice(0, shown).map((seat) => seatRow(seat, !facing));
    if (seats.length < team.players.length) seats.push(element("li", "seat more", more(`${team.players.length - seats.length} more`)));
    const heading = match.teams.length > 1 ? teamHeading(team) : [];
    return element("div", "team", ...heading, element("ul", "", ...seats), ...notes(team).map((note) => element("p", "", note)));
  });
  if (teams.length < playing.length) columns.push(element("div", "seat more", more(counted(playing.length - teams.length, "more team"))));
  if (!facing) return element("div", "teams", ...columns);
  return element("div", "teams facing", columns[0], element("ul", "", ...roles.map((role) => element("li", "role", role))), columns[1]);
}

function matchTitle(match) {
  const { teams, seats, game } = match, playing = playingTeams(match).length;
  if (game) return counted(seats.length, "newcomer");
  if (teams.length === 1) return counted(seats.length, "player");
  if (teams.length === 2) return teams.map((team) => team.players.length).join(" v ");
  return playing < teams.length ? `${playing} of ${teams.length} teams` : `${teams.length} teams`;
}

// matchCard shows a measured match.
function matchCard(match, { seatLimit = Infinity, when = "" } = {}) {
  const color = match.shade == null ? "var(--accent)" : Charts.matchColor(match.shade);
  const title = button({ match: match.match }, matchTitle(match));
  title.title = match.match;
  const chips = [[match.forced && "forced", "warn"], [match.game && "backfill"], [match.region], [match.connection && "assigned", "good"]];
  const summary = [
    match.ratings.length && Charts.span(...Charts.extent([match.ratings])),
    match.ratings.length && `deviation ${format(match.deviation)}`,
    `mean wait ${seconds(mean(match.seats.map((seat) => seat.waited_ms)))}`,
    ...attributesInWords(match.attributes),
  ];
  const card = element("article", "match",
    element("header", "", Charts.swatch(color), title,
      ...chips.filter(([text]) => text).map(([text, tone = ""]) => element("span", `chip ${tone}`, text)), element("time", "", when)),
    element("p", "", summary.filter(Boolean).join(" · ")),
    teamColumns(match, seatLimit));
  card.style.setProperty("--match", color);
  return card;
}

const noMatches = (stats) => (stats.matches ? "No recent matches" : "No matches yet");

class RecentMatches {
  static LISTED = 20;
  static TEAMS_LISTED = 4;
  static SEATS_LISTED = 10;
  root = byID("matches");
  listed = [];

  constructor(light) {
    this.root.addEventListener("pointerover", ({ target }) => light(target.closest("[data-key]")?.dataset.key));
    this.root.addEventListener("pointerleave", () => light(null));
  }

  // inUse reports whether someone is reading the list, which must then keep its order.
  inUse() {
    const selecting = !getSelection().isCollapsed && this.root.contains(getSelection().anchorNode);
    return this.root.scrollTop > 0 || this.pointedAt() || selecting || this.root.querySelector(":focus-visible") != null;
  }

  // A touch screen leaves :hover on whatever was touched last.
  pointedAt() { return matchMedia("(hover: hover)").matches && this.root.querySelector(".match:hover") != null; }

  draw({ at_ms, matches, stats }) {
    const held = stats.queue === this.queue && this.inUse(), latest = new Map(matches.map((match) => [match.match, match]));
    this.queue = stats.queue;
    this.listed = held ? this.listed.map((match) => latest.get(match.match) ?? match) : matches.slice(0, RecentMatches.LISTED);
    byID("matches-note").textContent = held ? "New ones wait while you read" : "";
    const items = this.listed.map((match) => {
      const ago = Math.round((at_ms - match.at_ms) / 1000), when = ago < 1 ? "just now" : `${format(ago, "seconds")} ago`;
      return keyed(match.match, element("li", "", matchCard(match, { seatLimit: RecentMatches.SEATS_LISTED, when })));
    });
    patch(this.root, ...(items.length ? items : [element("li", "none", noMatches(stats))]));
    if (!held) this.root.scrollTop = 0;
  }
}
