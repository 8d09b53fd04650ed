"""Frames for tests: the demo's clips, and a toy task that is quick to draw."""

from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from headway import Session
from headway.recordings.discovery import find_episodes
from headway.recordings.formats.video import write_video
from headway.runtime.backends.graphs import MEMORY_BANK
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from headway_export.export.bank_graph import bank_of_graph


@cache
def clip(name, folder=DEMO_CLIPS):
    """A demo clip as (t, image) pairs."""
    [episode] = find_episodes([folder / f"{name}.mp4"])
    return [(t, images[0]) for t, images, _ in episode.frames(["camera"])]


def demo_bank():
    return bank_of_graph((DEMO_BUNDLE / MEMORY_BANK).read_bytes())


def noisy(image, seed):
    return (image + _noise(seed, image.shape)).clip(0, 255).astype(np.uint8)


@lru_cache(maxsize=512)
def _noise(seed, shape):
    """Drawing it takes longer than a step of the monitor."""
    return np.floor(np.random.default_rng(seed).normal(0, 2, shape)).astype(np.int16)


def write_quickly(path, images, rate=10):
    """A video of high quality, in a fraction of the usual time."""
    write_video(path, images, rate, quality=15, preset="ultrafast")


def held(image, since, seconds, rate=15):
    return [(since + n / rate, noisy(image, n)) for n in range(1, round(seconds * rate) + 1)]


def write_hesitant(folder, seconds):
    """Five successes that pause half way, for `seconds` or a little more."""
    frames = [image for _, image in clip("success")]
    middle = len(frames) // 2
    for seed in range(5):
        pause = [image for _, image in held(frames[middle], 0, seconds + seed / 5, rate=10)]
        before = [noisy(image, seed) for image in frames[:middle]]
        write_quickly(folder / f"{seed}.mp4", before + pause + frames[middle:])
    return folder


def shifted(frames, seconds):
    return [(t + seconds, image) for t, image in frames]


def log_clips(monitor, folder, clips, **options):
    """Log each clip, given by name or as frames, as an episode. Gives the folder's logs."""
    with Session(monitor, log=folder, **options) as session:
        for each in clips:
            session.start()
            for t, image in clip(each) if isinstance(each, str) else each:
                session.step(image, t)
            session.stop()
    return sorted(folder.glob("*.mcap"))


def numbered(number):
    """A frame that tells its number even after lossy encoding."""
    return np.full((48, 64, 3), 20 + 5 * number, np.uint8)


def number_of(image):
    return round((float(image.mean()) - 20) / 5)


def toy_episode(
    seed, frames=30, idle=0, flip=False, misses=False, returns=False, table=(110, 100, 80)
):
    """A white hand fetches a red block and puts it in a blue tray, in the image's right half."""
    rng = np.random.default_rng(seed)
    home, block, tray = np.array([[125, 15], [100, 85], [140, 80]]) + rng.uniform(-4, 4, (3, 2))
    route = np.array([home, block, tray, home if returns else (tray + home) / 2])
    images = []
    for share in [*[0.0] * idle, *np.linspace(0, 1, frames), *[1.0] * idle]:
        hand = np.array([np.interp(share, [0, 0.4, 0.8, 1], axis) for axis in route.T])
        place = block if share < 0.4 or misses else hand if share < 0.8 else tray
        image = np.full((120, 160, 3), table, np.uint8)
        for centre, radius, colour in (
            (tray, 12, (30, 60, 220)),
            (hand - [0, 10], 9, (240, 240, 240)),
            (place, 6, (220, 30, 30)),
        ):
            cv2.circle(image, tuple(int(x) for x in centre), radius, colour, -1)
        images.append(noisy(image[::-1] if flip else image, rng.integers(1 << 30)))
    return images


def write_toy(folder, seeds, **options):
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        (folder / f"take{seed}.mp4").write_bytes(_toy_video(seed, **options))
    return folder


@cache
def _toy_video(seed, **options):
    with TemporaryDirectory() as folder:
        write_video(path := Path(folder, "take.mp4"), toy_episode(seed, **options), 10, quality=12)
        return path.read_bytes()


NUDGES = [(8, 0, 0), (-5, 4, 2), (0, -7, -2)]


def nudged(image, right, down, turn):
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), turn, 1)
    matrix[:, 2] += right, down
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
