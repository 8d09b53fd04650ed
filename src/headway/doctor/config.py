"""The waits and tolerances of `headway doctor`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DoctorConfig:
    """How long the doctor listens, and how much difference it accepts."""

    discovery_timeout: float = 8.0
    """The most seconds to wait for every camera's first frame."""
    listen_time: float = 2.0
    """The seconds of frames from which each camera's rate and losses are then measured."""
    repeat_tolerance: float = 1e-4
    """By how much a back end's outputs for one input may differ through rounding."""
    swap_margin: float = 0.2
    """By how much another order of the cameras must be more similar for them to be swapped."""
    max_shift: float = 0.04
    """The largest shift, as a share of the view: half the node's, to leave room for nudges."""


DOCTOR = DoctorConfig()
