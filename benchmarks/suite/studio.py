"""Bundles, and what their networks make of episodes. All is kept on disk, so a run resumes."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from rich.progress import Progress

from benchmarks.suite.cache import digest, of_sources
from benchmarks.suite.changes import changed
from headway.arrays import Array, Views
from headway.core.calibration import Trace
from headway.core.observation import Evidence
from headway.evaluation.controls import held_frames
from headway.evaluation.replay import observe
from headway.outputs import staged
from headway.recordings.episode import Episode, Frame
from headway.runtime.backends.onnx_runtime import open_session
from headway.runtime.bundle import Bundle, read_bundle
from headway.runtime.graphs import MODEL
from headway.runtime.network import INPUT, OUTPUTS, Answer, Network
from headway_export.export import FEATURES
from headway_export.settings import Settings
from headway_export.teaching.counsel import Counsel
from headway_export.training import Training

_NUMBERS = ("success", "stands", "novelty", "oddity")


@dataclass(frozen=True)
class Shot:
    """An episode, perhaps with a change to its images, or "held": stopped at half."""

    episode: Episode
    change: str = ""

    def frames(self) -> Iterable[Frame]:
        frames = self.episode.frames(self.episode.find_cameras([]), joints=True)
        if self.change == "held":
            whole = list(frames)
            return held_frames(whole[len(whole) // 2], whole[-1].t, 2 * (len(whole) - 1))
        rng = np.random.default_rng(zlib.crc32(self.episode.name.encode()))
        return changed(list(frames), self.change, rng) if self.change else frames


@dataclass(frozen=True)
class Seen:
    trace: Trace
    features: Array
    """The encoder's, pooled, for the one-frame classifier; a row for each `Evidence`."""


@dataclass(frozen=True)
class Studio:
    """One bundle's folder in the cache."""

    folder: Path
    demos: tuple[Episode, ...]
    settings: Settings
    counsel: Counsel

    @classmethod
    def of(
        cls,
        root: Path,
        name: str,
        demos: Sequence[Episode],
        settings: Settings,
        counsel: Counsel | None = None,
    ) -> "Studio":
        counsel = counsel or Counsel()
        parts = ("core", "runtime", "evaluation")
        training = "export_tools/headway_export"
        code = of_sources(
            training, f"{training}/distillation", *(f"src/headway/{p}" for p in parts)
        )
        lessons = [(d.source.path, d.name, d.outcome, counsel.curves.get(d)) for d in demos]
        key = digest(code, settings, lessons, counsel.progress_weight)
        return cls(root / f"bundles-{code}" / f"{name}-{key}", tuple(demos), settings, counsel)

    @property
    def bundle(self) -> Bundle:
        return _opened(self.folder)[0]

    def train(self) -> None:
        if not self.folder.exists():
            with staged(self.folder) as folder:
                self.training().write(folder)

    def training(self) -> Training:
        counsel = replace(self.counsel, episodes=self.demos)
        return Training(counsel, self.folder.name, self.settings, Progress(disable=True))

    def see(self, shot: Shot) -> Seen:
        change = (shot.change, of_sources("benchmarks/suite", only="changes.py"))
        key = digest(shot.episode.source.path, shot.episode.name, shot.change and change)
        path = self.folder / "seen" / f"{key}.npz"
        if not path.exists():
            bundle, network = _opened(self.folder)
            network.features.clear()
            arrays = _pack(observe(shot.frames(), bundle, network))
            with staged(path) as file:
                np.savez(file, features=np.array(network.features, np.float16), **arrays)
        with np.load(path) as stored:
            return Seen(_unpack(dict(stored)), stored["features"])


class _Tapped(Network):
    """Also keeps the encoder's features."""

    def __init__(self, model: bytes) -> None:
        graph = onnx.load_from_string(model)
        graph.graph.output.add().name = FEATURES
        self._session = open_session(graph.SerializeToString())
        self.features: list[Array] = []

    def __call__(self, views: Views) -> Answer:
        *outputs, features = self._session.run([*OUTPUTS, FEATURES], {INPUT: views})
        self.features.append(np.append(features.mean(axis=(2, 3)), features.max(axis=(2, 3))))
        return Answer.of(outputs)

    def close(self) -> None:
        self.features.clear()


@cache
def _opened(folder: Path) -> tuple[Bundle, _Tapped]:
    return read_bundle(folder), _Tapped((folder / MODEL).read_bytes())


def without_joints(trace: Trace) -> Trace:
    return [(t, replace(s, strain=None) if isinstance(s, Evidence) else s) for t, s in trace]


def _pack(trace: Trace) -> dict[str, Any]:
    frames = [seen for _, seen in trace if isinstance(seen, Evidence)]
    return {
        "t": [t for t, _ in trace],
        "problem": [seen if isinstance(seen, str) else "" for _, seen in trace],
        "progress": [seen.progress for seen in frames],
        "thumbnail": np.array([seen.thumbnail for seen in frames], np.uint8),
        "strain": [[0.0] if seen.strain is None else seen.strain for seen in frames],
        **{name: [getattr(seen, name) for seen in frames] for name in _NUMBERS},
    }


def _unpack(stored: dict[str, Array]) -> Trace:
    frames = (
        Evidence(
            progress=progress,
            thumbnail=stored["thumbnail"][n].astype(np.int16),
            strain=stored["strain"][n],
            **{name: stored[name][n].item() for name in _NUMBERS},
        )
        for n, progress in enumerate(stored["progress"])
    )
    rows = zip(stored["t"].tolist(), stored["problem"].tolist(), strict=True)
    return [(t, problem or next(frames)) for t, problem in rows]
