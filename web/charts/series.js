// The charts of series: lines, upright bars and rows of bars.
const seriesLegend = ({ series }) => (series.length > 1 ? series.map((s, i) => [s.name + (s.unlimited_from == null ? "" : `, no limit from ${duration(s.unlimited_from)}`), `var(--${colorName(s, i)})`]) : []);
const seriesRows = (spec, value) => spec.series
  .map((s, i) => [s.name, value(s, i), `var(--${colorName(s, i)})`])
  .filter(([, shown]) => shown != null)
  .map(([name, shown, color]) => [name, format(shown, spec.y.unit), color]);
const hasUnlimited = ({ series }) => series.some((s) => s.unlimited_from != null);
const valueScale = (chart) => scale(() => chart.spec.y, () => chart.spec.series.map((s) => s.values), { margin: hasUnlimited(chart.spec) ? 0.4 : 0.08, fromZero: true });
const hasValues = ({ series }) => series.some((s) => s.values?.some((value) => value != null));

// paintUnlimited carries a line that lifts its limit up to the top edge and along it, in dashes.
function paintUnlimited({ spec }, plot) {
  const { ctx, bbox } = plot, ratio = uPlot.pxRatio;
  spec.series.forEach((s, i) => {
    if (s.unlimited_from == null) return;
    const x = plot.valToPos(s.unlimited_from, "x", true), top = bbox.top + (1 + 4 * i) * ratio, right = bbox.left + bbox.width;
    ctx.save();
    ctx.strokeStyle = ctx.fillStyle = themed(colorName(s, i));
    ctx.lineWidth = 1.75 * ratio;
    ctx.setLineDash([5 * ratio, 4 * ratio]);
    ctx.beginPath();
    ctx.moveTo(x, s.values?.length ? plot.valToPos(s.values.at(-1), "y", true) : top);
    ctx.lineTo(x, top);
    ctx.lineTo(right, top);
    ctx.stroke();
    ctx.restore();
  });
}

const lines = {
  legend: seriesLegend,
  hasData: (spec) => hasValues(spec) || hasUnlimited(spec),
  data: ({ series, xs }) => uPlot.join(series.map((s) => [s.xs ?? xs ?? [], s.values ?? []])),
  options: (chart) => ({
    cursor: { y: false, drag: { x: false }, points: { size: 7 } },
    hooks: { draw: [(plot) => paintUnlimited(chart, plot)] },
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
const barLabels = (spec) => spec.labels ?? distinct(spec.edges, spec.x.unit);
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
    const label = (i) => barLabels(chart.spec)[i] ?? "";
    const space = () => 14 + LABEL_CHARACTER_WIDTH * Math.max(...barLabels(chart.spec).map((text) => text.length));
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
    const title = spec.labels?.[i] ?? barLabels(spec).slice(i, i + 2).join(" to ");
    return { title, rows: seriesRows(spec, (s) => s.values[i]) };
  },
};

// rowBars lays labelled bars one under another, as text and boxes, so that no name is cut at any width.
function rowBars({ labels = [], series, y = {}, empty }) {
  if (!hasValues({ series })) return element("p", "chart-none", empty ?? "Nothing to show");
  const longest = extent(series.map((s) => s.values))[1] || 1;
  const bar = (s, i, value) => {
    const box = element("i");
    box.style.cssText = `--share: ${(value ?? 0) / longest}; background: var(--${colorName(s, i)})`;
    return element("dd", "", box, format(value, y.unit));
  };
  return element("dl", "chart-rows", ...labels.map((label, row) =>
    element("div", "", element("dt", "", label), ...series.map((s, i) => bar(s, i, s.values[row])))));
}
