// Pausing, draining and resuming a queue, each behind a confirmation.
class StateControls {
  static ACTIONS = {
    paused: { verb: "Pause", effect: "Players can still join, but no match forms until you resume it. Tickets still expire at max_wait." },
    draining: { verb: "Drain", effect: "Joins are refused until you resume it. Those who wait are still matched." },
    open: { verb: "Resume", effect: "It takes joins and forms matches again." },
  };
  dialog = byID("confirm");
  // asked is the queue and state in the open dialog, whichever queue the page moves on to.
  asked = null;

  constructor(changed) {
    this.changed = changed;
    byID("state-buttons").addEventListener("click", ({ target }) => target.dataset.state && this.ask(target.dataset.state));
    byID("confirm-cancel").addEventListener("click", () => this.dialog.close());
    byID("confirm-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.send();
    });
  }

  draw(stats) {
    this.stats = stats;
    const offered = Object.entries(StateControls.ACTIONS).filter(([state]) => state !== stats.state);
    patch(byID("state-buttons"), ...offered.map(([state, { verb }]) => button({ state, key: state }, verb)));
  }

  ask(state) {
    const { verb, effect } = StateControls.ACTIONS[state], { queue, live_players } = this.stats;
    this.asked = { queue, state };
    byID("confirm-title").textContent = `${verb} “${queue}”?`;
    byID("confirm-effect").textContent = `${effect} ${counted(live_players, "player is", "players are")} waiting.`;
    byID("confirm-submit").textContent = verb;
    byID("confirm-reason").value = "";
    byID("confirm-reason").hidden = state === "open";
    byID("confirm-error").hidden = true;
    this.dialog.showModal();
  }

  async send() {
    const { queue, state } = this.asked;
    byID("confirm-submit").disabled = true;
    try {
      await api.request(queue, "set_state", { state, reason: byID("confirm-reason").value.trim() || undefined });
      this.dialog.close();
    } catch (error) {
      byID("confirm-error").textContent = error.status ? `It failed: ${error.message}` : "The service did not answer, so the change may or may not have been made.";
      byID("confirm-error").hidden = false;
    }
    byID("confirm-submit").disabled = false;
    this.changed();
  }
}
