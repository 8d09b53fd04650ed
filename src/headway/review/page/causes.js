// What went wrong in an episode, in plain words.

// By the name that the topics use: each cause's words, colour and meaning.
const CAUSES = new Map([
  ["no_headway", ["stall", COLOURS.stall, "No progress for longer than this part of the task takes"]],
  ["regressed", ["progress fell", "#8250b8", "As when an object is dropped, or the arm gives up"]],
  ["unexpected_scene", ["unexpected scene", COLOURS.failure, "An object is not where it belongs at this stage"]],
  ["unexpected_state", ["unexpected joint position", "#0e8f9e", "A joint is not where it belongs at this stage"]],
  ["wrong_order", ["wrong order", "#7d1d17", "A subgoal was skipped"]],
  ["undone", ["result undone", "#e07bb0", "The result is gone"]],
  ["never_started", ["never started", "#4b5565", "A failure that made next to no progress"]],
]);
const BLIND_CAUSES = new Set(episodes.flatMap(({ events }) => events.filter(({ kind }) => kind === "blind").map(({ cause }) => cause)));
// The bars of the chart of alarms.
const BINS = 20;

const wordsFor = (cause) => CAUSES.get(cause)?.[0] ?? `${BLIND_CAUSES.has(cause) ? "blind: " : ""}${cause.replaceAll("_", " ")}`;
const colourOf = (cause) => CAUSES.get(cause)?.[1] ?? COLOURS.quiet;
const meaningOf = (cause) => CAUSES.has(cause) && `${CAUSES.get(cause)[2]} (${cause})`;

function eventText({ kind, cause }) {
  if (kind === "stall" || kind === "blind") return wordsFor(cause);
  if (kind === "subgoal_undone") return `undone: ${cause}`;
  return kind === "success" || !cause ? kind : `${kind}: ${kind === "recovery" ? cause : wordsFor(cause)}`;
}

// Each true alarm, or else a failure's end, with the bar of the progress that was reached.
function faultsOf(episode) {
  const alarms = trueAlarmsOf(episode);
  const silent = !alarms.length && episode.monitored && outcomeOf(episode) === "failure";
  const faults = silent ? [{ cause: episode.trial.cause === "never_started" ? "never_started" : "no_alarm", progress: episode.trial.progress }] : alarms;
  return faults.map(({ cause, progress }) => ({ cause, bin: Math.min(Math.floor(BINS * progress + 1e-6), BINS - 1) }));
}

// Every cause that the page gives for the episode anywhere.
function causesOf(episode) {
  if (!episode.monitored) return [];
  const blind = episode.events.filter(({ kind }) => kind === "blind");
  const others = [!episode.trial.valid_start && "invalid_start", episode.verdict === "unknown" && !blind.length && "log_cut_off"];
  return [...[...faultsOf(episode), ...blind].map(({ cause }) => cause), ...others.filter(Boolean)];
}

function reasonOf(episode) {
  const [[alarm], [fault]] = [trueAlarmsOf(episode), faultsOf(episode)];
  const blind = episode.events.findLast(({ kind }) => kind === "blind");
  if (episode.problem) return episode.problem.split(`${episode.name} `).at(-1);
  if (!episode.monitored) return markedSoFar(episode);
  if (episode.verdict === "unknown") return wordsFor(blind?.cause ?? "log_cut_off");
  if (!episode.trial.valid_start) return wordsFor("invalid_start");
  if (alarm) return `${wordsFor(alarm.cause)} at ${seconds(alarm.t)}`;
  return fault ? `${wordsFor(fault.cause)}, ended at ${percent(episode.trial.progress)}` : seconds(episode.seconds);
}

function markedSoFar(episode) {
  const [marked, all] = [namesAfter(SUBGOAL, episode).length, subgoalsOf(episode).length];
  return joined(seconds(episode.seconds), all && !hasFailed(episode) && `${marked} of ${all} marked`);
}
