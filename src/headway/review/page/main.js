// Wires the page together: the drawing, the keys and the controls.

// `episode` needs an open episode. `telling` would show or change something of the monitor's, so an
// audit ignores it. Only a key that `repeats` acts again while it is held. A button with a `data-key` does
// as that key, and one that `edits` ignores the second click of a double click.
const KEYS = [
  [["j", "ArrowDown"], "Open the next episode", (event) => step(1, event.repeat), "repeats"],
  [["k", "ArrowUp"], "Open the previous episode", (event) => step(-1, event.repeat), "repeats"],
  [[" "], "Play or pause", togglePlay, "episode"],
  [["ArrowLeft"], "Go back 0.1 s, or 1 s with Shift", (event) => seek(now - (event.shiftKey ? 1 : 0.1)), "episode repeats"],
  [["ArrowRight"], "Go forward 0.1 s, or 1 s with Shift", (event) => seek(now + (event.shiftKey ? 1 : 0.1)), "episode repeats"],
  [[",", "."], "Go back or forward one frame", (event) => stepFrame(event.key === "," ? -1 : 1), "episode repeats"],
  [["n"], "Jump to the next alarm or, without a bundle, the next mark", jumpToNext, "episode telling"],
  [["r"], "Replay from one second earlier", replayMoment, "episode"],
  [["h"], "Show or hide the heat map", () => toggleLayer("heat"), "episode telling"],
  [["v"], "Show or hide the objects that the bundle sees", () => toggleLayer("outlines"), "episode telling"],
  [["s"], "Label this episode a success", () => judge("success"), "episode edits"],
  [["f"], "Label this episode a failure", () => judge("failure"), "episode edits"],
  [["u"], "Label its outcome unknown", () => judge("unknown"), "episode edits"],
  [["b"], "Mark that the failure begins at this moment", markOnset, "episode telling"],
  [["x"], "Mark the nearest alarm as a false alarm", toggleNearestAlarm, "episode telling"],
  [[..."123456789"], "Mark that subgoal as done at this moment", (event) => markNumber(Number(event.key)), "episode telling"],
  [["m"], "Name a new subgoal that is done at this moment", addSubgoal, "episode telling"],
  [["c"], "Confirm the monitor's subgoal times, or the proposed ones and go on", confirmTimes, "episode telling"],
  [["p"], "Point at an object or the robot", togglePointing, "episode telling"],
  [["z"], "Undo the last edit", (event) => (event.shiftKey ? redo() : undo()), "edits"],
  [["y"], "Redo it", redo, "edits"],
  [["a"], "Audit a random sample", openAudit, ""],
  [["o", "Escape"], "Show the overview", (event) => (event.key === "Escape" && pointing ? togglePointing() : show({ episode: "" })), ""],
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
  } else if (current.problem) refill(byId("unreadable"), [make("h2", {}, `${current.name} cannot be read`), make("p", {}, current.problem)]);
  else drawEpisode();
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

const keyName = (key) => (key === " " ? "Space" : key.length > 1 ? key.replace("Arrow", "") : key.toUpperCase());

function keyLine([keys, meaning]) {
  const names = keys.length > 2 ? ["1 to 9"] : keys.map(keyName);
  return tableRow("td", [make("span", {}, ...names.map((name) => make("kbd", {}, name))), meaning]);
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
for (const button of document.querySelectorAll("[data-key]")) {
  const [, , action, traits] = KEYS.find(([keys]) => keys.includes(button.dataset.key));
  button.append(make("kbd", {}, keyName(button.dataset.key)));
  button.onclick = ({ detail }) => (detail > 1 && traits.includes("edits")) || action({});
}
byId("search").oninput = ({ target }) => show({ search: target.value }, { replace: Boolean(view.search) });
window.onpopstate = followAddress;
history.scrollRestoration = "manual";
// A button that was clicked would otherwise keep the space bar.
document.addEventListener("click", (event) => event.detail && document.activeElement.closest("button")?.blur());
document.addEventListener("pointerdown", () => (usedPointer = true));
document.addEventListener("keydown", onKey, true);

followAddress();
if (lostEdits) tell(`${plural(lostEdits, "edit")} could not be saved, as this review no longer has the episode.`);
if (served) sync();
