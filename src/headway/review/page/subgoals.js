// The open episode's subgoals: marking them and, where no monitor names them, naming them.

const mark = (name, t = now, more = {}) => change({ [SUBGOAL + name]: t.toFixed(2) }, more);
const rename = (old, name) => old === name || change({}, { renaming: { old, new: name } });

function markNumber(number) {
  const name = subgoalsOf(current)[number - 1];
  if (name !== undefined) mark(name);
}

function addSubgoal() {
  if (!isNamedByUser(current)) return tell("The bundle names this episode's subgoals. To name your own, review plain recordings without a bundle.");
  const [t, known] = [now, subgoalsOf(current)];
  const take = (name) => (spellingOf(name, known) ? mark(spellingOf(name, known), t) : mark(name, t, { renaming: { old: "", new: name } }));
  askName(`Which subgoal is done at ${seconds(t)}?`, take, { known });
}

function subgoalCard(name, number) {
  const [t, own, proposed] = [shownTimes().get(name), markOf(current, name), isProposed(name)];
  const undone = !own && current.events.findLast(({ kind, cause }) => kind === "subgoal_undone" && cause === name);
  const keyframe = Object.hasOwn(current.keyframes, name) && make("img", { src: `episodes/${current.keyframes[name]}`, alt: `The keyframe of ${name}` });
  let status = `${seconds(t ?? 0)}, ${own ? "marked" : proposed ? "proposed" : "by the monitor"}${undone ? ", after it was undone" : ""}`;
  if (!own && Object.hasOwn(current.evidence, name) && current.evidence[name]) status += `, ${current.evidence[name]}`;
  if (t === undefined) status = undone ? `undone at ${seconds(undone.t)}` : own ? "marked as not reached" : isNamedByUser(current) ? "not marked" : "not reached";
  const picture = t === undefined ? undone && keyframe : (!own && keyframe) || (current.video && stillAt(t, `The frame of ${name}`));
  const renamable = served && current.ownSubgoals.includes(name);
  const actions = {
    Clear: own && (() => change({ [SUBGOAL + name]: "" })),
    "Not reached": !own && t !== undefined && (() => change({ [SUBGOAL + name]: NOT_REACHED })),
    Rename: renamable && (() => askName(`Rename '${name}' in every episode to`, (next) => rename(name, next), { value: name })),
    Remove: renamable && (() => confirm(`Remove '${name}' from every episode? Z brings it back.`) && rename(name, "")),
  };
  const card = markCard({ name, status, picture, t: t ?? undone?.t, key: number < 9 && number + 1, set: () => mark(name), actions });
  card.classList.add("subgoal");
  card.classList.toggle("undone", t === undefined && Boolean(undone));
  card.classList.toggle("proposed", proposed);
  return card;
}

const isProposed = (name) => isNamedByUser(current) && !markOf(current, name) && shownTimes().has(name);

// Without curves, the timeline shows each subgoal's number.
function drawTicks() {
  const times = current.monitored ? new Map() : shownTimes();
  const tick = (name, number) => times.has(name) && make("b", { className: isProposed(name) ? "proposed" : "", title: name, style: `left: ${(100 * times.get(name)) / (current.seconds || 1)}%` }, number + 1);
  refill(byId("ticks"), subgoalsOf(current).map(tick));
}

function marksNote() {
  const unconfirmed = [...shownTimes().keys()].some((name) => !markOf(current, name));
  const button = (title, key, onclick) => make("button", { className: "small", onclick }, `${title} `, make("kbd", {}, key));
  if (!isNamedByUser(current)) return unconfirmed ? ["Only your own marks are saved. ", button("Confirm the monitor's times", "C", confirmTimes)] : [];
  if (!served) return [];
  const add = button("Add a subgoal at this moment", "M", addSubgoal);
  if (unconfirmed) return [button("Confirm and go on", "C", confirmTimes), add, "Proposals are not saved. To move one, go to its moment and press its number."];
  return [subgoalsOf(current).length && !lacksMarks(current) && button("Go on", "C", confirmTimes), add, "The last subgoal is the end of the task."];
}
