"""The numbers that tune how frames become evidence. Training uses the same ones."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrameConfig:
    """How a camera's frames are checked and shrunk."""

    frozen_after: float = 0.5
    """The seconds of identical pixels that a new bundle takes for a frozen camera."""
    dark: int = 24
    """The grey level that some part of a lit scene reaches."""
    thumbnail: int = 24
    """The side in pixels of the picture that shows movement. Its averages remove sensor noise."""
    sampled_up_to: int = 640
    """The side of a crop up to which it is first sampled, which is quicker than averaging."""
    likely_intervals: tuple[float, float] = (-1.0, 10.0)
    """The seconds between two steps outside which the caller's clock is probably wrong."""
    float_slack: float = 0.1
    """How far a caller's floats may pass 0 and 1, as bicubic resizing makes them do at edges."""


@dataclass(frozen=True)
class MemoryBankConfig:
    """How a frame is compared with the memory bank."""

    neighbours: int = 16
    """The stored frames that a frame is compared with."""
    reach: int = 2
    """The patches by which an object may lie aside from where a demonstration has it."""
    brightness: int = 115
    """The mean grey level to which a view is scaled before its colours are looked up."""
    clutter_share: float = 0.1
    """The share of a patch's pixels, in colours that the task lacks, that makes it clutter."""
    most_clutter: float = 0.3
    """If more of the view looks like clutter, the light has changed, and colour tells nothing."""


@dataclass(frozen=True)
class EngineConfig:
    """How a TensorRT engine is built."""

    workspace: int = 256 << 20
    """The most bytes of scratch memory. A Jetson's GPU shares its memory with the whole robot."""


@dataclass(frozen=True)
class SyntheticVectorConfig:
    """How a shared bundle's test vectors are searched for, once for each end of each score."""

    frames: int = 3
    """Those that a search yields, which makes as many in all as a trained bundle has."""
    steps: int = 150
    """The frames that a search tries."""
    starts: int = 20
    """The first of those, which are drawn anew. Each later one adds shapes to the best so far."""
    free_error: float = 0.5
    """The share of a tolerance that int8 may use up at no cost."""
    error_cost: float = 0.7
    """What each whole tolerance beyond that takes off the logarithm of a frame's score."""
    shortlist: int = 8
    """The best frames, which are tried again with noise."""
    dithers: int = 4
    """The noisy copies of each. Each is rounded in another way."""


FRAMES, BANK = FrameConfig(), MemoryBankConfig()
ENGINE, SYNTHETIC = EngineConfig(), SyntheticVectorConfig()
