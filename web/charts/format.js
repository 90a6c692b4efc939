// Numbers and times as text.
const MOST_DECIMALS = 12;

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

// distinct writes neighbouring values with as many digits as it takes to tell them apart.
function distinct(values, unit, write = (value) => format(value, unit)) {
  const differ = (texts) => new Set(texts).size === new Set(values).size;
  let texts = values.map(write);
  for (let digits = 1; !differ(texts) && !unit && digits <= MOST_DECIMALS; digits++) texts = values.map(figures({ maximumFractionDigits: digits }));
  return texts;
}

const span = (low, high) => (low === high ? `all ${format(low)}` : distinct([low, high]).join(" to "));
