"""Episodic memory: which subgoals are done, when, and what the scene looked like."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf

from headway.core.arrays import Views
from headway.core.config import SUBGOALS, TRACKER
from headway.core.estimation.belief import Belief
from headway.core.estimation.subgoal_state import SubgoalState
from headway.core.observation import HIDDEN, Evidence
from headway.core.profile import Profile
from headway.core.reading import Place


@dataclass(frozen=True)
class Milestone:
    """A completed subgoal."""

    name: str
    t: float
    keyframe: Views | None = field(repr=False, compare=False)
    confidence: float = 1.0
    """The probability that it was done at that time."""
    place: Place | None = None
    """Where it was seen, unless it was only inferred."""


def completion_times(events: Iterable[tuple[float, str, str]]) -> dict[str, float]:
    """When each subgoal that is still complete was done, from events' times, kinds and causes."""
    done = {}
    for t, kind, cause in events:
        if kind == "subgoal_done":
            done[cause] = t
        elif kind == "subgoal_undone":
            done.pop(cause, None)
    return done


class SubgoalMemory:
    """The completed subgoals of one episode, each judged as its `kind` says.

    They are done in their order, and the last only on success. An earlier one can be undone while
    later ones stay.
    """

    def __init__(self, profile: Profile, belief: Belief) -> None:
        self._profile, self._subgoals, self._belief = profile, profile.subgoals, belief
        self._margin = SUBGOALS.undo_margin * profile.progress_scale
        self._states = {n: SubgoalState(s) for n, s in enumerate(self._subgoals) if s.is_seen}
        self._done: dict[int, Milestone] = {}
        self._lost: set[int] = set()
        self._to_redo: set[int] = set()
        """The held subgoals that a retry began without, until the arm goes back or works on."""
        self._progress_at_retry = self._attempt_seconds = 0.0
        self._overdue = {n: 0.0 for n, s in enumerate(self._subgoals[:-1]) if s.kind == "carried"}
        """The seconds since the arm ended the step that follows each carried subgoal."""
        self._in_doubt: set[int] = set()
        self._turn_since = -inf
        self.appeared: list[int] = []
        """The subgoals whose state has come about in the last frame, in or out of turn."""

    @property
    def milestones(self) -> list[Milestone]:
        return [self._done[number] for number in sorted(self.done)]

    @property
    def current(self) -> str | None:
        return next((s.name for n, s in enumerate(self._subgoals) if n not in self.done), None)

    @property
    def done(self) -> set[int]:
        """Their numbers. One that is in doubt is remembered, but does not count."""
        return self._done.keys() - self._in_doubt

    @property
    def due(self) -> int:
        """The number of the first subgoal that is neither done nor remembered in doubt."""
        return next(n for n in range(len(self._subgoals) + 1) if n not in self._done)

    @property
    def contradicts_success(self) -> bool:
        """Whether an earlier result was lost and not made again, or the last is seen missing."""
        last = self._states.get(len(self._subgoals) - 1)
        return bool(self._lost - self._done.keys()) or (last is not None and last.state == "gone")

    @property
    def resume_below(self) -> float | None:
        """The progress under which the work now stands, if subgoals are seen."""
        if not self._states or self.due == len(self._subgoals):
            return None
        return self._subgoals[self.due].progress - SUBGOALS.width * self._profile.progress_scale

    def retry(self, progress: float) -> None:
        """From now on, a result that is there counts, even if it was made out of turn."""
        for state in self._states.values():
            state.renew()
        self._to_redo = {n for n, each in enumerate(self._subgoals) if each.kind == "held"}
        self._to_redo -= self._done.keys()
        self._progress_at_retry, self._attempt_seconds = progress, 0.0

    def update(
        self,
        t: float,
        dt: float,
        evidence: Evidence,
        progress: float,
        *,
        failing: bool,
        regressed: bool,
    ) -> None:
        """With `failing`, the work goes on after a fault, and the hand may well be empty."""
        self._done.pop(len(self._subgoals) - 1, None)
        due, self._attempt_seconds = self.due, self._attempt_seconds + dt
        if self._to_redo:
            furthest = max(evidence.stage, progress)
            gain = progress - self._progress_at_retry
            works_on = gain > SUBGOALS.passed * self._profile.progress_scale
            past = (n for n in self._to_redo if furthest >= self._subgoals[n].progress)
            self._to_redo = set() if works_on else set(past)
        self.appeared = [
            number
            for number, state in self._states.items()
            if state.update(evidence.sightings.get(number, HIDDEN), t, dt) == "there"
        ]
        self._lose(t)
        self._doubt(dt, progress, failing or regressed)
        self._drop(progress, failing)
        if self.due != due:
            self._turn_since = t
        while milestone := self._completed(t, evidence, progress, failing):
            self._done[self.due], self._turn_since = milestone, t

    def succeed(self, t: float, evidence: Evidence, probability: float) -> None:
        """Complete all that is left, as the task's own result is there."""
        self.appeared, self._in_doubt = [], set()
        for number, subgoal in enumerate(self._subgoals):
            checked = self._subgoals[-1].confidence
            confidence = probability if checked is None else checked * (1 - evidence.anomaly)
            self._done.setdefault(number, Milestone(subgoal.name, t, evidence.views, confidence))

    def _lose(self, t: float) -> None:
        """Undo what is seen gone, unless the present or a finished step removes it by design."""
        missing = {number for number, state in self._states.items() if state.missing}
        for number in sorted(self._done.keys() & missing, reverse=True):
            subgoal, due = self._subgoals[number], self.due
            # The step that removes it may have begun before the last one is seen to be done.
            begun = (
                subgoal.removed_by == due + 1
                and self._attempt_seconds > SUBGOALS.early
                and self._states[number].changed_since(t - SUBGOALS.handover)
            )
            if not (begun or subgoal.removed_by == due or subgoal.removed_by in self._done):
                del self._done[number]
                self._lost |= {number} if subgoal.kind == "result" else set()

    def _at_risk(self, progress: float) -> set[int]:
        """What a fault puts in doubt: the latest work, unless a later result vouches for it."""
        latest = max((self._subgoals[number].progress for number in self._done), default=inf)
        since = min(latest, progress - TRACKER.doubted_seconds / self._profile.duration)
        return {n for n in self._after_results if self._subgoals[n].progress >= since}

    @property
    def _after_results(self) -> range:
        lasting = (n for n in self._done if self._subgoals[n].kind in ("moment", "result"))
        return range(max(lasting, default=-1) + 1, len(self._subgoals))

    def _doubt(self, dt: float, progress: float, alarmed: bool) -> None:
        """A hand may be empty after a failure, or once it has ended the next step in vain."""
        width = SUBGOALS.width * self._profile.progress_scale
        self._in_doubt = {number for number in self._in_doubt if self._states[number].fading}
        self._in_doubt |= self._at_risk(progress) & self._overdue.keys() if alarmed else set()
        for number, overdue in self._overdue.items():
            following = self._subgoals[number + 1]
            ended = following.kind != "carried" and progress > following.progress - width
            vain = ended and number in self._done and number + 1 not in self._done
            self._overdue[number] = overdue + dt if vain else 0.0
            self._in_doubt |= {number} if vain and overdue >= SUBGOALS.hidden_seconds else set()

    def _drop(self, progress: float, failing: bool) -> None:
        """Undo what was only inferred, after a fault or a setback."""
        dropped = self._at_risk(progress) if failing else ()
        for number in (self._done.keys() & self._after_results) - self._states.keys():
            subgoal = self._subgoals[number]
            fell = progress < subgoal.progress - self._margin
            if fell or (subgoal.kind == "held" and number in dropped):
                del self._done[number]

    def _completed(
        self, t: float, evidence: Evidence, progress: float, failing: bool
    ) -> Milestone | None:
        """The subgoal that is due, if it is done now."""
        if self.due >= len(self._subgoals) - 1:
            return None
        subgoal, state = self._subgoals[self.due], self._states.get(self.due)
        carried, usual = subgoal.kind == "carried", 1 - evidence.anomaly
        if (
            state
            and not (carried and failing)
            and state.made_since(-inf if carried else self._turn_since)
        ):
            confidence = state.seen.there * (subgoal.confidence or 1) * (usual if carried else 1)
            return Milestone(subgoal.name, t, evidence.views, confidence, state.seen.place)
        if (subgoal.kind != "progress" and failing) or self.due in self._to_redo:
            return None
        # What stays hidden, or came and went unseen, is inferred from later work.
        later = SUBGOALS.passed * self._profile.progress_scale if state else 0.0
        following = self._states.get(self.due + 1)
        removed = subgoal.removed_by == self.due + 2 and following and following.state == "there"
        if progress < subgoal.progress + later or (state and state.decided and not removed):
            return None
        passed = self._belief.mass_beyond(subgoal.progress - self._margin) * usual
        confidence = min(subgoal.confidence or 1, SUBGOALS.inferred) * passed
        return Milestone(subgoal.name, t, evidence.views, confidence)
