// Wires the page together: the view and its address, the keys and the controls.

// `episode` needs an open episode. `telling` would show or change something of the monitor's, so an
// audit ignores it. Only a key that `repeats` acts again while it is held.
const KEYS = [
  [["j", "ArrowDown"], "Open the next episode", (event) => step(1, event.repeat), "repeats"],
  [["k", "ArrowUp"], "Open the previous episode", (event) => step(-1, event.repeat), "repeats"],
  [[" "], "Play or pause", togglePlay, "episode"],
  [["ArrowLeft"], "Go back 0.1 s, or 1 s with Shift", (event) => seek(now - (event.shiftKey ? 1 : 0.1)), "episode repeats"],
  [["ArrowRight"], "Go forward 0.1 s, or 1 s with Shift", (event) => seek(now + (event.shiftKey ? 1 : 0.1)), "episode repeats"],
  [[",", "."], "Go back or forward one frame", (event) => stepFrame(event.key === "," ? -1 : 1), "episode repeats"],
  [["n"], "Jump to the next alarm or, without a bundle, the next mark", jumpToNext, "episode telling"],
  [["r"], "Replay from one second earlier", replayMoment, "episode"],
  [["h"], "Show or hide the heat map", toggleHeat, "episode telling"],
  [["v"], "Show or hide the objects that the bundle sees", toggleObjects, "episode telling"],
  [["s"], "Label this episode a success", () => judge("success"), "episode"],
  [["f"], "Label this episode a failure", () => judge("failure"), "episode"],
  [["u"], "Label its outcome unknown", () => judge("unknown"), "episode"],
  [["b"], "Mark that the failure begins at this moment", markOnset, "episode telling"],
  [["x"], "Mark the nearest alarm as a false alarm", toggleNearestAlarm, "episode telling"],
  [[..."123456789"], "Mark that subgoal as done at this moment", (event) => markNumber(Number(event.key)), "episode telling"],
  [["m"], "Name a new subgoal that is done at this moment", addSubgoal, "episode telling"],
  [["c"], "Confirm the monitor's subgoal times, or the proposed ones and go on", confirmTimes, "episode telling"],
  [["p"], "Point at an object or the robot", togglePointing, "episode telling"],
  [["z"], "Undo the last edit", (event) => (event.shiftKey ? redo() : undo()), ""],
  [["y"], "Redo it", redo, ""],
  [["a"], "Audit a random sample", openAudit, ""],
  [["o", "Escape"], "Show the overview", () => (pointing ? togglePointing() : showOverview()), ""],
  [["/"], "Search", () => byId("search").focus(), ""],
  [["?"], "Show this list of keys", () => byId("keys").showModal(), ""],
];
let usedPointer = false;

function redraw() {
  byId("overview").hidden = Boolean(current);
  byId("episode").hidden = !current || Boolean(current.problem);
  byId("unreadable").hidden = !current?.problem;
  drawControls();
  drawSaving();
  byId("undo").disabled = !mayRevert(undoable);
  byId("redo").disabled = !mayRevert(redoable);
  if (!current) {
    chooseRows();
    drawOverview();
  } else if (current.problem) {
    byId("unreadable").querySelector("h2").textContent = `${current.name} cannot be read`;
    byId("unreadable").querySelector("p").textContent = current.problem;
  } else drawEpisode();
  drawList();
}

// Changes the view and its address. The list keeps its order while one of its episodes is edited.
function show(changes, { replace = false, relist = false } = {}) {
  const [old, wasAuditing] = [view, auditing()];
  view = { ...view, ...changes };
  // Leaving the audit would show what the monitor says of the episode in hand.
  if (wasAuditing && !auditing() && view.episode === old.episode) view.episode = "";
  const narrowed = ["filter", "cause", "search", "sort"].some((key) => view[key] !== old[key]);
  if (narrowed || relist) chooseRows();
  if (narrowed) byId("list").scrollTop = 0;
  let episode = everything.find(({ id }) => String(id) === String(view.episode)) ?? null;
  if (auditing() && episode && !listed.includes(episode)) episode = nextToAudit() ?? null;
  view.episode = String(episode?.id ?? "");
  if (episode !== current || auditing() !== wasAuditing) {
    [current, seen, refusal, pointing] = [episode, null, "", false];
    clearTimeout(dwelling);
    loadVideo(episode);
    if (episode && !episode.problem) loadCurves(episode);
    reveal(episode);
  }
  const address = `#${new URLSearchParams(Object.entries(view).filter(([key, value]) => value !== DEFAULT_VIEW[key]))}`;
  if (address !== (location.hash || "#")) history[replace ? "replaceState" : "pushState"](null, "", address);
  redraw();
}

function followAddress() {
  // An earlier page's address was an episode's number alone.
  const given = new URLSearchParams(location.hash.slice(1).replace(/^\d+$/, "episode=$&"));
  const next = Object.fromEntries(Object.entries(DEFAULT_VIEW).map(([key, value]) => [key, given.get(key) ?? value]));
  if (!FILTERS.has(next.filter) || (next.filter === "audit" && !served)) next.filter = DEFAULT_VIEW.filter;
  if (!SORTS.has(next.sort)) next.sort = DEFAULT_VIEW.sort;
  if (!ALL_CAUSES.includes(next.cause)) next.cause = "";
  show(next, { replace: true, relist: !listed.length });
}

function step(by, replace) {
  const episode = listed[Math.max(listed.indexOf(current) + by, 0)];
  if (episode) show({ episode: episode.id }, { replace });
}

function showOverview() {
  show({ episode: "" });
}

function onKey(event) {
  usedPointer = false;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches("#search, select")) {
    const leaving = event.target.matches("select") ? ["Escape"] : ["Enter", "Escape", "ArrowDown"];
    if (leaving.includes(event.key)) byId("list").focus();
    return;
  }
  if (event.target.matches("button") && [" ", "Enter"].includes(event.key)) {
    if (event.repeat) event.preventDefault();
    return;
  }
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const [, , action, traits] = KEYS.find(([keys]) => keys.includes(key)) ?? [];
  if (!action || (traits.includes("episode") && (!current || current.problem))) return;
  event.preventDefault();
  event.stopPropagation();
  if (!(event.repeat && !traits.includes("repeats")) && !(auditing() && traits.includes("telling"))) action(event);
}

function keyLine([keys, meaning]) {
  const names = keys.length > 2 ? ["1 to 9"] : keys.map((key) => key.replace("Arrow", "").replace(" ", "Space"));
  const shown = names.map((name) => make("kbd", {}, name.length > 1 ? name : name.toUpperCase()));
  return make("tr", {}, make("td", {}, ...shown), make("td", {}, meaning));
}

const title = [...new Set(tasks.map(({ task }) => task))].filter(Boolean).join(", ");
byId("title").textContent = title;
document.title = title ? `${title}: Headway review` : document.title;
byId("keys").querySelector("table").append(...KEYS.map(keyLine));
byId("where").textContent = served ? "Each edit is saved at once to the episodes.csv or objects.csv beside the recordings." : READ_ONLY;
byId("undo").hidden = byId("redo").hidden = !served;

for (const id of ["filter", "cause", "sort", "group"]) {
  byId(id).onchange = ({ target }) => {
    // After a click the page's keys should work again. The keyboard must stay in the menu.
    if (usedPointer) byId("list").focus();
    if (id === "filter" && target.value === "audit") openAudit();
    else show({ [id]: target.value });
  };
}
for (const button of byId("outcomes").querySelectorAll("[data-outcome]")) {
  button.onclick = ({ detail }) => detail > 1 || judge(button.dataset.outcome);
}
byId("search").oninput = ({ target }) => show({ search: target.value }, { replace: Boolean(view.search) });
byId("list").onscroll = drawList;
byId("undo").onclick = ({ detail }) => detail > 1 || undo();
byId("redo").onclick = ({ detail }) => detail > 1 || redo();
byId("show-overview").onclick = showOverview;
byId("show-keys").onclick = () => byId("keys").showModal();
byId("start-marking").onclick = () => step(1);
byId("start-audit").onclick = openAudit;
window.onresize = () => {
  measureRows();
  drawList();
};
window.onpopstate = followAddress;
// A button that was clicked would otherwise keep the space bar.
document.addEventListener("click", (event) => event.detail && document.activeElement.closest("button")?.blur());
document.addEventListener("pointerdown", () => (usedPointer = true));
document.addEventListener("keydown", onKey, true);

followAddress();
if (served) sync();
