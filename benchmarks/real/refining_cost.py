"""The processor time and memory of `headway refine`, on ever more noisy copies of a set's runs."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.real.sets import SPLITS, RealSet
from benchmarks.suite.tables import table
from headway.recordings.episode import Episode
from headway.recordings.formats.video import write_video
from headway_export.config import TrainingConfig

RATE, SECONDS = 10, 10


def write_copies(runs: Sequence[Episode], count: int, folder: Path) -> None:
    """Videos of one length. A shorter run rests at its end, and no longer one is taken."""
    clips = []
    for run in runs:
        times, images = zip(
            *((f.t, f.whole[0]) for f in run.frames(run.find_cameras([]))), strict=True
        )
        if times[-1] <= SECONDS:
            wanted = np.searchsorted(times, np.arange(RATE * SECONDS) / RATE)
            clips.append(np.array(images)[wanted.clip(max=len(times) - 1)])
    for number in range(count):
        clip = clips[number % len(clips)]
        noise = np.random.default_rng(number).integers(-3, 4, clip.shape, np.int8)
        noisy = (clip + noise).clip(0, 255).astype(np.uint8)
        write_video(folder / f"{number}.mp4", list(noisy), RATE, preset="ultrafast")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.real.refining_cost", description=__doc__
    )
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--set", choices=SPLITS, default="cube")
    parser.add_argument("--runs", type=int, nargs="+", default=[50, 200])
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    given = parser.parse_args()
    real, rows = RealSet(given.set, tuple(given.data)), []
    trained = real.cached_bundle(given.cache, TrainingConfig())
    trained.train()
    for count in given.runs:
        with TemporaryDirectory() as work:
            (videos := Path(work, "runs")).mkdir()
            write_copies(real.split()[1], count, videos)
            words = ["refine", trained.folder, videos, "--out", Path(work, "new"), "--allow-worse"]
            command = [sys.executable, "-m", "headway", *map(str, words), "--jobs", "1"]
            _, status, used = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
        if status:
            sys.exit(f"error: refine failed on {count} runs.")
        seconds, gigabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6
        rows.append([str(count), f"{seconds:.0f}", f"{gigabytes:.1f}"])
    print(table(f"Runs of {SECONDS} s", ["Runs", "Processor seconds", "Peak GB"], rows))


if __name__ == "__main__":
    main()
