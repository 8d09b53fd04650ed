"""What kind of state each subgoal is, and which examples show it there, and which gone."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import mode

import numpy as np

from headway.core.arrays import Array
from headway.core.profile import Subgoal, SubgoalKind
from headway_export.config import DETECTORS, SYNTHETIC
from headway_export.data.demonstration import Demonstration
from headway_export.features.changes import despeckle, differs
from headway_export.features.counterfactuals import Example
from headway_export.features.object_edits import ObjectEditor
from headway_export.features.targets import Targets

BEFORE, UNDONE, DONE, USED, AT_THE_MOMENT, OFF_THE_MOMENT, EARLIER, UNLABELLED = range(8)
"""What an example shows of a subgoal. It is `USED` later on, when it may be out of sight."""
_THERE = (0, 0, 1, np.nan, 1, 0, np.nan, np.nan)
_GONE = (1, 1, 0, 0, 0, 0, 1, np.nan)
TARGETS = np.array([_THERE, _GONE], np.float32)
"""For each of those, whether the state is there, and then whether it is gone."""


def with_kinds(
    subgoals: Sequence[Subgoal],
    targets: Sequence[Targets],
    editors: Sequence[Sequence[ObjectEditor]],
) -> tuple[Subgoal, ...]:
    """Each subgoal with the kind that most demonstrations show, unless an adapted bundle knows it.

    `editors` has each demonstration's objects.
    """
    good = [(each, own) for each, own in zip(targets, editors, strict=True) if not each.demo.failed]

    def kind(subgoal: Subgoal) -> SubgoalKind:
        if subgoal is subgoals[-1]:  # Success judges it, but cannot know where a thing began.
            put_back = np.mean([bool(each.put_back) for each, _ in good]) > 0.5
            return "result" if put_back and len(subgoals) > 1 else "progress"
        return (
            subgoal.kind
            if subgoal.is_seen
            else mode(_kind(*each, subgoal.progress) for each in good)
        )

    return tuple(Subgoal(each.name, each.progress, kind(each)) for each in subgoals)


class SubgoalLabeller:
    """Labels the examples of one demonstration, for each subgoal but the last.

    A state is known only from the step before it to the step after. Earlier it is only likely to
    be gone: a drawer is shut at both ends of a task.
    """

    def __init__(
        self, subgoals: Sequence[Subgoal], demo: Demonstration, editors: Sequence[ObjectEditor]
    ) -> None:
        self._times = t = np.array(demo.times)
        self._labels = np.full((len(t), len(subgoals[:-1])), UNLABELLED, np.uint8)
        self._marks = np.full(len(subgoals[:-1]), np.nan)
        """The time of each state that an edit can undo."""
        if demo.failed or not subgoals:
            return
        marks = np.array([demo.time_of(each.progress) for each in subgoals])
        lasting = np.array([each.kind != "moment" for each in subgoals])
        (lit, dark), since = DETECTORS.moment, t[:, None] - marks[~lasting]
        near_a_moment = ((-DETECTORS.margin <= since) & (since <= dark)).any(axis=1)
        for number, (subgoal, mark) in enumerate(zip(subgoals[:-1], marks, strict=False)):
            labels = self._labels[:, number]
            if subgoal.kind == "moment":
                labels[~near_a_moment] = OFF_THE_MOMENT
                labels[(mark <= t) & (t <= max(mark + lit, t[t >= mark][0]))] = AT_THE_MOMENT
            else:
                self._marks[number] = mark
                begins = marks[:number][lasting[:number]].max(initial=-np.inf)
                following = marks[number + 1 :][lasting[number + 1 :]].min()
                # The last step's result lasts, unless it is that a thing is back.
                ends = following if following < marks[-1] or subgoals[-1].is_seen else np.inf
                labels[t <= begins] = EARLIER
                labels[(begins < t) & (t < mark - DETECTORS.margin)] = BEFORE
                labels[(mark <= t) & (t < ends)] = USED
                labels[(mark <= t) & (t <= mark + DETECTORS.lasts * (following - mark))] = DONE
        # Where only edits had a label, the detector would take the stage for the sign of a fault.
        for editor in editors:
            for move, (rests_until, _) in pairwise([*editor.moves, (len(t), 0)]):
                resting = self._labels[move[1] : rests_until]
                resting[(resting == UNLABELLED) & self._made_by(*move)] = USED

    def __call__(self, index: int, example: Example) -> Array:
        """What an example that was made from this frame shows of each subgoal."""
        labels = np.array(self._labels[index])
        if not (example.real or example.undone):
            labels[:] = UNLABELLED
        for work in example.undone:
            labels[self._made_by(*work)] = UNDONE
        return labels

    def _made_by(self, first: int, last: int) -> Array:
        """Which states the work between these frames brings about."""
        begins, ends = self._times[first] - DETECTORS.near / 2, self._times[last] + DETECTORS.near
        return np.asarray((begins <= self._marks) & (self._marks <= ends))


def _kind(targets: Targets, editors: Sequence[ObjectEditor], level: float) -> SubgoalKind:
    """Only a hand that is known to have let go has made a result."""
    demo, near = targets.demo, DETECTORS.near
    t, mark = demo.times, demo.time_of(level)
    moves = [(t[first] - near / 2, t[last]) for each in editors for first, last in each.moves]
    if any(begins <= mark < ends - near / 2 for begins, ends in moves):
        return "carried"
    changed = [*(ends for _, ends in moves), *(t[each.begins] for each in targets.changes)]
    if all(abs(mark - each) > near for each in changed) and _goes_back(demo, mark):
        return "moment"
    # A larger change is a mobile robot that leaves its place.
    things = [each for each in targets.changes if each.place.mean() < SYNTHETIC.change_areas[1]]
    put_down = [not each.removes for each in things if t[each.begins] <= mark][-1:]
    return "result" if moves or any(put_down) else "carried"


def _goes_back(demo: Demonstration, mark: float) -> bool:
    """Whether a frame just after the mark is like one just before it, and unlike the mark's."""
    offsets, (least, most) = np.array(demo.times) - mark, DETECTORS.going_back
    at = demo.views[np.abs(offsets).argmin()]
    before, after = (demo.views[(least < o) & (o < most)] for o in (-offsets, offsets))

    def area(views: Array, others: Array) -> int:
        return sum(int(despeckle(each).sum()) for each in map(differs, views, others))

    return any(
        area(one, other) < DETECTORS.back_within * min(area(one, at), area(other, at))
        for one in before
        for other in after
    )
