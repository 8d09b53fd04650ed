"""A steadily rising time from header stamps, which may be zero, repeated, or jump."""

from typing import Any

_LEAP = 5.0
"""Seconds by which stamps may outrun arrivals before we take it that their clock was set."""


def stamp_of(message: Any) -> float:
    """A message's header stamp in seconds; 0 if it has none."""
    stamp = message.header.stamp if hasattr(message, "header") else message.timestamp
    return float(stamp.sec + stamp.nanosec * 1e-9)


class Timeline:
    """Follows the stamps while they make sense, and the times of arrival while they don't."""

    def __init__(self) -> None:
        self._t = 0.0
        self._arrival: float | None = None
        self._offset: float | None = None

    def place(self, stamp: float, arrival: float) -> float:
        """The time of the next message, which starts from the first one's arrival."""
        t = arrival if self._arrival is None else self._t + max(arrival - self._arrival, 1e-6)
        if stamp:
            if self._offset is None or abs(stamp + self._offset - t) > _LEAP:
                self._offset = t - stamp
            elif stamp + self._offset > self._t:
                t = stamp + self._offset
        self._t, self._arrival = t, arrival
        return t
