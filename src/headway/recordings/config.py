"""The numbers that tune how recordings and image messages are read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RecordingConfig:
    """Limits and tolerances for stamps, bags, videos and arrays."""

    stale_after: float = 1.0
    """Seconds after which a camera's last image no longer stands for what it sees."""
    most_lag: float = 0.35
    """Seconds after a slow camera's image for which other cameras' frames are paired with it."""
    slowest_period: float = 1.25
    """The longest interval of a camera that is only slow: 1 Hz, with its jitter."""
    sync_slack: float = 0.005
    """Seconds by which cameras that were triggered together may be stamped apart."""
    clock_jump: float = 5.0
    """Seconds by which stamps may differ from arrivals before their clock counts as reset."""
    least_leap: float = 0.4
    """Seconds by which a stamp must run ahead of a steady arrival to be a leap of its clock."""
    first_leap: float = 1.0
    """The same for the second message, when nothing is known yet of how steady arrivals are."""
    leap_jitters: float = 10.0
    """A leap must also exceed this many times the usual disagreement of stamps and arrivals."""
    clock_window: int = 30
    """The number of messages over which that disagreement is measured."""
    longest_gap: float = 86_400.0
    """Seconds of silence in a bag beyond which its clock was set, as on a robot with no battery."""
    most_steps_back: int = 2
    """A topic whose log times go back more often was written out of order, and is sorted."""
    split_gap: float = 1.0
    """Seconds within which each file of a split bag begins where the one before ends."""
    loop_after: float = 1.0
    """Seconds by which a stamp must go back to be more than a frame out of order."""
    keyframe_interval: float = 10.0
    """Seconds before an episode's start in which to look for a keyframe of a bag's video."""
    seek_margin: float = 1.0
    """Seconds by which a seek aims early, as some containers land after the time asked for."""
    missing_frames: int = 3
    """A video that ends more than this many frames early is cut off."""
    missing_seconds: float = 0.5
    """A video file may always end this early, as containers round their durations."""
    rate_tolerance: float = 0.02
    """The share by which a LeRobot video may miss the nominal rate and have one frame a row."""
    index_slack: float = 1.5
    """Frames by which a LeRobot episode's offset in a joined video may have drifted."""
    max_frames: int = 10_000_000
    """Frames in one array: two days at 60 a second. A header may promise any number."""
    max_episodes: int = 200_000
    """Episodes in one dataset, store or file, as in a sheet. Each takes 1 to 3 kB of memory."""
    max_arrays: int = 1000
    """The arrays and groups of one episode in HDF5, and the attributes of one group."""
    spare_bytes: int = 256_000_000
    """The memory that HDF5 may take for one read, beyond what the rows' declared size needs."""
    read_seconds: float = 60.0
    """The processor time that it may take for one read, which is of some megabytes."""
    list_bytes: int = 128_000_000
    """One of LeRobot's lists in JSON Lines, which has about 100 bytes an episode."""
    read_bytes: int = 4 << 20
    """Bytes of an array that are read at a time, as each read has a fixed cost."""
    max_joints: int = 1000
    """Columns of an array that can be joint positions. A wider one holds something else."""
    least_side: int = 8
    """Pixels of width and height below which an array holds key points, and no images."""
    float_slack: float = 0.25
    """The share of white by which floats may leave their range, as after a bicubic resize."""
    unstated_rate: float = 10.0
    """The frames a second assumed, with a warning, where neither data nor format gives any."""
    least_images: int = 10
    """Beside other recordings, a folder with fewer numbered images holds examples of something."""
    most_cameras: int = 8
    """Image names that fall into more series than this are one series with a date in its names."""
    long_gap: float = 5.0
    """`inspect` warns of a gap of over this many usual intervals, and over `stale_after`."""
    shortest_interval: float = 1e-3
    """Seconds between frames below which their times cannot be a camera's."""
    thumbnail: tuple[int, int] = (160, 120)
    """The most width and height of a frame on the contact sheet."""
    same_alarm: float = 0.5
    """The seconds within which a replay's alarm is taken for the one that a person dismissed."""


RECORDING = RecordingConfig()
