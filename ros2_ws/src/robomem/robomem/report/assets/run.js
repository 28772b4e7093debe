// The rollout that is shown, where in it the reader is, and what was believed there.

const report = dataOf("report");
const COLOURS = ["#ffd84d", "#6fe3ff", "#ff9de2", "#9dff8a", "#ffb066", "#c7b3ff", "#ffffff", "#5cf0c8"];

let run, facts, things, lists; // the rollout, its facts and things by id, and the entries of each tab
let step, time; // the last event that has happened, and the moment shown
let tab, entry, chosen; // the open tab, its current entry, and the entry or fact whose detail is shown

function load(rollout) {
  run = rollout;
  facts = new Map(run.facts.map((fact) => [fact.id, fact]));
  things = new Map(
    run.things.map((thing, n) => [thing.id, { ...thing, colour: COLOURS[n % COLOURS.length], track: [] }]),
  );
  for (const sample of run.tracks) things.get(sample.id)?.track.push(sample);
  const events = run.events.map((event, at) => ({ event, step: at, tone: toneOf(event) }));
  lists = {
    Events: events,
    Surprises: events.filter(({ tone }) => !["plain", "did", "plan", "succeeded"].includes(tone)),
    Decisions: events.filter(({ event }) => event.type === "note"),
    Rejections: run.rejections.map((rejection) => ({ ...rejection, tone: "rejected" })),
    Things: [...things.values()].map((thing) => ({ thing, tone: "plain" })),
  };
}

function toneOf(event) {
  if (/^task_(succeeded|failed|cancelled|review|paused)$/.test(event.type)) return event.type.slice(5);
  if (event.type === "repair_queued") return "repair";
  if (!event.expected) return "surprise";
  return event.type === "note" ? "plan" : event.type === "skill_completed" ? "did" : "plain";
}

const stepAt = (moment) => run.events.findLastIndex((event) => event.time <= moment + 0.001);
const nameOf = (id) => things.get(id)?.name ?? id;
const hasFallen = (fact) => fact.ended !== null && fact.ended <= step;
const statusOf = (fact) => (hasFallen(fact) ? fact.status : "active");
const placesAt = (at) =>
  run.facts.filter((fact) => fact.place && fact.value !== "false" && fact.made <= at && !(fact.ended !== null && fact.ended <= at));

function claimOf(fact) {
  const claim = `${fact.predicate}(${fact.arguments.map(nameOf).join(", ")})`;
  return `${fact.value === "false" ? "not " : ""}${claim}${fact.value === "unresolved" ? "?" : ""}`;
}

function factTone(fact) {
  if (hasFallen(fact)) return fact.status;
  return fact.goal ? "goal" : fact.value === "true" ? "active" : fact.value;
}

// Puts names in place of ids, and says which "green cup" is meant if the event is about only one of them.
function summaryOf(event) {
  const ids = new Set([...event.things, ...event.factsUsed.flatMap((id) => facts.get(id)?.arguments ?? [])]);
  const meant = [...ids].map((id) => things.get(id)).filter(Boolean);
  let text = event.summary;
  for (const { label, name } of meant) {
    const isAlone = meant.filter((other) => other.label === label).length === 1;
    if (isAlone) text = text.replace(`he ${label}`, () => `he ${name}`); // of "the" or "The"
  }
  return text.replace(/\w+_\d+/g, nameOf);
}

function placeOf(thing) {
  const fact = placesAt(step).find(({ arguments: [subject] }) => subject === thing.id);
  if (!fact) return "no known place";
  return `${fact.value === "true" ? "" : "perhaps "}${fact.place} the ${nameOf(fact.arguments[1])}`;
}

function costOf(usage) {
  const tokens = count(usage.input_tokens + usage.output_tokens, "token");
  const cached = usage.cached_tokens ? `, ${usage.cached_tokens.toLocaleString("en")} of them cached` : "";
  const estimated = usage.estimated ? " (estimated)" : "";
  return `${count(usage.model_calls, "model call")}, ${count(usage.images, "image")}, ${tokens}${cached}${estimated}`;
}
