"""Runs Headway and the baselines on the real sets. docs/figures.md says where they come from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.suite.baselines import baselines
from benchmarks.suite.studio import Shot, Studio
from headway.evaluation.controls import Controls
from headway.evaluation.metrics import Case, Verdict, judge, outline_of
from headway.evaluation.replay import follow
from headway.recordings.discovery import find_episodes
from headway.recordings.episode import Episode
from headway_export.settings import Settings

# The folder and episodes to train on, then those to judge on.
SPLITS = {
    "cube": (("cube/demos", "*"), ("cube/runs", "*")),
    "g1-can": (("g1-can", "10-35"), ("g1-can", "36-43")),
    "cr5-banana": (("cr5-banana", "0-13"), ("cr5-banana", "14-19")),
}
WITH_FAILURES = "cube with 10 failures"
SETS = (*SPLITS, WITH_FAILURES)
CUBE_PARTS = {"Even layouts": "*[02468].mp4", "Odd layouts": "*[13579].mp4"}


@dataclass(frozen=True)
class RealSets:
    root: Path
    data: Path
    tuning: bool
    """Tuning may look at cube's even layouts, and at no other held-out episode."""
    settings: Settings

    @property
    def names(self) -> tuple[str, ...]:
        return ("cube",) if self.tuning else SETS

    def split(self, name: str) -> tuple[list[Episode], list[Episode]]:
        parts = SPLITS["cube" if name == WITH_FAILURES else name]
        demos, judged = (find_episodes([self.data / folder], chosen) for folder, chosen in parts)
        even = [each for each in judged if Path(each.name).match(CUBE_PARTS["Even layouts"])]
        if name == WITH_FAILURES:
            failures = [each for each in even if each.outcome == "failure"]
            added = [failures[n] for n in np.random.default_rng(0).permutation(len(failures))[:10]]
            return demos + added, [each for each in judged if each not in added]
        return demos, even if self.tuning else judged

    def studio(self, name: str) -> Studio:
        return Studio.of(self.root, name.replace(" ", "-"), self.split(name)[0], self.settings)

    def verdicts(self, name: str) -> dict[str, list[Verdict]]:
        studio = self.studio(name)
        profile, others = studio.bundle.profile, baselines(studio)
        columns: dict[str, list[Verdict]] = {monitor: [] for monitor in ("Headway", *others)}
        for episode in self.split(name)[1]:
            seen, failed = studio.see(Shot(episode)), episode.outcome == "failure"
            truth = "failure" if failed else "success"
            verdict = outline_of(episode.name, truth, follow(profile, seen.trace))
            if not failed and name != WITH_FAILURES:
                half = seen.trace[: len(seen.trace) // 2 + 1]
                controls = Controls(half, studio.see(Shot(episode, "held")).trace)
                case = Case(episode.name, seen.trace, controls)
                verdict = judge(case, lambda trace: follow(profile, trace))
            columns["Headway"].append(verdict)
            for monitor, watch in others.items():
                columns[monitor].append(outline_of(episode.name, truth, watch(seen)))
        return columns
