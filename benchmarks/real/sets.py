"""The real sets, and how each is split. docs/figures.md says where they come from."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.real.outlines import clicks_of
from benchmarks.suite.bundle_cache import CachedBundle
from headway.errors import HeadwayError
from headway.recordings.discovery import find_episodes
from headway.recordings.episode import Episode
from headway_export.config import TrainingConfig

WITH_FAILURES = ("peg", "mint", "book", "cube")
"""The sets that have enough failures for a figure, and are pooled."""
_OTHERS = ("broccoli", "dishwasher", "laundry", "rope", "rope_wrist")
# The folder and episodes to train on, then those to judge on.
SPLITS = {
    **{name: ((f"{name}/demos", "*"), (f"{name}/runs", "*")) for name in WITH_FAILURES + _OTHERS},
    "g1-can": (("g1-can", "10-35"), ("g1-can", "36-43")),
    "cr5-banana": (("cr5-banana", "0-13"), ("cr5-banana", "14-19")),
}


def is_even(name: str) -> bool:
    """Whether the last number in an episode's name is even. Tuning sees only those runs."""
    return int(re.findall(r"\d+", name.removesuffix(".mp4"))[-1]) % 2 == 0


@dataclass(frozen=True)
class RealSet:
    """A set of real recordings, and how much of it to train on."""

    name: str
    folders: tuple[Path, ...]
    """The folders in which to look for the set."""
    demos: int | None = None
    """How many of its demonstrations to train on; None for all."""
    failures: int = 0
    """How many of its even failures to train on too. They are then not judged."""
    unmarked: bool = False
    """Whether those failures pass for demonstrations."""
    clicked: bool = False
    """Whether to point the segmenter at the object."""

    def split(self) -> tuple[list[Episode], list[Episode]]:
        """The episodes to train on, and those to judge on."""
        root = next((each for each in self.folders if (each / self.name).is_dir()), None)
        if root is None:
            raise HeadwayError(f"No folder given has {self.name}. See docs/figures.md#data.")
        demos, runs = (find_episodes([root / part], chosen) for part, chosen in SPLITS[self.name])
        failures = [each for each in runs if each.outcome == "failure" and is_even(each.name)]
        added = _sample(failures, self.failures)
        given = [replace(e, outcome=None, onset=None) for e in added] if self.unmarked else added
        return _sample(demos, self.demos) + given, [each for each in runs if each not in added]

    def cached_bundle(self, cache: Path, config: TrainingConfig) -> CachedBundle:
        demos = self.split()[0]
        config = replace(config, clicks=clicks_of(self.name, demos)) if self.clicked else config
        return CachedBundle.of(cache, self.name, demos, config)


def _sample(episodes: list[Episode], count: int | None) -> list[Episode]:
    return [
        episodes[n] for n in sorted(np.random.default_rng(0).permutation(len(episodes))[:count])
    ]
