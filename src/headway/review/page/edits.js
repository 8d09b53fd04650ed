// The user's edits: one stack to undo, one to redo, and those that wait to be saved.
//
// An episode's `labels` are what its sheet says, as text by field: outcome, onset, audit_sample,
// subgoal:NAME, false_alarm:TIME and click:POINT. An edit is one action. It has an `id`, the `key` of the
// episode that was open, the labels `before` and `after` it, by episode key, and any `renaming` of a
// subgoal. An undo or a redo is an edit too, which `reverts` another, so that the server puts back
// exactly the cells that were there.

const byKey = new Map(episodes.map((episode) => [episode.key, episode]));
const STORE = "headway-review-3";
const { waiting, undoable, redoable, lostEdits } = loadEdits();

// They outlive a reload. Only those that wait outlive the server, which keeps what an undo needs.
function loadEdits() {
  let kept = null;
  try {
    kept = served && JSON.parse(sessionStorage.getItem(STORE));
  } catch {}
  if (kept && kept.run === review.run) return kept;
  const known = ({ key, after }) => [key, ...Object.keys(after)].every((key) => byKey.has(key));
  const edits = kept?.waiting ?? [];
  return { waiting: edits.filter(known).map((edit) => ({ ...edit, reverts: "" })), undoable: [], redoable: [], lostEdits: edits.filter((edit) => !known(edit)).length };
}

function storeEdits() {
  try {
    sessionStorage.setItem(STORE, JSON.stringify({ run: review.run, waiting, undoable, redoable }));
  } catch {}
}

const labelsOf = (episode) => (waiting.length ? Object.assign({}, episode.labels, ...waiting.map(({ after }) => after[episode.key])) : episode.labels);
const valueOf = (episode, field) => labelsOf(episode)[field] ?? "";
const isEdited = (episode) => undoable.some(({ key }) => key === episode.key);

// Sets labels of the open episode, and of any `others`, which are pairs of an episode and its labels.
function change(labels, { others = [], renaming } = {}) {
  if (!served) return tell(READ_ONLY);
  const changed = [[current, labels], ...others].filter(([episode, own]) => Object.entries(own).some(([field, value]) => value !== valueOf(episode, field)));
  if (!changed.length && !renaming) return;
  const byEpisode = (valueFor) => Object.fromEntries(changed.map(([episode, own]) => [episode.key, valueFor(episode, own)]));
  const before = byEpisode((episode, own) => Object.fromEntries(Object.keys(own).map((field) => [field, valueOf(episode, field)])));
  redoable.length = 0;
  save({ key: current.key, before, after: byEpisode((_, own) => own), renaming, inAudit: auditing() }, undoable);
}

// The audit takes back only its own verdicts, since it shows no other episode and no other mark.
const mayRevert = (stack) => stack.length > 0 && (!auditing() || stack.at(-1).inAudit);

// Takes back the stack's last edit, and opens its episode.
function revert(stack, opposite) {
  if (!served) return tell(READ_ONLY);
  if (!mayRevert(stack)) return;
  const { id, key, before, after, renaming, inAudit } = stack.pop();
  save({ key, before: after, after: before, renaming: renaming && { old: renaming.new, new: renaming.old }, inAudit, reverts: id }, opposite);
  if (auditing() && stack === redoable) openAudit();
  else show({ episode: byKey.get(key).address }, { relist: auditing() });
}

const undo = () => revert(undoable, redoable);
const redo = () => revert(redoable, undoable);
