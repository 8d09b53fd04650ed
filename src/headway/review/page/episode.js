// One episode: its verdict, events and subgoals, and the ways to correct them.

function judge(outcome) {
  if (!mayJudge()) return;
  // Only a failure has an onset.
  const changes = { outcome, ...(outcome !== "failure" && { onset: "" }), ...(!outcome && { audit_sample: "" }) };
  if (auditing()) judgeInAudit(changes);
  else change(changes);
}

const markOnset = () => change({ outcome: "failure", onset: now.toFixed(2) });
const toggleFalse = (alarm) => change({ [alarmField(alarm)]: isFalse(current, alarm) ? "" : "yes" });

function toggleNearestAlarm() {
  const [alarm] = alarmsOf(current).sort((a, b) => Math.abs(a.t - now) - Math.abs(b.t - now));
  if (alarm) toggleFalse(alarm);
}

function nextAlarm() {
  const alarms = alarmsOf(current);
  const alarm = alarms.find(({ t }) => t > now + 0.05) ?? alarms[0];
  if (alarm) jumpTo(alarm.t);
}

const mark = (name) => change({ [SUBGOAL + name]: now.toFixed(2) });

function confirmTimes() {
  change(Object.fromEntries([...timesOf(current)].filter(([name]) => !markOf(current, name)).map(([name, t]) => [SUBGOAL + name, t.toFixed(2)])));
}

function drawEpisode() {
  const hidden = auditing();
  byId("episode").classList.toggle("concealed", hidden);
  byId("name").textContent = current.name;
  Object.assign(byId("ignored"), { textContent: current.ignored, hidden: hidden || !current.ignored });
  drawVerdict();
  const events = hidden ? [] : [...current.events.map(eventLine), ...absentAlarms().map(absentAlarmLine)];
  refill(byId("events"), events.length || hidden ? events : [make("li", { className: "quiet" }, "None")]);
  const onset = (outcomeOf(current) !== "success" || !current.monitored) && onsetCard();
  refill(byId("subgoals"), hidden ? [] : [onset, ...subgoalsOf(current).map(subgoalCard)]);
  refill(byId("marks"), hidden ? [] : marksNote());
  if (!hidden) drawCurves();
  else for (const id of ["curve", "signals"]) window.Plotly?.purge(id);
  drawPlayhead();
}

function drawVerdict() {
  const yours = personsOutcome(current);
  const said = current.monitored ? `The monitor says ${current.verdict}` : "Not monitored";
  const label = yours ? `you say ${yours}` : othersLabel(current) && `labelled ${othersLabel(current)}`;
  const before = revised(current) && `it said ${current.label} before`;
  const folder = FOLDERS.length > 1 && FOLDERS[current.sheet];
  const about = joined(said, before, label, !current.validStart && "invalid start", seconds(current.seconds), folder, current.tag);
  const withdraw = yours && make("button", { className: "small", onclick: () => judge("") }, "Withdraw your verdict");
  const progress = `Audit: ${shuffled.filter(isAudited).length} judged. Watch this episode, then choose Success, Failure or Unknown.`;
  refill(byId("about"), auditing() ? [progress] : [`${about} `, withdraw]);
  for (const button of byId("outcomes").querySelectorAll("[data-outcome]")) {
    Object.assign(button, { ariaPressed: button.dataset.outcome === yours, ariaDisabled: !mayJudge() });
  }
}

function eventLine(event) {
  const alarm = alarmsOf(current).includes(event);
  const wrong = alarm && isFalse(current, event);
  const title = joined(CAUSES.get(event.cause)?.[1], event.detail);
  const picture = (file, caption) => file && make("figure", {}, make("img", { src: `episodes/${file}`, alt: caption }), make("figcaption", {}, caption));
  const absent = make("figure", {}, "No demonstration's frame is stored. A newly trained bundle has them.");
  return make(
    "li",
    { className: `${event.kind} ${wrong ? "wrong" : ""}` },
    make("button", { className: "jump", title, onclick: () => jumpTo(event.t) }, make("time", {}, seconds(event.t)), `${event.kind}: ${event.cause}`),
    alarm && make("button", { className: "false small", ariaPressed: wrong, onclick: () => toggleFalse(event) }, "False alarm"),
    (event.seen || event.nearest) && make("div", { className: "evidence" }, picture(event.seen, "At the alarm"), picture(event.nearest, "Nearest demonstration") ?? absent),
  );
}

// The false alarms that were marked under another bundle, and that this one does not raise.
const absentAlarms = () => namesAfter(FALSE_ALARM, current).map((t) => ({ t: Number(t) })).filter(({ t }) => !alarmsOf(current).some((alarm) => alarm.t === t));

function absentAlarmLine(alarm) {
  const jump = make("button", { className: "jump", onclick: () => jumpTo(alarm.t) }, make("time", {}, seconds(alarm.t)), "not raised now");
  return make("li", { className: "wrong" }, jump, make("button", { className: "false small", ariaPressed: true, onclick: () => toggleFalse(alarm) }, "False alarm"));
}

function subgoalCard(name, number) {
  const [t, own] = [timesOf(current).get(name), markOf(current, name)];
  const undone = !own && current.events.findLast(({ kind, cause }) => kind === "subgoal_undone" && cause === name);
  const keyframe = Object.hasOwn(current.keyframes, name) && make("img", { src: `episodes/${current.keyframes[name]}`, alt: `The keyframe of ${name}` });
  let status = `${seconds(t ?? 0)}, ${own ? "marked" : "by the monitor"}${undone ? ", after it was undone" : ""}`;
  if (!own && Object.hasOwn(current.evidence, name) && current.evidence[name]) status += `, ${current.evidence[name]}`;
  if (t === undefined) status = undone ? `undone at ${seconds(undone.t)}` : own ? "marked as not reached" : "not reached";
  const picture = t === undefined ? undone && keyframe : (!own && keyframe) || (current.video && stillAt(t, `The frame of ${name}`));
  const clear = own && (() => change({ [SUBGOAL + name]: "" }));
  const deny = !own && t !== undefined && (() => change({ [SUBGOAL + name]: NOT_REACHED }));
  const card = markCard({ name, status, picture, t: t ?? undone?.t, key: number < 9 && number + 1, set: () => mark(name), clear, deny });
  card.classList.add("subgoal");
  card.classList.toggle("undone", t === undefined && Boolean(undone));
  return card;
}

function onsetCard() {
  const t = onsetOf(current);
  const marked = t !== undefined;
  const picture = marked && current.video && stillAt(t, "The frame of the onset");
  const clear = marked && (() => change({ onset: "" }));
  const card = markCard({ name: "The failure begins", status: marked ? seconds(t) : "not marked", picture, t, key: "B", set: markOnset, clear });
  return Object.assign(card, { id: "onset" });
}

function markCard({ name, status, picture, t, key, set, clear, deny }) {
  return make(
    "div",
    { className: "card mark" },
    make("button", { className: "still", disabled: t === undefined, ariaLabel: `Go to ${name}`, onclick: () => jumpTo(t) }, picture),
    make(
      "div",
      {},
      make("b", {}, name),
      make("small", {}, status),
      make("button", { className: "small", onclick: set }, "Set to now ", key && make("kbd", {}, key)),
      clear && make("button", { className: "small", onclick: clear }, "Clear"),
      deny && make("button", { className: "small", onclick: deny }, "Not reached"),
    ),
  );
}

function marksNote() {
  const unconfirmed = [...timesOf(current).keys()].some((name) => !markOf(current, name));
  const confirm = make("button", { className: "small", onclick: confirmTimes }, "Confirm the monitor's times ", make("kbd", {}, "C"));
  return unconfirmed ? ["Only your own marks are saved. ", confirm] : [];
}
