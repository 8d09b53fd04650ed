"""A task's subgoals: the data's own, or the stages into which its scenes fall."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from headway.core.arrays import Array
from headway.core.profile import Subgoal
from headway.runtime.backends.network import Network
from headway.runtime.bundle import Bundle
from headway.runtime.memory_bank import MemoryBank
from headway.runtime.plans.example_images import pictured_subgoals
from headway_export.config import DATA, TrainingConfig
from headway_export.data.episode_stats import EpisodeStats

log = logging.getLogger(__name__)

FINISHED = "finished"
"""The last subgoal's name, where nothing says what it is."""


def marked_subgoals(stats: Sequence[EpisodeStats]) -> tuple[Subgoal, ...]:
    """The subgoals that most marked episodes share, each at its median share of the work."""
    if partly := [each.episode for each in stats if each.episode.partly_marked]:
        log.warning(
            "Ignoring the subgoal marks of %d episode(s), such as %s, as some subgoals have none. "
            "Mark the rest in `headway review --serve`.",
            *(len(partly), partly[0].name),
        )
    marked = [each for each in stats if each.marks]
    if not marked:
        return ()
    sequences = [tuple(name for name, _ in each.marks) for each in marked]
    names, count = Counter(sequences).most_common(1)[0]
    if count < len(stats):
        log.warning(
            "Only %d of %d episodes mark the subgoals %s. The others are taken to keep their pace.",
            *(count, len(stats), ", ".join(names)),
        )
    shares = [
        [(t - each.begins) / (each.done - each.begins) for _, t in each.marks]
        for each, sequence in zip(marked, sequences, strict=True)
        if sequence == names
    ]
    return spaced_subgoals(names, np.median(shares, axis=0)[:-1])


def spaced_subgoals(names: Sequence[str], shares: Array) -> tuple[Subgoal, ...]:
    """Subgoals at the progress `shares`, which leave out the last one's, kept a little apart."""
    # Marks can fall in the idle ends, or together. Each subgoal still needs room of its own.
    spans = np.diff([0, *shares.clip(0, 1), 1]).clip(min=0.03)
    levels = np.cumsum(spans) / spans.sum()
    return tuple(Subgoal(n, round(float(level), 3)) for n, level in zip(names, levels, strict=True))


def choose_subgoals(
    bundle: Bundle,
    network: Network,
    bank: MemoryBank,
    config: TrainingConfig,
    proposed: Sequence[str] = (),
    placed: tuple[Subgoal, ...] = (),
) -> tuple[tuple[Subgoal, ...], str]:
    """The bundle's subgoals, and where they came from, in words for the card.

    The user's come first, then the data's, a teacher's, and last those that the network finds.
    A teacher may have `proposed` names, and `placed` them too.
    """
    scenes = bank.patches.reshape(len(bank.patches), -1), bank.progress
    wanted, found = config.subgoals, bundle.profile.subgoals
    if proposed and not wanted and not found:
        if placed:
            return placed, "model-labelled: a teacher named and placed them"
        cut = discover_subgoals(*scenes, len(proposed))
        named = (Subgoal(name, each.progress) for name, each in zip(proposed, cut, strict=True))
        return tuple(named), "model-labelled: a teacher named them, and the network placed them"
    if any(wanted.values()):
        *earlier, last = wanted
        shown = pictured_subgoals({n: wanted[n] for n in earlier}, bundle, network)
        return (*shown, Subgoal(last, 1.0)), "placed by the network from example images"
    source = "model-labelled: the segmenter saw them happen to the objects"
    if config.base or bundle.profile.checkpoints or len(found) == 1:
        source = "those of the adapted bundle" if config.base else "marked in the data"
    if not found or len(wanted) not in (0, len(found)):
        if bundle.profile.checkpoints:
            log.warning(
                "The %d --subgoal name(s) replace the %d marked subgoals with stages of progress, "
                "which an empty hand completes. To keep the marks, give a name for each.",
                *(len(wanted), len(found)),
            )
        found = discover_subgoals(*scenes, len(wanted))
        source = "model-labelled"
    names = wanted or [subgoal.name for subgoal in found]
    return tuple(replace(each, name=n) for n, each in zip(names, found, strict=True)), source


def discover_subgoals(scenes: Array, progress: Array, count: int = 0) -> tuple[Subgoal, ...]:
    """Cut the task where its scenes change most, into `count` stages if that is given.

    `scenes` has a row of features a frame.
    """
    bins = DATA.subgoal_bins
    step = np.minimum(progress * bins, bins - 1).astype(int)
    seen = np.unique(step)
    means = np.array([scenes[step == each].mean(axis=0) for each in seen])
    means = means[np.abs(np.arange(bins)[:, None] - seen).argmin(axis=1)]
    spread = {
        (a, b): float(np.square(means[a:b] - means[a:b].mean(axis=0)).sum())
        for a, b in combinations(range(bins + 1), 2)
        if b - a >= min(DATA.shortest_subgoal, bins // max(count, 1))
    }

    def cost(cuts: tuple[int, ...]) -> float:
        stages = pairwise((0, *cuts, bins))
        penalty = DATA.subgoal_gain * spread[0, bins] * len(cuts)
        return penalty + sum(spread.get(stage, np.inf) for stage in stages)

    numbers = [count - 1] if count else range(1, DATA.most_subgoals)
    cuts = min((c for n in numbers for c in combinations(range(1, bins), n)), key=cost)
    stages = (Subgoal(f"{cut / bins:.0%} done", cut / bins) for cut in cuts)
    return *stages, Subgoal(FINISHED, 1.0)
