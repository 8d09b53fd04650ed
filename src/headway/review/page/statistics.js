// Rates with their 95% intervals, and the audit that corrects the monitor's.

const [AUDIT_LEAST, AUDIT_SIZE] = [10, 30];

function wilson(hits, count) {
  const reach = 1.96 * Math.sqrt((hits * (count - hits)) / count + 0.96);
  const [low, high] = [-reach, reach].map((side) => Math.abs(hits + 1.92 + side) / (count + 3.84));
  return { rate: hits / count, low, high: Math.min(high, 1) };
}

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// Invalid starts and unknown outcomes say nothing of the robot, and are counted apart.
function tally(some) {
  const valid = some.filter((episode) => !invalid(episode));
  const counted = valid.filter((episode) => outcomeOf(episode) !== "unknown");
  const successes = counted.filter((episode) => outcomeOf(episode) === "success");
  return {
    counted: counted.length,
    successes: successes.length,
    invalid: some.length - valid.length,
    unknown: valid.length - counted.length,
    alarmed: some.filter((episode) => trueAlarmsOf(episode).length).length,
    seconds: median(successes.map((episode) => episode.events.findLast(({ kind }) => kind === "success")?.t ?? episode.seconds)),
    ...wilson(successes.length, counted.length),
  };
}

// A key is a digest, so their order is a shuffle that no reload changes.
const shuffled = episodes
  .filter((episode) => episode.validStart && episode.verdict !== "unknown")
  .sort((a, b) => (a.key < b.key ? -1 : 1));

// Only an unbroken run from the first counts: episodes that were picked out would bias it.
function audited() {
  const open = shuffled.findIndex((episode) => !personsOutcome(episode));
  return open < 0 ? shuffled : shuffled.slice(0, open);
}

const auditSample = () => shuffled.slice(0, Math.max(AUDIT_SIZE, audited().length + 1));

// The monitor's rate on the rest, less its false successes and plus its misses in the sample.
function audit() {
  const seen = audited();
  const judged = seen.filter((episode) => personsOutcome(episode) !== "unknown");
  const rest = shuffled.slice(seen.length);
  // A short run may be chance: episodes that were labelled for other reasons.
  if (judged.length < (rest.length ? AUDIT_LEAST : 1)) return null;
  const wrong = judged.filter((episode) => personsOutcome(episode) !== episode.verdict);
  const [missed, invented] = ["failure", "success"].map((verdict) =>
    wilson(wrong.filter((episode) => episode.verdict === verdict).length, judged.length),
  );
  const known = judged.filter((episode) => personsOutcome(episode) === "success").length;
  const guess = rest.filter((episode) => episode.verdict === "success").length + rest.length * (missed.rate - invented.rate);
  const overall = (count) => (known + Math.min(Math.max(count, 0), rest.length)) / (judged.length + rest.length);
  const widening = rest.length * Math.sqrt(1 + judged.length / Math.max(rest.length, 1));
  return {
    judged: judged.length,
    wrong: wrong.length,
    rate: overall(guess),
    low: overall(guess - widening * Math.hypot(missed.rate - missed.low, invented.high - invented.rate)),
    high: overall(guess + widening * Math.hypot(missed.high - missed.rate, invented.rate - invented.low)),
  };
}
