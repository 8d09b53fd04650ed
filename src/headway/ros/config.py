"""The numbers that tune the node and its tools. What a user sets is in parameters.py."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CameraConfig:
    """When a camera counts as silent, slow or lossy. Times are in seconds."""

    silent_after: float = 0.4
    """The shortest silence that loses a camera. With the worker's delay, it is reported in 0.5."""
    silent_periods: float = 2.6
    """The same in frame periods, so that a slow camera's loss is reported within three."""
    longest_period: float = 1.0
    """The period of the slowest camera that is supported."""
    slow_factor: float = 1.1
    """How far past `longest_period` a warning begins, so that jitter at 1 Hz gives none."""
    intervals: int = 5
    """The latest intervals between frames, from which the period is taken."""
    pairing_frames: int = 3
    """The frames that are kept of each camera but the first, to choose the nearest in time."""
    max_clock_skew: float = 0.5
    """By how much two cameras' delays may differ for their stamps to be comparable."""
    aspect_tolerance: float = 0.03
    """The relative change of aspect ratio that rounding a new resolution can explain."""
    loss_window: int = 60
    """The latest frames, over which the share that is lost in transport is estimated."""
    min_loss_gaps: int = 10
    """With fewer gaps between frames, that estimate is noise, and is taken as 0."""
    max_loss: float = 0.2
    """The share of lost frames above which /diagnostics warns."""
    least_socket_bytes: int = 4 << 20
    """The receive buffer from which UDP loses fewer raw frames than shared memory."""
    log_period: float = 10.0
    """The least time between log lines about a problem that every frame has."""


@dataclass(frozen=True)
class WorkerConfig:
    """The timing of the inference thread, in seconds."""

    poll_period: float = 0.025
    """The longest wait for a frame, after which it looks for a lost camera or a pause."""
    idle_period: float = 0.1
    """The time between steps while no camera sends, which keeps the time limit running."""
    stuck_after: float = 2.0
    """A step that takes longer means that inference has hung."""
    clock_reset: float = 0.5
    """How far /clock must go back for the simulator to have been reset."""
    clock_leap: float = 5.0
    """How far /clock must outrun real time in one poll to have been set, and not to run fast."""
    joints_stale_after: float = 0.5
    """The age at which a joint's position no longer describes the frame."""
    pause_depth: int = 10
    """The messages of pause_topic that may queue, so that a short take-over is not overwritten."""
    latency_samples: int = 1000
    """The most latencies that are kept between two reports on /diagnostics."""


@dataclass(frozen=True)
class NodeConfig:
    """The node's timers and rates. Times are in seconds."""

    heartbeat_period: float = 1.0
    """How often the flags and /diagnostics are repeated, so that silence means a dead node."""
    discovery_period: float = 0.2
    """How often subscriptions are matched to publishers that came or went."""
    recovery_period: float = 0.01
    """How often a running recovery is checked for a reply or a time-out."""
    diagnostics_delay: float = 0.5
    """The least time that a report covers. Just after activation, every camera seems silent."""
    annotated_period: float = 0.9 / 15
    """The least time between annotated images: 15 Hz, with a tenth to spare for jitter."""
    annotated_idle_period: float = 0.5
    """The same while no frames arrive, when only the banner can change."""
    cancel_wait: float = 2.0
    """The longest that a shutdown waits for a server to answer the cancelling of a rule's goal."""
    shutdown_spins: tuple[float, ...] = (0.002,) * 100
    """The time-outs of the last spins, in which a goal that was running sends its result.

    Each spin runs one callback, and others may be waiting, so there are many.
    """


@dataclass(frozen=True)
class AnnotationConfig:
    """The layout of ~/annotated. Sizes are in pixels."""

    view_width: int = 384
    """Of each camera's view. With one at 4:3, the picture fits Fast DDS's default shared memory."""
    chart_height: int = 96
    """Enough for a line of the legend for each cause, and one for success."""
    banner_height: int = 32
    seconds: float = 15.0
    """The most time that the curves span: several stalls, each still wide enough to read."""
    samples: int = 240
    """The most points of a curve in that time: about one a pixel."""
    highest_share: float = 1.5
    """The top of the chart, as a share of an alarm's limit."""
    faintest_share: float = 0.3
    """The heat map is clear below this share of the limit, so that noise hides nothing."""
    opacity: float = 0.55
    """Of the heat map at the limit. The scene must still show through."""


@dataclass(frozen=True)
class ToolsConfig:
    """The waits and limits of the programs beside the node. Times are in seconds."""

    reply_timeout: float = 10.0
    """The longest wait for a service's reply, an echoed image or a child process's exit."""
    match_delay: float = 0.5
    """The player's wait after discovery, as the node's side of a match can finish later."""
    last_frame_delay: float = 0.1
    """The player's wait before ~/stop, so that the last frame arrives first."""
    min_shared_memory: int = 256 << 20
    """The free bytes that launch/fastdds.xml needs in /dev/shm. A container may have fewer."""


CAMERA = CameraConfig()
WORKER = WorkerConfig()
NODE = NodeConfig()
ANNOTATION = AnnotationConfig()
TOOLS = ToolsConfig()
