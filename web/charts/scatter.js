// The scatter of players, with a colour and an outline for each match.
const HOVER_REACH = 24;
const MOST_TINT_LAYERS = 4;

// UNMATCHED gives the name and colour of each negative match index.
const UNMATCHED = new Map([[-1, ["Waiting", "waiting"]], [-2, ["Expired", "text"]], [-3, ["Gave up", "muted"]]]);
const shadeOf = ({ matches }, match) => matchColor(matches?.[match]?.shade ?? match);
const position = (plot, x, y) => [plot.valToPos(x, "x"), plot.valToPos(y, "y")];

function dot(ctx, x, y, radius) {
  ctx.beginPath();
  ctx.arc(x, y, radius, 0, 2 * Math.PI);
  ctx.fill();
}

function cross(ctx, x, y, radius) {
  ctx.beginPath();
  for (const side of [-radius, radius]) {
    ctx.moveTo(x - side, y - radius);
    ctx.lineTo(x + side, y + radius);
  }
  ctx.stroke();
}

// hull returns the corners of the smallest convex shape around points, by Andrew's monotone chain.
function hull(points) {
  const turnsLeft = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  const side = (ordered) => ordered.reduce((chain, point) => {
    while (chain.length > 1 && !turnsLeft(chain.at(-2), chain.at(-1), point)) chain.pop();
    return [...chain, point];
  }, []);
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...side(sorted), ...side(sorted.reverse())];
}

// paintMatches tints the ground that each match covers, since hues alone repeat.
function paintMatches(spec, ctx, points) {
  const members = Map.groupBy(points, (_, i) => spec.players.match[i]);
  for (const index of UNMATCHED.keys()) members.delete(index);
  // The more the shapes overlap, the fainter each is; in a deep heap they would say nothing.
  const length = (own, axis) => { const [low, high] = extent([own.map((point) => point[axis])]); return high - low; };
  const area = (own) => length(own, 0) * length(own, 1), groups = [...members.values()];
  const layers = groups.reduce((sum, own) => sum + area(own), 0) / (area(groups.flat()) || 1);
  if (layers > MOST_TINT_LAYERS) return;
  const strength = 1 / Math.max(1, layers);
  ctx.lineWidth = uPlot.pxRatio;
  ctx.lineJoin = "round";
  for (const [match, own] of members) {
    ctx.beginPath();
    for (const corner of hull(own)) ctx.lineTo(...corner);
    ctx.fillStyle = ctx.strokeStyle = shadeOf(spec, match);
    ctx.globalAlpha = 0.11 * strength;
    ctx.fill();
    ctx.globalAlpha = 0.25 * strength;
    ctx.stroke();
  }
  ctx.globalAlpha = 1;
}

function paintPlayers({ spec }, plot) {
  const { ctx, bbox } = plot, { x, y, match } = spec.players;
  const roomEach = Math.sqrt((bbox.width * bbox.height) / x.length) / uPlot.pxRatio;
  const radius = Math.max(1.2, Math.min(3.5, roomEach / 5.5)) * uPlot.pxRatio;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top - radius, bbox.width + radius, bbox.height + 2 * radius);
  ctx.clip();
  const points = x.map((_, i) => [plot.valToPos(x[i], "x", true), plot.valToPos(y[i], "y", true)]);
  paintMatches(spec, ctx, points);
  ctx.lineWidth = 1.25 * uPlot.pxRatio;
  for (const unmatched of [true, false]) {
    for (let i = 0; i < x.length; i++) {
      if (match[i] < 0 !== unmatched) continue;
      ctx.fillStyle = ctx.strokeStyle = unmatched ? themed(UNMATCHED.get(match[i])[1]) : shadeOf(spec, match[i]);
      (match[i] < -1 ? cross : dot)(ctx, ...points[i], radius);
    }
  }
  ctx.restore();
}

// spotlight dims all but the players at the given indexes, and joins them to the moment their match formed.
function spotlight({ spec, plot }, lit) {
  const canvas = plot.over.querySelector(".chart-spotlight") ?? plot.over.appendChild(element("canvas", "chart-spotlight"));
  canvas.hidden = lit.length === 0;
  if (canvas.hidden) return;
  [canvas.width, canvas.height] = [plot.bbox.width, plot.bbox.height];
  const ctx = canvas.getContext("2d"), { x, y, match } = spec.players, own = match[lit[0]];
  ctx.fillStyle = faded(themed("surface"), 0.72);
  ctx.fillRect(0, 0, canvas.width, canvas.height);
  ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
  ctx.fillStyle = ctx.strokeStyle = own < 0 ? themed("text") : shadeOf(spec, own);
  const points = lit.map((i) => position(plot, x[i], y[i]));
  const formed = spec.matches?.[own]?.formed;
  if (formed != null) {
    const hub = position(plot, formed, lit.reduce((sum, i) => sum + y[i], 0) / lit.length);
    ctx.globalAlpha = 0.45;
    for (const point of points) { ctx.moveTo(...point); ctx.lineTo(...hub); }
    ctx.stroke();
    ctx.globalAlpha = 1;
    ctx.lineWidth = 2;
    ctx.strokeRect(hub[0] - 4, hub[1] - 4, 8, 8);
  }
  for (const point of points) dot(ctx, ...point, 4.5);
}

const membersOf = ({ players }, match) => (match < 0 ? [] : [...players.match.keys()].filter((i) => players.match[i] === match));

function nearestPlayer({ spec, plot }, left, top) {
  let nearest = -1, reach = HOVER_REACH;
  spec.players.x.forEach((x, i) => {
    if (x < plot.scales.x.min || x > plot.scales.x.max) return;
    const distance = Math.hypot(plot.valToPos(x, "x") - left, plot.valToPos(spec.players.y[i], "y") - top);
    if (distance < reach) [nearest, reach] = [i, distance];
  });
  return nearest;
}

// spread gives a name the same height in every drawing.
const spread = (name) => [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0) * GOLDEN_ANGLE) % 360, 0);

const scatter = {
  legend: ({ players }) => [
    ...[...UNMATCHED].filter(([index]) => players.match.includes(index)).map(([index, [name, color]]) => [name, `var(--${color})`, index < -1]),
    ["Matched, one colour a match", `conic-gradient(${[0, 3, 1, 4, 2, 0].map(matchColor)})`],
  ],
  // Without ratings, the dots are spread over the height only so that they do not hide each other.
  prepare(spec) {
    if (!spec.unrated || !spec.players?.x) return spec;
    const y = spec.players.x.map((x, i) => spread(spec.players.id?.[i] ?? `${i}`));
    return { ...spec, y: { hidden: true }, players: { ...spec.players, y } };
  },
  hasData: ({ players }) => players?.x?.length > 0,
  data: ({ players }) => [null, [players.x, players.y]],
  options: (chart) => ({
    mode: 2,
    cursor: { show: false },
    scales: {
      x: scale(() => chart.spec.x, () => [chart.spec.players.x], { margin: 0.01 }),
      y: scale(() => chart.spec.y, () => [chart.spec.players.y], { margin: 0.04 }),
    },
    series: [{}, { facets: [{ scale: "x", auto: true }, { scale: "y", auto: true }], paths: () => null }],
    hooks: { draw: [(plot) => paintPlayers(chart, plot)] },
  }),
  hover(chart, left, top) {
    const { spec } = chart, i = nearestPlayer(chart, left, top);
    if (i < 0) return null;
    const { x, y, id, match } = spec.players, own = match[i], about = spec.matches?.[own];
    const rows = [["Rating", spec.unrated ? "none" : format(y[i])], ["Joined", format(x[i], spec.x.unit)]];
    const members = membersOf(spec, own), [low, high] = about?.players ? [about.lowest, about.highest] : extent([members.map((member) => y[member])]);
    if (about?.formed != null) rows.push(["Waited", format(about.formed - x[i], "seconds")]);
    if (own >= 0) rows.push([`Match of ${about?.players ?? members.length}`, spec.unrated ? "" : span(low, high), shadeOf(spec, own)]);
    else rows.push([UNMATCHED.get(own)[0], "", `var(--${UNMATCHED.get(own)[1]})`]);
    return { title: id?.[i] ?? "Player", rows, player: i, lit: own < 0 ? [i] : members };
  },
};
