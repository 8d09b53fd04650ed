"""A clock that leaves out the time for which the whole process was stopped."""

import time
from collections.abc import Callable
from math import inf
from threading import Event, Lock, Thread

from headway.recovery.config import AWAKE


class AwakeClock:
    """Seconds for time-outs, which must not run out while nothing could have been received.

    A long gap between two readings is a stop of the process, as by SIGSTOP or swapping. The clock
    stands still for the gap, and then while the messages of that time are taken in.
    """

    def __init__(self, steady: Callable[[], float] = time.monotonic) -> None:
        self._steady, self._lock, self._closing = steady, Lock(), Event()
        self._read_at = steady()
        self._now, self._woke_at, self._caught_up_at = 0.0, -inf, -inf

    def start(self) -> None:
        """Keep reading it in a thread, so that a caller that is merely busy leaves no gap."""
        Thread(target=self._tick, name="awake clock", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def now(self) -> float:
        with self._lock:
            before, self._read_at = self._read_at, self._steady()
            if (gap := self._read_at - before) > AWAKE.longest_gap:
                self._woke_at, wait = self._read_at, AWAKE.catch_up * min(gap / AWAKE.full_stop, 1)
                self._caught_up_at = max(self._caught_up_at, self._woke_at + wait)
            self._now += max(self._read_at - max(before, self._caught_up_at), 0.0)
            return self._now

    @property
    def catching_up(self) -> bool:
        """Whether messages that were sent during a stop may still be on their way."""
        self.now()
        return self._read_at < self._caught_up_at

    @property
    def just_woke(self) -> bool:
        """Whether a stop ended too lately for a camera's next frame to have come."""
        self.now()
        return self._read_at < self._woke_at + AWAKE.next_frame

    def _tick(self) -> None:
        while not self._closing.wait(AWAKE.tick):
            self.now()
