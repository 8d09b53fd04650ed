"""Replays each episode through the head and the memory bank that are without its fold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rich.progress import Progress

from headway.core.calibration import Trace, Versions
from headway.core.observation import Evidence, Observation
from headway.runtime.backends.network import Network
from headway.runtime.backends.onnx_runtime import on_cpu
from headway.runtime.bundle import Bundle
from headway.runtime.images import thumbnail
from headway.runtime.memory_bank import MemoryBank
from headway.runtime.observer import EVERYWHERE, evidence_of
from headway_export.data.demonstration import Demonstration, joints_of
from headway_export.export.bank_graph import bank_graph
from headway_export.export.onnx_graphs import with_values
from headway_export.heads.cross_validation import Fold
from headway_export.parallel import run_all
from headway_export.refining.episodes import Split


def replay_held_out(
    split: Split,
    old: Bundle,
    graph: bytes,
    bank: MemoryBank,
    folds: Sequence[Fold],
    bar: Progress,
) -> dict[int, Versions]:
    def held_out(number: int, fold: Fold) -> tuple[Bundle, Network]:
        head = with_values(graph, shares=np.eye(len(folds))[[number]], scenes=fold.scenes)
        others = [each.demo for each in split.episodes.values() if each.fold != number]
        bundle = replace(old, joints=old.joints and (joints_of(others) or old.joints))
        return bundle, on_cpu(head + bank_graph(bank.without(fold.episodes), old.size))

    models = [held_out(*each) for each in enumerate(folds)]
    spares = [[number] for number, camera in enumerate(old.cameras) if camera.spare]

    def replay(number: int) -> Versions:
        own, label = split.episodes[number], split.labels.get(number)
        losses = [[], *([] if own.demo.failed else spares)]
        whole, *others = (_trace(own.demo, *models[own.fold], lost) for lost in losses)
        if label and own.fingerprint not in old.trained_on:
            pairs = zip(whole, label.run.trace, strict=True)
            whole = [(t, _steadied(seen, before)) for (t, seen), (_, before) in pairs]
        return [whole, *others]

    numbers = list(split.episodes)
    return dict(zip(numbers, run_all(replay, numbers, bar, "Replaying"), strict=True))


def _steadied(seen: Observation, before: Observation) -> Observation:
    """The evidence, with half of its progress from the old heads, which never saw the run either.

    One head alone loses track of a success far more often than a bundle's five, and that one run
    would then set the stall limit.
    """
    assert isinstance(seen, Evidence)
    assert isinstance(before, Evidence)
    progress = np.sqrt(seen.progress * before.progress) + 1e-12
    return replace(seen, progress=progress / progress.sum())


def _trace(demo: Demonstration, bundle: Bundle, network: Network, lost: Sequence[int]) -> Trace:
    """The evidence in an episode's sampled frames. `lost` numbers the cameras to do without."""
    trace: list[tuple[float, Evidence]] = []
    unseen = dict.fromkeys(lost, EVERYWHERE)
    for number, (t, views) in enumerate(zip(demo.times, demo.views.copy(), strict=True)):
        views[list(lost)] = 0
        state = demo.joints[number] if demo.joints else None
        seen = evidence_of(network(views), views, thumbnail(views), bundle, state, unseen)
        trace.append((t, replace(seen, views=None)))
    return trace
