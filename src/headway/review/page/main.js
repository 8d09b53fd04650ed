// Wires the page together: the drawing, the keys and the controls.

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
  measureRows();
  drawList();
}

function onKey(event) {
  usedPointer = false;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches("#search, select")) {
    // A browser would empty the box by itself once the focus had left it, and tell nobody.
    if (event.target.matches("#search") && event.key === "Escape") {
      event.preventDefault();
      show({ search: "" });
    }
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

// Each menu has the name of its part of the view.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("select")) return;
  // After a click the page's keys should work again. The keyboard must stay in the menu.
  if (usedPointer) byId("list").focus();
  if (target.id === "filter" && target.value === "audit") openAudit();
  else if (target.id === "cause") showCause(target.value);
  else show({ [target.id]: target.value });
});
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
history.scrollRestoration = "manual";
// A button that was clicked would otherwise keep the space bar.
document.addEventListener("click", (event) => event.detail && document.activeElement.closest("button")?.blur());
document.addEventListener("pointerdown", () => (usedPointer = true));
document.addEventListener("keydown", onKey, true);

followAddress();
if (lostEdits) tell(`${plural(lostEdits, "edit")} could not be saved, as this review no longer has the episode.`);
if (served) sync();
