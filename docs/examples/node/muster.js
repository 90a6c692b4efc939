// What any client of Muster needs: a connection, the encoding, and safe retries.
import { setTimeout as sleep } from "node:timers/promises";
import { decode, encode } from "@msgpack/msgpack";
import { connect, RequestError, TimeoutError } from "@nats-io/transport-node";

const REPLY_MS = 1000;
const PAUSE_MS = 100;
const PATIENCE_MS = 20_000; // outlasts a NATS cluster's election

export function open() {
  return connect({
    servers: (process.env.NATS_URL ?? "127.0.0.1:4222").split(","),
    token: process.env.NATS_TOKEN,
    user: process.env.NATS_USER,
    pass: process.env.NATS_PASSWORD,
    inboxPrefix: process.env.MUSTER_INBOX_PREFIX,
    maxReconnectAttempts: -1,
    reconnectTimeWait: PAUSE_MS,
  });
}

// Events and notices are in the service's --events format.
export function read(message) {
  return message.headers?.get("Content-Type") === "application/json" ? message.json() : decode(message.data);
}

export class Refusal extends Error {
  constructor({ code, message }) {
    super(`${code}: ${message}`);
    this.code = code;
  }
}

// No reply, no responders and busy all mean: send the same request again.
function worthRetrying(error) {
  return error instanceof TimeoutError || error instanceof RequestError || error.code === "busy";
}

export async function request(nc, queue, op, body) {
  const data = encode(body, { ignoreUndefined: true });
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      const reply = decode((await nc.request(`mm.queue.${queue}.${op}`, data, { timeout: REPLY_MS })).data);
      if (reply.error) throw new Refusal(reply.error);
      return reply;
    } catch (error) {
      if (!worthRetrying(error) || performance.now() > deadline) throw error;
      await sleep(PAUSE_MS);
    }
  }
}
