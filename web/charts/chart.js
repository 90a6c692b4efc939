// Drawing a chart into an element, and keeping it in step with the pointer, the size and the theme.
const TIP_OFFSET = 14;

const legendItems = (items) => items.map(([name, color, crossed]) => element("span", crossed ? "crossed" : "", swatch(color), name));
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
    spec = { x: {}, y: {}, series: [], ...(kind.prepare?.(spec) ?? spec) };
    this.spec = spec;
    this.root.ariaLabel = spec.title ?? "";
    this.empty.textContent = spec.empty ?? "Nothing to show";
    this.empty.hidden = kind.hasData(spec);
    const look = JSON.stringify([this.empty.hidden, spec.kind, spec.x.unit, spec.y.unit, spec.y.hidden, spec.series.map((s) => s.name)]);
    patch(this.legend, ...(this.empty.hidden ? legendItems(kind.legend(spec)) : []));
    if (look === this.look) this.plot?.setData(kind.data(spec));
    else this.rebuild(kind);
    this.look = look;
    queueMicrotask(() => this.point(this.pointer)); // after uPlot's own, which sets the scales
  }

  rebuild(kind) {
    this.plot?.destroy();
    this.plot = this.pointer = null;
    if (!this.empty.hidden) return;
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
  if (spec.kind === "rows") {
    root.classList.add("flowing");
    return patch(root, element("div", "chart-legend", ...legendItems(seriesLegend(spec))), rowBars(spec));
  }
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
matchMedia("print").addEventListener("change", () => {
  for (const chart of charts.values()) chart.plot?.setSize(chart.size());
  retheme();
});
document.fonts.addEventListener("loadingdone", retheme);
document.addEventListener("DOMContentLoaded", () => {
  for (const root of document.querySelectorAll("[data-chart]")) draw(root, JSON.parse(root.dataset.chart));
});
