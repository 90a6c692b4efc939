// What is wrong with a queue: findings in words, what its players are blocked on, and how far its events' readers lag.
const Health = {
  LATE_MS: 30_000,
  STUCK_MS: 60_000,
  NOTABLE_LOSS: 0.05,
  BLOCKERS_SHOWN: 5,
  // Time under these codes is the queue working as it should.
  HARMLESS: ["next_tick", "closer_match", "ready_check"],
};

// A webhook reads events through a consumer named webhook:<shard>:<name>. Only the leader knows its failures.
function readers({ shard, consumers = [], webhooks = [] }) {
  const byName = new Map(consumers.map((consumer) => [consumer.name, { ...consumer }]));
  for (const { name, backlog, error } of webhooks) {
    const consumer = `webhook:${shard}:${name}`;
    byName.set(consumer, { ...byName.get(consumer), name: consumer, pending: backlog, error });
  }
  return [...byName.values()].map((reader) => ({ ...reader, name: readerName(reader.name, shard) }));
}

const readerName = (name, shard) => (name.startsWith("webhook:") ? `webhook ${name.replace(`:${shard}:`, ":").slice("webhook:".length)}` : `consumer ${name}`);
const isLate = ({ pending, oldest_ms }) => pending > 0 && oldest_ms > Health.LATE_MS;

function queueFindings({ at_ms, stats, waiting, matches, blockers = [] }, throughput) {
  const reason = stats.state_reason ? ` Reason: ${stats.state_reason}` : "";
  const expiredShare = throughput.share((r) => r.expired, (r) => r.matched + (r.matched_elsewhere ?? 0) + r.left + r.expired);
  const worst = blockers.find(({ code }) => !Health.HARMLESS.includes(code));
  const blame = worst ? ` Most are blocked on ${blockerInWords(worst)}.` : "";
  const stuckMS = Math.min(waiting[0]?.waited_ms ?? 0, at_ms - (matches[0]?.at_ms ?? 0));
  return [
    stats.state === "paused" && ["warn", `Paused: it takes joins but forms no match.${reason}`],
    stats.state === "draining" && ["warn", `Draining: it matches those who wait but refuses joins.${reason}`],
    stats.state !== "paused" && stuckMS > Health.STUCK_MS && ["warn", `Players have waited for ${seconds(stuckMS)} without any match forming.${blame}`],
    expiredShare > Health.NOTABLE_LOSS && ["bad", `${format(expiredShare, "share")} of the tickets that ended in the last minutes expired.${blame}`],
    stats.misses_target && ["bad", `The mean wait is ${seconds(stats.recent_wait_ms)}, and the target is ${seconds(stats.target_wait_ms)}.${blame}`],
  ];
}

function serviceFindings(info, queue) {
  const scriptErrors = info.script_errors[queue];
  return [
    scriptErrors && ["bad", `Its script has failed ${counted(scriptErrors, "time")}; the log has the first error.`],
    ...readers(info).flatMap((reader) => [
      reader.lost && ["bad", `The ${reader.name} lost ${counted(reader.lost, "event")} to the stream's limits.`],
      reader.error && ["bad", `The ${reader.name} fails: ${reader.error}`],
      isLate(reader) && ["warn", `The ${reader.name} is ${seconds(reader.oldest_ms)} behind.`],
    ]),
    ...(info.config_differences ?? []).map((difference) => ["warn", `This process's config differs from the leader's: ${difference}`]),
  ];
}

function drawHealth(info, listing, throughput) {
  const { stats, blockers = [] } = listing;
  const findings = [...queueFindings(listing, throughput), ...serviceFindings(info, stats.queue)].filter(Boolean);
  const onTarget = stats.target_wait_ms && stats.recent_wait_ms ? ` The mean wait is ${seconds(stats.recent_wait_ms)}, and the target is ${seconds(stats.target_wait_ms)}.` : "";
  if (!findings.length) findings.push(["good", `No fault found.${onTarget}`]);
  patch(byID("findings"), ...findings.map(([tone, text]) => element("li", tone, element("span", "", text))));

  const shown = blockers.slice(0, blockers.length > Health.BLOCKERS_SHOWN ? Health.BLOCKERS_SHOWN - 1 : Health.BLOCKERS_SHOWN), rest = blockers.slice(shown.length);
  const rows = shown.map((blocker) => [blockerInWords(blocker), blocker.players]);
  if (rest.length) rows.push([counted(rest.length, "other cause"), sum(rest.map((blocker) => blocker.players))]);
  Charts.draw(byID("blockers"), {
    kind: "rows", empty: stats.live_players ? "Nobody is blocked" : "Nobody is waiting",
    labels: rows.map(([label]) => label), series: [{ color: "series-2", values: rows.map(([, players]) => players) }],
  });

  const lags = readers(info).map((reader) => {
    const behind = [counted(reader.pending, "event"), reader.oldest_ms && seconds(reader.oldest_ms)].filter(Boolean).join(", ");
    return fact(reader.name, reader.pending ? `${behind} behind` : "up to date", reader.error || reader.lost ? "bad" : isLate(reader) ? "warn" : "");
  });
  patch(byID("readers"), ...lags);
  byID("no-readers").hidden = lags.length > 0;
}
