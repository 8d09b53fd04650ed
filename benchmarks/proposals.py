"""How far the review's proposed marks lie from the true ones, beside a share of the length."""

import argparse
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice
from pathlib import Path

import numpy as np

from benchmarks.suite.simulated import Suite
from headway.recordings.discovery import find_episodes
from headway.recordings.episode import Episode
from headway.review.proposals import Marked, propose
from headway.review.thumbnails import Thumbnails

Method = Callable[[Marked, Sequence[Marked]], dict[str, float]]
SIMULATED = 10
"""The demonstrations of a simulated task."""
DRAWS = 10
"""The most sets of marked episodes that each episode is tried with."""


def same_share(episode: Marked, references: Sequence[Marked]) -> dict[str, float]:
    """The baseline: each mark at the median share of the length that it has in the references."""
    seconds = episode.thumbnails.seconds
    return {
        name: seconds * float(np.median([r.marks[name] / r.thumbnails.seconds for r in references]))
        for name in references[0].marks
    }


def read(episode: Episode) -> Marked:
    thumbnails = Thumbnails()
    deque(thumbnails.tee(episode.frames(episode.source.cameras)), 0)
    return Marked(thumbnails, dict(episode.subgoals))


def errors(method: Method, episodes: Sequence[Marked], marked: int) -> Iterator[list[float]]:
    """How far each proposal is off, for each episode and set of marked others, in seconds."""
    for number, episode in enumerate(episodes):
        others = [*episodes[number + 1 :], *episodes[:number]]
        for references in islice(combinations(others, marked), DRAWS):
            proposed = method(episode._replace(marks={}), references)
            yield [abs(proposed.get(name, np.inf) - t) for name, t in episode.marks.items()]


def report(title: str, found: Sequence[Episode]) -> None:
    episodes = [read(each) for each in found if each.subgoals and each.outcome != "failure"]
    methods: dict[str, Method] = {"Proposed": propose, "Same share": same_share}
    print(f"\n{title}: {len(episodes)} episodes of {len(episodes[0].marks)} subgoals\n")
    print(
        "| Marked | Method | Marks | Withheld | Median | Worst | In 0.5 s | In 1 s | All in 1 s |"
    )
    print("| --- " * 9 + "|")
    for marked in sorted({1, min(4, len(episodes) - 1)}):
        for name, method in methods.items():
            off = np.array(list(errors(method, episodes, marked)))
            print(
                f"| {marked} | {name} | {off.size} | {np.isinf(off).sum()} "
                f"| {np.median(off):.2f} s | {off[np.isfinite(off)].max():.1f} s "
                f"| {np.mean(off <= 0.5):.0%} | {np.mean(off <= 1):.0%} "
                f"| {np.mean(off.max(axis=1) <= 1):.0%} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.proposals", description=__doc__)
    parser.add_argument("data", type=Path, nargs="*", help="marked recordings of one task")
    parser.add_argument("--simulated", metavar="TASK", help="a simulated task, such as long")
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    arguments = parser.parse_args()
    if arguments.data:
        report(", ".join(map(str, arguments.data)), find_episodes(arguments.data))
    if task := arguments.simulated:
        renders = Suite(arguments.cache, "tuning", quick=False).renders(task)
        demos = [render for group, render in renders if group == "demo"][:SIMULATED]
        for render in demos:
            render.ensure()
        report(task, [each.episode for each in demos if each.as_meant])


if __name__ == "__main__":
    main()
