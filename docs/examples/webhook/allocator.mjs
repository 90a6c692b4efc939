// Gives each formed match a game server, as the reply to Muster's webhook. It needs Node.js 20 and no packages.
//
//   HOOK_SECRET=whsec_... node allocator.mjs 127.0.0.1:9000 10.0.0.1:7777 10.0.0.2:7777
import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const GAME_MS = 30_000;
const TOLERANCE_S = 300;
const MAX_BODY_BYTES = 2 ** 20;

const [address, ...servers] = process.argv.slice(2);
const key = Buffer.from(process.env.HOOK_SECRET.replace(/^whsec_/, ""), "base64");
const matchOn = new Map(); // by server

// The standardwebhooks package does this too.
function isGenuine({ "webhook-id": id, "webhook-timestamp": time, "webhook-signature": given = "" }, body) {
  const wanted = Buffer.from("v1," + createHmac("sha256", key).update(`${id}.${time}.`).update(body).digest("base64"));
  const matches = (signature) => signature.length === wanted.length && timingSafeEqual(signature, wanted);
  return Math.abs(Date.now() / 1000 - time) < TOLERANCE_S && given.split(" ").map((text) => Buffer.from(text)).some(matches);
}

// Put your fleet here. An event may come twice, so a match must get the server that it had before.
function reserve(match) {
  const server = servers.find((s) => matchOn.get(s) === match) ?? servers.find((s) => !matchOn.has(s));
  if (server && !matchOn.has(server)) {
    matchOn.set(server, match);
    setTimeout(() => matchOn.delete(server), GAME_MS);
  }
  return server;
}

async function answer(request) {
  if (!(request.headers["content-length"] <= MAX_BODY_BYTES)) return [413];
  const body = await buffer(request);
  if (!isGenuine(request.headers, body)) return [401];
  const { event, match } = JSON.parse(body);
  if (event !== "match.formed") return [204];
  const connection = reserve(match);
  console.log(`${match}: ${connection ?? "no server is free"}`);
  return connection ? [200, JSON.stringify({ connection })] : [503]; // Muster then sends it again
}

const { hostname, port } = new URL(`http://${address}`);
createServer(async (request, response) => {
  const [status, body] = await answer(request).catch(() => [400]);
  response.writeHead(status, { "Content-Type": "application/json" }).end(body);
}).listen(port, hostname, () => console.log(`listening on ${address}`));
