"""Something that no demonstration shows at this stage."""

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.camera import peak_place
from headway.core.estimation.heat_map import Baseline, weighted_rise, worst_patches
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

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.forgive()

    def update(self, now: SignalInput) -> None:
        if (distances := now.evidence.distances) is None:
            return
        baseline = self._baseline.update(distances.to_stage, now.dt)
        rise = weighted_rise(distances.to_stage - baseline, now.evidence)
        if now.evidence.masks is not None:
            rise = rise * (1 - (1 - self.finished_weight) * now.evidence.success)
        heat_map = self._rise.update(rise, now.dt)
        self.value, self.place = worst_patches(heat_map), peak_place(heat_map, distances.cameras)
        self.heat_map = heat_map

    def forgive(self) -> None:
        self._baseline, self._rise, self.value = Baseline(), Sustained(self.seconds), 0.0
