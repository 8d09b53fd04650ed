"""How often a knocked camera is noticed, and how often one in its place is taken for knocked."""

import argparse
import time
from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from headway.core.arrays import Image
from headway.core.camera import Camera
from headway.recordings.discovery import find_episodes
from headway.runtime.bundle import read_bundle
from headway.runtime.camera_check.knocks import KnockDetector

Change = Callable[[Image, Camera, np.random.Generator], Image]


def moved(
    image: Image,
    camera: Camera,
    rng: np.random.Generator,
    shift: float = 0,
    turn: float = 0,
    zoom: float = 1,
) -> Image:
    """Move the picture by a share of the camera's crop, in a random direction."""
    size, crop = image.shape[1::-1], np.reshape(camera.crop, (2, 2))
    heading = rng.uniform(0, 2 * np.pi)
    matrix = cv2.getRotationMatrix2D(crop.mean(axis=0) * size, turn * rng.choice([-1, 1]), zoom)
    matrix[:, 2] += shift * (crop[1] - crop[0]) * size * (np.cos(heading), np.sin(heading))
    return cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REFLECT)


def with_forearm(image: Image, _: Camera, rng: np.random.Generator) -> Image:
    """Draw a bar, a third of the picture thick, from its lower edge to past its middle."""
    height, width = image.shape[:2]
    elbow, hand = (round(width * rng.random()), height), (width // 2, height // 3)
    return cv2.line(image.copy(), elbow, hand, (205, 160, 130), height // 3)


def lit_from_aside(image: Image, _: Camera, rng: np.random.Generator) -> Image:
    left, right = rng.permutation([0.3, 1.2])
    gains = np.outer(np.linspace(left, right, image.shape[1]), (1, 0.9, 0.7))
    return np.asarray((image * gains).clip(0, 255), np.uint8)


CHANGES: dict[str, Change] = {
    "None": lambda image, *_: image,
    "A forearm": with_forearm,
    "Other light": lit_from_aside,
    "Nudged by 5% and 2 degrees": partial(moved, shift=0.05, turn=2),
    **{f"Shifted by {share:.0%}": partial(moved, shift=share) for share in (0.1, 0.15, 0.25)},
    "Turned by 12 degrees": partial(moved, turn=12),
    "Zoomed by 20%": partial(moved, zoom=1.2),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.knocks", description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--episodes", default="*")
    arguments = parser.parse_args()
    bundle, rng = read_bundle(arguments.bundle), np.random.default_rng(0)
    episodes = find_episodes([arguments.data], arguments.episodes)
    detector, seconds = KnockDetector(bundle), []
    noticed: Counter[tuple[str, str]] = Counter()
    for episode in episodes:
        frames = (frame.whole for frame in episode.frames(bundle.camera_names) if frame.whole)
        first = next(frames)
        ends = {"first": first, "last": deque(chain([first], frames), maxlen=1)[0]}
        for end, images in ends.items():
            for name, change in CHANGES.items():
                changed = [change(*each, rng) for each in zip(images, bundle.cameras, strict=True)]
                detector.moved.clear()
                began = time.process_time()
                detector.check(changed)
                seconds.append(time.process_time() - began)
                noticed[name, end] += bool(detector.moved)
                if name == "None" and end == "first":
                    for found in detector.moved.values():
                        print(f"In {episode.name}, the scene lies {found}.")
    print(f"| Change | Taken for a knock, of {len(episodes)} first frames | Last frames |")
    print("| --- | --- | --- |")
    for name in CHANGES:
        print(f"| {name} | {noticed[name, 'first']} | {noticed[name, 'last']} |")
    low, high = 1000 * np.percentile(seconds, (5, 95))
    print(f"A check takes {low:.1f} to {high:.1f} ms of processor time (5th to 95th percentile).")


if __name__ == "__main__":
    main()
