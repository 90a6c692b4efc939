// The look-up of a player, ticket or match. It follows a ticket for as long as it is live.
class Lookup {
  static TONES = { queued: "warn", proposed: "warn", matched: "good", formed: "good", expired: "bad", dissolved: "bad" };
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
  }

  pick = (target) => {
    this.input.value = target.player ?? target.match;
    this.start(this.input.value, [target]);
    this.input.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };

  start(id, targets) {
    this.search = targets.length ? { id, targets } : null;
    if (this.search) this.run(this.search);
    else this.result.hidden = true;
  }

  refresh() { if (this.search?.follow) this.run(this.search); }

  async run(search) {
    search.follow = false;
    const nodes = await this.find(search).catch((error) => [element("p", "reason", `The look-up failed: ${error.message}`)]);
    if (search !== this.search) return;
    this.result.replaceChildren(...nodes);
    this.result.hidden = false;
  }

  async find(search) {
    for (const target of search.targets) {
      const found = await api.request(this.queue(), "status", target).catch((error) => {
        if (error.status !== 404) throw error;
      });
      if (!found) continue;
      // In a queue with ticket_ttl, asking again and again would keep a dead client's ticket alive.
      search.follow = ["queued", "proposed"].includes(found.state) && !found.ttl_ms && !target.match;
      if (found.ticket) search.targets = [{ ticket: found.ticket }];
      return this.describe(search.id, found, found.ticket ? found.match : found);
    }
    return [element("p", "reason", `No player, ticket or match “${search.id}” is known in this shard.`)];
  }

  describe(id, found, match) {
    const reason = found.waiting_on?.message ?? (found.reason && `Reason: ${found.reason}`);
    const facts = [
      ["Queue", found.queue], ["Ticket", found.ticket], ["Waited", found.waited_ms != null && seconds(found.waited_ms)],
      ["Expected to wait", found.eta_ms != null && `${seconds(found.eta_ms)} more`],
      ["Match", found.ticket && match?.match], ["Game server", match?.connection],
    ];
    return [
      element("div", "verdict", element("b", "", id), element("span", `chip ${Lookup.TONES[found.state] ?? ""}`, found.state)),
      reason ? element("p", "reason", reason) : "",
      element("dl", "facts", ...facts.filter(([, value]) => value).map(([name, value]) => fact(name, value))),
      match?.teams?.length ? matchCard(measured(match), this.pick) : "",
    ];
  }
}
