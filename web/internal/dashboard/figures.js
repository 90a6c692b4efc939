// The headline figures and the small charts.
const mean = (values) => (values.length ? sum(values) / values.length : null);
const quantile = (values, share) => Float64Array.from(values).sort()[Math.max(0, Math.ceil(values.length * share) - 1)];
const known = (values) => values.filter((value) => value != null);
const allSeats = ({ waiting, matches }) => [...waiting, ...matches.flatMap((match) => match.seats)];

// measured adds to a match its seats, in one list, and the figures that several panels show.
function measured(match) {
  const teams = match.teams ?? [], seats = teams.flatMap((team) => team.players);
  const ratings = known(seats.map((seat) => seat.rating)), middle = mean(ratings);
  const teamRatings = known(teams.filter((team) => team.players.length).map((team) => team.rating));
  return {
    ...match, teams, seats, ratings,
    deviation: ratings.length ? Math.sqrt(mean(ratings.map((rating) => (rating - middle) ** 2))) : null,
    teamGap: teamRatings.length > 1 ? Math.max(...teamRatings) - Math.min(...teamRatings) : null,
  };
}

// Throughput turns a queue's running counts into rates. The service keeps no history, so it starts with the page.
class Throughput {
  static KEPT_MS = 300_000;
  static SMOOTHED_MS = 5000;
  readings = [];

  add({ at_ms, stats }) {
    const restarted = stats.joined < this.readings.at(-1)?.joined;
    this.readings = restarted ? [] : this.readings.filter((reading) => reading.at_ms < at_ms && reading.at_ms >= at_ms - Throughput.KEPT_MS);
    this.readings.push({ ...stats, at_ms });
  }

  // rate is a count's rise a second, over the spanMS that end at reading i.
  rate(count, i, spanMS) {
    const end = this.readings[i], start = this.readings.findLast((reading) => reading.at_ms <= end.at_ms - spanMS) ?? this.readings[0];
    return start === end ? null : ((count(end) - count(start)) * 1000) / (end.at_ms - start.at_ms);
  }

  latest(count) { return this.rate(count, this.readings.length - 1, 3 * Throughput.SMOOTHED_MS); }

  // share is one count's rise over another's through all the readings, or null while that is too few to judge by.
  share(part, whole) {
    const FEWEST = 5, rise = (count) => count(this.readings.at(-1)) - count(this.readings[0]);
    return rise(whole) < FEWEST ? null : rise(part) / rise(whole);
  }

  chart() {
    const now = this.readings.at(-1).at_ms, xs = this.readings.map((reading) => (reading.at_ms - now) / 1000);
    const line = (name, count, rest) => ({ name, values: xs.map((_, i) => this.rate(count, i, Throughput.SMOOTHED_MS)), ...rest });
    return {
      kind: "lines", title: "Tickets a second", empty: "Measuring…", xs, x: { unit: "ago", min: Math.min(xs[1] ?? 0, -10), max: 0 },
      series: [
        line("Joined", (r) => r.joined), line("Matched", (r) => r.matched, { style: "area" }),
        line("Left or expired", (r) => r.left + r.expired, { color: "series-3" }),
      ],
    };
  }
}

// histogram puts each list's values in shared bins of a round width, as shares of that list.
function histogram(lists, roundWidths) {
  const BARS = 32, bins = BARS / lists.length;
  const highest = Math.max(0, ...lists.map((values) => quantile(values, 1) ?? 0));
  const magnitude = 10 ** Math.floor(Math.log10(highest / bins || 1));
  const width = [...roundWidths, ...[1, 2, 5, 10, 20].map((m) => m * magnitude)].find((w) => w * bins > highest);
  const count = Math.max(bins / 2, Math.floor(highest / width) + 1);
  const shares = lists.map((values) => {
    const share = Array(count).fill(values.length ? 0 : null);
    for (const value of values) share[Math.floor(value / width)] += 1 / values.length;
    return share;
  });
  return { edges: Array.from({ length: count + 1 }, (_, i) => i * width), shares };
}

// playersByBand counts players, where a band's own count is of tickets. A sample is scaled up to all who wait.
function playersByBand({ bands, waiting, stats }) {
  const counts = bands.map(() => 0);
  for (const { rating } of waiting) {
    if (rating != null && bands.length) counts[Math.max(0, bands.findLastIndex((band) => band.from <= rating))] += stats.live_players / waiting.length;
  }
  return counts.some(Boolean) ? counts.map(Math.round) : [];
}

function drawBands(listing) {
  const { bands, unrated } = listing, edges = bands.length ? [...bands.map((band) => band.from), bands.at(-1).to] : [0];
  // One band has no width worth an axis.
  const axis = bands.length === 1 ? { labels: [unrated ? "all players" : Charts.span(...edges)] } : { edges };
  Charts.draw(byID("depth"), {
    kind: "bars", title: "Waiting by rating", ...axis, y: { unit: "count" },
    empty: listing.waiting.length && unrated ? "These players have no ratings" : "Nobody is waiting",
    series: [{ name: "Players", values: playersByBand(listing) }],
  });
  Charts.draw(byID("eta"), {
    kind: "bars", title: "ETA by rating", ...axis, y: { unit: "seconds" },
    empty: unrated ? "These players have no ratings" : "No estimate until players join",
    series: [{ name: "ETA", color: "series-2", values: unrated && bands.length > 1 ? [] : bands.map((band) => band.eta_ms / 1000) }],
  });
}

function drawOutcomes({ stats }, { waits, deviations, teamGaps }) {
  const common = { kind: "bars", empty: noMatches(stats), y: { unit: "share" } };
  const waited = histogram([waits], [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300]);
  Charts.draw(byID("waits"), {
    ...common, title: "Waits", edges: waited.edges, x: { unit: "seconds" },
    series: [{ name: "Players", color: "series-1", values: waited.shares[0] }],
  });
  const quality = histogram(teamGaps.length ? [deviations, teamGaps] : [deviations], []);
  const series = [{ name: "Rating deviation", color: "series-4" }, { name: "Team gap", color: "series-5" }];
  Charts.draw(byID("quality"), {
    ...common, title: "Match quality", edges: quality.edges, empty: waits.length ? "These matches have no ratings" : common.empty,
    series: quality.shares.map((values, i) => ({ ...series[i], values })),
  });
}

function drawHeadlines({ stats, waiting, matches }, { waits, deviations, teamGaps }, throughput) {
  const tail = (values, unit) => (values.length ? `95% within ${format(quantile(values, 0.95), unit)}` : matches.length ? "no ratings" : noMatches(stats).toLowerCase());
  const longest = quantile(waiting.map((seat) => seat.waited_ms), 1);
  const matchRate = throughput.latest((r) => r.matches);
  const ended = stats.matched + (stats.matched_elsewhere ?? 0) + stats.left + stats.expired;
  const sampled = waiting.length < stats.live_players;
  const proposed = stats.proposed ? ` · ${counted(stats.proposed, "ticket")} in a ready check` : "";
  const headlines = [
    ["Players waiting", format(stats.live_players), waiting.length ? `longest ${sampled ? "about " : ""}${seconds(longest)}${proposed}` : "the queue is empty"],
    ["Matches a minute", format(matchRate == null ? null : Math.round(matchRate * 60)), `${format(stats.matches)} in all`],
    stats.target_wait_ms
      ? ["Mean wait", format(stats.recent_wait_ms ? stats.recent_wait_ms / 1000 : null, "seconds"), `the target is ${seconds(stats.target_wait_ms)}`]
      : ["Median wait", format(quantile(waits, 0.5), "seconds"), tail(waits, "seconds")],
    ["Rating deviation", format(mean(deviations)), tail(deviations)],
    teamGaps.length || !matches.length
      ? ["Team gap", format(mean(teamGaps)), tail(teamGaps)]
      : ["Forced starts", format(mean(matches.map((match) => (match.forced ? 1 : 0))), "share"), `of the last ${counted(matches.length, "match", "matches")}`],
    ["Tickets matched", format((ended - stats.left - stats.expired) / ended, "share"), `${format(stats.left)} left · ${format(stats.expired)} expired`],
  ];
  patch(byID("headlines"), ...headlines.map(([name, value, detail]) =>
    element("div", "", element("dt", "", name), element("dd", "", element("b", "", value), element("small", "", detail)))));
}

function drawFigures(listing, throughput) {
  const outcomes = {
    waits: listing.matches.flatMap((match) => match.seats.map((seat) => seat.waited_ms / 1000)),
    deviations: known(listing.matches.map((match) => match.deviation)),
    teamGaps: known(listing.matches.map((match) => match.teamGap)),
  };
  drawHeadlines(listing, outcomes, throughput);
  drawBands(listing);
  drawOutcomes(listing, outcomes);
  Charts.draw(byID("throughput"), throughput.chart());
}

function drawProcess(info, stats) {
  const ago = (ms) => seconds(Math.max(1000, Math.round((info.now_ms - ms) / 1000) * 1000));
  const reloaded = info.reloaded_ms ? `reloaded ${ago(info.reloaded_ms)} ago` : "loaded at the start";
  const scriptErrors = info.script_errors[stats.queue] ?? 0;
  patch(
    byID("process"),
    fact("Shard", `${info.shard} · ${info.role}`),
    fact("Running for", ago(info.started_ms)),
    info.reload_error ? fact("Config, scripts", "reload failed", "bad") : fact("Config, scripts", reloaded, "good"),
    fact("Script errors", format(scriptErrors), scriptErrors ? "bad" : ""),
    fact("Version", info.version),
  );
}
