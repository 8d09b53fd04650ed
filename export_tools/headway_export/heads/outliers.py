"""Finds outlier episodes, each by the network and the memory bank that never saw it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from rich.progress import Progress

from headway.core.estimation.heat_map import worst_patches
from headway.errors import HeadwayError
from headway.evaluation.metrics import order
from headway.runtime.backends.network import Network
from headway.runtime.images import thumbnail
from headway.runtime.observer import evidence_of
from headway_export.config import CHECKS, HINDSIGHT
from headway_export.data.dataset import Dataset
from headway_export.hindsight.endings import Ending
from headway_export.hindsight.outcomes import failure_odds, is_anchored, students_odds
from headway_export.parallel import run_all

log = logging.getLogger(__name__)

UNMARKED_FAILURE = "it seems to be a failure that nobody has marked"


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
    patches: Ending
    achieved: float
    """The probability that it ends with the task done, and nothing out of place."""


def find_outliers(
    data: Dataset, numbers: Sequence[int], held_out: Callable[[int, int], Network], bar: Progress
) -> dict[int, str]:
    """Those of the `numbers` that are outliers, each with the reason in words.

    Only plain cases count: leaving out successes that are merely hard would make the stated
    false-alarm rate too low.
    """
    demos, size = data.demos, data.bundle.size
    found = run_all(lambda n: _scores(data, n, held_out(n, size)), numbers, bar, "Comparing")
    scores = dict(zip(numbers, found, strict=True))
    good = [own for number, own in scores.items() if not demos[number].failed]
    usual_order = float(np.quantile([each.order for each in good], CHECKS.most_outliers))
    usual_ending = float(np.quantile([each.ending for each in good], CHECKS.most_outliers))
    usual_novelty = float(np.median([each.novelty for each in good]))
    usual_result = float(np.median([each.result for each in good]))
    outliers, (success_ending, success_order) = {}, CHECKS.like_a_success
    (times_usual, least_novelty), (low_ending, low_order) = CHECKS.other_scene, CHECKS.outlier_below
    for number, own in scores.items():
        if demos[number].failed:
            if (
                own.ending > success_ending
                and own.order > success_order
                and own.result <= usual_result
            ):
                outliers[number] = "it is labelled a failure, but ends like the successes"
        elif own.novelty > max(times_usual * usual_novelty, least_novelty):
            outliers[number] = "it shows another scene"
        elif own.ending < low_ending and usual_ending > CHECKS.usual_above:
            outliers[number] = "it does not end like the others"
        elif own.order < low_order and usual_order > CHECKS.usual_above:
            outliers[number] = "it does not go through the others' stages in their order"
    few = outliers if len(outliers) <= CHECKS.most_outliers * len(scores) else {}
    return dict.fromkeys(_unmarked_failures(data, scores), UNMARKED_FAILURE) | few


def _unmarked_failures(data: Dataset, scores: Mapping[int, _Scores]) -> list[int]:
    """Several failures teach the heads that they are normal, so they are set beside the rest."""
    pairs = [(data.demos[number], data.recordings[number]) for number in scores]
    known = np.array([d.failed if d.failed or each.confirmed else np.nan for d, each in pairs])
    unmarked, names = np.isnan(known), np.array([each.name for _, each in pairs])
    if len(known) < HINDSIGHT.fewest_to_sort or not unmarked.any():
        return []
    achieved = np.array([each.achieved for each in scores.values()])
    opinions = np.array(list(map(students_odds, achieved)))
    odds = failure_odds([each.patches for each in scores.values()], known, opinions)
    suspects, others = unmarked & (odds.total > 0), (known == 0) | (unmarked & (odds.total <= 0))
    again, (doubtful, plain) = len(scores) < len(data.demos), HINDSIGHT.less_achieved
    lower = np.median(achieved[others] if others.any() else achieved) - achieved
    # If leaving out one group only uncovers another, either may be the successes.
    most = HINDSIGHT.fewest_of_a_kind - 1 if again else HINDSIGHT.most_unmarked * (known != 1).sum()
    counted = suspects & (lower > doubtful) if again else suspects
    if not is_anchored(known) and counted.sum() > most:
        one, *_, other = names[unmarked][odds.total[unmarked].argsort()]
        raise HeadwayError(
            f"The episodes end in different ways, as {one} and {other} do, and nothing says which "
            "are the successes. Mark five or more successes, and any failures, in episodes.csv."
        )
    if again:  # Some have failed, so no doubtful one passes for a success.
        return list(compress(scores, counted))
    failures = suspects & odds.sure
    # One odd success is as likely as one failure, which the other checks are for.
    if not failures.any() or (failures | (known == 1)).sum() < HINDSIGHT.fewest_of_a_kind:
        return []
    if doubtful < (gap := np.median(lower[failures])) < plain:
        log.warning(
            "These episodes end alike, and unlike the rest: %s. They seem to succeed too, and are "
            "learned from. If they fail, say so in episodes.csv and train again.",
            ", ".join(names[failures]),
        )
    return list(compress(scores, failures)) if gap >= plain else []


def _scores(data: Dataset, number: int, network: Network) -> _Scores:
    """Score one episode from single frames, so that no filter smooths an anomaly away."""
    frames, bundle = data.demos[number].views, data.bundle
    chosen = np.unique(np.linspace(0, len(frames) - 1, CHECKS.compared_frames).astype(int))
    tail = max(len(frames) // 20, 1)
    wanted = {*chosen.tolist(), *range(len(frames))[-max(tail, HINDSIGHT.last_frames) :]}
    outputs = {index: network(frames[index]) for index in sorted(wanted)}
    seen = [evidence_of(outputs[n], frames[n], thumbnail(frames[n]), bundle) for n in chosen]
    ending, last = ([*outputs.values()][-count:] for count in (tail, HINDSIGHT.last_frames))
    assert ending[-1].to_goal is not None
    return _Scores(
        patches=Ending.of(outputs[0], last),
        achieved=float(np.mean([output.success * (1 - output.anomaly) for output in last])),
        result=worst_patches(ending[-1].to_goal),
        order=order([float(each.progress.argmax()) for each in seen]),
        ending=float(np.median([max(output.success, output.goal_state) for output in ending])),
        novelty=float(np.median([each.novelty for each in seen])),
    )
