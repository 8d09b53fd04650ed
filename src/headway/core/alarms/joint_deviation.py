"""Joints that are not where the demonstrations have them."""

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.profile import Profile


class JointDeviation(AlarmSignal):
    """The least deviation of the last half second, so that no single reading decides."""

    name = "joint_deviation"
    cause = "unexpected_state"
    least_usual = 0.35
    max_age = 0.45
    """The seconds for which a reading is kept. With the frame after it, that is half a second."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._recent: list[tuple[float, float]] = []

    def update(self, now: SignalInput) -> None:
        by_stage = now.evidence.joint_deviation
        latest = (
            0.0 if by_stage is None else float(by_stage[round(now.progress * (len(by_stage) - 1))])
        )
        aged = [(age + now.dt, value) for age, value in self._recent if age < self.max_age]
        self._recent = [*(aged or [(0.0, 0.0)]), (0.0, latest)]
        self.value = min(value for _, value in self._recent)
