// The audit: a person judges a random sample. Nothing of the monitor's is shown during it, since an
// auditor who has seen a verdict tends to agree with it.

// The milliseconds for which an episode must be on screen: longer than a double click takes.
const DWELL = 600;
const shuffled = episodes.filter(({ verdict, video }) => !review.picked && verdict !== "unknown" && video).sort((a, b) => (a.draw < b.draw ? -1 : 1));
let seen = null;
let dwelling = 0;

const isAudited = (episode) => Boolean(valueOf(episode, "audit_sample") && personsOutcome(episode));
const nextToAudit = () => shuffled.find((episode) => !personsOutcome(episode));
const mayJudge = () => !auditing() || seen === current;

// Only the next episode is offered, because those that a person picks out would bias the sample.
function auditSample() {
  const next = nextToAudit();
  return next ? shuffled.slice(0, shuffled.indexOf(next) + 1) : [...shuffled];
}

// Called when the open episode's video shows its first frame, or cannot.
function beginDwell() {
  const episode = current;
  clearTimeout(dwelling);
  if (!auditing()) return;
  play();
  dwelling = setTimeout(() => {
    seen = episode;
    if (current === episode) drawVerdict();
  }, DWELL);
}

// Episodes that were labelled before belong to the sample too, once the draw has passed them.
function judgeInAudit(labels) {
  const last = !shuffled.some((episode) => episode !== current && !personsOutcome(episode));
  const drawn = last ? shuffled : shuffled.slice(0, shuffled.indexOf(current));
  const joining = drawn.filter((episode) => episode !== current && !isAudited(episode));
  change({ ...labels, audit_sample: "yes" }, { others: joining.map((episode) => [episode, { audit_sample: "yes" }]) });
  openAudit();
}

function openAudit() {
  if (!served) tell(READ_ONLY);
  else if (shuffled.length) show({ filter: "audit", episode: nextToAudit()?.address ?? "" }, { relist: true });
}

function auditReport() {
  const { audit, rate, interval, episodes: count, monitor_successes: called, audited_but_trained_on: learned } = summarise(episodes);
  let counted = audit.judged ? `The monitor was wrong on ${audit.wrong} of ${audit.judged} random episodes. ` : "";
  if (learned) counted += `The audit leaves out ${plural(learned, "episode")} that this bundle has learned from. `;
  if (audit.corrected) {
    return `${counted}Corrected success rate: ${percent(rate)} (95% interval ${range(interval)}), where the monitor alone says ${percent(called / count)}.`;
  }
  if (!nextToAudit() && shuffled.length) return `${counted}You have judged every episode, so the rates are your own.`;
  return `${counted}The monitor can be wrong. Judge ${review.comparison.fewest_audited} or more random episodes of each group yourself, and its rate is corrected for the errors that you find.`;
}
