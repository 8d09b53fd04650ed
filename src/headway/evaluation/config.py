"""The numbers that define how a monitor is scored."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EvaluationConfig:
    """Tolerances of the metrics and the controls. Changing one changes the published figures."""

    onset_lead: float = 0.5
    """Seconds before a failure's onset from which an alarm finds it, as onsets are inexact."""
    early_alarm: float = 1.0
    """An alarm more than these seconds before the onset is about something else."""
    progress_margin: float = 0.05
    """The progress that a stopped episode may not gain, and that a rewound one must lose."""
    subgoal_tolerance: tuple[float, float] = (1.5, 1 / 6)
    """A subgoal is on time within these seconds of its mark, or this share of a shorter task."""
    least_on_time: float = 0.8
    """The share of its marks that a subgoal must meet to pass its check."""
    held_noise: float = 2.0
    """Grey levels of noise on a held frame, so that it is not taken for a frozen camera."""
    calibration_bins: int = 10
    """The number of probability bins in the expected calibration error."""
    listed_rates: tuple[float, ...] = (0.2, 0.1, 0.05, 0.02, 0.01, 0.001)
    """The false-alarm rates that `headway calibrate` compares, loosest first."""
    heat_map_interval: float = 0.2
    """The seconds between the heat maps that a record keeps. The maps change slowly."""
    most_heat_maps: int = 600
    """A longer episode keeps its maps further apart, so that its page stays small."""


@dataclass(frozen=True)
class ComparisonConfig:
    """The levels and limits of `headway compare`."""

    alpha: float = 0.05
    """The chance of an interval that misses, and of any false difference among all the pairs."""
    power: float = 0.8
    """The chance with which the further trials that it asks for settle a pair."""
    most_trials: int = 10_000
    """A pair that needs more trials than this for each group is not worth settling."""
    fewest_audited: int = 5
    """The audited episodes that a group needs. With fewer, one error would swing its rate."""
    most_groups: int = 100
    """The pairs grow as the square of the groups. More means that the column is no grouping."""


EVALUATION, COMPARISON = EvaluationConfig(), ComparisonConfig()


@dataclass(frozen=True)
class PaceConfig:
    """When episodes count as running at a steady multiple of the demonstrations' pace."""

    bounds: tuple[float, ...] = (0.1, 0.35, 0.6, 0.85)
    """The progress between which pace is measured. The ends hold idle time, and are left out."""
    factor: float = 1.75
    """The median multiple that is reported. Wrong rates begin at 2, and a brisk start gives 1.7."""
    each_stage: float = 1.2
    """An episode is steady if its every stage is off by this factor. A pause slows only one."""
    steady_share: float = 0.6
    """The share of the whole episodes that must be steady. Failures may jump between stages."""
    least_log_rate: float = 5
    """Frames a second. Real successes that end soon after their goal replay as failures at 3."""


@dataclass(frozen=True)
class AttemptConfig:
    """How attempts and resets are told apart in one recording. Times are in seconds."""

    work: float = 1.0
    """The work that makes an attempt. A hand that tidies up shows less."""
    rest: float = 0.2
    """A success ends with the last time that its scene lay still for this long."""


PACE, ATTEMPTS = PaceConfig(), AttemptConfig()
