// One episode: its verdict, events and onset, and the ways to correct them.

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

// An episode that no monitor saw has no alarm, and its marks are what there is to check.
function jumpToNext() {
  const times = current.monitored ? alarmsOf(current).map(({ t }) => t) : [...shownTimes().values()].sort((a, b) => a - b);
  const next = times.find((t) => t > now + 0.05) ?? times[0];
  if (next === undefined) return;
  jumpTo(next);
  revealAlarm(next);
}

// Alarms of one frame share their pictures, so the first of them is shown.
function revealAlarm(t) {
  const line = byId("events").children[current.events.indexOf(alarmsOf(current).find((alarm) => alarm.t === t))];
  if (!line) return;
  byId("events-card").scrollTop = line.offsetTop - 8;
  byId("stage").scrollIntoView({ block: "nearest" });
  line.scrollIntoView({ block: "nearest" });
}

function drawEpisode() {
  const hidden = auditing();
  byId("episode").classList.toggle("concealed", hidden);
  byId("episode").classList.toggle("unmonitored", !current.monitored);
  byId("name").textContent = current.name;
  Object.assign(byId("ignored"), { textContent: current.ignored, hidden: hidden || !current.ignored });
  drawVerdict();
  const events = hidden ? [] : [...current.events.map(eventLine), ...absentAlarms().map(absentAlarmLine)];
  refill(byId("events"), events.length || hidden ? events : [make("li", { className: "quiet" }, "None")]);
  byId("events").hidden = byId("events").previousElementSibling.hidden = !current.monitored && !events.length;
  const onset = (current.monitored ? outcomeOf(current) !== "success" : hasFailed(current)) && onsetCard();
  refill(byId("subgoals"), hidden ? [] : [onset, ...subgoalsOf(current).map(subgoalCard)]);
  refill(byId("marks"), hidden ? [] : marksNote());
  drawTicks();
  drawPoints();
  loadProposals();
  if (!hidden && current.monitored) drawCurves();
  else for (const id of ["curve", "signals"]) window.Plotly?.purge(id);
  drawPlayhead();
}

function drawVerdict() {
  const yours = personsOutcome(current);
  const said = current.monitored ? `The monitor says ${current.verdict}` : "Not monitored";
  const label = yours ? `you say ${yours}` : othersLabel(current) && `labelled ${othersLabel(current)}`;
  const before = revised(current) && `it said ${current.label} before`;
  const about = joined(said, before, label, !current.validStart && "invalid start", seconds(current.seconds), ...cellsShown(current));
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
  const title = joined(meaningOf(event.cause), event.detail);
  const picture = (file, caption) => file && make("figure", {}, make("img", { src: `episodes/${file}`, alt: caption }), make("figcaption", {}, caption));
  const absent = make("figure", {}, "No demonstration's frame is stored. A newly trained bundle has them.");
  return make(
    "li",
    { className: `${event.kind} ${wrong ? "wrong" : ""}` },
    make("button", { className: "jump", title, onclick: () => jumpTo(event.t) }, make("time", {}, seconds(event.t)), eventText(event)),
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

function onsetCard() {
  const t = onsetOf(current);
  const marked = t !== undefined;
  const picture = marked && current.video && stillAt(t, "The frame of the onset");
  const clear = marked && (() => change({ onset: "" }));
  const card = markCard({ name: "The failure begins", status: marked ? seconds(t) : "not marked", picture, t, key: "B", set: markOnset, actions: { Clear: clear } });
  return Object.assign(card, { id: "onset" });
}

// `actions` has the further buttons, by their titles.
function markCard({ name, status, picture, t, key, set, actions }) {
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
      ...Object.entries(actions).map(([title, onclick]) => onclick && make("button", { className: "small", onclick }, title)),
    ),
  );
}
