"""One episode, from observations to readings."""

from headway.arrays import Views
from headway.core.alarms import Alarms
from headway.core.belief import Belief
from headway.core.buffer import FrameBuffer
from headway.core.memory import Memory
from headway.core.observation import Evidence, Observation
from headway.core.profile import Profile
from headway.core.reading import Event, Kind, Reading
from headway.core.sight import Sight
from headway.core.success import Success

LONGEST_INTERVAL = 1.0
"""Of a longer gap between frames, only this many seconds count as time spent watching."""


class Tracker:
    """Times must rise from one step to the next."""

    def __init__(self, profile: Profile) -> None:
        self.alarms = Alarms(profile)
        self.memory = Memory(profile.subgoals)
        self.alarm_clip: tuple[tuple[float, Views], ...] = ()
        self._belief = Belief(profile.duration)
        self._success = Success(profile.thresholds.success)
        self._sight = Sight(profile.thresholds.novelty)
        self._buffer = FrameBuffer()
        self._watched: float | None = None
        self._progress: float | None = None
        self._states: dict[Kind, str] = {}

    def step(self, observation: Observation, t: float, *, paused: bool = False) -> Reading:
        before = self._progress
        evidence = self._sight.admit(observation, t)
        events: list[Event] = []
        if paused or self._sight.blind:
            self._watched = None
        elif evidence is not None:
            events += self._watch(evidence, t)
        events += self._changes_of_state(t)
        if any(event.kind in ("stall", "failure") for event in events):
            self.alarm_clip = self._buffer.clip()

        progress = self._progress or 0.0
        return Reading(
            t=t,
            progress=progress,
            reward=0.0 if before is None else progress - before,
            success_probability=self._success.probability,
            succeeded="success" in self._states,
            stalled="stall" in self._states,
            failing="failure" in self._states,
            blind="blind" in self._states,
            subgoal=self.memory.current,
            completed=tuple(milestone.name for milestone in self.memory.milestones),
            events=tuple(events),
        )

    def _watch(self, evidence: Evidence, t: float) -> list[Event]:
        dt = 0.0 if self._watched is None else min(t - self._watched, LONGEST_INTERVAL)
        self._watched = t
        if evidence.views is not None:
            self._buffer.add(t, evidence.views)
        self._belief.update(evidence, dt)
        self._success.update(evidence, self._belief, dt)
        succeeded = self._success.holds
        self.alarms.update(self._belief.progress, succeeded, dt)
        self._progress = 1.0 if succeeded else self._belief.progress
        return self.memory.update(t, self._progress, succeeded, evidence.views)

    def _changes_of_state(self, t: float) -> list[Event]:
        states: dict[Kind, str] = {}
        if self._sight.blind:
            states["blind"] = self._sight.blind
        elif self._success.holds:
            states["success"] = "goal_reached"
        if self.alarms.stalled:
            states["stall"] = "no_headway"
        if self.alarms.failing:
            states["failure"] = "undone" if self._success.reached else "regressed"
        before, self._states = self._states, states
        return [
            *(Event(t, "cleared", kind) for kind in before if kind not in states),
            *(Event(t, kind, cause) for kind, cause in states.items() if kind not in before),
        ]
