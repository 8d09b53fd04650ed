"""What a failed run's whole course shows: when it went wrong, and what became of the object."""

from typing import NamedTuple

import numpy as np

from headway.core.alarms.left_behind import LeftBehind
from headway.core.arrays import Array
from headway.core.calibration import Trace
from headway.core.observation import Evidence
from headway.core.profile import Profile
from headway_export.config import HINDSIGHT


class Onset(NamedTuple):
    """When a failure began, and the probability that this is right to within half a second."""

    t: float
    confidence: float


class ObjectState(NamedTuple):
    """Where a run leaves the task's object, in words."""

    where: str
    confidence: float


def find_onset(shares: Array, times: Array, usual: float) -> Onset:
    """The change point from which the alarm signals stay high. They need not reach their limits.

    They must pass what is `usual` in the same policy's successes, for a bundle may not know those.
    """
    low, high = HINDSIGHT.onset_levels
    excess = np.interp(shares - max(usual - low, 0), (low, high), (-1, 1)) * np.gradient(times)
    from_then_on = np.cumsum(excess[::-1])[::-1] / HINDSIGHT.onset_softness
    odds, best = np.exp(from_then_on - from_then_on.max()), times[from_then_on.argmax()]
    # It is as likely beforehand that the signals never see this failure.
    unseen = len(times) * np.exp(-from_then_on.max())
    confidence = odds[np.abs(times - best) <= 0.5].sum() / (odds.sum() + unseen)
    return Onset(float(best), float(confidence))


def find_object(profile: Profile, trace: Trace) -> ObjectState | None:
    """None if the bundle knows no object, or does not see it at the start."""
    seen = [each for _, each in trace if isinstance(each, Evidence)]
    masks = [each.masks.object for each in seen if each.masks]
    if not masks or LeftBehind.name not in profile.scales:
        return None
    count = HINDSIGHT.last_frames
    first, last = np.mean(masks[:count], axis=0), np.mean(masks[-count:], axis=0)
    if first.max() < 0.5:
        return None
    unmoved, goal = float(last[first > first.max() / 2].max()), seen[-1].goal_state
    states = {
        "where it began": unmoved,
        "at the goal": (1 - unmoved) * goal,
        "elsewhere": (1 - unmoved) * (1 - goal) * float(last.max()),
        "out of sight": (1 - unmoved) * (1 - goal) * (1 - float(last.max())),
    }
    return ObjectState(*max(states.items(), key=lambda state: state[1]))
