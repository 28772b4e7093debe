// Draws a rollout at one step. All text reaches the page as text nodes, never as markup.
"use strict";

const ROW = 26; // pixels, as in the style sheet
const NODE = { width: 176, height: 36, across: 256, down: 44 };
const MAX_NODES = 150;
const MAX_TURNS = 4;

const byId = (id) => document.getElementById(id);
const rollouts = JSON.parse(byId("rollouts").textContent);
const pictures = new Map(Object.entries(JSON.parse(byId("pictures").textContent)));

let run, facts, lists; // the rollout shown, its facts by id, and the entries of each tab
let step, tab, chosen; // `chosen` is the entry or fact whose detail is shown

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.onclick = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function toneOf(event) {
  if (/^task_(succeeded|failed|cancelled|review|paused)$/.test(event.type)) return event.type.slice(5);
  if (event.type === "repair_queued") return "repair";
  if (!event.expected) return "surprise";
  return event.type === "note" ? "plan" : event.type === "skill_completed" ? "did" : "plain";
}

function costOf(usage) {
  const tokens = count(usage.input_tokens + usage.output_tokens, "token");
  const cached = usage.cached_tokens ? `, ${usage.cached_tokens.toLocaleString("en")} of them cached` : "";
  const estimated = usage.estimated ? " (estimated)" : "";
  return `${count(usage.model_calls, "model call")}, ${count(usage.images, "image")}, ${tokens}${cached}${estimated}`;
}

// The ledger

function openRollout(index) {
  run = rollouts[index];
  facts = new Map(run.facts.map((fact) => [fact.id, fact]));
  const events = run.events.map((event, at) => ({ event, step: at, tone: toneOf(event) }));
  lists = {
    Events: events,
    Surprises: events.filter(({ tone }) => !["plain", "did", "plan", "succeeded"].includes(tone)),
    Decisions: events.filter(({ event }) => event.type === "note"),
    Rejections: run.rejections.map((rejection) => ({ ...rejection, tone: "rejected" })),
  };
  tab = "Events";
  byId("status").className = `badge ${run.status}`;
  byId("status").textContent = run.status === "idle" ? "no task" : run.status;
  byId("reason").textContent = run.reason;
  byId("instruction").textContent = run.instruction || run.id;
  document.title = `${run.status}: ${run.instruction || run.id}`;
  byId("totals").textContent = [
    `${(run.events.at(-1)?.time ?? 0).toFixed(0)} s`,
    count(events.length, "event"),
    count(events.filter(({ tone }) => tone === "repair").length, "repair"),
    count(run.rejections.length, "rejection"),
    run.usage.model_calls && costOf(run.usage),
    run.label && `the operator says: ${run.label}`,
  ].filter(Boolean).join(" · ");
  const turns = [...lists.Surprises, ...lists.Rejections].sort((a, b) => a.event.time - b.event.time);
  byId("turns").replaceChildren(...turns.slice(-MAX_TURNS).map(row));
  byId("things").textContent = Object.entries(run.things).map((pair) => pair.join(": ")).join(" · ");
  byId("scrubber").max = events.length - 1;
  choose(events.findLast(({ tone }) => tone === run.status) ?? events.at(-1) ?? lists.Rejections.at(-1));
}

function row(entry) {
  const text = entry.gate ? `Rejected: ${entry.reason}` : entry.event.summary;
  return html(
    "button",
    { class: `row ${entry.tone}`, title: text, "aria-current": entry === chosen, onclick: () => choose(entry) },
    html("time", {}, `${entry.event.time.toFixed(1)} s`),
    html("span", {}, text),
  );
}

// Only the rows in sight exist, so a long ledger is as quick as a short one.
function drawList() {
  const list = byId("list");
  const first = Math.floor(list.scrollTop / ROW);
  const rows = lists[tab].slice(first, first + Math.ceil(list.clientHeight / ROW) + 1).map(row);
  rows.forEach((node, n) => (node.style.top = `${(first + n) * ROW}px`));
  byId("rows").replaceChildren(...rows);
}

function showTab(name) {
  tab = name;
  const button = ([title, entries]) =>
    html("button", { "aria-pressed": title === tab, onclick: () => showTab(title) }, `${title} ${entries.length}`);
  byId("tabs").replaceChildren(...Object.entries(lists).map(button));
  byId("rows").style.height = `${lists[tab].length * ROW}px`;
  const list = byId("list");
  const top = Math.max(lists[tab].indexOf(chosen), 0) * ROW;
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW - list.clientHeight), top);
  drawList();
}

function choose(entry) {
  if (!entry) return;
  [chosen, step] = [entry, entry.step];
  byId("scrubber").value = step;
  byId("position").textContent = `event ${step + 1} of ${run.events.length}`;
  showTab(lists[tab].includes(entry) ? tab : entry.gate ? "Rejections" : "Events");
  drawGraph();
  drawQueue();
  showDetail(entry.gate ? rejectionDetail(entry) : eventDetail(entry.event));
}

function move(by) {
  const at = lists[tab].indexOf(chosen);
  choose(at < 0 ? lists.Events[step + by] : lists[tab][at + by]);
}

// Beliefs and queue

const hasFallen = (fact) => fact.ended !== null && fact.ended <= step;
const subjectOf = (fact) => fact.text.split(/[(,)]/)[1];
const statusOf = (fact) => (hasFallen(fact) ? fact.status : "active");
const claimOf = (fact) => `${fact.value === "false" ? "not " : ""}${fact.text}${fact.value === "unresolved" ? "?" : ""}`;

function factTone(fact) {
  if (hasFallen(fact)) return fact.status;
  return fact.goal ? "goal" : fact.value === "true" ? "active" : fact.value;
}

// What is believed, and what the latest change made or felled.
function factsInSight() {
  const made = run.facts.filter((fact) => fact.made <= step);
  const latest = made.reduce((at, fact) => Math.max(at, hasFallen(fact) ? fact.ended : fact.made), -1);
  const changed = new Set(made.filter((fact) => fact.made === latest || fact.ended === latest));
  const believed = (fact) => !hasFallen(fact) && fact.value !== "false";
  const all = byId("fallen").checked;
  return { shown: made.filter((fact) => all || believed(fact) || changed.has(fact) || fact === chosen), changed };
}

// Direct facts stand in the first column, and each derived one to the right of all that it rests on.
function layOut(shown) {
  const places = new Map();
  const linesTaken = [];
  const direct = shown.filter((fact) => !fact.parents.length).sort((a, b) => subjectOf(a).localeCompare(subjectOf(b)));
  for (const fact of [...direct, ...shown.filter((other) => other.parents.length)]) {
    const parents = fact.parents.map((id) => places.get(id)).filter(Boolean);
    const column = fact.parents.length ? Math.max(0, ...parents.map((place) => place.column)) + 1 : 0;
    const taken = (linesTaken[column] ??= new Set());
    let line = parents[0]?.line ?? 0;
    while (taken.has(line)) line++;
    taken.add(line);
    places.set(fact.id, { column, line, x: 2 + column * NODE.across, y: 2 + line * NODE.down });
  }
  return places;
}

function drawGraph() {
  const { shown: all, changed } = factsInSight();
  const shown = all.slice(-MAX_NODES);
  const places = layOut(shown);
  const edges = shown.flatMap((fact) =>
    fact.parents.filter((id) => places.has(id)).map((id) => {
      const [from, to] = [places.get(id), places.get(fact.id)];
      const [x, y, endY] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
      const d = `M${x},${y} C${x + 40},${y} ${to.x - 40},${endY} ${to.x},${endY}`;
      return svg("path", { d, class: hasFallen(fact) ? "broken" : "" });
    }),
  );
  const nodes = shown.map((fact) => {
    const { x, y } = places.get(fact.id);
    const claim = claimOf(fact);
    const classes = `fact ${factTone(fact)}${changed.has(fact) ? " changed" : ""}${fact === chosen ? " chosen" : ""}`;
    return svg(
      "g",
      { class: classes, transform: `translate(${x} ${y})`, onclick: () => chooseFact(fact) },
      svg("title", {}, claim),
      svg("rect", { width: NODE.width, height: NODE.height, rx: 5 }),
      svg("text", { class: "id", x: 7, y: 13 }, `${fact.id} · ${fact.goal ? "goal · " : ""}${statusOf(fact)}`),
      svg("text", { class: "claim", x: 7, y: 28 }, claim.length > 28 ? `${claim.slice(0, 27)}…` : claim),
    );
  });
  const width = Math.max(NODE.across + 60, ...[...places.values()].map(({ x }) => x)) + NODE.width + 4;
  const height = Math.max(0, ...[...places.values()].map(({ y }) => y)) + NODE.down;
  const remark = all.length > MAX_NODES ? `The newest ${MAX_NODES} of ${all.length}.` : !all.length && "Nothing yet.";
  const drawing = svg("svg", { viewBox: `0 0 ${width} ${height}` }, edges, nodes);
  drawing.style.maxWidth = `${width * 1.15}px`;
  byId("graph").replaceChildren(html("p", { class: "quiet" }, remark), drawing);
}

function drawQueue() {
  const queue = run.queues.findLast((snapshot) => snapshot.step <= step);
  const item = (subgoal) =>
    html(
      "li",
      {},
      html("b", { class: subgoal.status }, subgoal.status),
      html("span", {}, subgoal.text),
      subgoal.origin !== "nominal" && html("b", { class: "repair" }, subgoal.origin),
      subgoal.failures > 0 && html("b", { class: "failed" }, count(subgoal.failures, "failure")),
    );
  byId("queue-status").textContent = queue?.status ?? "";
  byId("queue").replaceChildren(...(queue?.subgoals ?? []).map(item));
}

// Details

function showDetail(parts) {
  byId("detail").replaceChildren(html("div", {}, ...parts));
  byId("detail").scrollTop = 0;
}

function chooseFact(fact) {
  chosen = fact;
  drawGraph();
  showDetail(factDetail(fact));
}

const titled = (title, nodes) => nodes.length > 0 && [html("h3", {}, title), ...nodes];

function fields(pairs) {
  const given = pairs.filter(([, value]) => value);
  return html("dl", {}, given.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

function gallery(title, names) {
  const figure = (name) => {
    if (!pictures.has(name)) return html("figure", {}, html("figcaption", {}, `${name} is not in this page`));
    const src = `data:image/jpeg;base64,${pictures.get(name)}`;
    const onclick = () => {
      byId("zoom").firstChild.src = src;
      byId("zoom").showModal();
    };
    return html("figure", {}, html("img", { src, alt: name, onclick }), html("figcaption", {}, name));
  };
  return names.length > 0 && titled(title, [html("div", { class: "frames" }, names.map(figure))]);
}

function factRows(list) {
  const link = (fact) =>
    html(
      "button",
      { class: `row ${factTone(fact)}`, onclick: () => chooseFact(fact) },
      html("time", {}, fact.id),
      html("span", {}, `${fact.goal ? "goal " : ""}${claimOf(fact)}`),
    );
  return list.slice(0, MAX_NODES).map(link);
}

function eventDetail(event) {
  // An event without frames of its own is shown with the last that there were.
  const seen = event.frames.length || event.shown.length
    ? event : run.events.findLast((other, at) => at <= step && other.frames.length);
  return [
    html("h2", {}, event.summary),
    fields([["cost", event.usage && costOf(event.usage)]]),
    gallery("Shown to the model", event.shown),
    seen && gallery(seen === event ? "Evidence" : `Last frames, at ${seen.time.toFixed(1)} s`, seen.frames),
    titled("Felled", factRows(run.facts.filter((fact) => fact.ended === step && fact.value === "true"))),
    titled("Made", factRows(run.facts.filter((fact) => fact.made === step))),
    html("h3", {}, "Record"),
    fields([
      ["event", event.id],
      ["type", event.type],
      ["source", event.source],
      ["score", event.deltas.length && event.confidence.toFixed(2)],
      ...Object.entries(event.metadata),
    ]),
  ];
}

function rejectionDetail({ gate, check, reason, event }) {
  return [
    html("h2", {}, `Rejected: ${reason}`),
    fields([
      ["gate", gate],
      ["check", check],
      ["score", event.confidence.toFixed(2)],
      ["proposed", event.summary],
      ["deltas", event.deltas.join("\n")],
    ]),
    gallery("Frames", event.frames),
  ];
}

function factDetail(fact) {
  const evidence = fact.evidence.map((at) => lists.Events[at]);
  const ending = fact.ended === null ? [] : [row(lists.Events[fact.ended])];
  return [
    html("h2", {}, `${fact.id}  ${fact.goal ? "goal " : ""}${claimOf(fact)}`),
    fields([
      ["status", statusOf(fact)],
      ["value", fact.value],
      ["score", fact.confidence.toFixed(2)],
      ["why it fell", hasFallen(fact) && fact.reason],
    ]),
    titled("Rests on", factRows(fact.parents.map((id) => facts.get(id)))),
    titled("From", evidence.map(row)),
    titled(hasFallen(fact) ? "Felled by" : "Will be felled by", ending),
    gallery("Evidence", [...new Set(evidence.flatMap(({ event }) => event.frames))]),
  ];
}

const option = (rollout, index) => html("option", { value: index }, `${rollout.status}: ${rollout.instruction || rollout.id}`);
byId("rollout").replaceChildren(...rollouts.map(option));
byId("rollout").hidden = rollouts.length < 2;
byId("rollout").value = rollouts.length - 1;
byId("rollout").onchange = ({ target }) => openRollout(Number(target.value));
byId("scrubber").oninput = ({ target }) => choose(lists.Events[Number(target.value)]);
byId("back").onclick = () => move(-1);
byId("forward").onclick = () => move(1);
byId("fallen").onchange = drawGraph;
byId("list").onscroll = window.onresize = drawList;
byId("zoom").onclick = () => byId("zoom").close();
document.onkeydown = (press) => {
  const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[press.key];
  if (by && !press.altKey && press.target !== byId("rollout")) {
    press.preventDefault();
    move(by);
  }
};
openRollout(rollouts.length - 1);
