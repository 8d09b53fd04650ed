"""A real set as teachers get it: with some outcomes known, and SuccessVQA tuned on those."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.real.sets import RealSet, is_even
from benchmarks.suite.cache import digest, of_sources
from headway.cli.main import main as headway
from headway.files.outputs import staged
from headway.recordings.episode import Episode
from headway_export.config import TEACHERS

TASKS = {
    "peg": "Put the peg in the cup",
    "mint": "Open the mint tin",
    "cube": "Put the cube in the cup",
}
TUNING_CODE = [f"export_tools/headway_export/{n}" for n in ("teachers/vlm", "augmentation.py")]


@dataclass(frozen=True)
class TeacherSet:
    """A real set. Teachers learn from its demonstrations and even runs. The odd runs judge them."""

    name: str
    folders: tuple[Path, ...]
    cache: Path

    def split(self) -> tuple[list[Episode], list[Episode], list[Episode]]:
        """The demonstrations, the even runs and the odd runs, all with their outcomes."""
        demos, runs = RealSet(self.name, self.folders).split()
        even, odd = ([e for e in runs if is_even(e.name) == side] for side in (True, False))
        return [replace(each, outcome="success") for each in demos], even, odd

    def known(self, good: Sequence[Episode], bad: Sequence[Episode]) -> Path:
        """A folder of these successes and failures, as a user would give them to a teacher."""
        names = digest([each.name for each in good], [each.name for each in bad])
        if not (known := self.cache / "known" / f"{self.name}-{names}").exists():
            with staged(known) as folder:
                folder.mkdir()
                for episode in (*good, *bad):
                    (folder / episode.name).symlink_to(episode.source.path.resolve())
                outcomes = "".join(f"{each.name},{each.outcome}\n" for each in (*good, *bad))
                (folder / "episodes.csv").write_text(f"episode,outcome\n{outcomes}")
                pairs = "".join(f"{one.name},{other.name}\n" for one, other in product(good, bad))
                (folder / "preferences.csv").write_text(f"better,worse\n{pairs}")
        return known

    def tuned(self, known: Path) -> str:
        """What follows --teacher for SuccessVQA, after `headway tune` with its defaults."""
        code = digest(TASKS[self.name], TEACHERS, of_sources(*TUNING_CODE))
        if not (path := Path(f"{known}-{code}.safetensors")).exists():
            with redirect_stdout(sys.stderr):
                if headway(["tune", str(known), "--task", TASKS[self.name], "--out", str(path)]):
                    sys.exit(2)
        return f"successvqa:tuned={path}"


def by_outcome(episodes: Sequence[Episode]) -> tuple[list[Episode], list[Episode]]:
    shuffled = [episodes[n] for n in np.random.default_rng(0).permutation(len(episodes))]
    good, bad = ([e for e in shuffled if e.outcome == kind] for kind in ("success", "failure"))
    return good, bad


def accuracy(episodes: Sequence[Episode], calls: Sequence[str]) -> str:
    """Balanced accuracy, with the successes and the failures that were got right."""
    good, bad = (
        [call == kind for each, call in zip(episodes, calls, strict=True) if each.outcome == kind]
        for kind in ("success", "failure")
    )
    return f"{(np.mean(good) + np.mean(bad)) / 2:.3f} ({sum(good)}, {sum(bad)})"
