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
  // Alarms of one frame share their pictures, so the first of them is brought into view.
  const line = byId("events").children[current.events.indexOf(alarmsOf(current).find(({ t }) => t === next))];
  for (const element of line ? [byId("stage"), line] : []) element.scrollIntoView({ block: "nearest" });
}

function drawEpisode() {
  const hidden = auditing();
  byId("episode").classList.toggle("concealed", hidden);
  byId("episode").classList.toggle("unmonitored", !current.monitored);
  byId("episode").classList.toggle("bare", hidden || !current.monitored);
  byId("name").textContent = current.name;
  Object.assign(byId("ignored"), { textContent: current.ignored, hidden: hidden || !current.ignored });
  drawVerdict();
  const events = hidden ? [] : [...current.events, ...absentAlarms()].map(eventLine);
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
  const about = joined(said, before, label, !current.trial.valid_start && "invalid start", seconds(current.seconds), ...cellsShown(current));
  const withdraw = yours && smallButton("Withdraw your verdict", () => judge(""));
  const progress = `Audit: ${shuffled.filter(isAudited).length} judged. Watch this episode, then choose Success, Failure or Unknown.`;
  refill(byId("about"), auditing() ? [progress] : [`${about} `, withdraw]);
  for (const button of byId("outcomes").querySelectorAll("[data-outcome]")) {
    Object.assign(button, { ariaPressed: button.dataset.outcome === yours, ariaDisabled: !mayJudge() });
  }
}

const jumpButton = (t, text, title = "") => make("button", { className: "jump", title, onclick: () => jumpTo(t) }, make("time", {}, seconds(t)), text);

function eventLine(event) {
  const alarm = event.kind === "absent" || alarmsOf(current).includes(event);
  const wrong = alarm && isFalse(current, event);
  const picture = (file, caption) => file && make("figure", {}, make("img", { src: `episodes/${file}`, alt: caption }), make("figcaption", {}, caption));
  const absent = make("figure", {}, "No demonstration's frame is stored. A newly trained bundle has them.");
  return make(
    "li",
    { className: `${event.kind} ${wrong ? "wrong" : ""}` },
    jumpButton(event.t, event.kind === "absent" ? "not raised now" : eventText(event), joined(meaningOf(event.cause), event.detail)),
    alarm && make("button", { className: "false small", ariaPressed: wrong, onclick: () => toggleFalse(event) }, "False alarm"),
    (event.seen || event.nearest) && make("div", { className: "evidence" }, picture(event.seen, "At the alarm"), picture(event.nearest, "Nearest demonstration") ?? absent),
  );
}

// The false alarms that were marked under another bundle, and that this one does not raise.
const absentAlarms = () => namesAfter(FALSE_ALARM, current).map((t) => ({ kind: "absent", t: Number(t) })).filter(({ t }) => !alarmsOf(current).some((alarm) => alarm.t === t));

function onsetCard() {
  const t = onsetOf(current);
  const marked = t !== undefined;
  const buttons = [smallButton("Set to now", markOnset, "B"), marked && smallButton("Clear", () => change({ onset: "" }))];
  const picture = marked && current.video && stillAt(t, "The frame of the onset");
  return make("div", { id: "onset", className: "card mark" }, ...markParts("The failure begins", marked ? seconds(t) : "not marked", picture, t, buttons));
}

// What a mark's card holds: its picture, which goes to its moment, and its texts and buttons.
function markParts(name, status, picture, t, buttons) {
  const still = make("button", { className: "still", disabled: t === undefined, ariaLabel: `Go to ${name}`, onclick: () => jumpTo(t) }, picture);
  return [still, make("div", {}, make("b", {}, name), make("small", {}, status), ...buttons)];
}
