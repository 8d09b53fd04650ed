"""The stages of peg and book, model-labelled from strips of their frames.

`lifted` means that the object is in the hand and off its support. Every failure of both sets ends
with an empty hand and the object outside its goal, so at its end no stage is done.
"""

from dataclasses import replace
from pathlib import Path

from headway.recordings.episode import Episode

PEG = (("lifted", 2.1), ("placed", 3.15))
"""Its demonstrations all keep one timing, to within the 0.15 s between the frames looked at."""
PEGS_LIFTED = {f"ep{number:03}.mp4" for number in (3, 9, 11, 17, 74, 131, 160, 164, 165)}
"""The failures that do lift the peg before they lose it. In the others, the hand stays empty."""
BOOK = {
    "async_01": (12.8, 16.3),
    "async_02": (7.7, 11.6),
    "async_03": (7.0, 10.7),
    "async_06": (6.3, 9.9),
    "async_08": (7.0, 10.9),
    "async_12": (6.6, 10.5),
    "ours_01": (7.9, 13.5),
    "ours_07": (6.6, 11.2),
    "ours_08": (10.4, 13.9),
    "ours_09": (9.9, 14.6),
    "ours_12": (9.9, 15.0),
    "ours_15": (5.3, 10.6),
    "ours_18": (11.0, 15.5),
    "rtc_01": (11.5, 17.7),
    "rtc_17": (9.3, 12.8),
}
"""The seconds at which each demonstration lifts the book, and lets go of it in the basket."""


def marked(name: str, demo: Episode) -> Episode:
    """A demonstration of the set `name`, with its stages as subgoals."""
    if name == "peg":
        return replace(demo, subgoals=PEG)
    times = BOOK[Path(demo.name).stem]
    return replace(demo, subgoals=tuple(zip(("lifted", "placed"), times, strict=True)))
