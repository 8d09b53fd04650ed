"""Have each teacher label a small pile with no known outcome, and judge it on the odd runs."""

import argparse
import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from benchmarks.teachers.sets import TASKS, TeacherSet, accuracy, by_outcome
from headway.evaluation.metrics import order
from headway.recordings.episode import Episode
from headway_export.labelling.audit import audit
from headway_export.labelling.labeller import Labeller
from headway_export.teachers import Goal
from headway_export.teachers.clips import take_clip
from headway_export.teachers.registry import load_teacher
from headway_export.teachers.vlm.chat import CPU_MODEL

SUCCESSES, FAILURES, FRAMES = 12, 8, 4
KNOWN = JUDGED = 8
"""Of each outcome: the pile's episodes that some teachers learn from, and the odd runs."""
SMALL = f"model={CPU_MODEL},size=256"
HEADER = ("Teacher", "Order", "Accuracy", "Audit")


def rows(real: TeacherSet) -> Iterator[list[str]]:
    good, bad = _pile(real)
    pile = [replace(each, outcome=None) for each in good + bad]
    judged = [each for kind in by_outcome(real.split()[2]) for each in kind[:JUDGED]]
    clips = [take_clip(each, frames=FRAMES) for each in judged]
    known = real.known(good[:KNOWN], bad[:KNOWN])
    other = replace(real, name="mint" if real.name == "peg" else "peg")
    source = other.known(*(kind[:KNOWN] for kind in _pile(other)))

    def row(title: str, words: str, *, shown: bool = False) -> list[str]:
        goal = Goal(TASKS[real.name], [take_clip(e).images[-1] for e in good[:KNOWN] if shown])
        labeller = Labeller(load_teacher(words), pile, goal, frames=FRAMES)
        found = audit(title, labeller.label(Progress(disable=True)))
        opinions = [labeller.judge(clip, goal) for clip in clips]
        curves = [
            o.progress for e, o in zip(judged, opinions, strict=True) if e.outcome == "success"
        ]
        orders = [order(curve) for curve in curves if curve]
        # An abstention votes 0, and counts as wrong.
        votes = np.sign([found.scale.vote(each) for each in opinions])
        right = accuracy(judged, [{1: "success", -1: "failure"}.get(vote, "") for vote in votes])
        return [title, f"{np.mean(orders):.2f}" if orders else "", right, found.problem or "passed"]

    yield row("preferences", f"preferences:file={known}/preferences.csv")
    yield row("rank2reward", f"rank2reward:experts={known}")
    yield row("pearl", f"pearl:source={source},file={source}/preferences.csv")
    yield row("similarity, to the text", "similarity")
    yield row("similarity, to images", "similarity", shown=True)
    yield row("successvqa, tuned", real.tuned(known))
    for name in ("successvqa", "topreward", "gvl"):
        yield row(name, f"{name}:{SMALL}")
    yield row("rlvlmf", f"rlvlmf:{SMALL},pairs=1")


def _pile(real: TeacherSet) -> tuple[list[Episode], list[Episode]]:
    demos, even, _ = real.split()
    good, bad = by_outcome(demos + even)
    return good[:SUCCESSES], bad[:FAILURES]


def main() -> None:
    """Print each row at once, as the next may take minutes. A run resumes from its cache."""
    parser = argparse.ArgumentParser("python -m benchmarks.teachers", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the real sets")
    parser.add_argument("--sets", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    arguments = parser.parse_args()
    os.environ["HEADWAY_CACHE"] = str(arguments.cache)
    logging.getLogger().setLevel(logging.ERROR)
    print(f"| Set | {' | '.join(HEADER)} |\n| --- |{' --- |' * len(HEADER)}")
    for name in arguments.sets:
        for row in rows(TeacherSet(name, tuple(arguments.data), arguments.cache)):
            print(f"| {name} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
