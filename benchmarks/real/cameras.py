"""Judge the real sets' runs, successes and failures, under each disturbance of the camera."""

import argparse
import hashlib
import sys
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.real.disturbances import BLINDING, CROPPING, PARTIAL, UNDONE, Change
from benchmarks.real.sets import SPLITS, WITH_FAILURES, RealSet, is_even
from benchmarks.suite.tables import table
from benchmarks.suite.workers import worker_pool
from headway.core.arrays import Views
from headway.errors import HeadwayError
from headway.evaluation.metrics import Verdict, basic_verdict, summarise
from headway.evaluation.replay import follow, observe
from headway.runtime.backends.network import Network, NetworkOutput
from headway.runtime.bundle import open_bundle
from headway_export.config import TrainingConfig

CHANGES: dict[str, Change] = {
    "None": lambda frames, _: iter(frames),
    **UNDONE,
    **CROPPING,
    **PARTIAL,
    **BLINDING,
}
HEADER = (
    *("", "Successes with a stall or failure", "Successes called", "Failures found"),
    *("False successes", "Blind at the end"),
)
Results = dict[str, list[tuple[Verdict, str | None]]]
"""For each disturbance and run: the verdict, and the cause of any blindness at the end."""


class _Remembering(Network):
    """A network that runs once on each view, as the disturbances leave many frames alike."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._known: dict[bytes, NetworkOutput] = {}

    def __call__(self, views: Views) -> NetworkOutput:
        if (key := hashlib.sha256(views.tobytes()).digest()) not in self._known:
            self._known[key] = self._network(views)
        return self._known[key]

    def close(self) -> None:
        self._known.clear()


def disturb(real: RealSet, cache: Path, names: Sequence[str], tuning: bool, most: int) -> Results:
    trained = real.cached_bundle(cache, TrainingConfig())
    trained.train()
    bundle, network = open_bundle(trained.folder)
    runs = [each for each in real.split()[1] if is_even(each.name) == tuning]
    results: Results = {name: [] for name in names}
    for failed in (False, True):
        kind = [each for each in runs if (each.outcome == "failure") == failed]
        for number in np.random.default_rng(0).permutation(len(kind))[:most]:
            run = kind[number]
            frames = list(run.frames(run.find_cameras([]), joints=True))
            remembering = _Remembering(network)
            for name in names:
                changed = CHANGES[name](
                    frames, np.random.default_rng(zlib.crc32(run.name.encode()))
                )
                readings = follow(bundle.profile, observe(changed, bundle, remembering))
                verdict = basic_verdict(run.name, run.outcome or "success", readings, run.onset)
                results[name].append((verdict, readings[-1].cause if readings[-1].blind else None))
    return results


def row(name: str, judged: Sequence[tuple[Verdict, str | None]]) -> list[str]:
    figures = summarise([verdict for verdict, _ in judged])
    good = [verdict for verdict, _ in judged if verdict.truth == "success"]
    alarmed = sum(verdict.alarm_at is not None for verdict in good), len(good)
    shares = alarmed, figures.successes_called, figures.failures_found, figures.false_successes
    causes = Counter(cause for _, cause in judged if cause).most_common()
    blind = ", ".join(f"{count} `{cause}`" for cause, count in causes)
    return [name, *(f"{hits}/{of}" for hits, of in shares), blind]


def main(words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real.cameras", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--sets", nargs="+", choices=SPLITS, default=list(WITH_FAILURES))
    parser.add_argument("--only", nargs="+", choices=CHANGES, default=list(CHANGES), metavar="NAME")
    parser.add_argument("--tuning", action="store_true", help="judge the even runs, not the odd")
    parser.add_argument("--most", type=int, help="the successes, and failures, to draw from a set")
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    given = parser.parse_args(words)
    sets = [RealSet(name, tuple(given.data)) for name in given.sets]
    work = partial(
        disturb, cache=given.cache, names=given.only, tuning=given.tuning, most=given.most
    )
    with worker_pool() as pool:
        results = list(pool.map(work, sets))
    rows = (row(name, [run for each in results for run in each[name]]) for name in given.only)
    print(table(f"{', '.join(given.sets)} together", list(HEADER), rows))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except HeadwayError as error:
        sys.exit(f"error: {error}")
