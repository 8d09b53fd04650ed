// Sends the edits to the server in order, and follows the sheets as they change.

const POLL = 2000;
const SAVING = "Saving…";
const READ_ONLY = "This page only shows. To correct or audit episodes, run headway review with --serve.";
// Why nothing can be saved at present, and why the last edit never will be.
let [obstacle, refusal] = ["", ""];
let syncing = false;
let savedIn = "episodes.csv";

function tell(text) {
  refusal = text;
  drawSaving();
}

function save(edit, stack) {
  edit.id = crypto.randomUUID();
  waiting.push(edit);
  stack.push(edit);
  refusal = "";
  storeEdits();
  sync();
  redraw();
}

async function sync() {
  if (syncing) return;
  syncing = true;
  const shown = () => String([obstacle, refusal, review.version, waiting.length]);
  const before = shown();
  try {
    do await exchange(waiting[0]);
    while (waiting.length);
    obstacle = "";
  } catch (error) {
    const restart = `The review's server does not answer. Start it again with --port ${location.port}, and open its address in this tab to save what waits.`;
    obstacle = error instanceof TypeError ? restart : error.message;
  }
  syncing = false;
  if (shown() !== before || byId("unsaved").textContent === SAVING) redraw();
}

async function exchange(edit) {
  const numbered = (labels) => Object.fromEntries(Object.entries(labels).map(([key, own]) => [byKey.get(key).id, own]));
  const renaming = edit?.renaming && { ...edit.renaming, episode: byKey.get(edit.key).id };
  const request = edit && { id: edit.id, reverts: edit.reverts, renaming, changes: numbered(edit.after), seen: numbered(edit.before) };
  const post = edit && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(`state?version=${review.version}`, post);
  const { error, refused, state } = await response.json().catch(() => Promise.reject(new TypeError()));
  if (error) throw new Error(error);
  if (state) {
    Object.assign(review, state);
    for (const episode of episodes) Object.assign(episode, state.labels[episode.id]);
  }
  if (!edit) return;
  waiting.shift();
  savedIn = Object.keys(edit.after[edit.key] ?? {}).some((field) => field.startsWith(CLICK)) ? "objects.csv" : "episodes.csv";
  for (const stack of refused ? [undoable, redoable] : []) stack.splice(0, Infinity, ...stack.filter(({ id }) => id !== edit.id));
  if (refused) refusal = `Not saved. ${refused}`;
  storeEdits();
}

function drawSaving() {
  let status = served ? `Saved in ${savedIn}` : "Read-only";
  if (waiting.length) status = obstacle ? `${plural(waiting.length, "edit")} not saved` : SAVING;
  else if (obstacle || (served && refusal)) status = "";
  byId("unsaved").textContent = status;
  byId("notice").textContent = obstacle || refusal;
  byId("notice").hidden = !(obstacle || refusal);
}

if (served) setInterval(() => (document.hidden && !waiting.length) || sync(), POLL);
window.addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
