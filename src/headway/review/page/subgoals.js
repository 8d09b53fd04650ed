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
  if (!own && Object.hasOwn(current.details, name) && current.details[name]) status += `, ${current.details[name]}`;
  if (t === undefined) status = undone ? `undone at ${seconds(undone.t)}` : own ? "marked as not reached" : isNamedByUser(current) ? "not marked" : "not reached";
  const picture = t === undefined ? undone && keyframe : (!own && keyframe) || (current.video && stillAt(t, `The frame of ${name}`));
  const renamable = served && current.renamable.includes(name);
  const buttons = [
    smallButton("Set to now", () => mark(name), number < 9 && number + 1),
    own && smallButton("Clear", () => change({ [SUBGOAL + name]: "" })),
    !own && t !== undefined && smallButton("Not reached", () => change({ [SUBGOAL + name]: NOT_REACHED })),
    renamable && smallButton("Rename", () => askName(`Rename '${name}' in every episode to`, (next) => rename(name, next), { value: name })),
    renamable && smallButton("Remove", () => confirm(`Remove '${name}' from every episode? Z brings it back.`) && rename(name, "")),
  ];
  const state = proposed ? "proposed" : t === undefined && undone ? "undone" : "";
  return make("div", { className: `card mark subgoal ${state}` }, ...markParts(name, status, picture, t ?? undone?.t, buttons));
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
  if (!isNamedByUser(current)) return unconfirmed ? ["Only your own marks are saved. ", smallButton("Confirm the monitor's times", confirmTimes, "C")] : [];
  if (!served) return [];
  const add = smallButton("Add a subgoal at this moment", addSubgoal, "M");
  if (unconfirmed) return [smallButton("Confirm and go on", confirmTimes, "C"), add, "Proposals are not saved. To move one, go to its moment and press its number."];
  return [subgoalsOf(current).length && !lacksMarks(current) && smallButton("Go on", confirmTimes, "C"), add, "The last subgoal is the end of the task."];
}
