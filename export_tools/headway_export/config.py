"""The choices and the tunable numbers of training and labelling. This module needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from headway.recordings.clicks import Click

ENCODER_KINDS = "a ResNet-18 or -34"
"""What `models/encoder.py` can load, in words for the command's help."""


@dataclass(frozen=True)
class TrainingConfig:
    """The choices of one training run."""

    cameras: tuple[str, ...] = ()
    """The cameras to use. With none, each recording's own choice is taken."""
    spare_cameras: tuple[str, ...] = ()
    """The cameras that the bundle learns to do without, one at a time."""
    joints: bool = True
    """Whether to use the joints' positions, where every demonstration has them."""
    subgoals: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    """The subgoals' names in order, each with its example images or none."""
    clicks: Sequence[Click] = ()
    """The points that the user has marked on the objects and the robot."""
    base: Path | None = None
    """The bundle to adapt."""
    false_alarm_rate: float = 0.05
    """The share of successful episodes that may raise an alarm."""
    encoder: str = "timm/resnet18.a1_in1k"
    """The pretrained encoder: a name on huggingface.co, or a folder."""
    segmenter: str = "facebook/sam2.1-hiera-tiny"
    """The SAM 2 that outlines the objects: a name on huggingface.co, a folder, or "" for none."""
    seed: int = 0
    """The seed of every random draw. The same seed and data give the same bundle."""
    frozen_after: float | None = None
    """The seconds of identical pixels that mean a frozen camera. None leaves it to the data."""
    size: int = 128
    """The side of the network's input, in pixels. At 96, a small object is too few of them."""
    folds: int = 5
    """The number of heads. Each is trained without one share of the episodes."""
    frames: int = 4000
    """The most camera images held in memory."""
    examples: int = 8000
    """The most augmented and synthetic images made from them."""
    passes: int = 2
    """How often each head sees each example."""
    fewest_steps: int = 400
    """The fewest training steps of a head, so that a small data set is learned too."""
    memory_frames: int = 500
    """About how many frames the memory bank holds."""


@dataclass(frozen=True)
class DataConfig:
    """How recordings become frames with labels, and how subgoals are found."""

    frames_per_episode: tuple[int, int] = (16, 150)
    """The fewest and the most frames taken from an episode's movement."""
    idle_frames: int = 3
    """The frames taken from each idle end. They are all alike, so a few are enough."""
    uncertain_if_marked: tuple[float, float] = (0.94, 0.99)
    """The progress in which the result may or may not be there yet, so success has no label."""
    uncertain_if_unmarked: tuple[float, float] = (0.8, 0.93)
    """The same stretch without a marked moment. It is longer: we only know when movement ends."""
    failure_shares: tuple[float, float] = (0.15, 0.75)
    """A failure with no onset is taken as normal up to the first share, and bad from the second."""
    onset_margin: float = 1.0
    """The seconds before a marked onset in which the failure may already show."""
    dismissed_window: tuple[float, float] = (1.0, 0.5)
    """The seconds before and after a dismissed alarm in which a failed episode is still normal."""
    hesitation_motion: float = 0.2
    """Below this share of the median motion, a frame adds less than its time to progress."""
    warping_steps: int = 64
    """The steps of progress at which two demonstrations are matched."""
    warping_references: int = 12
    """The most demonstrations that each is matched with."""
    warping_bands: int = 4
    """The horizontal bands of the view, in which features are pooled for that."""
    warping_penalty: float = 0.1
    """The cosine distance that it costs for one to wait while the other goes on."""
    coarse_size: int = 48
    """The side, in pixels, of the frames in which movement is looked for."""
    coarse_change: int = 16
    """The grey levels by which a coarse pixel must differ to count as changed."""
    coarse_frames: tuple[int, int] = (8, 600)
    """The fewest lit frames that an episode needs, and the most that are held in memory."""
    exposure_seconds: float = 2.0
    """The time for which a camera that was opened as the recording began may still be adjusting."""
    exposure_change: float = 0.08
    """The share by which its whole picture is then brighter or darker."""
    moved_area: float = 0.04
    """The share of an episode's largest changed area at which its movement begins or ends."""
    crop_margin: float = 0.05
    """The share of the image that is kept on each side of where things move."""
    short_task: float = 8.0
    """The seconds beyond which progress is followed in finer steps."""
    finest_progress_scale: float = 0.4
    """The limit to those steps, as a share of a short task's."""
    subgoal_bins: int = 20
    """The equal steps of progress at which a task may be cut into subgoals."""
    shortest_subgoal: int = 3
    """The fewest of those steps in a discovered subgoal."""
    most_subgoals: int = 5
    """The most subgoals that are discovered, unless the user names more."""
    subgoal_gain: float = 0.06
    """The share of the scenes' variation that one more subgoal must explain."""


@dataclass(frozen=True)
class AugmentationConfig:
    """Changes to the training images that say nothing about the task."""

    most_copies: int = 8
    """More augmented copies of one frame than this teach little."""
    unwarped: float = 0.2
    """The share of the views that keep the camera's exact pose."""
    warp: tuple[float, float, float] = (2, 0.08, 0.06)
    """A nudged camera: its turn's deviation in degrees, and its largest zoom and shift."""
    brightness: tuple[float, float] = (0.55, 1.25)
    """The range of the gain that stands for other lighting."""
    degraded: float = 0.15
    """The share of the views that get each of the next three."""
    gamma: float = 1.4
    """The largest factor on the camera's gamma, up or down."""
    blur: tuple[float, float] = (0.3, 0.8)
    """The range of a blur's deviation, in pixels of the view."""
    jpeg_quality: tuple[int, int] = (40, 90)
    cluttered: float = 0.3
    """The share of the examples that get small unrelated objects."""
    occluded: float = 0.12
    """The share of the real examples that get something large in front of the scene."""
    camera_lost: float = 0.3
    """The share of the examples in which a spare camera is black."""


@dataclass(frozen=True)
class SyntheticFailureConfig:
    """How lasting changes are found in a demonstration, and undone to make failures."""

    pixel_change: int = 28
    """The grey levels by which a pixel must differ to count as changed."""
    rest_at_an_end: tuple[float, float] = (0.1, 1.0)
    """A rest at an episode's end lasts this share of it or these seconds, whichever is less."""
    rest_between: float = 2.5
    """The seconds of a rest elsewhere. An arm seldom keeps so still, so what does is the scene."""
    change_areas: tuple[float, float, float] = (0.0008, 0.025, 0.12)
    """The smallest change, a large one and the largest, as shares of the view.

    A large change counts even with the arm joined to it. Beyond the largest, it is the arm.
    """
    least_clarity: float = 0.3
    """Changes under this share of the clearest one's clarity are taken for noise."""
    most_hidden: float = 0.12
    """The most of a result that may be hidden when it is taken for a success."""
    arm_left: float = 0.3
    """The share of the picture's later change at which the arm has left the moment of success."""
    traceless: float = 0.6
    """If a larger share of the demonstrations shows no lasting change, the task leaves none."""
    counterfactual: float = 0.35
    """The share of the examples in which the objects are made to disagree with the arm."""
    retouched: float = 0.3
    """The share of the others that get their own pixels pasted in, so that seams mean nothing."""
    taken_before: float = 0.6
    """A change that begins before this progress is taken for an object leaving its place."""
    recent: float = 4.5
    """In a long task, the changes to watch most are those made within these seconds."""
    spliced: float = 0.55
    """The share of the late frames that are spliced, where no object could be outlined."""
    spliced_from: float = 0.65
    """The progress from which frames are spliced."""
    splice_rest: float = 0.15
    """The share of the frames, at each end, that shows what lies still there."""
    splice_side: float = 0.33
    """The side of the spliced square, as a share of the view."""
    visible_change: float = 4.0
    """The mean grey levels by which a square must change for a splice there to be a failure."""


@dataclass(frozen=True)
class ObjectConfig:
    """How the task's objects are found and outlined, and moved to make failures."""

    model_size: int = 512
    """The side of the segmenter's input. At 256, it often outlines only a part of a thing."""
    size: int = 256
    """The side of the views that are outlined."""
    frames: int = 48
    """The frames of a demonstration in which changes are looked for."""
    change: tuple[float, float] = (6, 22)
    """The grey levels of difference that are noise, and those that are plainly a change."""
    areas: tuple[float, float] = (0.0003, 0.15)
    """The smallest and the largest object, as shares of the view."""
    rest: float = 0.1
    """The share of a demonstration for which an object lies still after the robot has set off."""
    probes: int = 5
    """The demonstrations that must agree on the object."""
    points: int = 24
    """The points that are tried in each."""
    proposals: int = 6
    """The best of their outlines, which are looked for in all the probes."""
    whole_share: float = 0.6
    """The share of its best part's score at which a larger outline is taken instead."""
    least_departure: float = 0.25
    """The mean score under which what they agree on is more likely a shadow than an object."""
    usual_share: float = 0.4
    """An outline with under this share of the median score has caught something else."""
    most_outlined: int = 60
    """The most demonstrations that are outlined, at over a second each."""
    arrived: float = 0.7
    """The progress from which an object that is last seen there has come to its goal."""
    least_quality: float = 0.7
    """The segmenter's own score under which an outline of the goal is not believed."""
    busy_goal: float = 0.1
    """While a larger share of the goal differs from how it ends, the hand is not done there."""
    pixel_change: int = 20
    """The grey levels by which a pixel of a view must differ to show something else."""
    misplaced: float = 0.4
    """The share of the examples after the grasp in which the object is put elsewhere."""
    erased: float = 0.75
    """The share of those in which it is also erased from the hand or the goal."""
    swapped: float = 0.15
    """The share in which the one there is given another colour instead."""
    doubtful: float = 0.15
    """The share of the remaining work in which a hand that has missed looks like one that comes."""
    rearranged: float = 0.3
    """The share of the early examples in which the object begins elsewhere."""
    delivered: float = 0.25
    """Their share in which it is at its goal, for a bundle that is adapted. Its few runs may all
    end before the arm leaves."""
    tipped: float = 0.15
    """The share of those just before the grasp in which an object that always stands is tipped."""
    upright: float = 0.2
    """How long and how alike in direction its outlines must be for that, from 0 to 1."""
    distracted: float = 0.4
    """The share of all the examples that get a look-alike."""
    result_slack: float = 1.4
    """The factor on the result check's least limit. Heads that know the object need it less."""
    tint: tuple[float, float] = (70, 160)
    """The range of a look-alike's distance from the object's colour."""


@dataclass(frozen=True)
class MaskConfig:
    """How the robot's and the objects' masks are labelled."""

    set_off: float = 0.1
    """The progress by which the robot has left the place where it began."""
    empty_handed: float = 0.4
    """The progress before which all that moves is taken for the robot."""
    covering: float = 0.25
    """The share of its pixels from which a patch shows a thing in full."""


@dataclass(frozen=True)
class RestingSceneConfig:
    """How the scene behind the arm is seen, to tell whether a task leaves a trace."""

    shades: int = 8
    """The levels of each of red, green and blue by which the arm's colours are known."""
    arm_spread: float = 0.12
    """A colour that passes over this share of the view is the arm's. An object's path is less."""
    agreeing: float = 0.7
    """The share of a pixel's visible frames that must agree for it to be at rest."""
    least_known: float = 0.6
    """The share of a view that must be seen at rest to say that nothing has changed."""


@dataclass(frozen=True)
class Schedule:
    """How a head's optimiser steps."""

    batch: int
    """The examples in a step."""
    failure_bag: int
    """How many of those come from one failure, of which some frame must be anomalous."""
    learning_rate: float
    """The peak of the one-cycle schedule."""


@dataclass(frozen=True)
class HeadConfig:
    """The heads' shape and training, and the memory bank that is filled beside them."""

    channels: tuple[int, int] = (48, 64)
    """The widths of a head's first and second layers. Old bundles adapt only if these stay."""
    dropout: float = 0.1
    """The share of the features that is dropped in training."""
    anomaly_prior: int = 6
    """The log-odds against any one patch being anomalous, before training."""
    mask_prior: int = 3
    """The log-odds against a patch showing the robot or an object."""
    mask_weight: float = 0.03
    """The weight of each patch's masks in the loss."""
    progress_steps: int = 50
    """The steps between the levels of progress that a short task's network tells apart."""
    label_blur: float = 1.75
    """A progress label's width in levels: equal shares of two episodes are roughly one stage."""
    schedule: Schedule = Schedule(batch=16, failure_bag=4, learning_rate=8e-3)
    """For heads that begin at random."""
    adapting: Schedule = Schedule(batch=32, failure_bag=6, learning_rate=3e-3)
    """For those of a bundle that is adapted."""
    weight_decay: float = 0.05
    """AdamW's decay, against learning a few episodes by heart."""
    finished_weight: float = 3
    """Finished frames are few, so each weighs this much more in the loss."""
    known_scenes: int = 256
    """The training frames that a scene is compared with to measure its novelty."""
    embedding_axes: int = 31
    """The principal axes that describe a patch in the memory bank."""
    whitening: float = 0.3
    """How far the axes are evened out, from 0 to 1, so that a small object's colour counts too."""
    embedding_offset: float = 1.5
    """A constant last component. With it, a faint patch and a strong one of one kind differ."""
    bank_frames_per_episode: int = 60
    """The most frames that the memory bank takes from the course of one episode."""
    bank_finished_frames: int = 3
    """The frames that it takes from the finished end of each episode besides."""
    fewest_pixels: int = 3
    """The pixels that a colour needs to count as one of an episode's."""
    look_alikes: float = 0.1
    """The share of the other episodes, the most alike, that is held out together with one."""


@dataclass(frozen=True)
class DetectorConfig:
    """How the subgoals' states are labelled, learned and fitted."""

    margin: float = 0.1
    """The seconds before a mark in which the state may already hold."""
    lasts: float = 0.7
    """The share of the next step for which it surely does."""
    likely_weight: float = 0.1
    """The weight of the steps before the last. They must give way if the task begins with it."""
    near: float = 1.5
    """The seconds from a mark within which an object's change belongs to that subgoal."""
    moment: tuple[float, float] = (0.3, 0.8)
    """The seconds after its mark that show a moment, and those after which it is surely over."""
    going_back: tuple[float, float] = (0.3, 1.5)
    """The seconds before and after a mark whose frames are compared, to find a moment."""
    back_within: float = 0.3
    """Two of them then differ by less than this share of how either differs from the mark's."""
    channels: int = 16
    """The width of a detector's two layers."""
    prior: int = 6
    """The log-odds against any one patch being a sign, before training."""
    schedule: Schedule = Schedule(batch=16, failure_bag=0, learning_rate=1e-2)
    removing: float = 0.2
    """A step that takes a state away in over this share of the demonstrations does so by design."""
    still: float = 0.06
    """The share of the image within which the demonstrations must put a thing back."""


@dataclass(frozen=True)
class CheckConfig:
    """The checks that training makes of its episodes, its bundle and its exported graphs."""

    fewest_to_compare: int = 6
    """With fewer successes, no episode is left out as an outlier."""
    compared_frames: int = 32
    """The frames of each episode by which outliers are found."""
    most_outliers: float = 0.25
    """If a larger share of the episodes looks like outliers, the network is to blame."""
    like_a_success: tuple[float, float] = (0.95, 0.9)
    """The ending and the order above which a marked failure may be a mislabelled success."""
    other_scene: tuple[float, float] = (5, 0.03)
    """Another scene's novelty is over this multiple of the usual one, and over this value."""
    outlier_below: tuple[float, float] = (0.1, 0.3)
    """The ending and the order below which a success is an outlier."""
    usual_above: float = 0.8
    """That holds only if most successes score above this. A lower order also gets a warning."""
    held_frames: int = 30
    """The frames that the network sees of an episode that is stopped half way."""
    most_false_successes: float = 0.25
    """The share of the synthetic failures that may be called a success without a warning."""
    least_share: float = 0.8
    """A bundle that follows fewer of its held-out demonstrations than this may stop no robot."""
    highest_rate: float = 0.1
    """Nor may one whose false-alarm rate is higher than this."""
    kept_views: int = 16
    """The examples of each episode whose images are kept, to check the exported graphs with."""
    reference_frames: int = 24
    """The frames that a bundle stores with their outputs, for a GPU to reproduce."""
    quantisation_samples: int = 64
    """The frames that set the ranges of the GPU's int8 graph."""
    int8_tolerance: float = 0.05
    """The most by which int8 may differ from float, on average, in progress and in success."""


@dataclass(frozen=True)
class RefiningConfig:
    """What a bundle stores for `headway refine`, and how that learns from corrections."""

    stored_examples: int = 1200
    """The training examples that are stored. Heads that go on seeing them forget nothing."""
    jpeg_quality: int = 95
    """The quality of stored frames. Thresholds are fitted to them, so they must lose little."""
    preview_quality: int = 60
    """The WebP quality of the memory bank's pictures, which only people look at."""
    frame_rate: float = 10.0
    """The frames a second that are stored and replayed. The replay takes the most time."""
    new_examples: int = 64
    """The examples that are made from each success. A failure gives half as many."""
    failure_share: float = 0.25
    """The most examples of failures that a head learns from, for each one of a success."""
    finished_weight: float = 3
    """How much more often it sees an example of a finished task, as those are few."""
    noise: float = 0.05
    """The added mistakes, as a share of the episodes, that chance explains: each is judged by one
    head where a bundle has five, and the limits are set to use up the false-alarm rate."""
    same_time: float = 1.0
    """The seconds by which two bundles' alarms may differ and still be the same one."""
    model_labelled_images: int = 10_000
    """The most images of model-labelled runs that are learned and stored, at about 10 kB each."""
    steps: int = 100
    """The training steps of each head."""
    schedule: Schedule = Schedule(batch=16, failure_bag=2, learning_rate=3e-3)
    """Heads that are already good learn as much from half the batch, in half the time."""


@dataclass(frozen=True)
class HindsightConfig:
    """How finished runs are labelled. Odds are the natural logarithms of those of a failure."""

    last_frames: int = 3
    """The sampled frames that show how a run ends."""
    references: int = 64
    """The most successes that each run's end is compared with."""
    look_alikes: float = 0.3
    """The share of them that may be failures of one kind, where none is known to be a success."""
    least_rise: float = 0.02
    """The distance between two ends that is noise."""
    least_spread: float = 0.15
    """The least deviation of the successes' log distances, as a few may agree by chance."""
    far: tuple[float, float] = (2.0, 1.5)
    """The deviations at which an end is as likely a failure's, and the odds that each one adds."""
    object_seen: float = 0.3
    """The mask's peak from which a run's end shows the object."""
    seen_share: float = 0.9
    """The share of the successes that must end with it in view, for its look to count."""
    distance_odds: tuple[float, float] = (-1.5, 4.0)
    """The bounds on those odds. A small fault can end near the successes."""
    ridge: float = 0.2
    """The penalty on the classifier's weights, which far outnumber the runs."""
    fewest_of_a_kind: int = 3
    """The successes, and the failures, that the classifier needs."""
    least_variance: float = 0.02
    """The least variance of its scores within one outcome."""
    likeness_odds: float = 4.0
    """The most odds that it gives either way."""
    student_odds: tuple[float, float] = (-2.0, 3.5)
    """The bounds on the bundle's own odds. Its false successes are what is to be found."""
    vote: float = 2.0
    """The odds of another teacher's outcome, or of the label that an earlier round gave."""
    first_trust: float = 0.3
    """The weight of those opinions in the first guess, or the classifier would copy them."""
    rounds: int = 5
    """How often the classifier is fitted to the last guess."""
    sure: float = 2.0
    """The odds, either way, from which the teacher answers."""
    fewest_to_sort: int = 10
    """The episodes that `train` needs to look for unmarked failures among them."""
    most_unmarked: float = 0.4
    """If a larger share of them seems to fail, the others may as well be the failures."""
    less_achieved: tuple[float, float] = (0.02, 0.08)
    """How much less likely the held-out heads must find their success than the others', for them
    to be named, and to be left out. Otherwise they are successes of another kind."""
    quickest: float = 0.6
    """The share of the usual time without which a run has had no chance to finish."""
    reaction: float = 0.5
    """A run that ends within these seconds of an alarm may have been stopped for it."""
    onset_levels: tuple[float, float] = (0.47, 0.67)
    """The shares of its limit at which a signal speaks against a failure, and for one."""
    usual_share: float = 0.95
    """The quantile of the signals in the runs' successes, below which those levels never lie."""
    onset_softness: float = 0.1
    """The seconds of either that change the odds of an onset by 1."""
    least_confidence: float = 0.5
    """The probability under which an onset, or the object's place, is not given."""
    setup_frames: int = 10
    """The frames of a run's work that tell whether the bundle knows its table and viewpoint."""
    asked: int = 5
    """The runs that a person is asked to label."""


@dataclass(frozen=True)
class LabellingConfig:
    """How teachers are audited, and how their labels are combined."""

    audited_episodes: int = 10
    """The episodes from which controls are made. Each costs up to three more questions."""
    fewest_answers: int = 4
    """The episodes that a teacher must judge. With fewer, no result is beyond chance."""
    fewest_known: int = 3
    """The known outcomes of each kind that are needed to check a teacher against them."""
    least_passed: float = 0.85
    """The share of the frozen and rewound clips that must not be called a success."""
    least_order: float = 0.3
    """The mean rank correlation with time that a teacher's progress needs."""
    least_separation: float = 0.7
    """The area under the ROC curve that it needs on the known outcomes."""
    significance: float = 0.01
    """How often a teacher that answers at random may get past a test."""
    finished: float = 0.7
    """The progress from which an end is a success, for a teacher that gives only progress."""
    vote_margin: float = 0.2
    """A vote nearer to 0 than this decides nothing, and the episode is left out."""
    trusted_alone: float = 0.8
    """The weight from which a teacher labels a failure's progress, which nothing else gives."""
    least_learned: float = 0.85
    """The balanced accuracy, cross-validated, at which a bundle has learned a teacher's outcomes.

    With no known outcomes, that is the only sign of wrong labels: they contradict one another.
    """


@dataclass(frozen=True)
class TeacherConfig:
    """The defaults of the teachers' options. Each method keeps its own numbers in its file."""

    frames: int = 8
    """The frames of an episode that a teacher sees, unless --frames says otherwise."""
    image_size: int = 512
    """The longest side of those frames, in pixels."""
    timeout: float = 120.0
    """The seconds that a server has for a reply, unless the option timeout says otherwise."""
    adapter_size: int = 256
    """The side of a frame for `headway tune`'s adapter, in pixels. 512 costs five times as much."""
    adapter_steps: int = 60
    """The steps in which the language model is brought to follow the adapter's probe."""
    tuning_steps: int = 200
    """The steps of `headway tune --layers`."""


DATA = DataConfig()
AUGMENTATION = AugmentationConfig()
SYNTHETIC = SyntheticFailureConfig()
OBJECTS = ObjectConfig()
MASKS = MaskConfig()
RESTING = RestingSceneConfig()
HEADS = HeadConfig()
DETECTORS = DetectorConfig()
CHECKS = CheckConfig()
REFINING = RefiningConfig()
HINDSIGHT = HindsightConfig()
LABELLING = LabellingConfig()
TEACHERS = TeacherConfig()
