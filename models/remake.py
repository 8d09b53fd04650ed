"""Remake the demo's clips and bundle from the simulator: `make models`."""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.suite import episode_sets
from headway.recordings.discovery import find_episodes
from headway.runtime.bundle import read_bundle
from headway.runtime.packed_views import TRAINING_SET
from headway.sim.recording import record
from headway.sim.take import Take
from headway_export.config import TrainingConfig
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.pipeline import train

SUITE = episode_sets.trials(
    "place", "reporting", episode_sets.counts_for("place", "reporting", quick=False)
)
DEMONSTRATIONS = {f"demo{each.take.seed}": each.take for each in SUITE if each.group == "demo"}
CLIPS = {
    "success": Take("place", 0),
    "stall": Take("place", 1, "freeze"),
    "dropped_object": Take("place", 2, "slip"),
}
CONFIG = TrainingConfig(memory_frames=160)
"""The defaults, but for a smaller memory bank, which keeps this folder under 10 MB."""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        print(f"Simulating {len(DEMONSTRATIONS) + len(CLIPS)} episodes...", file=sys.stderr)
        record(work / "demos", DEMONSTRATIONS)
        record(work / "clips", CLIPS)
        episodes = find_episodes([work / "demos"])
        train(PseudoLabels(episodes), episodes[0].task or "", work / "bundle", CONFIG)
        # The training set alone is larger than all else that is shipped.
        (work / "bundle" / TRAINING_SET).unlink()
        bundle = read_bundle(work / "bundle")
        kept = {name: each for name, each in bundle.checksums.items() if name != TRAINING_SET}
        replace(bundle, checksums=kept).save_manifest(work / "bundle")
        for name in ("bundle", "clips"):
            shutil.rmtree(Path(__file__).with_name(name), ignore_errors=True)
            shutil.move(work / name, Path(__file__).with_name(name))
