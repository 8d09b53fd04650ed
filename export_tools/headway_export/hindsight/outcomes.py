"""Self-training: the odds that each run failed, with no label and no assumed share of failures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headway.core.arrays import Array
from headway.core.config import CALIBRATION
from headway_export.config import HINDSIGHT
from headway_export.hindsight.endings import (
    EndDistances,
    Ending,
    change_kernel,
    left_out_scores,
    object_distances,
)


class Odds(NamedTuple):
    """The log-odds that each run failed."""

    total: Array
    own: Array
    """The part of them that the runs' endings give, without any opinion or the others' share."""

    @property
    def failed(self) -> Array:
        """As probabilities."""
        return _sigmoid(self.total)

    @property
    def sure(self) -> Array:
        """An opinion may be a monitor's, so the run's ending must bear it out."""
        return np.asarray((np.abs(self.total) >= HINDSIGHT.sure) & (self.total * self.own > 0))


def failure_odds(endings: Sequence[Ending], known: Array, opinions: Array) -> Odds:
    """`known` is 1 for a failure, 0 for a success and else NaN. `opinions` are others' log-odds.

    A run is a failure for ending far from the known successes, and for being like the runs that
    do. With too few of those known, most of the runs must be successes, and stand in for them.
    """
    unknown, anchored = np.isnan(known), is_anchored(known)
    successes = known == 0 if anchored else known != 1
    references = np.random.default_rng(0).permutation(np.flatnonzero(successes))
    distances = EndDistances(endings, references[: HINDSIGHT.references])
    unlike = _object_odds(endings, successes, anchored=anchored)
    far = _distance_odds(distances, successes, 0.0 if anchored else HINDSIGHT.look_alikes)
    far = np.maximum(far, unlike)
    odds, kernel = Odds(HINDSIGHT.first_trust * opinions + far, far), change_kernel(endings)
    for _ in range(HINDSIGHT.rounds):
        failed = np.where(unknown, odds.failed, known)
        if not anchored and (failed < 0.5).sum() >= CALIBRATION.fewest_demonstrations:
            far = np.maximum(_distance_odds(distances, failed < 0.5), unlike)
        own = far + _likeness_odds(kernel, failed)
        share = (failed[unknown].sum() + 1) / (unknown.sum() + 2)
        odds = Odds(opinions + own + np.clip(np.log(share / (1 - share)) / 2, -1, 1), own)
    return odds


def is_anchored(known: Array) -> bool:
    """Whether enough runs are known to be successes, so that none need stand in for them."""
    return bool((known == 0).sum() >= CALIBRATION.fewest_demonstrations)


def students_odds(success: float) -> float:
    """A network's probability of a success, as an opinion."""
    return float(np.clip(np.log((1 - success + 1e-6) / (success + 1e-6)), *HINDSIGHT.student_odds))


def _distance_odds(distances: EndDistances, successes: Array, look_alikes: float = 0.0) -> Array:
    """By how many deviations each run ends further from the successes than they do."""
    rises = np.log(distances.rises(successes, look_alikes) + HINDSIGHT.least_rise)
    return _outlier_odds(rises, successes)


def _object_odds(endings: Sequence[Ending], successes: Array, *, anchored: bool) -> Array:
    """The same for the object's look alone, wherever it lies, in a camera that shows it.

    Unless the successes are `anchored`, only the majority that look most alike stand in for them.
    """
    odds = np.full(len(endings), HINDSIGHT.distance_odds[0])
    for looks in np.swapaxes([each.object for each in endings], 0, 1):
        seen = looks.any(axis=1)
        looks, usual = looks[seen], successes[seen]
        if usual.sum() < max(HINDSIGHT.seen_share * successes.sum(), HINDSIGHT.fewest_to_sort):
            continue
        core = usual if anchored else _most_alike(looks, usual)
        found = _outlier_odds(np.log(object_distances(looks, core) + 1e-9), core)
        # An object may well end in an odd pose once or twice.
        if anchored or (found >= HINDSIGHT.sure).sum() >= HINDSIGHT.fewest_of_a_kind:
            odds[seen] = np.maximum(odds[seen], found)
    return odds


def _most_alike(looks: Array, among: Array) -> Array:
    """The majority of `among` whose looks lie nearest to one another."""

    def nearest(distances: Array) -> Array:
        limit = np.quantile(distances[among], 1 - HINDSIGHT.most_unmarked)
        return np.asarray(among & (distances <= limit))

    core = nearest(np.sort(1 - looks @ looks.T)[:, len(looks) // 3])
    for _ in range(HINDSIGHT.rounds - 1):
        core = nearest(object_distances(looks, core))
    return core


def _outlier_odds(values: Array, successes: Array) -> Array:
    usual = np.median(values[successes])
    spread = max(1.48 * np.median(np.abs(values[successes] - usual)), HINDSIGHT.least_spread)
    deviations, (far, slope) = (values - usual) / spread, HINDSIGHT.far
    return np.asarray(np.clip(slope * (deviations - far), *HINDSIGHT.distance_odds))


def _likeness_odds(kernel: Array, failed: Array) -> Array:
    """A classifier's word on each run that it was fitted without, as far as it has proved right."""
    bad, weights = failed >= 0.5, np.abs(2 * failed - 1).clip(min=0.05)
    if min(bad.sum(), (~bad).sum()) < HINDSIGHT.fewest_of_a_kind:
        return np.zeros(len(failed))
    scores = left_out_scores(kernel, 2.0 * bad - 1, weights)
    low, high = (np.average(scores[each], weights=weights[each]) for each in (~bad, bad))
    variance = np.average((scores - np.where(bad, high, low)) ** 2, weights=weights)
    odds = max(high - low, 0) / (variance + HINDSIGHT.least_variance) * (scores - (low + high) / 2)
    return np.asarray(np.clip(odds, -HINDSIGHT.likeness_odds, HINDSIGHT.likeness_odds))


def _sigmoid(odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-odds)))
