"""How a network does on episodes that neither its head nor the student was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from headway.arrays import Array
from headway.core.calibration import LEAST_NOVELTY
from headway.core.profile import Profile
from headway.evaluation.metrics import order
from headway.evaluation.replay import follow
from headway.runtime.network import Network
from headway.runtime.probes import Gaps, gist
from headway_export.bank import Bank
from headway_export.validation import HeldOut


class Marks(NamedTuple):
    """Each is at best 1. One that the episodes cannot give is NaN, and counts for nothing."""

    order: float
    success: float
    oddities: float
    strangers: float


TITLES = (
    "Order",
    "Balanced accuracy of success, by frame",
    "Balanced accuracy of an unexpected scene, by frame",
    "Other scenes told apart",
)
ALLOWED = Marks(order=0.02, success=0.03, oddities=0.05, strangers=0.2)
"""How far a student may fall short. A few episodes cannot show a smaller loss."""
EXAMPLES = 150
"""With each flag, and without it."""

Sides = tuple[Array, Array]


@dataclass(frozen=True)
class Exam:
    """Distorted and pieced-together frames of some episodes, and frames of other scenes."""

    success: Sides
    odd: Sides
    strange: Array

    @classmethod
    def of(cls, bank: Bank, episodes: Sequence[int], strange: Array) -> "Exam":
        rows = np.random.default_rng(0).permutation(bank.rows_of(episodes).numpy())

        def sides(flags: Tensor) -> Sides:
            yes, no = (rows[flags.numpy()[rows] == value][:EXAMPLES] for value in (1, 0))
            return bank.views[yes].numpy(), bank.views[no].numpy()

        return cls(sides(bank.success), sides(bank.odd), strange)

    def sit(self, network: Network, runs: Sequence[HeldOut], profile: Profile) -> Marks:
        def balanced(flag: str, sides: Sides) -> float:
            column = Gaps._fields.index(flag)
            yes, no = ([gist(network(views))[column] > 0.5 for views in side] for side in sides)
            return float(np.mean(yes) + 1 - np.mean(no)) / 2 if yes and no else np.nan

        curves = [follow(profile, run.case.trace) for run in runs if run.versions]
        return Marks(
            order=float(np.mean([order([each.progress for each in curve]) for curve in curves])),
            success=balanced("success", self.success),
            oddities=balanced("oddity", self.odd),
            strangers=float(np.mean([network(v).novelty > LEAST_NOVELTY for v in self.strange])),
        )


def shortfalls(student: Marks, large: Marks) -> list[str]:
    return [
        f"{title.lower()} ({ours:.3f} against {theirs:.3f})"
        for title, ours, theirs, allowed in zip(TITLES, student, large, ALLOWED, strict=True)
        if theirs - ours > allowed
    ]
