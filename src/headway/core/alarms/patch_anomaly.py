"""Something that no demonstration shows at this stage."""

import numpy as np

from headway.core.alarms.left_behind import LeftBehind
from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.arrays import Array
from headway.core.camera import peak_place
from headway.core.estimation.heat_map import Baseline, dilated, weighted_rise, worst_patches
from headway.core.estimation.smoothing import Sustained
from headway.core.profile import Profile


class PatchAnomaly(AlarmSignal):
    """How far the worst patches' distances from the memory bank have risen since the start."""

    name = "patch_anomaly"
    cause = "unexpected_scene"
    least_usual = 0.05
    clears_at = 0.8
    seconds = 0.3
    """How long a patch must stay anomalous."""
    finished_weight = 0.5
    """How much it counts where the heads see a success. Calibration has few such frames."""
    unchanged_weight = 0.3
    """How much a patch counts that is as it began, and is not the task's object. Where the layout
    varies, its distance rises only because other frames are fetched from the bank."""
    changed = 0.1
    """The change in its distance from the background from which a patch counts in full."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.forgive()

    def update(self, now: SignalInput) -> None:
        if (distances := now.evidence.distances) is None:
            return
        baseline = self._baseline.update(distances.to_stage, now.dt)
        rise = weighted_rise(distances.to_stage - baseline, now.evidence) * self._weights(now)
        heat_map = self._rise.update(rise, now.dt)
        self.value, self.place = worst_patches(heat_map), peak_place(heat_map, distances.cameras)
        self.heat_map = heat_map

    def _weights(self, now: SignalInput) -> Array | float:
        distances, masks = now.evidence.distances, now.evidence.masks
        weight = 1 - (1 - self.finished_weight) * now.evidence.success
        standing = distances.to_background if distances else None
        if masks is None or standing is None or LeftBehind.name not in self.profile.scales:
            return weight  # No object is known, so what has failed to change may be the failure.
        change = np.abs(standing - self._stood.update(standing, now.dt)) / self.changed
        own = np.maximum(change.clip(self.unchanged_weight, 1), dilated(masks.object))
        return np.asarray(weight * own)

    def forgive(self) -> None:
        self._baseline, self._stood = Baseline(), Baseline()
        self._rise, self.value = Sustained(self.seconds), 0.0
