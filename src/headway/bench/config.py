"""How long and how often `headway bench` measures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BenchConfig:
    """The benchmark's rates, sample counts and waits. Times are in seconds."""

    rate: int = 30
    """Frames a second, as a usual camera sends."""
    max_frames: int = 60
    """The frames that are played back and forth. All are kept in memory, in each encoding."""
    noise: int = 4
    """The grey levels of noise on a still view, without which it would pass for frozen."""
    warm_up_steps: int = 200
    """Untimed steps, which fill the monitor's frame buffer."""
    stage_samples: int = 500
    """The timed calls of each stage, which is enough for a 99th percentile."""
    classifier_samples: int = 100
    """The timed calls of ResNet-18, which is slower."""
    vlm_samples: int = 3
    """The timed calls of the vision-language model, each of which takes seconds."""
    startup_timeout: float = 120.0
    """The longest wait for a node to start. It may have an engine to build."""
    reply_timeout: float = 1.0
    """The longest wait for a frame's progress, after which the frame counts as dropped."""
    settle_time: float = 0.2
    """The wait for late replies between two measurements."""
    flood_time: float = 2.0
    """How long frames are sent as fast as possible, which would fill any queue."""


BENCH = BenchConfig()
