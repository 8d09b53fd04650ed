"""Something that no demonstration shows at this stage."""

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.camera import peak_place
from headway.core.estimation.heat_map import Baseline, worst_patches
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
    robot_weight = 0.3
    """How much the robot's patches count. It takes poses that no demonstration has."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.forgive()

    def update(self, now: SignalInput) -> None:
        if (distances := now.evidence.distances) is None:
            return
        baseline = self._baseline.update(distances.to_stage, now.dt)
        rise = distances.judged * (distances.to_stage - baseline)
        if (masks := now.evidence.masks) is not None:
            rise = rise * (1 - (1 - self.robot_weight) * masks.robot)
        heat_map = self._rise.update(rise, now.dt)
        self.value, self.place = worst_patches(heat_map), peak_place(heat_map, distances.cameras)
        self.heat_map = heat_map

    def forgive(self) -> None:
        self._baseline, self._rise, self.value = Baseline(), Sustained(self.seconds), 0.0
