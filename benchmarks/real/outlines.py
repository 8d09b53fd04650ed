"""The real sets' outlines: clicks that overrule the segmenter, and the student's agreement."""

from collections.abc import Sequence

import numpy as np

from benchmarks.suite.bundle_cache import CachedBundle
from headway.core.observation import Evidence
from headway.evaluation.metrics import Share
from headway.recordings.clicks import Click
from headway.recordings.episode import Episode
from headway_export.objects.footage import dilate

CLICKS = {
    "peg": ("ep000.mp4", 0.45, 0.69),
    "mint": ("ep019.mp4", 0.54, 0.62),
    "book": ("async_01.mp4", 0.32, 0.49),
    "cube": ("policy0_layout00.mp4", 0.35, 0.67),
}
"""A model-labelled point on each set's object, in the first frame of one demonstration."""


def clicks_of(name: str, demos: Sequence[Episode]) -> list[Click]:
    episode, x, y = CLICKS.get(name, ("", 0, 0))
    return [Click(name, name, each, 0.0, x, y, "") for each in demos if each.name == episode]


def agreement(trained: CachedBundle) -> Share:
    """The outlines on which a head that never saw them finds the object, to within half a patch."""
    held_out, hits = trained.held_out(), []
    for outline in trained.outlines():
        if outline.episode in held_out:
            trace, *_ = held_out[outline.episode]
            seen = next(each for t, each in trace if t >= outline.begins)
            if not isinstance(seen, Evidence) or seen.masks is None:
                continue
            own = seen.masks.object[outline.camera]
            patch = len(outline.mask) // len(own)
            row, column = np.multiply(divmod(int(own.argmax()), len(own)), patch) + patch // 2
            hits.append(bool(dilate(outline.mask, patch // 2)[row, column]))
    return Share.true(hits)
