// What is known of an episode: a person's word where there is one, and otherwise the monitor's.

const [SUBGOAL, FALSE_ALARM, CLICK, NOT_REACHED] = ["subgoal:", "false_alarm:", "click:", "n/a"];

const personsOutcome = (episode) => valueOf(episode, "outcome") || null;
const outcomeOf = (episode) => personsOutcome(episode) ?? episode.verdict;
// A data set or a model may have labelled it too. That is shown, but not counted.
const othersLabel = (episode) => (["person", "monitor"].includes(episode.labelledBy) ? null : episode.label);
const hasFailed = (episode) => (personsOutcome(episode) ? personsOutcome(episode) !== "success" : othersLabel(episode) === "failure");
const disputed = (episode) => episode.monitored && (personsOutcome(episode) ?? othersLabel(episode) ?? episode.verdict) !== episode.verdict;
const revised = (episode) => episode.monitored && episode.labelledBy === "monitor" && (episode.label ?? episode.verdict) !== episode.verdict;
const onsetOf = (episode) => (valueOf(episode, "onset") ? Number(valueOf(episode, "onset")) : undefined);

const alarmsOf = (episode) => episode.events.filter(({ kind }) => kind === "stall" || kind === "failure");
const alarmField = ({ t }) => FALSE_ALARM + t.toFixed(2);
const isFalse = (episode, alarm) => Boolean(valueOf(episode, alarmField(alarm)));
const trueAlarmsOf = (episode) => alarmsOf(episode).filter((alarm) => !isFalse(episode, alarm));

const namesAfter = (prefix, episode) =>
  Object.keys(labelsOf(episode))
    .filter((field) => field.startsWith(prefix) && valueOf(episode, field))
    .map((field) => field.slice(prefix.length));
const subgoalsOf = (episode) => [...new Set([...episode.subgoals, ...namesAfter(SUBGOAL, episode)])];
// Where no monitor names the subgoals, the user does.
const isNamedByUser = (episode) => !episode.problem && !tasks[episode.task].subgoals.length;
const markOf = (episode, name) => valueOf(episode, SUBGOAL + name);

// The time of each subgoal that is done. One that no person gave gives way to a mark that it contradicts.
function timesOf(episode, unconfirmed = episode.done) {
  const order = episode.subgoals;
  const marks = namesAfter(SUBGOAL, episode).map((name) => [name, Number(markOf(episode, name))]).filter(([, t]) => t >= 0);
  const fits = (name, t) => marks.every(([other, own]) => !order.includes(other) || (order.indexOf(other) - order.indexOf(name)) * (own - t) > 0);
  return new Map([...Object.entries(unconfirmed).filter(([name, t]) => !markOf(episode, name) && fits(name, t)), ...marks]);
}
