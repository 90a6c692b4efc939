// Gives every match a game server. Run several to share the work; matches wait while none runs.
import { AckPolicy, jetstream, jetstreamManager } from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import { open, read, request } from "./muster.js";

const STREAM = "MM_EVENTS";
const GROUP = "node-allocators";
const REDELIVER_MS = 30_000;
const RETRY_MS = 1000;

const [connection] = process.argv.slice(2);
if (!connection) {
  console.error("usage: node allocator.js GAME_SERVER_ADDRESS");
  process.exit(2);
}

const nc = await open();

async function allocate({ queue, match, teams }) {
  const sides = teams.map((team) => team.players.map((player) => player.id).join(" ")).join(" vs ");
  try {
    await request(nc, queue, "assign", { match, connection });
    console.log(`${match}: ${sides} on ${connection}`);
  } catch (error) {
    // A match can come twice or late. It may have a server by now, or be dissolved or forgotten.
    if (error.code !== "conflict" && error.code !== "not_found") throw error;
    console.log(`${match}: passed over, ${error.message}`);
  }
}

// NATS remembers, under the group's name, which matches have been acknowledged.
const manager = await jetstreamManager(nc, { checkAPI: false });
await manager.consumers.add(STREAM, {
  durable_name: GROUP,
  filter_subject: "mm.match.formed.*",
  ack_policy: AckPolicy.Explicit,
  ack_wait: nanos(REDELIVER_MS),
});
const consumer = await jetstream(nc).consumers.get(STREAM, GROUP);
const messages = await consumer.consume({ max_messages: 10, expires: 5000 });
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => messages.stop());

for await (const message of messages) {
  try {
    await allocate(read(message));
    message.ack();
  } catch (error) {
    console.error(`trying again later: ${error.message}`);
    message.nak(RETRY_MS);
  }
}
await nc.drain();
