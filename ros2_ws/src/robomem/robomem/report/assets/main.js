// Moves through the rollout, and keeps the reader's place in the address, so that a reload returns there.

const isNarrow = matchMedia("(max-width: 900px)"); // as in the style sheet

function openRollout(rollout) {
  load(rollout);
  byId("rollout").value = run.id;
  byId("scrubber").max = run.events.length - 1;
  drawHeader();
  loadVideo();
  tab = "Events";
  choose(lists.Events.findLast(({ tone }) => tone === run.status) ?? lists.Events.at(-1) ?? lists.Rejections.at(-1));
}

// Shows an entry. A thing has no time of its own, so it leaves the moment as it is.
function choose(item) {
  if (!item) return;
  entry = chosen = item;
  if (!lists[tab].includes(item)) tab = Object.keys(lists).find((name) => lists[name].includes(item));
  if (item.event) {
    player.pause();
    [step, time] = [item.step, item.event.time];
  }
  draw();
  seek();
}

function chooseFact(fact) {
  chosen = fact;
  draw();
}

function goTo(moment) {
  [step, time] = [stepAt(moment), moment];
  draw();
  seek();
}

// Follows the video. The list follows too, unless the reader is looking at a thing or a fact.
function advanceTo(moment) {
  time = moment;
  if (stepAt(moment) <= step) return;
  step = stepAt(moment);
  if (chosen.event) entry = chosen = lists.Events[step];
  draw();
}

function draw() {
  byId("scrubber").value = step;
  byId("position").textContent = `event ${step + 1} of ${run.events.length}`;
  showTab(tab);
  drawGraph();
  drawQueue();
  drawDetail();
  keepPlace();
}

// On a narrow screen the detail may be out of sight of what was tapped.
function pick(action) {
  action();
  if (isNarrow.matches) byId("detail").scrollIntoView();
}

function keepPlace() {
  const list = Object.keys(lists).find((name) => lists[name].includes(entry));
  const place = { task: run.id, tab, list, row: lists[list].indexOf(entry), step, time, fact: chosen.id ?? "" };
  history.replaceState(null, "", `#${new URLSearchParams(place)}`);
}

function returnToPlace() {
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const named = report.rollouts.find((rollout) => rollout.id === place.task);
  openRollout(named ?? report.rollouts.findLast(disputeOf) ?? report.rollouts.at(-1));
  const item = named && Object.hasOwn(lists, place.list) && lists[place.list][Number(place.row)];
  if (!item || !Object.hasOwn(lists, place.tab) || !run.events[place.step] || !Number.isFinite(Number(place.time))) return;
  [entry, chosen, tab] = [item, facts.get(place.fact) ?? item, place.tab];
  [step, time] = [Number(place.step), Number(place.time)];
  draw();
  seek();
}

function onKey(press) {
  const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[press.key];
  if (!by || press.altKey || byId("zoom").open || press.target.matches("select, #scrubber")) return;
  const isVertical = ["ArrowUp", "ArrowDown"].includes(press.key);
  const group = press.target.closest(".group");
  if (isVertical && group) moveWithin(group, by);
  else if (!isVertical || press.target.matches("body, #list, #tabs *")) move(by);
  else return;
  press.preventDefault();
}

byId("rollout").onchange = ({ target }) => openRollout(report.rollouts.find(({ id }) => id === target.value));
byId("scrubber").oninput = ({ target }) => choose(lists.Events[Number(target.value)]);
byId("back").onclick = () => move(-1);
byId("forward").onclick = () => move(1);
byId("fallen").onchange = drawGraph;
byId("list").onscroll = drawList;
byId("zoom").onclick = ({ target }) => target === byId("zoom") && target.close();
window.onresize = () => [drawList, drawGraph].forEach((redo) => redo());
document.onkeydown = onKey;
drawTaskMenu();
returnToPlace();
