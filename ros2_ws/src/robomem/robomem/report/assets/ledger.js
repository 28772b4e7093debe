// The tabs and their list. Only the rows in sight exist, so a long ledger is as quick as a short one.

const rowHeight = () => (tab === "Things" ? 52 : 26); // pixels, as in the style sheet

function cells(item) {
  if (item.thing) {
    const { thing } = item;
    return [portrait(thing), html("span", {}, html("b", {}, thing.name), html("br", {}), placeOf(thing))];
  }
  const text = item.gate ? `Rejected: ${item.reason}` : summaryOf(item.event);
  return [html("time", {}, seconds(item.event.time)), html("span", { title: text }, text)];
}

const classesOf = (item) => `row ${item.tone}${item.thing ? " thing" : ""}${item === entry ? " chosen" : ""}`;

// A link to an entry, from outside the list.
const row = (item) =>
  html("button", { class: classesOf(item), "data-key": item.event.id, onclick: () => pick(() => choose(item)) }, cells(item));

function drawList() {
  const list = byId("list");
  const first = Math.floor(list.scrollTop / rowHeight());
  const option = (item, n) =>
    html(
      "div",
      {
        id: `row-${first + n}`,
        class: classesOf(item),
        style: `top: ${(first + n) * rowHeight()}px`,
        role: "option",
        "aria-selected": item === entry,
        onclick: () => pick(() => choose(item)),
      },
      cells(item),
    );
  byId("rows").replaceChildren(...lists[tab].slice(first, first + Math.ceil(list.clientHeight / rowHeight()) + 1).map(option));
}

function showTab(name) {
  tab = name;
  const open = (title) => () => {
    showTab(title);
    keepPlace();
  };
  const button = ([title, items]) =>
    html("button", { "data-key": title, "aria-pressed": title === tab, onclick: open(title) }, `${title} ${items.length}`);
  redraw(byId("tabs"), Object.entries(lists).map(button));
  byId("rows").style.height = `${lists[tab].length * rowHeight()}px`;
  const at = lists[tab].indexOf(entry);
  byId("list").setAttribute("aria-activedescendant", at < 0 ? "" : `row-${at}`);
  reveal(byId("list"), Math.max(at, 0) * rowHeight(), (Math.max(at, 0) + 1) * rowHeight());
  drawList();
}

// Goes to the next entry of the open tab, or from elsewhere to the nearest in that direction.
function move(by) {
  const items = lists[tab];
  if (items.includes(entry)) return choose(items[items.indexOf(entry) + by]);
  if (tab === "Things") return choose(items[0]);
  choose(by > 0 ? items.find((item) => item.step > step) : items.findLast((item) => item.step <= step));
}
