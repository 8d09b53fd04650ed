"""A marked subgoal that was passed without being seen."""

from headway.core.alarms.signal import AlarmSignal, SignalInput


class SkippedSubgoal(AlarmSignal):
    """The orders of magnitude by which the evidence for a passed subgoal fell short."""

    name = "skipped_subgoal"
    cause = "wrong_order"
    least_usual = 1.5
    waits_for_fetching = True

    def update(self, now: SignalInput) -> None:
        self.value = now.skipped
