"""PEARL (Liu et al., 2024): preferences carried over from another task by optimal transport."""

from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import numpy as np
import ot

from headway.core.arrays import Array
from headway.errors import HeadwayError
from headway.recordings.discovery import find_episodes
from headway_export.teachers.clips import read_clips
from headway_export.teachers.contract import Clip, Goal, Moment, Preference
from headway_export.teachers.preferences import Preferences, read_preferences
from headway_export.teachers.ranking import frame_features

FRAMES = 4
"""The frames by which an episode is described."""
STARTS = 8
"""The random starts of the transport problem, which has many local minima."""
LEAST_MATCHED = 0.2
"""The share of a pair's transport that must land on compared source episodes."""


class PEARL(Preferences):
    """The teacher that carries the comparisons in `file` over from the episodes in `source`."""

    def __init__(self, source: Path, file: Path, camera: str = "") -> None:
        super().__init__(file)
        self._source, self._cameras = find_episodes([source]), [camera] if camera else []

    def study(self, clips: Iterable[Clip], goal: Goal) -> None:
        sources = [clip for _, clip in read_clips(self._source, self._cameras, FRAMES)]
        given = read_preferences(self._file, {clip.episode: clip.t[-1] for clip in sources})
        given = [each for each in given if each.better.t is None]
        if not given:
            raise HeadwayError(f"{self._file} compares moments. Compare whole episodes for pearl.")
        named = {side.episode for each in given for side in (each.better, each.worse)}
        compared = {clip.episode: _course(clip) for clip in sources if clip.episode in named}
        wins, names = np.zeros((len(compared), len(compared))), list(compared)
        for each in given:
            wins[names.index(each.better.episode), names.index(each.worse.episode)] = 1
        targets = {clip.episode: _course(clip) for clip in clips}
        chances = transfer(np.array([*compared.values()]), wins, np.array([*targets.values()]))
        self._all = [
            Preference(Moment(one), Moment(other), chances[i, j])
            for (i, one), (j, other) in combinations(enumerate(targets), 2)
            if not np.isnan(chances[i, j])
        ]


def transfer(sources: Array, wins: Array, targets: Array) -> Array:
    """For each pair of targets, the chance that the first is the better; NaN if nothing says.

    The tasks share no space, so Gromov-Wasserstein matches episodes by their distances to the
    rest of their own task. A pair then takes the preferences of the pairs that it was matched to.
    Distances alone can match the best to the worst, so matches must also be alike in how much
    changes. The paper matches by the robot's states, and this by image features.
    """
    distances = [ot.dist(each, metric="euclidean") for each in (sources, targets)]
    distances = [each / max(each.mean(), 1e-9) for each in distances]
    sizes = [np.linalg.norm(each, axis=1, keepdims=True) for each in (sources, targets)]
    unlike = ot.dist(*((each - each.mean()) / max(each.std(), 1e-9) for each in sizes))
    weights = [ot.unif(len(each)) for each in distances]
    rng, plans = np.random.default_rng(0), []
    for _ in range(STARTS):
        start = ot.emd(*weights, rng.random((len(sources), len(targets))))
        plans.append(
            ot.gromov.fused_gromov_wasserstein(unlike, *distances, *weights, G0=start, log=True)
        )
    plan = min(plans, key=lambda each: each[1]["fgw_dist"])[0] * len(targets)
    won = plan.T @ wins @ plan
    matched = won + won.T
    return np.where(matched >= LEAST_MATCHED, won / np.maximum(matched, 1e-9), np.nan)


def _course(clip: Clip) -> Array:
    """How the scene changes from the start, so that the layout counts for less than the work."""
    frames = np.linspace(0, len(clip.images) - 1, FRAMES).round().astype(int)
    features = frame_features([clip.images[n] for n in frames]).double().numpy()
    return np.asarray((features[1:] - features[0]).ravel())
