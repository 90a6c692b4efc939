// The look-up of a player, ticket or match. It asks with inspect, since status would keep a dead client's ticket alive.
class Lookup {
  static TONES = { queued: "warn", proposed: "warn", matched: "good", formed: "good", expired: "bad", dissolved: "bad" };
  static STATES = { queued: "waiting", proposed: "in a ready check" };
  static LONG_LINE = 32;
  static NAME = /^[\w-]{1,64}$/;
  input = byID("lookup-id");
  result = byID("lookup-result");
  // search is the latest one; a reply to any other is dropped.
  search = null;

  constructor(queue) {
    this.queue = queue;
    byID("lookup").addEventListener("submit", (event) => {
      event.preventDefault();
      const id = this.input.value, ids = [...new Set([id, id.trim()])].filter(Boolean);
      this.start(id, ids.flatMap((id) => (Lookup.NAME.test(id) ? [{ player: id }, { ticket: id }, { match: id }] : [{ player: id }])));
    });
    this.input.addEventListener("input", () => this.input.value === "" && this.start("", []));
    byID("board").addEventListener("click", ({ target }) => {
      const link = target.closest("button[data-ticket], button[data-match]");
      if (link) this.pick(link.dataset);
    });
  }

  // pick shows a match, or the ticket that a player has in the picture, whatever tickets they have had since.
  pick({ player, ticket, match }) {
    this.input.value = player ?? match;
    this.start(this.input.value, [match ? { match } : { ticket }]);
    this.input.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  async start(id, targets) {
    this.search = targets.length ? { id, targets } : null;
    this.result.hidden = true;
    (await this.fetch(this.queue()))();
  }

  // fetch never fails. It returns a function that shows its answer, so that the whole page can change at once.
  async fetch(queue) {
    const search = this.search;
    if (!search) return () => {};
    const nodes = await this.find(queue, search).catch((error) => [element("p", "reason", `The look-up failed: ${error.message}. Trying again.`)]);
    return () => {
      if (search !== this.search) return;
      patch(this.result, ...nodes);
      this.result.hidden = false;
    };
  }

  async find(queue, search) {
    for (const target of search.targets) {
      const listing = await api.request(queue, "inspect", target).catch((error) => {
        if (error.status !== 404) throw error;
      });
      if (!listing) continue;
      // A player is followed to their next ticket, and until then shown on their last.
      search.targets = target.player ? [target, { ticket: listing.ticket.ticket }] : search.found ? search.targets : [target];
      search.found = true;
      return listing.ticket ? describeTicket(search.id, listing) : describeMatch(search.id, listing);
    }
    const absence = search.found ? `The service no longer keeps “${search.id}”.` : `No player, ticket or match “${search.id}” is known in this shard.`;
    return [element("p", "reason", `${absence} “muster history” finds older ones.`)];
  }
}

const verdict = (id, state) => element("div", "verdict", element("b", "", id), element("span", `chip ${Lookup.TONES[state] ?? ""}`, Lookup.STATES[state] ?? state));
const explanation = (text) => text && keyed("reason", element("p", "reason", text));
const factList = (facts) => keyed("facts", element("dl", "facts", ...facts.filter(([, value]) => value).map(([name, value]) => fact(name, value))));
const lines = (texts) => texts.length && element("ul", texts.some((text) => text.length > Lookup.LONG_LINE) ? "long" : "", ...texts.map((text) => element("li", "", text)));
const lookupCard = (match) => match?.teams?.length && keyed("match", matchCard(measured(match)));

function matchFacts(match, nowMS) {
  const accepted = match.accepted ?? [], ids = measured(match).seats.map((seat) => seat.id), names = (players) => players?.join(", ");
  const readyCheck = [
    ["Ready check", `${accepted.length} of ${ids.length} accepted, ${seconds(Math.max(0, match.deadline_ms - nowMS))} left`],
    ["Yet to answer", names(ids.filter((id) => !accepted.includes(id)))],
  ];
  return [
    ...(match.state === "proposed" ? readyCheck : []), ["Game server", match.connection],
    ["Declined", names(match.declined)], ["Did not answer", names(match.silent)], ["Dropped", names(match.dropped)], ["Waiting again", names(match.requeued)],
  ];
}

function describeMatch(id, { match, at_ms }) {
  return [
    verdict(id, match.state), explanation(match.reason && endingInWords(MATCH_ENDINGS, match.reason)),
    factList([["Queue", match.queue], ...matchFacts(match, at_ms)]), lookupCard(match),
  ];
}

function playerInWords({ id, rating, tier, roles, latency_ms, attributes }) {
  const pings = Object.entries(latency_ms ?? {}).sort((a, b) => a[1] - b[1]).map(([region, ms]) => `${region} ${format(ms)} ms`);
  const parts = [rating != null && `rated ${format(rating)}`, tier != null && `tier ${tier}`, roles?.join(" or "), ...attributesInWords(attributes), pings.join(", ")];
  return [id, ...parts].filter(Boolean).join(" · ");
}

function ticketFacts({ ticket, queue, queues, waited_ms, eta_ms, eta_high_ms, ranges = [], joined_as = {} }) {
  const players = joined_as.players ?? [], perQueue = (write) => lines(ranges.map((range) => write(range) + (ranges.length > 1 ? ` in ${range.queue}` : "")));
  return [
    queues?.length > 1 ? ["Queues", queues.join(", ")] : ["Queue", queue],
    ["Ticket", ticket],
    [players.length > 1 ? `Party of ${players.length}` : "Player", lines(players.map(playerInWords))],
    ["Rating", perQueue((range) => format(range.rating))],
    ["Range now", perQueue(rangeInWords)],
    ["Attributes", lines(attributesInWords(joined_as.attributes))],
    ["Its own terms", lines(termsInWords(joined_as))],
    ["Waited", seconds(waited_ms)],
    ["Expected to wait", eta_ms != null && `${seconds(eta_ms)} more${eta_high_ms > eta_ms ? `, rarely over ${seconds(eta_high_ms)}` : ""}`],
  ];
}

function timeSpent(waitedOn = {}) {
  const causes = Object.entries(waitedOn).sort((a, b) => b[1] - a[1]);
  return causes.length && keyed("spent", element("div", "spent", element("h3", "", "The wait was spent on"), Charts.rowBars({
    labels: causes.map(([code]) => causeInWords(code)), y: { unit: "seconds" }, series: [{ color: "series-2", values: causes.map(([, ms]) => ms / 1000) }],
  })));
}

function describeTicket(id, { ticket, at_ms }) {
  const { match } = ticket;
  return [
    verdict(id, ticket.state),
    explanation(ticket.waiting_on?.message ?? (ticket.reason && endingInWords(TICKET_ENDINGS, ticket.reason))),
    factList([...ticketFacts(ticket), ...(match ? [["Match", match.match], ...matchFacts(match, at_ms)] : [])]),
    timeSpent(ticket.waited_on), lookupCard(match),
  ];
}
