"""The old bundle beside the refined one, on episodes that each was judged without."""

from collections.abc import Sequence
from dataclasses import dataclass

from headway_export.config import REFINING
from headway_export.training_set import MISTAKES, StoredEpisode

HEADER = ["Cross-validated", "Before", "After", "Mended", "New"]
NOTE = (
    "Each episode is judged against its label by a part of the bundle that never saw it. A label "
    "that you did not give may be wrong. Episodes that you chose because the old bundle got them "
    "wrong flatter the new one, and the alarms were fitted to these successes. Check on other "
    "episodes with `headway eval`, which also says how soon the alarms come."
)
Pair = tuple[StoredEpisode, StoredEpisode]
"""An episode with the old bundle's judgement, and with the new one's."""


@dataclass(frozen=True)
class Comparison:
    """What refining has gained and lost."""

    labelled: Sequence[Pair]
    unlabelled: Sequence[Pair]
    """The runs that seem to have failed, but that the teacher could not label."""

    @property
    def rows(self) -> list[list[str]]:
        rows = []
        for (failed, _), title in MISTAKES.items():
            pairs = [pair for pair in self.labelled if pair[0].demo.failed == failed]
            before, after = ([title in each.mistakes for each in side] for side in _sides(pairs))
            if pairs:
                shares = (f"{sum(side)} of {len(pairs)}" for side in (before, after))
                changes = (
                    sum(map(bool.__gt__, a, b)) for a, b in ((before, after), (after, before))
                )
                rows.append([title.capitalize(), *shares, *map(str, changes)])
        if pairs := list(self.unlabelled):
            silent = (sum(not each.judgement.alarmed for each in side) for side in _sides(pairs))
            counts = [f"{count} of {len(pairs)}" for count in silent]
            rows.append(["Likely failures with no alarm", *counts, "-", str(len(self._silenced))])
        return rows

    @property
    def losses(self) -> list[str]:
        """The names of the episodes with a mistake that the old bundle did not make."""
        wrong = (after for before, after in self.labelled if after.mistakes - before.mistakes)
        return [each.name for each in (*wrong, *self._silenced)]

    @property
    def worse(self) -> str:
        """How the new bundle is worse: by mistakes or misses beyond noise, or a false success."""
        before, after = (
            {title: sum(title in each.mistakes for each in side) for title in MISTAKES.values()}
            for side in _sides(self.labelled)
        )
        silenced, gravest = len(self._silenced), MISTAKES[True, "called"]
        more = sum(after.values()) + silenced - sum(before.values())
        # Wider limits mend false alarms at the price of failures, which a user must choose to pay.
        missed, failures = MISTAKES[True, "alarmed"], sum(b.demo.failed for b, _ in self.labelled)
        blunter = after[missed] - before[missed] > max(2 * REFINING.noise * failures, 1)
        noise = more <= REFINING.noise * len(self.labelled)
        if noise and not blunter and after[gravest] <= before[gravest]:
            return ""
        rises = [f"{after[k]} {k}, from {before[k]}" for k in after if after[k] > before[k]]
        rises += [f"{silenced} likely failures no longer alarmed"] * bool(silenced)
        return "; ".join(rises)

    @property
    def _silenced(self) -> list[StoredEpisode]:
        return [a for b, a in self.unlabelled if b.judgement.alarmed and not a.judgement.alarmed]


def _sides(pairs: Sequence[Pair]) -> list[list[StoredEpisode]]:
    return [[pair[side] for pair in pairs] for side in (0, 1)]
