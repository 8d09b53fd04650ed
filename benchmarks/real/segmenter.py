"""Judge the real sets' runs with the segmenter alone: does the object end at its goal?"""

import argparse
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from benchmarks.real.sets import SPLITS, RealSet
from benchmarks.suite.tables import count, table
from headway.core.arrays import Image
from headway.errors import HeadwayError
from headway.runtime.images import prepare
from headway_export.config import OBJECTS, TrainingConfig
from headway_export.objects.footage import dilate
from headway_export.objects.outline import Outline
from headway_export.objects.segmenter import Segmenter

TOUCHING = 3
"""The pixels between two outlines that touch."""


def is_delivered(image: Image, outline: Outline, segmenter: Segmenter) -> bool:
    """Whether the object touches its goal, or is out of sight, as it is inside one."""
    assert outline.goal is not None
    thing, goal = (
        segmenter.find_again(outline.image, mask, image) for mask in (outline.mask, outline.goal)
    )
    return bool(not thing.any() or (dilate(thing, TOUCHING) & goal).any())


def _row(real: RealSet, cache: Path) -> list[str]:
    trained = real.cached_bundle(cache, TrainingConfig())
    trained.train()
    outline = next((each for each in trained.outlines() if each.goal is not None), None)
    if outline is None:
        return [real.name, "No goal is outlined", ""]
    segmenter = Segmenter(trained.config.segmenter)
    called: dict[str, list[bool]] = {"failure": [], "success": []}
    for run in real.split()[1]:
        [last] = deque(run.frames(run.find_cameras([])), maxlen=1)
        image = prepare(last.images, trained.bundle.cameras, OBJECTS.size)[outline.camera]
        called[run.outcome or "success"].append(is_delivered(image, outline, segmenter))
    return [real.name, *map(count, called.values())]


def main(words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.real.segmenter", description=__doc__
    )
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--sets", nargs="+", choices=SPLITS, default=["peg", "book", "cube"])
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    given = parser.parse_args(words)
    rows = [_row(RealSet(name, tuple(given.data)), given.cache) for name in given.sets]
    print(table("The segmenter, at a run's end", ["", "False successes", "Successes called"], rows))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except HeadwayError as error:
        sys.exit(f"error: {error}")
