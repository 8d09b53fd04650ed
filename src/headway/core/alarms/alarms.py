"""Raises and clears one episode's alarms. All signals share one false-alarm budget."""

import numpy as np

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.alarms.signals import signals_of
from headway.core.alarms.skipped_subgoal import SkippedSubgoal
from headway.core.arrays import Array
from headway.core.config import TRACKER
from headway.core.observation import Evidence
from headway.core.profile import Profile
from headway.core.reading import Place


class Alarms:
    """One episode's alarm signals, and which of them are over their limits."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._quiet_for: dict[AlarmSignal, float] = {}
        self._dismissed: set[str] = set()
        self.signals = {signal.name: signal for signal in signals_of(profile)}
        self.most_skipped = self.signals[SkippedSubgoal.name].limit(0.0)
        self.best = 0.0
        self.stalled = False

    @property
    def causes(self) -> list[str]:
        """Why the task is failing, the oldest cause first."""
        return [signal.cause for signal in self._quiet_for]

    @property
    def place(self) -> Place | None:
        return next((signal.place for signal in self._quiet_for if signal.place), None)

    @property
    def score(self) -> float:
        """The least threshold at which no signal raises an alarm."""
        return max(signal.score for signal in self.signals.values())

    @property
    def rate(self) -> float:
        """The share of successes that get as bad as this: the conformal p-value."""
        score, peaks = self.score, self._profile.peaks
        return (1 + sum(peak >= score for peak in peaks)) / (1 + len(peaks))

    @property
    def shares(self) -> dict[str, float]:
        """For each cause, its highest signal as a share of that signal's limit; 0 if dismissed."""
        shares: dict[str, float] = {}
        for signal in self.signals.values():
            share = (signal.cause not in self._dismissed) * float(
                signal.value / signal.limit(signal.stage)
            )
            shares[signal.cause] = max(shares.get(signal.cause, 0.0), share)
        return shares

    @property
    def heat_map(self) -> Array | None:
        """The same for each patch, as cameras x rows x columns."""
        maps = [
            signal.heat_map / signal.limit(signal.stage)
            for signal in self.signals.values()
            if signal.heat_map is not None and signal.cause not in self._dismissed
        ]
        return np.max(maps, axis=0).clip(min=0) if maps else None

    def dismiss(self) -> None:
        """Clear the alarms. Each present cause stays silent until all its signals have fallen."""
        self._dismissed.update(self.causes)
        self._quiet_for.clear()
        self.stalled = False

    def forgive(self) -> None:
        """Take the scene and the progress as they are, and count from now."""
        self.best = 0.0
        for signal in self.signals.values():
            signal.forgive()

    def update(
        self,
        evidence: Evidence,
        progress: float,
        skipped: float,
        succeeded: bool,
        dt: float,
        *,
        fetching: bool = False,
        starting: bool = False,
    ) -> None:
        """With `fetching`, the robot is going for an object that lies astray."""
        if skipped <= self.most_skipped:  # Going back for a skipped subgoal loses nothing.
            self.best = max(self.best, progress)
        now = SignalInput(evidence, progress, self.best, skipped, dt, starting)
        self.stalled = False
        for signal in self.signals.values():
            if succeeded:
                signal.rest(self.best)
            else:
                signal.update(now)
            if not (fetching and signal.waits_for_fetching):
                self._raise_or_clear(signal, succeeded, dt)
        if self._dismissed:
            self._dismissed &= {each.cause for each in self.signals.values() if not each.low}

    def _raise_or_clear(self, signal: AlarmSignal, succeeded: bool, dt: float) -> None:
        high = signal.value > signal.limit(signal.stage)
        if signal.kind == "stall":
            self.stalled |= high
        elif high and signal.cause not in self._dismissed:
            self._quiet_for[signal] = 0.0
        elif signal in self._quiet_for:
            self._quiet_for[signal] = quiet = self._quiet_for[signal] + dt if signal.low else 0.0
            if succeeded or quiet >= TRACKER.clear_after:
                del self._quiet_for[signal]
