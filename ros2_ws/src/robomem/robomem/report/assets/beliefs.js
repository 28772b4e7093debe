// The graph of facts, and the queue, as they stood at the present step.

const MAX_FACTS = 150;

// What is believed, and what the latest change made or ended.
function factsInSight() {
  const made = run.facts.filter((fact) => fact.made <= step);
  const latest = made.reduce((at, fact) => Math.max(at, hasFallen(fact) ? fact.ended : fact.made), -1);
  const changed = new Set(made.filter((fact) => fact.made === latest || fact.ended === latest));
  const believed = (fact) => !hasFallen(fact) && fact.value !== "false";
  const all = byId("fallen").checked;
  return { inSight: made.filter((fact) => all || believed(fact) || changed.has(fact) || fact === chosen), changed };
}

// Direct facts stand in the first column, and each derived one to the right of all that it rests on.
function layOut(shown) {
  const places = new Map();
  const linesTaken = [];
  const bySubject = (a, b) => nameOf(a.arguments[0]).localeCompare(nameOf(b.arguments[0]));
  const direct = shown.filter((fact) => !fact.parents.length).sort(bySubject);
  for (const fact of [...direct, ...shown.filter((other) => other.parents.length)]) {
    const parents = fact.parents.map((id) => places.get(id)).filter(Boolean);
    const column = fact.parents.length ? Math.max(0, ...parents.map((place) => place.column)) + 1 : 0;
    const taken = (linesTaken[column] ??= new Set());
    let line = parents[0]?.line ?? 0;
    while (taken.has(line)) line++;
    taken.add(line);
    places.set(fact.id, { fact, column, line });
  }
  return [...places.values()].sort((a, b) => a.line - b.line || a.column - b.column);
}

function drawGraph() {
  const { inSight, changed } = factsInSight();
  const nodes = new Map();
  for (const { fact, column, line } of layOut(inSight.slice(-MAX_FACTS))) {
    const attributes = {
      class: `fact ${factTone(fact)}${changed.has(fact) ? " changed" : ""}${fact === chosen ? " chosen" : ""}`,
      style: `grid-area: ${line + 1} / ${column + 1}`,
      "data-key": fact.id,
      onclick: () => pick(() => chooseFact(fact)),
    };
    const heading = html("small", {}, `${fact.id} · ${fact.goal ? "goal · " : ""}${statusOf(fact)}`);
    nodes.set(fact.id, html("button", attributes, heading, html("span", {}, claimOf(fact))));
  }
  const remark = inSight.length > MAX_FACTS ? `The newest ${MAX_FACTS} of ${inSight.length}.` : !nodes.size && "Nothing yet.";
  const edges = svg("svg", { id: "edges" });
  redraw(byId("graph"), [html("p", { class: "quiet" }, remark), html("div", { id: "facts" }, edges, [...nodes.values()])]);
  edges.append(...[...nodes].flatMap(([id, node]) => edgesTo(facts.get(id), node, nodes)));
  const news = nodes.has(chosen.id) ? [nodes.get(chosen.id)] : [...changed].map(({ id }) => nodes.get(id)).filter(Boolean);
  if (news.length) {
    const bottom = Math.max(...news.map((node) => node.offsetTop + node.offsetHeight));
    reveal(byId("graph"), Math.min(...news.map((node) => node.offsetTop)), bottom + 8);
  }
}

function edgesTo(fact, to, nodes) {
  const middle = (node) => node.offsetTop + node.offsetHeight / 2;
  return fact.parents.filter((id) => nodes.has(id)).map((id) => {
    const from = nodes.get(id);
    const [x, y, endX, endY] = [from.offsetLeft + from.offsetWidth, middle(from), to.offsetLeft, middle(to)];
    const d = `M${x},${y} C${x + 14},${y} ${endX - 14},${endY} ${endX},${endY}`;
    return svg("path", { d, class: hasFallen(fact) ? "broken" : "" });
  });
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
