"""Make a barely trained bundle of three cameras, for `headway bench` to time."""

import argparse
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headway.files.outputs import refuse_existing, staged
from headway.recordings.episode import Episode, JointStream, Stream
from headway.recordings.formats.video import Video
from headway.shipped import DEMO_CLIPS
from headway_export.config import TrainingConfig
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.pipeline import train

CAMERAS = ("left", "middle", "right")


@dataclass(frozen=True)
class ShiftedVideo:
    """A source that gives every camera one video, shifted sideways so that episodes differ."""

    path: Path
    pixels: int
    cameras: tuple[str, ...] = CAMERAS

    def stream(self, camera: str, start: float, end: float) -> Stream:
        for t, image in Video(self.path).stream("camera", start, end):
            yield t, np.roll(image, self.pixels, axis=1)

    def joints(self, start: float, end: float) -> JointStream:
        return iter(())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cameras", description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    refuse_existing(out)
    logging.disable(logging.WARNING)
    episodes = [Episode(str(n), ShiftedVideo(DEMO_CLIPS / "success.mp4", n)) for n in range(5)]
    config = TrainingConfig(CAMERAS, segmenter="", examples=600, fewest_steps=20)
    with staged(out) as folder:
        train(PseudoLabels(episodes), "three", folder, config)
