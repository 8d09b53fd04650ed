"""Whether a demonstration leaves the scene as it found it, seen past the arm."""

import numpy as np

from headway.core.arrays import Array
from headway_export.config import DATA, RESTING
from headway_export.data.demonstration import Demonstration
from headway_export.features.changes import despeckle, differs, fixed_cameras


def ends_as_it_began(demo: Demonstration) -> bool:
    """Whether fixed cameras show most of the scene at both ends, and all of it alike."""

    def alike(frames: Array) -> bool:
        visible, ends = ~_arm(frames), (np.s_[: DATA.idle_frames], np.s_[-DATA.idle_frames :])
        (old, knew), (new, knows) = (_scene(frames[each], visible[each]) for each in ends)
        known = knew & knows
        return (
            known.mean() >= RESTING.least_known and not despeckle(differs(old, new) & known).any()
        )

    cameras = fixed_cameras(demo)
    return bool(cameras) and all(alike(demo.views[:, number]) for number in cameras)


def _scene(views: Array, visible: Array) -> tuple[Array, Array]:
    """Each pixel's median colour where the arm does not hide it, and whether it rests so."""
    counts = visible.sum(axis=0)
    ranked = np.sort(np.where(visible[..., None], views, 255), axis=0)
    scene = np.take_along_axis(ranked, (counts // 2)[None, ..., None], axis=0)[0]
    agree = (visible & ~np.array([differs(view, scene) for view in views])).sum(axis=0)
    return scene, agree >= np.maximum(RESTING.agreeing * counts, 1)


def _arm(frames: Array) -> Array:
    """True for the pixels whose colour comes and goes all over the view, as no object's does."""
    usual = np.median(frames[::3], axis=0).astype(np.uint8)
    shades = RESTING.shades
    codes = (frames // (256 // shades)).astype(np.int32) @ np.array([shades**2, shades, 1])
    visited = np.zeros((shades**3, *usual.shape[:2]), bool)
    for frame, own in zip(frames, codes, strict=True):
        rows, columns = np.nonzero(differs(frame, usual))
        visited[own[rows, columns], rows, columns] = True
    return np.asarray((visited.mean(axis=(1, 2)) >= RESTING.arm_spread)[codes])
