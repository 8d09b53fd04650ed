"""The card's section on the objects, with a picture of their outlines."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from headway.core.arrays import Image
from headway_export.card import as_text
from headway_export.data.dataset import Dataset
from headway_export.objects.discovery import spread
from headway_export.objects.footage import dilate
from headway_export.objects.outline import Outline

PICTURE = "objects.png"
_SHOWN, _SIDE, _GREEN, _BLUE = 8, 160, (0, 255, 0), (0, 160, 255)


def write_objects_section(folder: Path, outlines: Sequence[Outline], data: Dataset) -> str:
    """Draw the outlines into `folder`, and return the section that shows them."""
    clicks = "To choose the objects yourself, point at them in `objects.csv` beside the recordings."
    if not outlines:
        return (
            "## Objects\n\nNo object was outlined, so a subgoal may be judged by the arm alone. "
            f"{clicks} A point serves only if its object is in plain view, and more than a few "
            "pixels wide, as the demonstrations begin.\n\n"
        )
    groups: dict[tuple[str, int], list[Outline]] = {}
    for each in outlines:
        groups.setdefault((each.name, each.camera), []).append(each)
    rows = []
    for own in groups.values():
        shown = [own[n] for n in spread(range(len(own)), _SHOWN)]
        tiles = np.hstack([_drawn(each, data.recordings[each.episode].name) for each in shown])
        rows.append(np.pad(tiles, ((0, 0), (0, (_SHOWN - len(shown)) * _SIDE), (0, 0))))
    (folder / PICTURE).write_bytes(cv2.imencode(".png", np.vstack(rows)[..., ::-1])[1].tobytes())
    lines = "".join(_line(own, data) for own in groups.values())
    return (
        "## Objects\n\nThese outlines are model-labelled: the object in green, and any goal in "
        "blue. Training moved the object about to make failures, so check that the pictures show "
        f"the right thing. {clicks}\n\n{lines}\n"
        f"![Each object, where some demonstrations begin]({PICTURE})\n\n"
    )


def _line(outlines: Sequence[Outline], data: Dataset) -> str:
    first, successes = outlines[0], sum(not demo.failed for demo in data.demos)
    goal = "" if first.goal is None else " and its goal"
    return (
        f"- {as_text(first.name)}{goal}, in {len(outlines)} of {successes} demonstrations, as "
        f"'{as_text(data.bundle.camera_names[first.camera])}' sees them\n"
    )


def _drawn(outline: Outline, episode: str) -> Image:
    drawn = outline.image.copy()
    for mask, colour in ((outline.goal, _BLUE), (outline.mask, _GREEN)):
        if mask is not None:
            grown = dilate(mask, 2).astype(np.uint8)
            edges, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            cv2.drawContours(drawn, edges, -1, colour, 2)
    tile = cv2.resize(drawn, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    tile[:14] = 0
    return cv2.putText(tile, episode[-24:], (2, 11), cv2.FONT_HERSHEY_SIMPLEX, 0.35, _GREEN)
