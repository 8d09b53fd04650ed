"""One episode, from observations to readings."""

from collections.abc import Sequence
from math import hypot

from headway.core.alarms.alarms import Alarms
from headway.core.config import BELIEF, TRACKER
from headway.core.estimation.belief import Belief
from headway.core.estimation.blindness import BlindDetector
from headway.core.estimation.checkpoints import Checkpoints
from headway.core.estimation.start_up import StartUp
from headway.core.estimation.subgoal_memory import Milestone, SubgoalMemory
from headway.core.estimation.success import SuccessDetector
from headway.core.observation import Evidence, Observation
from headway.core.profile import Profile
from headway.core.reading import Place, Reading
from headway.core.reading_builder import ReadingBuilder, States


class Tracker:
    """Follows one episode of one task. Times must rise from one step to the next."""

    def __init__(self, profile: Profile, start_up: float = TRACKER.start_up) -> None:
        self._task, self._start_up_seconds = profile, start_up
        self._readings = ReadingBuilder()
        self._begin(0)

    def _begin(self, setup: int) -> None:
        """What was believed of another table says nothing about this one."""
        self._setup, self._profile = setup, (profile := self._task.in_setup(setup))
        self.alarms = Alarms(profile)
        self._checkpoints = Checkpoints(profile)
        self._belief = Belief(profile)
        self._memory = SubgoalMemory(profile, self._belief)
        self.success = SuccessDetector(profile.thresholds)
        self._blindness = BlindDetector(profile.thresholds.novelty)
        self._start_up = StartUp(profile, self._start_up_seconds)
        self._updated_at: float | None = None
        self._believed_at: float | None = None
        self._progress: float | None = None
        self._place: Place | None = None
        self._object_place: Place | None = None
        self._settling = self._fetching = 0.0
        self._redoable: set[int] = set()
        """The subgoals that were done as this attempt began, until each is seen done again."""

    @property
    def milestones(self) -> Sequence[Milestone]:
        return self._memory.milestones

    @property
    def signals(self) -> dict[str, float]:
        """Each cause's share of its limit. After a success, every failure counts as `undone`."""
        shares = self.alarms.shares
        worst = max(share for cause, share in shares.items() if cause != "no_headway")
        return {**shares, "undone": worst if self.success.reached else 0.0}

    def retry(self) -> None:
        """Begin another attempt, from whatever work the next frames show to be done."""
        most_skipped = self.alarms.most_skipped
        rewound = self._checkpoints.rewind(self._progress or 0.0, most_skipped)
        resume_below = self._memory.resume_below
        self._belief.reopen(resume_below or rewound)
        self._checkpoints.vouch_until(resume_below or 0.0)
        self._memory.retry(self._progress or 0.0)
        self._redoable = self._memory.done
        if self.alarms.place or resume_below:  # No demonstration begins a step from home, either.
            self._fetching = self._fetching_seconds
        self.alarms = Alarms(self._profile)
        self.success.reached, self._settling = self.success.holds, TRACKER.settling

    def dismiss(self) -> None:
        """Take the present alarms for false."""
        self.alarms.dismiss()
        self.alarms.forgive()
        self.success.reached = self.success.holds

    def step(
        self, observation: Observation, t: float, *, paused: bool = False, resumed: bool = False
    ) -> Reading:
        """With `resumed`, a pause lies between this step and the last, so no time has passed."""
        if isinstance(observation, Evidence) and observation.setup != self._setup:
            self._begin(observation.setup)
        evidence = self._blindness.usable(observation, t)
        if paused or resumed or self._blindness.blind:
            self._updated_at = None
        if paused or resumed:
            self._believed_at = None
        if evidence is not None and not paused:
            self._update(evidence, t)
        states, success = self.states, self.success
        return self._readings.build(
            t,
            progress=self._progress,
            uncertainty=1 - success.probability if success.holds else self._uncertainty(t),
            success_probability=success.probability,
            states=states,
            place=self._alarm_place(states),
            milestones=self.milestones,
            subgoal=self._memory.current,
            alarm_rate=self.alarms.rate if states else 1.0,
            obscured=self._blindness.obscured,
        )

    def _update(self, evidence: Evidence, t: float) -> None:
        # Blind time is not counted against the robot, but its work may have gone on meanwhile.
        dt, unseen = (
            0.0 if last is None else min(t - last, TRACKER.longest_interval)
            for last in (self._updated_at, self._believed_at)
        )
        self._updated_at = self._believed_at = t
        if not self.success.awaits_reset(evidence):
            self._belief.update(evidence, unseen)
        progress = self._belief.progress
        self._checkpoints.update(evidence, progress, t)
        barred = self._off_task or self._memory.contradicts_success
        self.success.update(evidence, self._belief, dt, barred=barred)
        succeeded = self.success.holds
        settling, fetching = self._settling > 0, self._fetching > 0
        if settling or fetching:
            self.alarms.forgive()
        self._settling, self._fetching = self._settling - dt, self._fetching - dt
        starting = self._start_up.update(evidence, self.alarms.best, dt)
        skipped, waits = self._checkpoints.skipped, fetching and not settling
        self.alarms.update(
            evidence, progress, skipped, succeeded, dt, fetching=waits, starting=starting
        )
        if settling:
            self._settle(evidence)
        self._object_place = evidence.masks.object_place if evidence.masks else None
        if evidence.anomaly > TRACKER.anomalous:
            self._place = evidence.place
        elif not self.alarms.causes:
            self._place = None
        self._progress = 1.0 if succeeded else self._credited(progress, evidence)
        if succeeded:
            self._memory.succeed(t, evidence, self.success.probability)
        else:
            due = self._memory.due
            self._memory.update(
                t,
                dt,
                evidence,
                self._progress,
                failing=self._off_task,
                regressed="regressed" in self.alarms.causes,
            )
            if fetching:
                self._catch_up(due)

    @property
    def _fetching_seconds(self) -> float:
        return self._profile.duration * self._profile.progress_scale

    def _catch_up(self, due: int) -> None:
        """After a retry, the robot may go on, resume or start again. The subgoals tell which."""
        memory = self._memory
        if redone := self._redoable.intersection(memory.appeared):
            self._redoable.remove(min(redone))
            self._fetching = self._fetching_seconds
        if memory.due != due and (below := memory.resume_below):
            self._belief.reopen(below)
            self._checkpoints.vouch_until(below)

    def _alarm_place(self, states: States) -> Place | None:
        """An alarm that shows in no place of its own, such as a stall, is about the object."""
        if "failure" in states:
            return self.alarms.place or self._place or self._object_place
        return self._object_place if "stall" in states else None

    def _settle(self, evidence: Evidence) -> None:
        """Headway cannot be read where no demonstration goes, so the fetching is given its time."""
        if self.alarms.place or evidence.anomaly > TRACKER.anomalous:
            self._fetching = self._fetching_seconds
        self.alarms.dismiss()

    def _uncertainty(self, t: float) -> float:
        """The belief's spread, widened by the work that may have gone on since the last frame."""
        unseen = (
            0.0 if self._updated_at is None else (t - self._updated_at) / self._profile.duration
        )
        return min(hypot(self._belief.spread, unseen), 1.0)

    def _credited(self, progress: float, evidence: Evidence) -> float:
        """The progress to report. Of all failures, only `regressed` lets it rise, and gradually."""
        before, profile = self._progress or 0.0, self._profile
        jumps = progress > before + BELIEF.near * profile.progress_scale
        if self._off_task or (self.alarms.causes and (jumps or self.success.reached)):
            progress = min(progress, before)
        if evidence.anomaly > TRACKER.anomalous:
            best = max(self._belief.progress, self.alarms.best)
            progress = max(progress, min(before, best - TRACKER.doubted_seconds / profile.duration))
        return progress

    @property
    def _off_task(self) -> bool:
        """Whether the work goes on after a failed subgoal, and so earns nothing."""
        return any(cause != "regressed" for cause in self.alarms.causes)

    @property
    def states(self) -> States:
        states: States = {}
        if self._blindness.blind:
            states["blind"] = self._blindness.blind
        elif self.success.holds:
            states["success"] = "goal_reached"
        if self.alarms.causes:
            states["failure"] = "undone" if self.success.reached else self.alarms.causes[0]
        if self.alarms.stalled:
            states["stall"] = "no_headway"
        return states
