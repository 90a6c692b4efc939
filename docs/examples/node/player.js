// Joins a queue for one player and follows the ticket until it has a game server.
import { randomUUID } from "node:crypto";
import { open, read, request } from "./muster.js";

const POLL_MS = 2000;

const [queue, id, rating] = process.argv.slice(2);
if (rating === undefined) {
  console.error("usage: node player.js QUEUE PLAYER RATING");
  process.exit(2);
}

const nc = await open();
const notices = nc.subscribe(`mm.notify.${id}`)[Symbol.asyncIterator]();
let notice = notices.next();

// Notices are not stored, so silence is met with a status call. That also keeps the ticket alive under ticket_ttl.
let asked = performance.now();
async function nextState({ ticket, ttl_ms = Infinity }) {
  let timer;
  const due = asked + Math.min(POLL_MS, ttl_ms / 3) - performance.now();
  const heard = await Promise.race([notice, new Promise((resolve) => (timer = setTimeout(resolve, Math.max(due, 0))))]);
  clearTimeout(timer);
  if (heard) {
    notice = notices.next();
    const state = read(heard.value);
    if (state.ticket === ticket) return state;
  }
  asked = performance.now();
  return request(nc, queue, "status", { ticket });
}

function describe({ state, eta_ms, match, reason }) {
  if (state === "queued") return `queued, about ${Math.round(eta_ms / 1000)} s to go`;
  if (!match) return `${state}: ${reason}`;
  return `${state} in ${match.match}` + (match.connection ? `, connect to ${match.connection}` : "");
}

try {
  // The client chooses the ticket's id, which makes a repeated join harmless.
  const ticket = randomUUID();
  let state = await request(nc, queue, "join", { ticket, players: [{ id, rating: Number(rating) }], notify: true, again: true });
  for (let shown; ; state = await nextState(state)) {
    if (shown !== describe(state)) console.log(`${id}: ${(shown = describe(state))}`);
    if (state.match?.connection && state.state === "matched") break;
    if (state.state === "left" || state.state === "expired") throw new Error("no match");
    if (state.state === "proposed" && !state.match.accepted.includes(id)) {
      await request(nc, queue, "accept", { match: state.match.match, player: id });
    }
  }
} catch (error) {
  console.error(`${id}: ${error.message}`);
  process.exitCode = 1;
}
await nc.close();
