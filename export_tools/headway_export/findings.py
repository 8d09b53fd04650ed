"""What training found out about its own bundle, for the terminal and the card."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from headway.core.profile import Profile
from headway.evaluation.metrics import Share, Verdict, clock, judge
from headway.evaluation.replay import follow
from headway_export.calibration.held_out import HeldOut

MOST_FOOLED = 0.25
"""The share of the made failures that may be called a success without a warning."""


@dataclass(frozen=True)
class Findings:
    """From the episodes that each head, and the memory bank, were made without."""

    verdicts: list[Verdict]
    clock: list[Verdict]
    fooled: Share
    """The made failures that were called a success, of those whose demonstration was."""
    left_out: dict[str, str]
    """Why each episode that was left out is odd."""

    @classmethod
    def of(
        cls, profile: Profile, held_out: Sequence[HeldOut], left_out: dict[str, str]
    ) -> "Findings":
        verdicts = [judge(each.case, partial(follow, profile)) for each in held_out]
        made = [
            follow(profile, each.made_failure)
            for each, verdict in zip(held_out, verdicts, strict=True)
            if each.made_failure and verdict.ever_succeeded
        ]
        return cls(
            verdicts,
            [judge(each.case, clock(profile.duration)) for each in held_out],
            Share.true(any(reading.succeeded for reading in run) for run in made),
            left_out,
        )

    @property
    def doubtful(self) -> list[Verdict]:
        """Demonstrations that were kept, though the others did not prepare the network for them."""
        good = (v for v in self.verdicts if v.truth == "success")
        return [v for v in good if v.outcome != "success" or v.order < 0.8 or v.ever_blind]

    @property
    def sees_the_result(self) -> bool:
        return self.fooled.of > 0 and self.fooled.hits <= MOST_FOOLED * self.fooled.of

    @property
    def self_test(self) -> str:
        fooled, tried = self.fooled
        if not tried:
            return (
                "The bundle cannot tell a finished scene from an unfinished one: it called none "
                "of its held-out demonstrations a success. Record more, each to its end."
            )
        count = (
            f"With the result painted out of {tried} held-out demonstration(s), "
            f"it still called {fooled} a success."
        )
        if self.sees_the_result:
            return count
        return (
            f"The bundle cannot always tell a finished scene from an unfinished one. {count} "
            "Add failed episodes or a camera that sees the result, and check with `headway eval`."
        )
