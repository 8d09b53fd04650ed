// Sends the edits to the server in order, and follows the sheets as they change.

const POLL = 2000;
const SAVING = "Saving…";
const READ_ONLY = "This page only shows. To correct or audit episodes, run headway review with --serve.";
const STOPPED = "The review's server does not answer. Run the same command again, and this tab goes on by itself. If the command prints another address, open that.";
const REPLACED = "Another review has taken this one's port. Its address is in the terminal in which headway review runs.";
// Why nothing can be saved at present, and why the last edit never will be.
let [obstacle, refusal] = ["", ""];
let [syncing, reloading] = [false, false];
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
  if (syncing || reloading) return;
  syncing = true;
  const shown = () => String([obstacle, refusal, review.version, waiting.length]);
  const before = shown();
  try {
    do await exchange(waiting[0]);
    while (waiting.length);
    obstacle = "";
  } catch (error) {
    obstacle = error instanceof TypeError ? STOPPED : error.message;
  }
  syncing = false;
  if (shown() !== before || byId("unsaved").textContent === SAVING) redraw();
}

// A review that was started again may number its episodes anew, so it answers only its own pages.
async function ask(path, body) {
  const headers = { "Review-Run": review.run, "Content-Type": "application/json" };
  const response = await fetch(path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  if (response.status === 403) throw new Error(REPLACED);
  if (response.status === 410) {
    reloading = true;
    location.reload();
    throw new Error("The review has been started again. Loading it…");
  }
  return response.json().catch(() => Promise.reject(new TypeError()));
}

async function exchange(edit) {
  const numbered = (labels) => Object.fromEntries(Object.entries(labels).map(([key, own]) => [byKey.get(key).id, own]));
  const renaming = edit?.renaming && { ...edit.renaming, episode: byKey.get(edit.key).id };
  const request = edit && { id: edit.id, reverts: edit.reverts, renaming, changes: numbered(edit.after), seen: numbered(edit.before) };
  const { error, refused, state } = await ask(`state?version=${review.version}`, request);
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
window.addEventListener("beforeunload", (event) => waiting.length && !reloading && event.preventDefault());
