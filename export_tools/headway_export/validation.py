"""What cross-validation showed of a new bundle, for the terminal and the card."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from headway.core.profile import Profile
from headway.evaluation.metrics import Share, Verdict, clock, judge
from headway.evaluation.replay import follow
from headway.evaluation.subgoal_errors import SubgoalErrors
from headway_export.calibration.held_out import HeldOut
from headway_export.config import CHECKS


@dataclass(frozen=True)
class ValidationReport:
    """A bundle's results on the episodes that each head and the memory bank were made without."""

    verdicts: list[Verdict]
    judged: list[Verdict]
    """Those that count in the figures, as their outcomes are not a monitor's."""
    clock: list[Verdict]
    """The verdicts of the baseline that goes by time alone."""
    false_successes: Share
    """The synthetic failures that were called a success, of those made from a called success."""
    outliers: dict[str, str]
    """The names of the episodes that were left out, each with the reason."""
    lacks_objects: bool = False
    """Whether the teacher looked for the task's objects, and found none."""
    subgoals: Sequence[SubgoalErrors] = ()

    @classmethod
    def of(
        cls,
        profile: Profile,
        held_out: Sequence[HeldOut],
        outliers: dict[str, str],
        subgoals: Sequence[SubgoalErrors] = (),
    ) -> "ValidationReport":
        verdicts = [judge(each.case, partial(follow, profile)) for each in held_out]
        synthetic = [
            follow(profile, each.synthetic_failure)
            for each, verdict in zip(held_out, verdicts, strict=True)
            if each.synthetic_failure and verdict.ever_succeeded
        ]
        return cls(
            verdicts,
            [v for v, each in zip(verdicts, held_out, strict=True) if not each.monitors_word],
            [judge(e.case, clock(profile.duration)) for e in held_out if not e.monitors_word],
            Share.true(any(reading.succeeded for reading in run) for run in synthetic),
            outliers,
            subgoals=subgoals,
        )

    @property
    def atypical(self) -> list[Verdict]:
        """The demonstrations that were kept, though the network followed them poorly."""
        good = (v for v in self.verdicts if v.truth == "success")
        return [
            v
            for v in good
            if v.outcome != "success" or v.order < CHECKS.usual_above or v.ever_blind
        ]

    @property
    def sees_the_result(self) -> bool:
        return (
            self.false_successes.of > 0
            and self.false_successes.hits <= CHECKS.most_false_successes * self.false_successes.of
        )

    @property
    def result_check(self) -> str:
        """In words, whether the bundle looks at the task's result and not only at the arm."""
        false_successes, tried = self.false_successes
        if not tried:
            return (
                "The bundle cannot tell a finished scene from an unfinished one: it called none "
                "of its held-out demonstrations a success. Record more, each to its end."
            )
        count = (
            f"As a self-test, the task's result was painted out of {tried} held-out "
            f"demonstration(s). {false_successes} of them still passed for a success, and up to "
            f"{CHECKS.most_false_successes:.0%} may."
        )
        if self.sees_the_result:
            return count
        return (
            f"The bundle cannot always tell a finished scene from an unfinished one. {count} "
            "Add failed episodes or a camera that sees the result, and check with `headway eval`."
        )
