"""When an episode starts and ends by itself."""

from math import inf

from headway.core.estimation.scene import Scene
from headway.core.reading import Reading
from headway.core.status import StepInputs

SETTLED = 0.25
"""Seconds for which a start must lie still, so that its next change is the work and not a reset."""
SUCCESS_FOR = 1.0
"""Seconds for which a success must hold to end an episode, so that the arm has let go."""
RESTED = 1.0
"""Seconds back at a still start that end an episode. A stall takes longer."""
BEGUN = 0.15
"""The progress below which the work has not begun."""


class AutomaticEpisodes:
    """Decides when the next episode starts, or when the running one ends."""

    def __init__(self) -> None:
        self._was_ready = self._settled = self._worked = False
        self._succeeded: float | None = None

    def starts(self, scene: Scene) -> bool:
        """Whether a still start moves or, before a busy background, stops looking like a start."""
        moves = self._settled and not scene.still_for
        starts = self._was_ready and (moves or not scene.at_start)
        self._was_ready = scene.ready
        self._settled = scene.ready and scene.still_for >= SETTLED
        return starts and scene.visible

    def end(self, scene: Scene, reading: Reading) -> str | None:
        """Why the episode ends here, if it does."""
        self._worked |= reading.progress >= BEGUN or reading.failing
        if reading.succeeded:
            self._succeeded = reading.t if self._succeeded is None else self._succeeded
            return "goal_reached" if reading.t - self._succeeded >= SUCCESS_FOR else None
        self._succeeded = None
        if scene.ready and scene.still_for >= RESTED and reading.progress < BEGUN:
            return "back_at_start" if self._worked else "false_start"
        return None


class IdleTrial:
    """A ready scene in which nothing happens, which is a trial if the policy never moves.

    It is only noted, since the policy may yet begin. The session logs it once that cannot be.
    """

    def __init__(self, *, counted: bool = False) -> None:
        """With `counted`, the scene has had its trial, and has not been reset since."""
        self.counted = counted
        self._waited, self._ready_at = 0.0, inf
        self.frame: tuple[Reading, StepInputs] | None = None
        """The step at which the wait ran out."""

    def update(self, reading: Reading, inputs: StepInputs, patience: float, *, ready: bool) -> None:
        self._waited += max(reading.t - self._ready_at, 0.0) if ready else 0.0
        self._ready_at = reading.t if ready else inf
        if self._waited >= patience and not (self.frame or self.counted):
            images = {name: image.copy() for name, image in inputs.images.items()}
            self.frame = reading, StepInputs(images, inputs.joints)
