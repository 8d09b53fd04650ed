"""Turns a teacher's preferences into progress."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from headway.core.arrays import Array
from headway_export.teachers.contract import Clip, Moment, Opinion, Preference
from headway_export.teachers.ranking import fit_ranker, frame_features

FEWEST_PREFERENCES = 8
SPLITS = 3
"""How often the episodes are halved, to test whether preferences predict one another."""

Features = Mapping[str, tuple[Array, Tensor]]
"""Each episode's times, and its frames' features."""


def rank_by_preferences(
    preferences: Sequence[Preference], clips: Iterable[Clip]
) -> tuple[Callable[[Clip], Opinion], dict[str, Opinion]]:
    """Fit a ranker. Gives a function that judges any clip by it, and its opinions of `clips`."""
    features = {clip.episode: (np.array(clip.t), frame_features(clip.images)) for clip in clips}
    opinion = _ranker(_among(preferences, set(features)), features)
    opinions = {name: opinion(frames) for name, (_, frames) in features.items()}
    return lambda clip: opinion(frame_features(clip.images)), opinions


def _ranker(preferences: Sequence[Preference], features: Features) -> Callable[[Tensor], Opinion]:
    if (count := len(preferences)) < FEWEST_PREFERENCES:
        too_few = f"it gave {count} preference(s), and {FEWEST_PREFERENCES} are needed"
        return lambda _: Opinion(abstention=too_few)
    # Even random preferences give a ranker, whose scores look orderly.
    moments = {side for each in preferences for side in (each.better, each.worse)}
    if (agreement := _agreement(preferences, features)) < 1.65 / min(count, len(moments)) ** 0.5:
        return lambda _: Opinion(abstention="its preferences do not predict one another")
    weights = _fit([*preferences, *_implied(preferences, features)], features)
    return lambda frames: Opinion(progress=(frames @ weights).tolist(), confidence=agreement)


def _implied(preferences: Sequence[Preference], features: Features) -> list[Preference]:
    """Preferences for each winner's later frames, as whole episodes say nothing of progress."""
    leads = dict.fromkeys(features, 0.0)
    for each in (each for each in preferences if each.better.t is None):
        leads[each.better.episode] += each.probability - 0.5
        leads[each.worse.episode] -= each.probability - 0.5
    return [
        Preference(Moment(name, later), Moment(name, earlier))
        for name, (t, _) in features.items()
        for earlier, later in zip(t, t[len(t) // 2 :], strict=False)
        if leads[name] > 0
    ]


def _agreement(preferences: Sequence[Preference], features: Features) -> float:
    """How well half of the episodes' preferences predict the rest: 1 always, 0 by chance."""
    names = sorted({side.episode for each in preferences for side in (each.better, each.worse)})
    rng, right, stated = np.random.default_rng(0), 0.0, 1e-6
    for _ in range(SPLITS):
        shuffled = rng.permutation(names).tolist()
        halves = [_among(preferences, set(shuffled[half::2])) for half in (0, 1)]
        for trained, tested in (halves, halves[::-1]) if all(halves) else ():
            sides = torch.tensor([2 * each.probability - 1 for each in tested])
            right += float(
                (_differences(tested, features) @ _fit(trained, features)).sign() @ sides
            )
            stated += float(sides.abs().sum())
    return min(right / stated, 1.0)


def _among(preferences: Sequence[Preference], names: set[str]) -> list[Preference]:
    return [each for each in preferences if {each.better.episode, each.worse.episode} <= names]


def _fit(preferences: Sequence[Preference], features: Features) -> Tensor:
    return fit_ranker(
        _differences(preferences, features), torch.tensor([p.probability for p in preferences])
    )


def _differences(preferences: Sequence[Preference], features: Features) -> Tensor:
    def at(moment: Moment) -> Tensor:
        t, frames = features[moment.episode]
        # A whole episode is as good as its end.
        return frames[-1 if moment.t is None else abs(t - moment.t).argmin()]

    return torch.stack([at(each.better) - at(each.worse) for each in preferences])
