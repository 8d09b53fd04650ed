"""The list of recording formats."""

from pathlib import Path

from headway.recordings.formats.bag import Bag
from headway.recordings.formats.hdf5 import Aloha, Droid, Robomimic
from headway.recordings.formats.image_folder import ImageFolder
from headway.recordings.formats.lerobot import LeRobot
from headway.recordings.formats.log import Log
from headway.recordings.formats.reader import Reader
from headway.recordings.formats.replay_buffer import ReplayBuffer
from headway.recordings.formats.video import Video

FORMATS: tuple[type[Reader], ...] = (
    *(LeRobot, Log, Bag, Video),
    *(Robomimic, Droid, Aloha, ReplayBuffer, ImageFolder),
)
"""The first that recognises a path reads it. A log is a bag too, so it comes before bags."""


def reader_for(path: Path, *, dataset: bool) -> type[Reader] | None:
    """The format of `path`, among the datasets or among the single recordings."""
    return next(
        (each for each in FORMATS if dataset == each.IS_DATASET and each.recognises(path)), None
    )
