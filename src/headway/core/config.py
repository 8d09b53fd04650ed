"""The numbers that tune the core. Each alarm signal keeps its own, in its class.

Distances in progress are for a short task. `Profile.progress_scale` shrinks them for a long one.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class BeliefConfig:
    """The Bayes filter. Rates are per typical episode, so that they suit quick and slow tasks."""

    drift: float = 0.5
    """The progress that is expected without any evidence."""
    diffusion: float = 0.012
    """The variance that progress gains."""
    fall_back_rate: float = 0.02
    """The prior of falling back to any earlier level."""
    start_width: float = 0.02
    """How far from 0 an episode is expected to start."""
    independent_frames: float = 60.0
    """Neighbouring frames share their errors, so an episode is worth only so many observations."""
    longest_correlation: float = 0.3
    """However slow the task, this many seconds are worth one independent observation."""
    first_weight: float = 0.5
    """The observations that the first frame is worth."""
    most_weight: float = 2.0
    """The observations that a frame after a gap is worth."""
    evidence_floor: float = 3e-3
    """The likelihood of a level that the network rules out."""
    still_change: float = 6.0
    """The grey levels by which no part of a still scene changes."""
    near: float = 0.2
    """The distance within which levels belong to one peak of the network's distribution."""
    plausible: float = 0.03
    """The probability from which such a peak may be the true stage."""
    contradicted_mass: float = 0.05
    """The belief far from every plausible peak that makes even a still scene count as evidence."""
    label_noise: float = 0.035
    """The standard deviation of the progress labels. No number of frames makes up for it."""


@dataclass(frozen=True)
class SuccessConfig:
    """When a success begins and ends."""

    late: float = 0.75
    """The progress from which a scene that looks like the result is taken for it."""
    rise_after: float = 0.1
    """The seconds of evidence that begin a success, so that one frame of many never does."""
    slow_interval: float = 0.15
    """Of a longer interval between frames, the rest counts as evidence. A second may never come."""
    fall_after: float = 0.5
    """The seconds without the result that end it. An arm hides it for less."""
    sharpness: int = 12
    """The power by which the result's probability falls as its distance passes the limit."""


@dataclass(frozen=True)
class SubgoalConfig:
    """When subgoals count as undone or skipped."""

    undo_margin: float = 0.12
    """How far progress must fall below a subgoal to undo it."""
    width: float = 0.06
    """The distance from a marked subgoal within which a frame shows it."""
    passed: float = 0.15
    """How far progress must be past a marked subgoal before it can count as skipped."""
    unseen: float = 1e-4
    """The least probability of having seen one, which bounds the `skipped_subgoal` signal."""
    gap: float = 0.35
    """The seconds between frames in which a subgoal can happen unseen."""
    result_seconds: float = 0.3
    """How long a result must be seen, or seen gone. A thing that is carried past takes less."""
    gone: float = 0.75
    """The probability from which it is seen gone. While the arm hides it, the odds are even."""
    moment_seconds: float = 0.05
    """How long a moment must be seen, so that one frame never decides."""
    hidden_seconds: float = 3.0
    """How long a result's place must be hidden before later work says how it stands."""
    inferred: float = 0.5
    """The most confidence in a subgoal that is inferred from progress, or fails its check."""
    early: float = 1.0
    """The seconds before its turn in which a result may appear, as the last may be seen late."""
    handover: float = 2.0
    """The seconds by which a state may be removed before the subgoal that allows it is seen."""


@dataclass(frozen=True)
class PatchConfig:
    """How the distances from the memory bank become a score."""

    worst: int = 3
    """The patches that are averaged: about the area of an object."""
    robot_weight: float = 0.3
    """How much the robot's patches count. It takes poses that no demonstration has."""
    baseline_seconds: float = 0.1
    """When the baseline is taken. A camera's very first frame may be stale or badly exposed."""


@dataclass(frozen=True)
class BlindnessConfig:
    """The seconds without a usable frame after which the monitor is blind."""

    grace: float = 0.25
    """Cameras drop single frames."""
    unrecognised_grace: float = 1.5
    """An unknown scene is often someone reaching past the camera."""


@dataclass(frozen=True)
class SceneConfig:
    """When a scene is a start of the task, and when it moves."""

    start_mass: float = 0.2
    """The probability that a start has in the first eighth of the task."""
    ready_after: float = 0.25
    """The seconds for which it must look like a start to be `ready`."""
    start_within: float = 0.5
    """The seconds in which an episode must show a start, or be an invalid one."""
    change: float = 12.0
    """The grey levels by which some part must change, beyond a flicker of the whole."""


@dataclass(frozen=True)
class JointConfig:
    """How the joints' bounds are fitted."""

    window: float = 0.12
    """How far the stage may be misjudged."""
    explained: float = 0.25
    """The share of a joint's variance that the stage must explain. An idle joint shows noise."""
    quantiles: tuple[float, float] = (0.01, 0.99)
    """The bounds, which leave out single bad readings."""


@dataclass(frozen=True)
class TrackerConfig:
    """How alarms, retries and a plan's steps bear on an episode."""

    anomalous: float = 0.5
    """The anomaly probability from which a frame counts as an unexpected scene."""
    longest_interval: float = 1.0
    """Of a longer gap between frames, only this many seconds count as time spent watching."""
    doubted_seconds: float = 3.0
    """The work that an anomaly puts in doubt. It says nothing of older subgoals."""
    settling: float = 0.5
    """The seconds after a retry in which the scene is taken as it is: a fall is no setback, and a
    dropped object is what the robot is about to fetch."""
    clear_after: float = 0.5
    """The seconds for which a signal must stay low, so that a failure does not flicker."""
    retry_seconds: float = 0.9
    """The work that a second try at a grasp may lose."""
    start_up: float = 10.0
    """The seconds for which the robot may rest at the start, before its wait begins to count."""
    begun: float = 0.1
    """The progress from which a rest is no start-up."""
    handover: float = 2.5
    """The most seconds that the arm may take from one step's result to the next one's start."""
    clip_seconds: float = 5.0
    """The length of the alarm clip."""
    clip_bytes: int = 32 << 20
    """The alarm clip's most bytes, which bounds the memory with many fast cameras."""


@dataclass(frozen=True)
class CalibrationConfig:
    """How scales and thresholds are fitted to held-out successes."""

    fewest_demonstrations: int = 3
    """The fewest successes to train on, so that one can be held out while others remain."""
    fewest_episodes: int = 5
    """The fewest to calibrate on again. Fewer support no useful false-alarm rate."""
    full_peaks: tuple[float, ...] = (1.0, 0.3, BeliefConfig.plausible)
    """The values of `Profile.full_peak` that are tried."""
    most_stalled: float = 0.05
    """The most of the demonstrations that are taken to have stalled, though one always may be."""
    stalled_factor: float = 2.5
    """Such a one waits this many times as long as the median one, and a second try longer."""
    novelty_quantile: float = 0.99
    novelty_margin: float = 2.0
    """The novelty threshold is this many times that quantile of the frames' novelty."""
    least_novelty: float = 0.03
    """Blindness is for another scene altogether, not for an unusual moment in this one."""
    result_quantile: float = 0.95
    result_margin: float = 4.0
    """The result's limit is that quantile, times one plus this over the number of episodes."""
    least_result: float = 0.045
    """Near-twin demonstrations must not make every other success fail the result check."""
    highest_score: float = 1.2
    """The most that a signal scores in the episodes that set its scale."""
    stages: int = 20
    """The steps of progress at which a scale that depends on the stage is stored."""


BELIEF, SUCCESS, SUBGOALS, PATCHES = BeliefConfig(), SuccessConfig(), SubgoalConfig(), PatchConfig()
BLINDNESS, SCENE, JOINTS = BlindnessConfig(), SceneConfig(), JointConfig()
TRACKER, CALIBRATION = TrackerConfig(), CalibrationConfig()
