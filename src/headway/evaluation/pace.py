"""Notices recordings whose frame rate is wrong, from the pace of their progress, or too low."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from headway.core.arrays import Array
from headway.core.profile import Band
from headway.evaluation.config import PACE
from headway.recordings.episode import Episode
from headway.recordings.formats.bag import Bag
from headway.recordings.formats.log import Log

log = logging.getLogger(__name__)


def pace_of(stages: Sequence[tuple[float, float]], band: Band) -> list[float]:
    """How many times as fast as the demonstrations an episode crosses each stage that it does.

    `stages` has each frame's time and the progress that the frame alone shows. The tracker's
    progress would not do, as it refuses to follow what is far too fast.
    """
    if not band or len(stages) < 2:
        return []
    times, low, high = np.transpose(band)
    usual = np.diff(_crossings(times, (low + high) / 2))
    own = np.diff(_crossings(*np.transpose(stages)))
    crossed = (own > 0) & (usual > 0)
    return [round(float(each), 4) for each in usual[crossed] / own[crossed]]


def warn_of_pace(runs: Iterable[tuple[Episode, Sequence[float]]]) -> None:
    """Warn if the episodes, each with its `pace_of`, run at a steady multiple of the usual pace."""
    runs = list(runs)
    _warn_of_sparse_logs([episode for episode, _ in runs])
    # The times of a log or a bag are the robot's own. A part of the task says too little.
    stages = len(PACE.bounds) - 1
    whole = [p for e, p in runs if len(p) == stages and not isinstance(e.source, Bag)]
    if not whole:
        return
    paces = np.maximum(whole, 1e-4)
    middle = float(np.median(-np.log((1 / paces).mean(axis=1))))
    steady = (np.log(paces) * np.sign(middle) > np.log(PACE.each_stage)).all(axis=1)
    if abs(middle) >= np.log(PACE.factor) and steady.mean() >= PACE.steady_share:
        log.warning(
            "The episodes run steadily at about %.2g times the demonstrations' pace, which can "
            "make their verdicts wrong. If the frame rate of these or of the demonstrations is "
            "not the one at which they were taken, give that rate with --fps.",
            np.exp(middle),
        )


def _warn_of_sparse_logs(episodes: Sequence[Episode]) -> None:
    rates = ((e.name, e.source.about["log_rate"]) for e in episodes if isinstance(e.source, Log))
    if sparse := [name for name, rate in rates if 0 < (rate or 0) < PACE.least_log_rate]:
        log.warning(
            "%d log(s), such as %s, have under %g frames a second, so a replay can miss a success. "
            "`headway review` without a bundle shows the node's own verdicts. Raise log_rate.",
            *(len(sparse), sparse[0], PACE.least_log_rate),
        )


def _crossings(times: Array, progress: Array) -> Array:
    """When each stage's bound is first passed, or NaN if never or before the first frame."""
    reached = np.maximum.accumulate(progress)
    after = np.searchsorted(reached, PACE.bounds)
    return np.array(
        [
            np.interp(bound, reached[n - 1 : n + 1], times[n - 1 : n + 1])
            if 0 < n < len(times)
            else np.nan
            for bound, n in zip(PACE.bounds, after, strict=True)
        ]
    )
