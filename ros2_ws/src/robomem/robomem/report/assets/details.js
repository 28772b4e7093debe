// The pane that tells all about one event, rejection, fact or thing.

const MAX_LINKS = 150;
const PAUSE_S = 0.45; // a track that stands still for longer has ended one move
const SHORTEST_MOVE_M = 0.03;

function drawDetail() {
  const detail = chosen.thing ? thingDetail : chosen.gate ? rejectionDetail : chosen.event ? eventDetail : factDetail;
  byId("detail").scrollTop = 0;
  redraw(byId("detail"), detail(chosen));
}

function links(title, nodes) {
  const rest = nodes.length > MAX_LINKS && html("p", { class: "quiet" }, `The latest ${MAX_LINKS} of ${nodes.length}.`);
  return nodes.length > 0 && [html("h3", {}, title), rest, html("div", { class: "group" }, nodes.slice(-MAX_LINKS))];
}

function fields(pairs) {
  const given = pairs.filter(([, value]) => value);
  return html("dl", {}, given.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

const factRow = (fact) =>
  html(
    "button",
    { class: `row ${factTone(fact)}`, onclick: () => chooseFact(fact) },
    html("time", {}, fact.id),
    html("span", {}, `${fact.goal ? "goal " : ""}${claimOf(fact)}`),
  );
const factRows = (ids) => ids.filter((id) => facts.has(id)).map((id) => factRow(facts.get(id)));

function eventDetail({ event }) {
  return [
    html("h2", {}, summaryOf(event)),
    fields([["cost", event.usage && costOf(event.usage)]]),
    links("Believed about the things that it acts on", factRows(event.factsUsed)),
    links("Ended", run.facts.filter((fact) => fact.ended === step && fact.value === "true").map(factRow)),
    links("Made", run.facts.filter((fact) => fact.made === step).map(factRow)),
    shownToModel(event),
    evidence("Evidence", event, step),
    html("h3", {}, "Record"),
    fields([
      ["event", event.id],
      ["type", event.type],
      ["source", event.source],
      ["confidence", event.deltas.length && event.confidence.toFixed(2)],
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
      ["confidence", event.confidence.toFixed(2)],
      ["proposed", summaryOf(event)],
      ["changes", event.deltas.join("\n")],
    ]),
    evidence("Frames", event, step),
  ];
}

function factDetail(fact) {
  const sources = fact.evidence.map((at) => lists.Events[at]);
  return [
    html("h2", {}, `${fact.id}  ${fact.goal ? "goal " : ""}${claimOf(fact)}`),
    fields([
      ["status", statusOf(fact)],
      ["value", fact.value],
      ["confidence", fact.confidence.toFixed(2)],
      ["why it ended", hasFallen(fact) && fact.reason],
    ]),
    links("Rests on", factRows(fact.parents)),
    links("From", sources.map(row)),
    links("Used by", lists.Decisions.filter(({ event }) => event.factsUsed.includes(fact.id)).map(row)),
    fact.ended !== null && links(hasFallen(fact) ? "Ended by" : "Will be ended by", [row(lists.Events[fact.ended])]),
    sources.map(({ event, step: at }) => evidence(`Evidence at ${seconds(event.time)}`, event, at)),
  ];
}

// The spans in which a thing travelled, whether or not an event tells of them.
function movesOf(thing) {
  const moves = [];
  const seen = thing.track.filter((sample) => sample.state === "visible");
  for (const [n, sample] of seen.slice(1).entries()) {
    if (sample.time - seen[n].time > PAUSE_S || !moves.length) moves.push({ from: sample.time, metres: 0 });
    moves.at(-1).until = sample.time;
    moves.at(-1).metres += Math.hypot(...sample.position.map((value, axis) => value - seen[n].position[axis]));
  }
  return moves.filter(({ from, until, metres }) => until > from && metres > SHORTEST_MOVE_M);
}

function thingDetail({ thing }) {
  const sample = sampleAt(thing, time);
  const moveRow = ({ from, until, metres }) =>
    html(
      "button",
      { class: "row plain", "data-key": from, onclick: () => goTo(from) },
      html("time", {}, seconds(from)),
      html("span", {}, `Travels ${Math.round(metres * 100)} cm, until ${seconds(until)}`),
    );
  const history = [
    ...lists.Events.filter(({ event }) => event.deltas.length && event.things.includes(thing.id)).map((item) => [item.event.time, row(item)]),
    ...movesOf(thing).map((move) => [move.from, moveRow(move)]),
  ];
  const [frame] = leadFramesNear(time);
  return [
    portrait(thing),
    html("h2", {}, thing.name),
    fields([
      ["id", thing.id],
      [`at ${seconds(time)}`, placeOf(thing)],
      ["state", sample?.state],
      ["position", sample && `${sample.position.map((metres) => metres.toFixed(2)).join(", ")} m`],
      ["size", sample && `${sample.size.map((metres) => Math.round(metres * 100)).join(" × ")} cm`],
    ]),
    links("History", history.sort((a, b) => a[0] - b[0]).map(([, node]) => node)),
    frame && [
      html("h3", {}, "Track"),
      figure(frame, captionOf(frame), stepAt(timeOf(frame)), { wide: true }),
    ],
  ];
}
