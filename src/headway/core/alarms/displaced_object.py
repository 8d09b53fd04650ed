"""A thing that is none of the task's objects, and has left its place."""

import numpy as np

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.arrays import Array
from headway.core.camera import peak_place
from headway.core.config import PATCHES, TRACKER
from headway.core.estimation.heat_map import dilated, worst_patches
from headway.core.estimation.smoothing import Sustained
from headway.core.profile import Profile


class DisplacedObject(AlarmSignal):
    """How plainly the background shows where a thing stood as the work began.

    That finds a knock, or the wrong object taken, in any layout. Whatever only hides a thing is
    no background. What leaves while the task is at its start, as in a reset, has not stood there.
    """

    name = "displaced_object"
    cause = "unexpected_scene"
    least_usual = 0.06
    clears_at = 0.8
    needs_outlines = True
    seconds = 0.2
    """How long a place must be seen empty."""
    faded = 0.65
    """A thing that still stands out by this share of what it did has only shifted or blurred."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.forgive()

    def forgive(self) -> None:
        self._stood: Array = np.array(np.inf, np.float32)
        self._gone, self._seconds, self.value = Sustained(self.seconds), 0.0, 0.0

    def update(self, now: SignalInput) -> None:
        distances, masks = now.evidence.distances, now.evidence.masks
        if masks is None or distances is None or (standing := distances.to_background) is None:
            return
        plain = distances.judged * (1 - dilated(masks.robot))
        begun = now.progress >= TRACKER.begun * self.profile.progress_scale
        if not begun or self._seconds <= PATCHES.baseline_seconds:
            # However unfamiliar it looks, the task's object is where it is likeliest.
            own = masks.object / masks.object.max(axis=(1, 2), keepdims=True).clip(min=1e-9)
            self._stood = np.minimum(self._stood, standing * plain * (1 - dilated(own)))
        self._seconds += now.dt
        gone = plain * (1 - dilated(masks.object)) * (self._stood - standing / self.faded)
        self.heat_map = heat_map = self._gone.update(gone, now.dt)
        self.value, self.place = worst_patches(heat_map), peak_place(heat_map, distances.cameras)
