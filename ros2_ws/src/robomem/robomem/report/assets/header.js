// How the task ended, who agrees with that, and its turning points.

const MAX_TURNS = 40;

const disputeOf = (rollout) => rollout.verdicts.find((verdict) => verdict.disagrees);

function outcomeOf(rollout) {
  if (disputeOf(rollout)) return rollout.status === "succeeded" ? "false success" : "done, but not claimed";
  return rollout.status === "idle" ? "no task" : rollout.status;
}

function drawHeader() {
  const dispute = disputeOf(run);
  const said = ({ judge, text }) => `The ${judge} says: ${text}.`;
  const others = run.verdicts.filter((verdict) => verdict !== dispute).map(said);
  const unchecked = run.status === "succeeded" && !run.verdicts.length;
  byId("status").className = `badge ${dispute ? "disputed" : run.status}`;
  byId("status").textContent = outcomeOf(run);
  byId("reason").textContent = dispute ? said(dispute) : run.reason;
  byId("judges").textContent = [
    dispute && `The stack says: ${run.status}, ${run.reason}.`,
    unchecked && "This is the stack's own claim; no scorer or operator has checked it.",
    ...others,
  ].filter(Boolean).join(" ");
  byId("instruction").textContent = run.instruction || run.id;
  document.title = `${outcomeOf(run)}: ${run.instruction || run.id}`;
  byId("totals").textContent = [
    `${(run.events.at(-1)?.time ?? 0).toFixed(0)} s`,
    count(run.events.length, "event"),
    run.eventsLeftOut && `${run.eventsLeftOut.toLocaleString("en")} earlier ones are left out (see --events)`,
    count(lists.Events.filter(({ tone }) => tone === "repair").length, "repair"),
    run.usage.model_calls && costOf(run.usage),
  ].filter(Boolean).join(" · ");
  const turns = [...lists.Surprises, ...lists.Rejections].sort((a, b) => a.event.time - b.event.time);
  const cut = turns.length > MAX_TURNS ? `; these are the last ${MAX_TURNS}, and the tabs have all` : "";
  byId("turn-count").textContent = turns.length ? count(turns.length, "turning point") + cut : "";
  redraw(byId("turns"), turns.slice(-MAX_TURNS).map(row));
}

function drawTaskMenu() {
  const option = (rollout, n) =>
    html("option", { value: rollout.id }, `${n + 1}. ${outcomeOf(rollout)}: ${rollout.instruction || rollout.id}`);
  const leftOut = report.rolloutCount - report.rollouts.length;
  const rest = leftOut > 0 && html("option", { disabled: "" }, `${count(leftOut, "other task")}: see --rollout`);
  redraw(byId("rollout"), [report.rollouts.map(option), rest]);
  byId("rollout").hidden = report.rolloutCount < 2;
}
