// What every part of the page uses: the DOM, and calls to the JSON API.
const { element, format, patch } = Charts;
const byID = (id) => document.getElementById(id);
const seconds = (ms) => format(ms / 1000, "seconds");
const counted = (count, one, many = one + "s") => `${format(count)} ${count === 1 ? one : many}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);

// keyed names a node, so that patch finds it again wherever it has moved.
function keyed(key, node) {
  node.dataset.key = key;
  return node;
}

const fact = (name, value, tone) => keyed(name, element("div", "", element("dt", "", name), element("dd", tone, value)));

// A button has no listener of its own, which patch would not copy. Its data tells one further up what to do.
function button(data, ...children) {
  const node = element("button", "", ...children);
  node.type = "button";
  Object.assign(node.dataset, data);
  return node;
}

// segments fills a row with a button for each [label, value], and keeps the chosen one pressed.
function segments(row, choices, choose) {
  row.replaceChildren(...choices.map(([label], choice) => button({ choice }, label)));
  row.addEventListener("click", ({ target }) => target.dataset.choice && choose(choices[target.dataset.choice][1]));
  return (chosen) => choices.forEach(([, value], i) => (row.children[i].ariaPressed = value === chosen));
}

const api = {
  TIMEOUT_MS: 5000,

  // call rejects with an Error that has the HTTP status, if the service answered at all.
  async call(path, body) {
    const token = sessionStorage.getItem("token");
    const response = await fetch(path, {
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
      // A header holds bytes, so the token goes as its UTF-8.
      headers: token ? { Authorization: "Bearer " + String.fromCharCode(...new TextEncoder().encode(token)) } : {},
      signal: AbortSignal.timeout(api.TIMEOUT_MS),
    });
    if (response.ok) return response.json();
    const refusal = await response.json().catch(() => null); // a proxy's error page is not JSON
    throw Object.assign(new Error(refusal?.error?.message ?? `HTTP ${response.status}`), { status: response.status });
  },

  info: () => api.call("v1/info"),
  request: (queue, op, body) => api.call(`v1/queues/${encodeURIComponent(queue)}/${op}`, body),
};
