"""How far a monitor's subgoals are from their marks."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from statistics import median
from typing import Any, NamedTuple

from headway.core.profile import Profile
from headway.core.reading import Reading
from headway.evaluation.config import EVALUATION

Marks = Sequence[tuple[str, float]]
HEADER = ("Subgoal", "On time", "Median error (s)", "Worst (s)", "Passes")


class SubgoalErrors(NamedTuple):
    """One subgoal's error in each episode that marks it: seconds late, or infinite if never."""

    name: str
    seconds: list[float]
    tolerance: float

    @property
    def on_time(self) -> int:
        return sum(abs(each) <= self.tolerance for each in self.seconds)

    @property
    def passes(self) -> bool:
        return self.on_time >= EVALUATION.least_on_time * len(self.seconds)

    @property
    def row(self) -> list[str]:
        """Its cells under `HEADER`."""
        worst = max(self.seconds, key=abs)
        typical, side = median(map(abs, self.seconds)), "early" if worst < 0 else "late"
        return [
            self.name,
            f"{self.on_time} of {len(self.seconds)} within {self.tolerance:.1f} s",
            "never done" if typical == inf else f"{typical:.1f}",
            "never done" if worst == inf else f"{abs(worst):.1f} {side}",
            "yes" if self.passes else "no",
        ]

    @property
    def as_json(self) -> dict[str, Any]:
        errors = [None if each == inf else round(each, 3) for each in self.seconds]
        return {
            "name": self.name,
            "tolerance": self.tolerance,
            "on_time": {"count": self.on_time, "of": len(errors)},
            "errors": errors,
        }


def episode_errors(readings: Sequence[Reading], marks: Marks) -> dict[str, float]:
    """For each mark, the worst error of any `subgoal_done`, since a controller acts on each."""
    done = [event for each in readings for event in each.events if event.kind == "subgoal_done"]
    return {
        name: max((event.t - t for event in done if event.cause == name), key=abs, default=inf)
        for name, t in marks
    }


def subgoal_errors(
    profile: Profile, episodes: Iterable[Mapping[str, float]]
) -> list[SubgoalErrors]:
    """The errors of each of the profile's subgoals that any of the `episode_errors` has."""
    seconds, share = EVALUATION.subgoal_tolerance
    tolerance, episodes = round(min(seconds, share * profile.duration), 1), list(episodes)
    errors = (
        SubgoalErrors(s.name, [each[s.name] for each in episodes if s.name in each], tolerance)
        for s in profile.subgoals
    )
    return [each for each in errors if each.seconds]
