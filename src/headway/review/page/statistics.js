// Intervals and tests for success rates, as in evaluation/comparison/statistics.py. A test holds the two equal.

const { alpha: ALPHA, power: POWER, most_trials: MOST_TRIALS } = review.comparison;
const sum = (values) => values.reduce((total, value) => total + value, 0);

// Where a rising function reaches a value, by bisection.
function solve(rising, value, low, high) {
  for (let step = 0; step < 50; step++) {
    const middle = (low + high) / 2;
    [low, high] = rising(middle) < value ? [middle, high] : [low, middle];
  }
  return (low + high) / 2;
}

// Stirling's series, which needs a large argument.
function logGamma(x) {
  if (x < 15) return logGamma(x + 1) - Math.log(x);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
}

// The sum of a series from its first term, and each term's ratio to the one before.
function series(first, ratio) {
  let total = 0;
  for (let [term, n] = [first, 0]; Math.abs(term) > 1e-16 * Math.abs(total); term *= ratio(n++)) total += term;
  return total;
}

// The hypergeometric series converges quickly below the distribution's middle.
function betaCdf(x, a, b) {
  if (x > (a + 1) / (a + b + 2)) return 1 - betaCdf(1 - x, b, a);
  const first = Math.exp(a * Math.log(x) + b * Math.log1p(-x) + logGamma(a + b) - logGamma(a + 1) - logGamma(b));
  return series(first, (n) => (x * (a + b + n)) / (a + 1 + n));
}

const normalCdf = (z) => 0.5 + series((z * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI), (n) => (z * z) / (2 * n + 3));
const normalQuantile = (share) => solve(normalCdf, share, -8, 8);
const logChoose = (n, k) => logGamma(n + 1) - logGamma(k + 1) - logGamma(n - k + 1);

// Clopper and Pearson's interval.
function exactEstimate(hits, of) {
  const low = hits > 0 ? solve((x) => betaCdf(x, hits, of - hits + 1), ALPHA / 2, 0, 1) : 0;
  const high = hits < of ? solve((x) => betaCdf(x, hits + 1, of - hits), 1 - ALPHA / 2, 0, 1) : 1;
  return { rate: hits / of, low, high };
}

function wilson(hits, of) {
  const z = normalQuantile(1 - ALPHA / 2);
  const [middle, half] = [hits + (z * z) / 2, z * Math.sqrt((hits * (of - hits)) / of + (z * z) / 4)];
  return { rate: hits / of, low: (middle - half) / (of + z * z), high: (middle + half) / (of + z * z) };
}

// The monitor's rate, plus its misses and less its false successes in the audit.
function correctedEstimate(count) {
  const [of, auditable, judged] = ["episodes", "auditable", "judged"].map(count);
  const [missed, invented] = [wilson(count("missed"), judged), wilson(count("invented"), judged)];
  const guess = count("called") + auditable * (missed.rate - invented.rate);
  const { rate, low, high } = exactEstimate(Math.min(Math.max(guess, count("least")), count("most")), of);
  const weight = (auditable / of) * Math.sqrt(1 - judged / auditable);
  const below = weight * Math.hypot(missed.rate - missed.low, invented.high - invented.rate);
  const above = weight * Math.hypot(missed.high - missed.rate, invented.rate - invented.low);
  const [least, most] = [exactEstimate(count("least"), of), exactEstimate(count("most"), of)];
  return { rate, low: Math.max(rate - Math.hypot(rate - low, below), least.low), high: Math.min(rate + Math.hypot(high - rate, above), most.high) };
}

// The two-sided p-value of Fisher's exact test, for two groups' summaries.
function fisherP(a, b) {
  const hits = a.successes + b.successes;
  const chance = (k) => Math.exp(logChoose(a.episodes, k) + logChoose(b.episodes, hits - k) - logChoose(a.episodes + b.episodes, hits));
  const [least, most, observed] = [Math.max(hits - b.episodes, 0), Math.min(hits, a.episodes), chance(a.successes)];
  const chances = Array.from({ length: most - least + 1 }, (_, n) => chance(least + n));
  return Math.min(sum(chances.filter((each) => each <= observed * (1 + 1e-7))), 1);
}

function holm(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return values.map((p) => Math.min(Math.max(...sorted.filter((each) => each <= p).map((each, n) => each * (sorted.length - n))), 1));
}

// The further trials of each group that settle a pair, or null if no number would do.
function moreTrials(a, b, pairs) {
  const [level, sure] = [normalQuantile(1 - ALPHA / pairs / 2), normalQuantile(POWER)];
  const [p, q] = [a.successes / a.episodes, b.successes / b.episodes];
  for (let more = 1; more <= MOST_TRIALS; more++) {
    const [m, n] = [a.episodes + more, b.episodes + more];
    const [pooled, inverse] = [(p * m + q * n) / (m + n), 1 / m + 1 / n];
    const spread = Math.sqrt(more * ((p * (1 - p)) / m ** 2 + (q * (1 - q)) / n ** 2));
    if (Math.abs(p - q) - sure * spread >= level * Math.sqrt(pooled * (1 - pooled) * inverse) + inverse / 2) return more;
  }
  return null;
}
