// Building and updating nodes. Text only ever becomes text nodes.

// element builds a node; children that are strings become text.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// patch gives a node these children, but keeps each old node that can stand for a new one, and with it
// any selection and focus. Nodes are paired by data-key, or else by position. Listeners are not copied.
function patch(parent, ...children) {
  const fresh = children.filter(Boolean).map((child) => (typeof child === "string" ? new Text(child) : child));
  const keyOf = (node) => node?.dataset?.key, wanted = new Set(fresh.map(keyOf));
  for (const old of [...parent.children]) if (keyOf(old) && !wanted.has(keyOf(old))) old.remove();
  const byKey = new Map([...parent.children].map((old) => [keyOf(old), old]));
  fresh.forEach((node, i) => {
    const here = parent.childNodes[i] ?? null;
    const old = keyOf(node) ? byKey.get(keyOf(node)) : !keyOf(here) && here;
    const kept = old && old.nodeName === node.nodeName ? old : node;
    if (kept !== here) parent.insertBefore(kept, here);
    if (kept !== node) update(kept, node);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value; // a Content-Security-Policy refuses the attribute
    else old.setAttribute(name, value);
  }
  patch(old, ...fresh.childNodes);
}

function swatch(color) {
  const dot = element("i", "chart-swatch");
  dot.style.background = color;
  return dot;
}
