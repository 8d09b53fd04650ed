"""Made-up evidence, for testing the core without a network."""

import numpy as np

from headway.core.observation import Evidence
from headway.core.profile import Profile, Subgoal, Thresholds

PROFILE = Profile(
    duration=6.0,
    subgoals=(Subgoal("grasp", 0.3), Subgoal("carry", 0.7), Subgoal("place", 1.0)),
    scales={
        "wait": (2.0,),
        "patch_anomaly": (0.1,),
        "anomaly_odds": (1.5,),
        "joint_deviation": (0.3,),
        "skipped_subgoal": (1.0,),
        "setback": (0.25,),
    },
    thresholds=Thresholds(alarm=1.0, novelty=1.0),
)
LEVELS = np.linspace(0, 1, 51)


def seeing(progress, *also, success=None, goal_state=0.0, novelty=0.0, scene=None, **more):
    """Evidence with a peak at each progress. The scene changes with the first, unless given."""
    peaks = sum(np.exp(-(((LEVELS - peak) / 0.05) ** 2) / 2) for peak in (progress, *also))
    return Evidence(
        progress=peaks / peaks.sum(),
        success=float(progress > 0.93) if success is None else success,
        goal_state=goal_state,
        novelty=novelty,
        thumbnail=np.array([5000.0 * (progress if scene is None else scene), 0]),
        **more,
    )


def moving(start, end, seconds, rate=30, **more):
    return [seeing(progress, **more) for progress in np.linspace(start, end, round(seconds * rate))]


def events(readings):
    return [(event.kind, event.cause) for reading in readings for event in reading.events]


def timed(observations, rate=30):
    return [(index / rate, seen) for index, seen in enumerate(observations)]
