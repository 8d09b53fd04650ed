"""Tune SuccessVQA with its defaults, and judge it on the odd runs, with its paper's three tests.

Viewpoint and distractors are edits of the image, not new shots.
"""

import argparse
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from benchmarks.teachers.sets import TASKS, TeacherSet, accuracy, by_outcome, print_table
from headway.core.arrays import Image
from headway_export.labelling.labeller import Labeller
from headway_export.labelling.scale import Scale
from headway_export.teachers import Clip, Goal
from headway_export.teachers.clips import take_clip
from headway_export.teachers.registry import load_teacher

LABELLED = 20
"""The most episodes of each outcome that are tuned on."""
HEADER = ("Tuned on", "Judged", "Unseen", "Rephrased", "Viewpoint", "Distractors")
REPHRASED = {
    "peg": "Stand the red cylinder inside the purple beaker",
    "mint": "Flip up the lid of the metal box",
    "cube": "Drop the block into the mug",
}


def viewpoint(image: Image, rng: np.random.Generator) -> Image:
    """Each corner moves by up to 8% of the image."""
    size = np.array(image.shape[1::-1])
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    moved = corners + rng.uniform(-0.08, 0.08, (4, 2)) * size
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    return cv2.warpPerspective(image, matrix, size.tolist(), borderMode=cv2.BORDER_REFLECT)


def distractors(image: Image, rng: np.random.Generator) -> Image:
    """Four striped balls of any colour, each a tenth of the image high, in its lower half."""
    rows, columns = np.indices(image.shape[:2]) / len(image)
    for _ in range(4):
        row, column = rng.uniform(0.5, 0.95), rng.uniform(0, columns.max())
        inside = np.hypot(rows - row, columns - column) < 0.05
        stripes = np.outer(0.8 + 0.2 * np.sin(200 * rows[inside]), rng.uniform(30, 255, 3))
        image = image.copy()
        image[inside] = stripes
    return image


def edited(clip: Clip, edit: Callable[[Image, np.random.Generator], Image]) -> Clip:
    """The clip, with all its frames edited in the same way."""
    seed = zlib.crc32(clip.episode.encode())
    return replace(clip, images=[edit(each, np.random.default_rng(seed)) for each in clip.images])


def rows(real: TeacherSet) -> Iterator[list[str]]:
    demos, even, odd = real.split()
    good, bad = (kind[:LABELLED] for kind in by_outcome(demos + even))
    labeller = Labeller(load_teacher(real.tuned(real.known(good, bad))), (), Goal())
    clips = [take_clip(each) for each in odd]

    def score(shown: list[Clip], words: str = TASKS[real.name]) -> str:
        votes = (Scale().vote(labeller.judge(clip, Goal(words))) for clip in shown)
        return accuracy(odd, ["success" if vote > 0 else "failure" for vote in votes])

    yield [
        f"{len(good)}, {len(bad)}",
        ", ".join(str(len(kind)) for kind in by_outcome(odd)),
        score(clips),
        score(clips, REPHRASED[real.name]),
        *(score([edited(clip, edit) for clip in clips]) for edit in (viewpoint, distractors)),
    ]


if __name__ == "__main__":
    print_table(argparse.ArgumentParser(description=__doc__), HEADER, rows)
