"""The defaults and limits of recovery rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RecoveryConfig:
    """The defaults of a rule's steps, and the limits of a file. Times are in seconds."""

    timeout: float = 5.0
    """A step's default time-out, so that a dead server cannot hold the episode paused."""
    rest_speed: float = 0.02
    """The radians or metres a second below which a joint rests: above its encoder's noise."""
    rest_for: float = 0.25
    """How long a joint must be that slow, so that the turn of a swing does not pass for rest."""
    most_steps: int = 200
    """In one file. Each may need a ROS client, and discovery slows with their number."""


@dataclass(frozen=True)
class AwakeConfig:
    """How a stop of the whole process is noticed. Times are in seconds."""

    tick: float = 0.05
    """How often the clock is read while the process runs."""
    longest_gap: float = 0.3
    """A longer gap between readings is a stop. It is under the silence that loses a camera."""
    catch_up: float = 4.0
    """The time for a stop's replies and take-overs to arrive. Fast DDS drops those for a process
    that stood for a second, and sends them again within its heartbeat of 3 s."""
    full_stop: float = 1.0
    """A shorter stop gets only its share of that time."""
    next_frame: float = 0.5
    """The time after a stop in which a camera's silence may be the process's own."""


RECOVERY = RecoveryConfig()
AWAKE = AwakeConfig()
