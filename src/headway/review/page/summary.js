// Each group's figures and each pair's test, as in evaluation/comparison/summary.py. They are computed
// here so that they follow the filters in a page that has no server. A test holds the two equal.

// The group of the episodes that have no value in a column.
const UNNAMED = "(none)";

// Pairs of a value and its episodes, in the column's order.
function membersOf(covered, column) {
  const members = grouped(covered, (episode) => cellOf(episode, column));
  return column.values.filter((value) => members.has(value)).map((value) => [value, members.get(value)]);
}

const groupsOf = (covered, column) => membersOf(covered, column).map(([name, members]) => ({ name, ...summarise(members) }));

function summarise(members) {
  const trials = members.map(({ trial }) => ({ ...trial, outcome: trial.label ?? trial.verdict }));
  const count = (test) => trials.filter(test).length;
  const ending = (outcome) => trials.filter((trial) => trial.outcome === outcome);
  const auditable = (trial) => trial.verdict !== "unknown" && !trial.trained_on;
  const sampled = (trial) => trial.audited && trial.label && auditable(trial);
  const audit = {
    judged: count(sampled),
    missed: count((trial) => sampled(trial) && trial.verdict !== "success" && trial.label === "success"),
    invented: count((trial) => sampled(trial) && trial.verdict === "success" && trial.label !== "success"),
  };
  const corrected = audit.judged >= review.comparison.fewest_audited;
  const called = count((trial) => (auditable(trial) ? trial.verdict : trial.outcome) === "success");
  const sure = count(({ label }) => label === "success");
  const possible = [sure, sure + count(({ label, verdict }) => !label && verdict !== "unknown")];
  const { rate, low, high } = corrected ? correctedEstimate(called, trials.length, audit, count(auditable), possible) : exactEstimate(ending("success").length, trials.length);
  const progress = trials.filter(({ verdict }) => verdict !== "unknown").map((trial) => trial.progress);
  const times = ending("success").map((trial) => trial.seconds).sort((a, b) => a - b);
  const faults = [...grouped(ending("failure"), ({ subgoal, cause }) => `${cause} ${subgoal}`).values()];
  return {
    episodes: trials.length,
    successes: ending("success").length,
    unknown: ending("unknown").length,
    invalid_starts: count((trial) => !trial.valid_start),
    monitor_successes: count(({ verdict }) => verdict === "success"),
    rate,
    interval: [low, high],
    audit: { judged: audit.judged, wrong: audit.missed + audit.invented, corrected },
    audited_but_trained_on: count((trial) => trial.audited && trial.trained_on),
    mean_progress: progress.length ? sum(progress) / progress.length : null,
    time_to_success: times.length ? (times[(times.length - 1) >> 1] + times[times.length >> 1]) / 2 : null,
    failures_by: faults.map((own) => ({ subgoal: own[0].subgoal, cause: own[0].cause, count: own.length })).sort((a, b) => b.count - a.count),
  };
}

function pairsOf(groups) {
  const pairs = groups.flatMap((a, n) => groups.slice(n + 1).map((b) => [a, b]));
  return holm(pairs.map((pair) => fisherP(...pair))).map((p, n) => {
    const [[a, b], significant] = [pairs[n], p <= ALPHA];
    const difference = a.successes / a.episodes - b.successes / b.episodes;
    return { names: [a.name, b.name], difference, p, significant, more_trials: significant ? 0 : moreTrials(a, b, pairs.length) };
  });
}
