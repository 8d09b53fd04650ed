// Each group's figures and each pair's test, as in evaluation/comparison/summary.py. They are computed
// here so that they follow the filters in a page that has no server. A test holds the two equal.

// The group of the episodes that have no value in a column.
const UNNAMED = "(none)";
const REPORTED = ["episodes", "successes", "unknown", "invalid_starts", "monitor_successes", "audited_but_trained_on"];

// Pairs of a value and its episodes, in the column's order.
function membersOf(covered, column) {
  const members = grouped(covered, (episode) => cellOf(episode, column));
  return column.values.filter((value) => members.has(value)).map((value) => [value, members.get(value)]);
}

const groupsOf = (covered, column) => membersOf(covered, column).map(([name, members]) => ({ name, ...summarise(members) }));

// Python has said which counts each trial adds one to.
function summarise(members) {
  const trials = members.map(({ trial }) => trial);
  const counted = (name) => trials.filter(({ counts }) => counts.includes(name));
  const count = (name) => counted(name).length;
  const corrected = count("judged") >= review.comparison.fewest_audited;
  const { rate, low, high } = corrected ? correctedEstimate(count) : exactEstimate(count("successes"), trials.length);
  const progress = trials.filter(({ verdict }) => verdict !== "unknown").map((trial) => trial.progress);
  const times = counted("successes").map((trial) => trial.seconds).sort((a, b) => a - b);
  const faults = [...grouped(counted("failures"), ({ subgoal, cause }) => `${cause} ${subgoal}`).values()];
  return {
    ...Object.fromEntries(REPORTED.map((name) => [name, count(name)])),
    rate,
    interval: [low, high],
    audit: { judged: count("judged"), wrong: count("missed") + count("invented"), corrected },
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
