// What every part of the page uses: the DOM, and calls to the JSON API.
const { element, format } = Charts;
const byID = (id) => document.getElementById(id);
const seconds = (ms) => format(ms / 1000, "seconds");
const counted = (count, one, many = one + "s") => `${format(count)} ${count === 1 ? one : many}`;
const fact = (name, value, tone) => element("div", "", element("dt", "", name), element("dd", tone, value));

function button(text, action) {
  const node = element("button", "", text);
  node.type = "button";
  node.addEventListener("click", action);
  return node;
}

// segments fills a row with a button for each [label, value], and keeps the chosen one pressed.
function segments(row, choices, choose) {
  row.replaceChildren(...choices.map(([label, value]) => button(label, () => choose(value))));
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
