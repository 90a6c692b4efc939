// The page as a whole: polling, the queue picker, signing in and the theme.
class Dashboard {
  static POLL_MS = 1000;
  // However many players there are, a poll carries no more than these.
  static BOUNDS = { waiting: 2000, matched: 3000 };
  // Figures older than this are no longer called live, though the request may yet be answered.
  static STALE_MS = 3000;
  static MOST_TABS = 6;
  lookup = new Lookup(() => this.queue);
  scatter = new Scatter((seat) => this.lookup.pick(seat));
  controls = new StateControls(() => this.freeze(false));
  recent = new RecentMatches((match) => this.scatter.light(match));
  shades = new Shades();
  frozen = false;
  // round numbers the polls; one that a later one has overtaken is dropped.
  round = 0;

  constructor() {
    setInterval(() => this.checkAge(), Dashboard.POLL_MS / 2);
    addEventListener("hashchange", () => this.freeze(false));
    document.addEventListener("visibilitychange", () => this.poll());
    byID("freeze").addEventListener("click", () => this.freeze(!this.frozen));
    byID("sign-in").addEventListener("submit", (event) => {
      event.preventDefault();
      sessionStorage.setItem("token", byID("token").value.trim());
      this.poll();
    });
  }

  freeze(frozen) {
    this.frozen = frozen;
    byID("freeze").ariaPressed = frozen;
    if (frozen) this.showConnection("frozen", "Frozen");
    this.poll();
  }

  async poll() {
    const round = ++this.round;
    clearTimeout(this.timer);
    if (this.frozen || document.hidden) return;
    this.checkAge();
    const fetched = await this.fetch().catch((error) => ({ error }));
    if (round !== this.round) return;
    if (fetched.error?.status === 401) return this.askForToken();
    this.timer = setTimeout(() => this.poll(), Dashboard.POLL_MS);
    byID("sign-in").hidden = true;
    byID("outage").hidden = !fetched.error;
    byID("board").classList.toggle("stale", Boolean(fetched.error));
    if (fetched.error) this.showOutage(fetched.error);
    else this.show(fetched);
  }

  checkAge() {
    if (!["live", "frozen"].includes(byID("connection").dataset.state) || this.frozen) return;
    if (Date.now() - this.shownAt <= Dashboard.STALE_MS) return;
    this.showConnection("connecting", "Waiting for the service");
    byID("board").classList.add("stale");
  }

  async fetch() {
    const info = await api.info();
    const queue = [location.hash.slice(1), info.default_queue].find((name) => info.queues.includes(name)) ?? info.queues[0];
    this.showQueues(info.queues, queue);
    byID("reload-failure").hidden = !info.reload_error;
    byID("reload-error").textContent = info.reload_error ?? "";
    if (!queue) throw Object.assign(new Error("This shard has no queues."), { status: 404 });
    const [listing, showLookup] = await Promise.all([api.request(queue, "inspect", Dashboard.BOUNDS), this.lookup.fetch(queue)]);
    return { info, queue, listing, showLookup };
  }

  show({ info, queue, listing, showLookup }) {
    if (queue !== this.queue) this.throughput = new Throughput();
    const steady = queue === this.queue && (this.scatter.pointedAt != null || this.recent.pointedAt());
    this.queue = queue;
    this.shownAt = new Date();
    document.title = `${queue} · Muster`;
    this.showConnection("live", "Live");
    byID("board").hidden = false;
    byID("queue-state").hidden = listing.stats.state === "open";
    byID("queue-state").textContent = listing.stats.state;

    listing.matches = this.shades.paint(listing.matches.map(measured).filter((match) => match.seats.length));
    const seats = allSeats(listing);
    listing.unrated = seats.length > 0 && seats.every((seat) => seat.rating == null);
    this.throughput.add(listing);
    byID("scatter-held").hidden = !steady;
    if (!steady) this.scatter.draw(listing); // a match must not slide out from under the pointer
    this.recent.draw(listing);
    drawFigures(listing, this.throughput);
    drawProcess(info, listing.stats);
    drawHealth(info, listing, this.throughput);
    this.controls.draw(listing.stats);
    showLookup();
  }

  showQueues(queues, chosen) {
    if (String(queues) !== String(this.queues)) {
      this.queues = queues;
      const choose = (queue) => (location.hash = queue);
      const picker = queues.length > Dashboard.MOST_TABS ? element("select", "", ...queues.map((queue) => new Option(queue))) : element("div", "segments");
      picker.ariaLabel = "Queue";
      picker.addEventListener("change", () => choose(picker.value));
      this.markQueue = picker.options ? (queue) => (picker.value = queue) : segments(picker, queues.map((queue) => [queue, queue]), choose);
      this.marked = null;
      byID("queues").replaceChildren(picker);
    }
    if (chosen !== this.marked) this.markQueue(chosen);
    this.marked = chosen;
  }

  showConnection(state, text) {
    if (byID("connection").textContent !== text) byID("connection").textContent = text; // a screen reader announces each write
    byID("connection").dataset.state = state;
  }

  showOutage(error) {
    this.showConnection("down", error.status ? "Unavailable" : "Disconnected");
    const since = this.shownAt ? ` The figures are of “${this.queue}” at ${this.shownAt.toLocaleTimeString()}.` : "";
    byID("outage-title").textContent = error.status ? "The service cannot answer:" : "No answer from the service.";
    byID("outage-cause").textContent = `${error.status ? error.message.replace(/\.?$/, ".") : ""} Trying again.${since}`;
  }

  askForToken() {
    byID("sign-in-error").hidden = sessionStorage.getItem("token") == null;
    sessionStorage.removeItem("token");
    this.showConnection("locked", "Signed out");
    for (const id of ["board", "outage", "reload-failure"]) byID(id).hidden = true;
    byID("sign-in").hidden = false;
    byID("token").focus();
    byID("token").select();
  }
}

const theme = document.documentElement.dataset;
theme.theme = localStorage.getItem("theme") ?? "";
byID("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (theme.theme || system) === "dark" ? "light" : "dark";
  theme.theme = other === system ? "" : other;
  localStorage.setItem("theme", theme.theme);
});

new Dashboard().poll();
