// The box in which the user names a subgoal or an object.

const ROBOT = "robot";

// Calls `take` with the name, unless the user cancels. The video waits meanwhile.
function askName(question, take, { value = "", known = [], mayBeRobot = false } = {}) {
  if (!served) return tell(READ_ONLY);
  const [dialog, episode, playing] = [byId("naming"), current, !video.paused];
  const input = Object.assign(dialog.querySelector("input"), { value });
  const finish = (name) => {
    dialog.close();
    if (current !== episode) return;
    if (name) take(name.normalize("NFC").replace(/\s+/g, " ").trim());
    if (playing) play();
  };
  dialog.querySelector("span").textContent = question;
  byId("known-names").replaceChildren(...known.map((name) => new Option(name)));
  Object.assign(byId("is-robot"), { hidden: !mayBeRobot, onclick: () => finish(ROBOT) });
  dialog.oncancel = byId("cancel-naming").onclick = () => finish("");
  dialog.onsubmit = () => finish(input.value);
  video.pause();
  dialog.showModal();
  input.select();
}

// The spelling that is in use for a name, if any is.
const spellingOf = (name, known) => known.find((each) => each.toLowerCase() === name.toLowerCase());
