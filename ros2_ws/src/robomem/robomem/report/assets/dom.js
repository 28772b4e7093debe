// Builds elements. All text reaches the page as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const dataOf = (id) => JSON.parse(byId(id).textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.onclick = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const seconds = (time) => `${time.toFixed(1)} s`;

// Replaces a node's children, and keeps the keyboard's focus on the one that has the same `data-key`.
function redraw(node, children) {
  const hadFocus = node.contains(document.activeElement) && document.activeElement !== node;
  const key = document.activeElement.dataset.key;
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  for (const group of [node, ...node.querySelectorAll(".group")]) {
    if (group.matches(".group")) enterAt(group, group.querySelector(".chosen") ?? group.querySelector("button"));
  }
  if (hadFocus) {
    const buttons = [...node.querySelectorAll("button")];
    (buttons.find((button) => key && button.dataset.key === key) ?? buttons[0] ?? byId("list")).focus();
  }
}

// A group of buttons is one stop for the Tab key. The up and down arrows move within it.
function enterAt(group, entry) {
  for (const button of group.querySelectorAll("button")) button.tabIndex = button === entry ? 0 : -1;
}

function moveWithin(group, by) {
  const buttons = [...group.querySelectorAll("button")];
  const next = buttons[buttons.indexOf(document.activeElement) + by];
  if (next) {
    enterAt(group, next);
    next.focus();
  }
}

// Scrolls a pane, and not the page, as little as shows that span of its content.
function reveal(pane, top, bottom) {
  pane.scrollTop = Math.min(Math.max(pane.scrollTop, bottom - pane.clientHeight), top);
}
