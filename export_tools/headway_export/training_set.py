"""What a bundle keeps of its training, so that it can be refined without its recordings."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Views
from headway.errors import BackendError, BundleError
from headway.evaluation.metrics import Verdict
from headway.files.arrays import pack_arrays, unpack_arrays
from headway.files.json_text import parse_json
from headway.runtime.backends.graphs import Graphs
from headway.runtime.bundle import Bundle
from headway.runtime.packed_views import TRAINING_SET, pack_views, unpack_views
from headway_export.config import REFINING
from headway_export.data.demonstration import Demonstration

FORMAT_VERSION = 2
_EPISODE = 6
"""The column of a `label_row` that numbers its episode."""
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, REFINING.jpeg_quality),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


MISTAKES = {
    (False, "called"): "successes not called",
    (False, "alarmed"): "successes alarmed",
    (True, "called"): "false successes",
    (True, "alarmed"): "failures missed",
}
"""In words, by whether the episode failed, and by the part of its `Judgement` that is wrong."""


class Judgement(NamedTuple):
    """How a bundle did on an episode that it had not learned from."""

    called: bool
    """Whether a success ended as one, or a failure was ever called one."""
    alarmed: bool
    """Whether a success had any alarm, or a failure was found."""

    @classmethod
    def of(cls, verdict: Verdict) -> "Judgement":
        if verdict.truth == "failure":
            return cls(verdict.ever_succeeded, verdict.found)
        return cls(verdict.outcome == "success", verdict.ever_blind or verdict.alarm_at is not None)


@dataclass(frozen=True)
class StoredEpisode:
    """One episode's frames, and its part in the cross-validation."""

    name: str
    fingerprint: str
    demo: Demonstration
    onset: float | None
    fold: int
    """The head that was trained without it."""
    judgement: Judgement
    model_labelled: bool = False
    """Whether its outcome is only the teacher's. Format 1 has no such episodes."""

    @property
    def mistakes(self) -> set[str]:
        failed, (called, alarmed) = self.demo.failed, self.judgement
        wrong = {"called": called == failed, "alarmed": alarmed != failed}
        return {MISTAKES[failed, part] for part in wrong if wrong[part]}


@dataclass(frozen=True)
class TrainingSet:
    """A bundle's episodes, and a sample of the examples that its heads were trained on."""

    episodes: Mapping[int, StoredEpisode]
    """By their numbers in the memory bank."""
    views: Sequence[Views]
    labels: Array
    """The examples' images, and their labels as in `FeatureCache`."""

    def only(self, numbers: Collection[int]) -> "TrainingSet":
        """The set with these episodes and their examples alone."""
        rows = np.flatnonzero(np.isin(self.labels[:, _EPISODE], list(numbers)))
        episodes = {number: each for number, each in self.episodes.items() if number in numbers}
        return TrainingSet(episodes, [self.views[row] for row in rows.tolist()], self.labels[rows])

    def pack(self) -> bytes:
        about = [_episode_json(number, each) for number, each in self.episodes.items()]
        frames = [*self.views, *(v for each in self.episodes.values() for v in each.demo.views)]
        text = json.dumps({"format_version": FORMAT_VERSION, "episodes": about})
        arrays = pack_views(frames, ".jpg", _JPEG)
        arrays |= {"about": np.frombuffer(text.encode(), np.uint8), "labels": self.labels}
        return pack_arrays(arrays, compress=False)


def sparse(demo: Demonstration) -> Demonstration:
    """The episode at the rate at which it is stored and replayed, with its last frame."""
    ticks = np.floor((demo.times[-1] - np.array(demo.times)) * REFINING.frame_rate + 0.01)
    return demo.subset(np.flatnonzero(np.diff(ticks, append=-1)))


def read_training_set(bundle: Bundle) -> TrainingSet:
    assert bundle.folder is not None
    if TRAINING_SET not in bundle.checksums:
        raise BundleError(
            f"{bundle.folder} has no {TRAINING_SET}: it is too old to refine, or is a copy from "
            "`headway share`. Refine the original, or run `headway train` on its demonstrations "
            "again and refine the new bundle."
        )
    try:
        data = Graphs(bundle.folder, bundle.checksums).read(TRAINING_SET)
        stored = unpack_arrays(data)
        about, labels = parse_json(stored["about"].tobytes()), stored["labels"]
        images, offsets = stored["images"], stored["offsets"]
    except BackendError as error:
        raise BundleError(f"Cannot refine {bundle.folder}. {error}") from error
    except (KeyError, ValueError) as error:
        raise BundleError(
            f"Cannot use {bundle.folder / TRAINING_SET}: {error}. Train the bundle again."
        ) from error
    if about["format_version"] > FORMAT_VERSION:
        raise BundleError(f"{bundle.folder} has a newer {TRAINING_SET}. Upgrade Headway.")
    frames = np.array([unpack_views(images, offsets, n) for n in range(len(offsets) - 1)])
    lengths = [len(labels), *(len(each["times"]) for each in about["episodes"])]
    examples, *views = np.split(frames, np.cumsum(lengths)[:-1])
    episodes = {e["number"]: _episode(e, v) for e, v in zip(about["episodes"], views, strict=True)}
    return TrainingSet(episodes, list(examples), labels)


def _episode_json(number: int, episode: StoredEpisode) -> dict[str, Any]:
    demo = episode.demo
    return {
        "number": number,
        "name": episode.name,
        "fingerprint": episode.fingerprint,
        "onset": episode.onset,
        "fold": episode.fold,
        "called": bool(episode.judgement.called),
        "alarmed": bool(episode.judgement.alarmed),
        "failed": demo.failed,
        "model_labelled": episode.model_labelled,
        "seconds": demo.seconds,
        "times": list(demo.times),
        "progress": demo.progress.tolist(),
        "success": demo.success.tolist(),
        "joints": [state and dict(state) for state in demo.joints],
    }


def _episode(entry: dict[str, Any], views: Array) -> StoredEpisode:
    demo = Demonstration(
        views=views,
        progress=np.array(entry["progress"]),
        success=np.array(entry["success"]),
        seconds=entry["seconds"],
        joints=entry["joints"],
        failed=entry["failed"],
        times=entry["times"],
    )
    judgement = Judgement(entry["called"], entry["alarmed"])
    return StoredEpisode(
        *(entry["name"], entry["fingerprint"], demo, entry["onset"], entry["fold"], judgement),
        model_labelled=entry.get("model_labelled", False),
    )
