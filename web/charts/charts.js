// Charts draws the JSON form of this package's Chart with uPlot. Text from a chart only ever becomes text nodes.
const Charts = (() => {
  "use strict";

  const SERIES_COLORS = 6;
  const GOLDEN_ANGLE = 137.508;
  const HOVER_REACH = 24;
  const MOST_TINT_LAYERS = 4;
  const TIP_OFFSET = 14;
  const LABEL_CHARACTER_WIDTH = 7;
  const SECOND_STEPS = [0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 10800, 21600, 86400, 604800];
  const WHOLE_STEPS = [1, 2, 5].flatMap((m) => Array.from({ length: 16 }, (_, e) => m * 10 ** e)).sort((a, b) => a - b);

  const figures = (options) => new Intl.NumberFormat("en-US", options).format;
  const whole = figures({ maximumFractionDigits: 0 });
  const threeDigits = figures({ maximumSignificantDigits: 3 });
  const compact = figures({ notation: "compact", maximumSignificantDigits: 4 });

  const number = (value) => (Math.abs(value) >= 100 ? whole(value) : threeDigits(Math.round(value * 1000) / 1000 || 0));

  function duration(seconds) {
    if (seconds < 0) return "−" + duration(-seconds);
    if (seconds < 59.5) return +seconds.toFixed(seconds < 1 ? 2 : seconds < 20 ? 1 : 0) + "s";
    const [size, large, small] = seconds < 3599.5 ? [1, "m", "s"] : [60, "h", "m"];
    const count = Math.round(seconds / size);
    return Math.floor(count / 60) + large + (count % 60 ? ` ${count % 60}${small}` : "");
  }

  function format(value, unit) {
    if (value == null || !Number.isFinite(value)) return "–";
    if (unit === "ago") return value === 0 ? "now" : duration(value);
    if (unit === "seconds") return duration(value);
    return unit === "share" ? number(Math.round(value * 1000) / 10) + "%" : number(value);
  }

  // element builds a node; children that are strings become text.
  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children);
    return node;
  }

  function swatch(color) {
    const dot = element("i", "chart-swatch");
    dot.style.background = color;
    return dot;
  }

  // A canvas cannot read CSS variables, so the browser resolves each on a probe, once for each theme.
  const resolved = new Map();
  function themed(name) {
    if (!resolved.has(name)) {
      const probe = document.body.appendChild(element("i"));
      probe.style.color = `var(--${name})`;
      resolved.set(name, getComputedStyle(probe).color);
      probe.remove();
    }
    return resolved.get(name);
  }
  const faded = (color, alpha) => color.replace("rgb(", "rgba(").replace(")", `, ${alpha})`);
  const colorName = (series, i) => series.color || `series-${i % SERIES_COLORS}`;

  // Successive matches lie far apart in hue, and all are light enough to read on either theme.
  const matchColor = (shade) => `oklch(${0.64 + 0.055 * (shade % 3)} 0.16 ${((shade * GOLDEN_ANGLE) % 360).toFixed(1)})`;

  function extent(lists) {
    let low = Infinity, high = -Infinity;
    for (const list of lists) for (const value of list ?? []) {
      if (value != null) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
    return low > high ? [0, 1] : [low, high];
  }

  // scale fits the values that lists() gives, with a margin, unless the axis fixes an end.
  function scale(axis, lists, { margin = 0, fromZero = false } = {}) {
    const range = () => {
      let [low, high] = extent(lists());
      if (axis().log) return uPlot.rangeLog(low, high, 10, false);
      if (fromZero) low = Math.min(low, 0);
      const pad = high > low ? (high - low) * margin : 1;
      return [axis().min ?? (fromZero && low === 0 ? 0 : low - pad), axis().max ?? high + pad];
    };
    return { time: false, distr: axis().log ? 3 : 1, range };
  }

  function axisOptions({ unit, label, log }, vertical) {
    const font = `11px ${getComputedStyle(document.body).fontFamily}`;
    const ticks = (_, values) => {
      const large = (!unit || unit === "count") && values.some((value) => Math.abs(value) >= 1e5);
      return values.map((value) => (value == null ? "" : large ? compact(value) : format(value, unit)));
    };
    const widest = (_, labels) => 10 + LABEL_CHARACTER_WIDTH * Math.max(3, ...(labels ?? []).map((text) => text.length));
    const steps = log ? undefined : { seconds: SECOND_STEPS, ago: SECOND_STEPS, count: WHOLE_STEPS }[unit];
    return {
      scale: vertical ? "y" : "x", font, labelFont: font, label: label || undefined, labelSize: 18, gap: 6,
      stroke: () => themed("muted"), ticks: { show: false }, grid: { show: vertical, width: 1, stroke: () => themed("grid") },
      size: vertical ? widest : 24, space: vertical ? 32 : 64, values: ticks,
      ...(steps && { incrs: steps }),
    };
  }

  const seriesLegend = ({ series }) => (series.length > 1 ? series.map((s, i) => [s.name, `var(--${colorName(s, i)})`]) : []);
  const seriesRows = (spec, value) => spec.series
    .map((s, i) => [s.name, value(s, i), `var(--${colorName(s, i)})`])
    .filter(([, shown]) => shown != null)
    .map(([name, shown, color]) => [name, format(shown, spec.y.unit), color]);
  const valueScale = (chart) => scale(() => chart.spec.y, () => chart.spec.series.map((s) => s.values), { margin: 0.08, fromZero: true });
  const hasValues = ({ series }) => series.some((s) => s.values?.some((value) => value != null));

  const lines = {
    legend: seriesLegend,
    hasData: hasValues,
    data: ({ series, xs }) => uPlot.join(series.map((s) => [s.xs ?? xs ?? [], s.values ?? []])),
    options: (chart) => ({
      cursor: { y: false, drag: { x: false }, points: { size: 7 } },
      scales: { x: scale(() => chart.spec.x, () => chart.spec.series.map((s) => s.xs ?? chart.spec.xs)), y: valueScale(chart) },
      series: [{}, ...chart.spec.series.map((s, i) => {
        const stroke = () => themed(colorName(s, i));
        return {
          stroke, width: s.style === "dots" ? 0 : 1.75,
          fill: s.style === "area" ? () => faded(stroke(), 0.12) : undefined,
          points: { show: s.style === "dots" || s.style === "marked", size: s.style === "dots" ? 11 : 6, fill: stroke },
        };
      })],
    }),
    hover({ spec, plot }, left) {
      const i = plot.posToIdx(left);
      return { title: format(plot.data[0][i], spec.x.unit), rows: seriesRows(spec, (_, s) => plot.data[s + 1][i]) };
    },
  };

  // Bar i is centred on x = i when it has a label, and spans i to i + 1 when it has edges.
  const barCount = (spec) => spec.labels?.length ?? spec.edges.length - 1;
  const barsStart = (spec) => (spec.labels ? -0.5 : 0);
  const BARS_FILL = 0.84;

  // barTicks picks bars at least a step apart. Among edges it prefers round ones, since the first need not be.
  function barTicks(spec, step) {
    const { edges } = spec, all = [...(edges ?? spec.labels).keys()], middle = Math.floor(barCount(spec) / 2);
    const isRound = (i) => Math.abs(Math.sin((Math.PI * edges[i]) / (step * (edges[middle + 1] - edges[middle])))) < 1e-6;
    const first = edges ? Math.max(0, all.findIndex((i) => i > 0 && isRound(i))) : 0;
    return all.filter((i) => i % step === first % step);
  }

  const bars = {
    legend: seriesLegend,
    hasData: hasValues,
    data: (spec) => [Array.from({ length: barCount(spec) }, (_, i) => barsStart(spec) + i + 0.5), ...spec.series.map((s) => s.values)],
    options(chart) {
      const width = BARS_FILL / chart.spec.series.length;
      const label = (i) => chart.spec.labels?.[i] ?? (chart.spec.edges ? format(chart.spec.edges[i], chart.spec.x.unit) : "");
      const space = () => 14 + LABEL_CHARACTER_WIDTH * Math.max(...Array.from({ length: barCount(chart.spec) }, (_, i) => label(i).length));
      const shape = (i) => uPlot.paths.bars({
        radius: (plot) => [Math.min(0.25, (3 * uPlot.pxRatio * barCount(chart.spec)) / (plot.bbox.width * width)), 0],
        disp: {
          x0: { unit: 1, values: (plot) => plot.data[0].map((x) => x - BARS_FILL / 2 + i * width) },
          size: { unit: 1, values: () => [width] },
        },
      });
      return {
        cursor: { x: false, y: false, drag: { x: false }, points: { show: false } },
        axes: [
          {
            ...axisOptions(chart.spec.x), incrs: WHOLE_STEPS, space, values: (_, splits) => splits.map(label),
            splits: (_plot, _axis, _min, _max, step) => barTicks(chart.spec, step),
          },
          axisOptions(chart.spec.y, true),
        ],
        scales: { x: { time: false, range: () => [barsStart(chart.spec), barsStart(chart.spec) + barCount(chart.spec)] }, y: valueScale(chart) },
        series: [{}, ...chart.spec.series.map((s, i) => ({ paths: shape(i), width: 0, points: { show: false }, fill: () => themed(colorName(s, i)) }))],
      };
    },
    hover({ spec, plot }, left) {
      const i = plot.posToIdx(left);
      const title = spec.labels?.[i] ?? `${format(spec.edges[i], spec.x.unit)} to ${format(spec.edges[i + 1], spec.x.unit)}`;
      return { title, rows: seriesRows(spec, (s) => s.values[i]) };
    },
  };

  const shadeOf = ({ matches }, match) => matchColor(matches?.[match]?.shade ?? match);
  const position = (plot, x, y) => [plot.valToPos(x, "x"), plot.valToPos(y, "y")];

  function dot(ctx, x, y, radius) {
    ctx.beginPath();
    ctx.arc(x, y, radius, 0, 2 * Math.PI);
    ctx.fill();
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
    members.delete(-1);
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
    for (const waiting of [true, false]) {
      let painted;
      for (let i = 0; i < x.length; i++) {
        if (match[i] < 0 !== waiting) continue;
        if (match[i] !== painted) ctx.fillStyle = waiting ? themed("waiting") : shadeOf(spec, match[i]);
        painted = match[i];
        dot(ctx, ...points[i], radius);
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
      const distance = Math.hypot(plot.valToPos(x, "x") - left, plot.valToPos(spec.players.y[i], "y") - top);
      if (distance < reach) [nearest, reach] = [i, distance];
    });
    return nearest;
  }

  const scatter = {
    legend: () => [["Waiting", "var(--waiting)"], ["Matched, one colour a match", `conic-gradient(${[0, 3, 1, 4, 2, 0].map(matchColor)})`]],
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
      const members = membersOf(spec, own), [low, high] = extent([members.map((member) => y[member])]);
      const rows = [["Rating", format(y[i])], ["Joined", format(x[i], spec.x.unit)]];
      if (about?.formed != null) rows.push(["Waited", format(about.formed - x[i], "seconds")]);
      if (own >= 0) rows.push([`Match of ${members.length}`, `${format(low)} to ${format(high)}`, shadeOf(spec, own)]);
      else rows.push(["Waiting", "", "var(--waiting)"]);
      return { title: id?.[i] ?? "Player", rows, player: i, lit: own < 0 ? [i] : members };
    },
  };

  const kinds = { lines, bars, scatter };

  // A Chart owns one element. It keeps its plot for as long as only the data changes.
  class Chart {
    constructor(root) {
      this.root = root;
      this.legend = element("div", "chart-legend");
      this.frame = element("div", "chart-plot");
      this.empty = element("div", "chart-empty");
      this.tip = element("div", "chart-tip");
      this.tip.hidden = true;
      root.replaceChildren(this.legend, this.frame, this.empty, this.tip);
      root.role = "img";
      for (const type of ["pointerdown", "pointercancel"]) document.addEventListener(type, () => this.pointer && this.point(null), true);
      new ResizeObserver(() => this.plot?.setSize(this.size())).observe(this.frame);
    }

    size() { return { width: this.frame.clientWidth, height: this.frame.clientHeight }; }

    draw(spec) {
      const kind = kinds[spec.kind];
      this.spec = spec = { x: {}, y: {}, series: [], ...spec };
      this.root.ariaLabel = spec.title ?? "";
      this.empty.textContent = spec.empty ?? "Nothing to show";
      this.empty.hidden = kind.hasData(spec);
      const look = JSON.stringify([this.empty.hidden, spec.kind, spec.x.unit, spec.y.unit, spec.series.map((s) => s.name)]);
      if (look === this.look) this.plot?.setData(kind.data(spec));
      else this.rebuild(kind);
      this.look = look;
      queueMicrotask(() => this.point(this.pointer)); // after uPlot's own, which sets the scales
    }

    rebuild(kind) {
      this.plot?.destroy();
      this.plot = this.pointer = null;
      if (!this.empty.hidden) return;
      this.legend.replaceChildren(...kind.legend(this.spec).map(([name, color]) => element("span", "", swatch(color), name)));
      const axes = [axisOptions(this.spec.x, false), axisOptions(this.spec.y, true)];
      const options = { ...this.size(), legend: { show: false }, padding: [10, 22, 0, 0], axes, ...kind.options(this) };
      this.plot = new uPlot(options, kind.data(this.spec), this.frame);
      for (const type of ["pointermove", "pointerdown"]) this.plot.over.addEventListener(type, (event) => this.point(event));
      // A finger leaves as it lifts, so what it touched stays until the next touch or scroll.
      this.plot.over.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.point(null));
    }

    // point shows what lies under a pointer event, or nothing.
    point(event) {
      this.pointer = event;
      const area = this.plot?.over.getBoundingClientRect();
      const found = event && kinds[this.spec.kind].hover(this, event.clientX - area.left, event.clientY - area.top);
      this.tip.hidden = !found;
      if (found) this.showTip(found, event);
      if (this.spec.kind !== "scatter") return;
      if (this.plot) spotlight(this, found?.lit ?? []);
      this.root.dispatchEvent(new CustomEvent("spotlight", { detail: found?.player }));
    }

    showTip({ title, rows }, { clientX, clientY }) {
      const row = ([name, value, color]) => element("div", "", element("span", "", color ? swatch(color) : "", name), element("b", "", value));
      this.tip.replaceChildren(element("b", "", title), ...rows.map(row));
      const box = this.root.getBoundingClientRect();
      const beside = (at, size, room) => Math.max(0, at + TIP_OFFSET + size > room ? at - TIP_OFFSET - size : at + TIP_OFFSET) + "px";
      this.tip.style.left = beside(clientX - box.left, this.tip.offsetWidth, box.width);
      this.tip.style.top = beside(clientY - box.top, this.tip.offsetHeight, box.height);
    }

    // light puts one of a scatter's matches in the spotlight; -1 puts none.
    light(match) { if (this.plot) spotlight(this, membersOf(this.spec, match)); }
  }

  const charts = new Map();
  function draw(root, spec) {
    if (!charts.has(root)) charts.set(root, new Chart(root));
    charts.get(root).draw(spec);
    return charts.get(root);
  }

  function retheme() {
    resolved.clear();
    for (const chart of charts.values()) chart.plot?.redraw(false, true);
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", retheme);
  new MutationObserver(retheme).observe(document.documentElement, { attributeFilter: ["data-theme"] });
  document.fonts.addEventListener("loadingdone", retheme);
  document.addEventListener("DOMContentLoaded", () => {
    for (const root of document.querySelectorAll("[data-chart]")) draw(root, JSON.parse(root.dataset.chart));
  });

  return { draw, element, extent, format, matchColor, swatch };
})();
