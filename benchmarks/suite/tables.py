"""The results as Markdown tables, with 95% confidence intervals in brackets."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import get_args

import numpy as np

from benchmarks.suite import episode_sets
from benchmarks.suite.other_tasks import OtherTaskResult
from benchmarks.suite.results import EpisodeResult
from headway.evaluation.metrics import calibration_error
from headway.sim.take import Fault
from headway.sim.tasks import COMPOSITIONS, LONG

ALARMING = ("Headway", "With joints", "Time-out", "Nav2")
CALLING = ("Headway", "With joints", "Clock", "One frame")


def count(flags: Sequence[bool]) -> str:
    return f"{sum(flags)}/{len(flags)}"


def share(flags: Iterable[bool]) -> str:
    """A count with its total and Wilson's interval."""
    found = list(flags)
    hits, total = sum(found), len(found)
    if not total:
        return ""
    middle, reach = hits + 1.92, 1.96 * np.sqrt(hits * (total - hits) / total + 0.96)
    low, high = (abs(100 * (middle + sign * reach) / (total + 3.84)) for sign in (-1, 1))
    return f"{hits}/{total} [{low:.0f}-{high:.0f}%]"


def estimate(values: Sequence[float], statistic: Callable[..., float], digits: int = 2) -> str:
    """A statistic with its bootstrap interval."""
    if not values:
        return ""
    draws = np.random.default_rng(0).choice(values, (1000, len(values)))
    low, high = np.quantile([statistic(draw) for draw in draws], [0.025, 0.975], method="nearest")
    return f"{statistic(values):.{digits}f} [{low:.{digits}f}-{high:.{digits}f}]"


def table(title: str, header: Sequence[str], cells: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *cells]
    return f"\n### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def tasks(results: Sequence[EpisodeResult]) -> str:
    def line(label: str, some: Sequence[EpisodeResult]) -> list[str]:
        good, bad = ([r for r in some if r.truly_succeeded == kind] for kind in (True, False))
        right = (
            np.mean([r.called_success for r in good]),
            np.mean([not r.called_success for r in bad]),
        )
        return [
            label,
            f"{np.mean([r.order for r in good]):.3f}",
            f"{np.mean(right):.3f}",
            *(
                count(flags)
                for flags in (
                    [r.delay is not None for r in bad],
                    [r.ever_succeeded for r in bad],
                    [r.alarmed for r in good],
                )
            ),
        ]

    own = [r for r in results if r.monitor == "Headway"]
    names = dict.fromkeys(r.task for r in own)
    cells = [*(line(name, [r for r in own if r.task == name]) for name in names), line("all", own)]
    header = ["Task", "Order", "Balanced accuracy", "Failures found", "False successes"]
    return table("Tasks", [*header, "Successes alarmed"], cells)


def faults(results: Sequence[EpisodeResult], pauses: Mapping[str, float]) -> str:
    def cell(some: Sequence[EpisodeResult]) -> str:
        return share(r.delay is not None for r in some)

    def delays(some: Sequence[EpisodeResult]) -> list[float]:
        return [np.inf if r.delay is None else r.delay for r in some]

    cells = []
    for group in (*get_args(Fault), *(f"near_miss {gap}" for gap in episode_sets.GAPS)):
        of = {
            n: [r for r in results if r.monitor == n and r.group.startswith(group)]
            for n in ALARMING
        }
        if own := of["Headway"]:
            allowed = (
                np.median([2 * pauses[r.task] for r in own]) if group in ("freeze", "dither") else 1
            )
            causes = Counter(r.cause for r in own if r.cause).most_common(1)
            medians = [f"{cell(of[n])}, {np.median(delays(of[n])):.1f} s" for n in ALARMING[1:]]
            delay = estimate(delays(own), np.median, 1)
            cause = causes[0][0] if causes else ""
            cells.append([group, cell(own), delay, f"{allowed:.1f}", cause, *medians])
    header = ["Fault", "Found", "Median delay, s", "Target, s", "Usual cause", *ALARMING[1:]]
    return table("Faults", header, cells)


def false_alarms(results: Sequence[EpisodeResult]) -> str:
    def line(label: str, group: str, *, composed: bool = False) -> list[str]:
        some = [r for r in results if r.group == group and (r.task in COMPOSITIONS) == composed]
        return [label, *(share(r.alarmed for r in some if r.monitor == n) for n in ALARMING)]

    changes = (*episode_sets.SIMULATED_CHANGES, *episode_sets.IMAGE_CHANGES)
    cells = [line("none", "success"), *(line(name, name) for name in changes)]
    cells.append(line("none, in a composition", "success", composed=True))
    text = table("Successes with any alarm", ["Change", *ALARMING], cells)
    if drawn := [r.alarmed for r in results if r.monitor == "Calibrated"]:
        # The draws share their test episodes, so the interval resamples episodes.
        episodes = np.reshape(drawn, (-1, episode_sets.DRAWS)).mean(axis=1).tolist()
        text += (
            f"\nAfter `calibrate`, over {episode_sets.DRAWS} draws on {len(episodes)} successes: "
            f"{estimate(episodes, np.mean, 3)}.\n"
        )
    return text


def successes(results: Sequence[EpisodeResult]) -> str:
    def column(monitor: str) -> list[str]:
        own = [r for r in results if r.monitor == monitor]
        stated = np.array([(r.probability, r.truly_succeeded) for r in own])
        error = estimate(range(len(own)), lambda n: calibration_error(*stated[list(n)].T), 3)
        return [
            share(r.called_success for r in own if r.truly_succeeded),
            share(r.ever_succeeded for r in own if not r.truly_succeeded),
            error,
        ]

    labels = ["Successes called", "Failures ever called a success", "Calibration error"]
    return table("Success", ["", *CALLING], zip(labels, *map(column, CALLING), strict=True))


def memory(results: Sequence[EpisodeResult]) -> str:
    cells = []
    for tasks, label in ((LONG, "Long task"), (COMPOSITIONS, "Compositions")):
        for kind, succeeded in (
            ("successes", {True}),
            ("failures", {False}),
            ("all", {True, False}),
        ):
            line = [f"{label}, {kind}"]
            for monitor in ("Headway", "Memory off"):
                some = [r for r in results if r.monitor == monitor and r.task in tasks]
                some = [r for r in some if r.truly_succeeded in succeeded]
                errors = [r.progress_error for r in some]
                line += [share(r.subgoals_right for r in some), estimate(errors, np.mean, 3)]
            some = [r for r in results if r.monitor == "By progress" and r.task in tasks]
            line += [share(r.subgoals_right for r in some if r.truly_succeeded in succeeded)]
            cells += [line] * any(line[1:])
    header = ["", "Subgoals right", "Progress error", "Memory off: right", "Memory off: error"]
    header += ["By progress alone: right"]
    covered = np.mean([r.covered for r in results if r.monitor == "Headway"])
    note = f"\nOver all tasks, {covered:.0%} of readings are within twice their uncertainty.\n"
    return table("Memory", header, cells) + note


def other_tasks(results: Sequence[OtherTaskResult]) -> str:
    cells = [
        [label, share(r.ever_succeeded for r in some), share(r.ends_blind for r in some)]
        for label, same in (("Another task in the same scene", True), ("Another robot", False))
        if (some := [r for r in results if r.same_scene == same])
    ]
    return table("Other videos", ["", "Ever a success", "Blind at the end"], cells) if cells else ""
