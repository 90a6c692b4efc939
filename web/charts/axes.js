// Colours, scales and axes.
const SERIES_COLORS = 6;
const GOLDEN_ANGLE = 137.508;
const LABEL_CHARACTER_WIDTH = 7;
const SECOND_STEPS = [0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 10800, 21600, 86400, 604800];
const WHOLE_STEPS = [1, 2, 5].flatMap((m) => Array.from({ length: 16 }, (_, e) => m * 10 ** e)).sort((a, b) => a - b);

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
    const pad = high > low ? (high - low) * margin : Math.max(1, Math.abs(high) * margin);
    return [axis().min ?? (fromZero && low === 0 ? 0 : low - pad), axis().max ?? high + pad];
  };
  return { time: false, distr: axis().log ? 3 : 1, range };
}

function axisOptions({ unit, label, log, hidden }, vertical) {
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  const ticks = (_, values) => {
    const large = (!unit || unit === "count") && values.some((value) => Math.abs(value) >= 1e5);
    return distinct(values, unit, (value) => (value == null ? "" : large ? compact(value) : format(value, unit)));
  };
  const widest = (_, labels) => 10 + LABEL_CHARACTER_WIDTH * Math.max(3, ...(labels ?? []).map((text) => text.length));
  const steps = log ? undefined : { seconds: SECOND_STEPS, ago: SECOND_STEPS, count: WHOLE_STEPS }[unit];
  return {
    show: !hidden, scale: vertical ? "y" : "x", font, labelFont: font, label: label || undefined, labelSize: 18, gap: 6,
    stroke: () => themed("muted"), ticks: { show: false }, grid: { show: vertical, width: 1, stroke: () => themed("grid") },
    size: vertical ? widest : 24, space: vertical ? 32 : 64, values: ticks,
    ...(steps && { incrs: steps }),
  };
}
