"""What the frames have shown of one subgoal's state."""

from math import dist, inf
from typing import Literal

from headway.core.config import SUBGOALS
from headway.core.observation import HIDDEN, Sighting
from headway.core.profile import Subgoal
from headway.core.reading import Place

State = Literal["there", "gone"]


class SubgoalState:
    """Whether a subgoal's state holds, debounced. While it is hidden, it stays as it was."""

    def __init__(self, subgoal: Subgoal) -> None:
        self._lasting, self._radius = subgoal.kind != "moment", subgoal.radius
        self._showing: State | None = None
        self._showing_for = 0.0
        self._appeared = -inf
        self.state: State | None = None
        self.seen = HIDDEN
        """The sighting that settled the state."""
        self._origin: Place | None = None

    @property
    def decided(self) -> bool:
        """Whether the frames show how a lasting state stands, so that nothing need be inferred."""
        hidden = self._showing is None and self._showing_for >= SUBGOALS.hidden_seconds
        return self._lasting and self.state is not None and not (hidden and self.state == "gone")

    @property
    def missing(self) -> bool:
        return self.decided and self.state == "gone"

    @property
    def fading(self) -> bool:
        """Whether the last frames show it gone, though not yet for long enough."""
        return self._showing == "gone" and self.state != "gone"

    def made_since(self, t: float) -> bool:
        """Whether it is there, and appeared in a turn that began at `t`."""
        return self.state == "there" and self._appeared >= t - self._lasting * SUBGOALS.early

    def changed_since(self, t: float) -> bool:
        return self._appeared > t

    def renew(self) -> None:
        if self._lasting and self.state == "there":
            self._appeared = inf

    def update(self, sighting: Sighting, t: float, dt: float) -> State | None:
        """The new state, in the frame in which it changes. A moment is never gone."""
        showing: State | None = None
        if self._radius and self._origin:  # It is there only where this episode first had it.
            back = sighting.place and apart(sighting.place, self._origin) <= self._radius
            showing = "there" if back else "gone"
        elif sighting.there > 0.5:
            showing = "there"
        elif sighting.gone > SUBGOALS.gone or not self._lasting:
            showing = "gone"
        self._showing_for = self._showing_for + dt if showing == self._showing else 0.0
        self._showing = showing
        seconds = SUBGOALS.result_seconds if self._lasting else SUBGOALS.moment_seconds
        if showing in (None, self.state) or self._showing_for < seconds - 1e-3:
            return None
        if self.state is None and showing == "there":
            self._origin = sighting.place
        self.state, self._appeared, self.seen = showing, t, sighting
        return showing if self._lasting or showing == "there" else None


def apart(one: Place, other: Place) -> float:
    return dist((one.x, one.y), (other.x, other.y)) if one.camera == other.camera else inf
