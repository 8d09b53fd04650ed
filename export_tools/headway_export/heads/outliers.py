"""Finds outlier episodes, each by the network and the memory bank that never saw it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from rich.progress import Progress

from headway.core.estimation.heat_map import worst_patches
from headway.evaluation.metrics import order
from headway.runtime.backends.network import Network
from headway.runtime.images import thumbnail
from headway.runtime.observer import evidence_of
from headway_export.config import CHECKS
from headway_export.data.dataset import Dataset
from headway_export.parallel import run_all


@dataclass(frozen=True)
class _Scores:
    """The measures in which an outlier episode differs from the rest."""

    order: float
    """The rank correlation of its progress with time."""
    ending: float
    """The probability that its last frames show the task done."""
    novelty: float
    result: float
    """The last frame's distance from the other episodes' ends."""


def find_outliers(
    data: Dataset, held_out: Callable[[int, int], Network], bar: Progress
) -> dict[int, str]:
    """The outliers' numbers, each with the reason in words.

    Only plain cases count: leaving out successes that are merely hard would make the stated
    false-alarm rate too low.
    """
    demos, size = data.demos, data.bundle.size
    scores = run_all(
        lambda n: _scores(data, n, held_out(n, size)), range(len(demos)), bar, "Comparing"
    )
    good = [own for own, demo in zip(scores, demos, strict=True) if not demo.failed]
    usual = _Scores(
        order=float(np.quantile([each.order for each in good], CHECKS.most_outliers)),
        ending=float(np.quantile([each.ending for each in good], CHECKS.most_outliers)),
        novelty=float(np.median([each.novelty for each in good])),
        result=float(np.median([each.result for each in good])),
    )
    outliers, (success_ending, success_order) = {}, CHECKS.like_a_success
    (times_usual, least_novelty), (low_ending, low_order) = CHECKS.other_scene, CHECKS.outlier_below
    for number, own in enumerate(scores):
        if demos[number].failed:
            if (
                own.ending > success_ending
                and own.order > success_order
                and own.result <= usual.result
            ):
                outliers[number] = "it is labelled a failure, but ends like the successes"
        elif own.novelty > max(times_usual * usual.novelty, least_novelty):
            outliers[number] = "it shows another scene"
        elif own.ending < low_ending and usual.ending > CHECKS.usual_above:
            outliers[number] = "it does not end like the others"
        elif own.order < low_order and usual.order > CHECKS.usual_above:
            outliers[number] = "it does not go through the others' stages in their order"
    return outliers if len(outliers) <= CHECKS.most_outliers * len(demos) else {}


def _scores(data: Dataset, number: int, network: Network) -> _Scores:
    """Score one episode from single frames, so that no filter smooths an anomaly away."""
    frames, bundle = data.demos[number].views, data.bundle
    chosen = np.unique(np.linspace(0, len(frames) - 1, CHECKS.compared_frames).astype(int))
    seen = [evidence_of(network(v), v, thumbnail(v), bundle) for v in frames[chosen]]
    ending = [network(views) for views in frames[-max(len(frames) // 20, 1) :]]
    assert ending[-1].to_goal is not None
    return _Scores(
        result=worst_patches(ending[-1].to_goal),
        order=order([float(each.progress.argmax()) for each in seen]),
        ending=float(np.median([max(output.success, output.goal_state) for output in ending])),
        novelty=float(np.median([each.novelty for each in seen])),
    )
