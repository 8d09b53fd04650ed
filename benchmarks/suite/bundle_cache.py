"""Trained bundles, and their networks' outputs on episodes, cached so that a run resumes."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import onnx

from benchmarks.suite.cache import (
    SOURCES,
    Result,
    StageCache,
    cached,
    digest,
    load,
    of_sources,
    save,
)
from benchmarks.suite.changes import changed
from headway.core.arrays import Array, Views
from headway.core.calibration import Trace, Versions
from headway.core.observation import Evidence
from headway.evaluation.controls import held_frames
from headway.evaluation.replay import observe
from headway.files.outputs import staged
from headway.recordings.episode import Episode, Frame
from headway.runtime.backends.graphs import MODEL, Graphs
from headway.runtime.backends.network import INPUT, OUTPUTS, Network, NetworkOutput
from headway.runtime.backends.onnx_runtime import open_session
from headway.runtime.bundle import Bundle, read_bundle
from headway_export.calibration.held_out import HeldOut
from headway_export.config import TrainingConfig
from headway_export.export.onnx_graphs import FEATURES, encoder_of
from headway_export.heads.model import Model
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.objects.outline import Outline
from headway_export.pipeline import train


def _frames(episode: Episode, change: str) -> Iterable[Frame]:
    frames = episode.frames(episode.find_cameras([]), joints=True)
    if change == "held":
        whole = list(frames)
        return held_frames(whole[len(whole) // 2], whole[-1].t, 2 * (len(whole) - 1))
    rng = np.random.default_rng(zlib.crc32(episode.name.encode()))
    return changed(list(frames), change, rng) if change else frames


@dataclass(frozen=True)
class EpisodeOutputs:
    """A network's outputs over one episode."""

    trace: Trace
    features: Array
    """The encoder's pooled features, for the one-frame classifier; a row for each `Evidence`."""


@dataclass(frozen=True)
class CachedBundle:
    """One bundle's folder in the cache."""

    root: Path
    name: str
    inputs: str
    """A digest of the episodes, labels and config that it is trained on."""
    code: str
    """A digest of the code that trains it."""
    demos: tuple[Episode, ...]
    config: TrainingConfig

    @classmethod
    def of(
        cls, root: Path, name: str, demos: Sequence[Episode], config: TrainingConfig
    ) -> "CachedBundle":
        inputs = digest(config, [(d.source.path, d.name, d.outcome, d.onset) for d in demos])
        return cls(root, name, inputs, of_sources(*SOURCES["bundles"]), tuple(demos), config)

    @property
    def folder(self) -> Path:
        return self.root / f"bundles-{self.code}" / f"{self.name}-{self.inputs}"

    @property
    def bundle(self) -> Bundle:
        return _opened(self.folder)[0]

    def train(self) -> None:
        if not self.folder.exists():
            with staged(self.folder) as folder:
                train(PseudoLabels(self.demos), self.name, folder, self.config, stage=self._stages)

    def held_out(self) -> dict[int, Versions]:
        """The traces that training fitted the alarms to, by their demonstrations' numbers."""
        numbers = self._kept("heads", Model).episodes
        held = zip(numbers, self._kept("calibration", list[HeldOut]), strict=True)
        return {number: each.versions for number, each in held if each.versions}

    def outlines(self) -> list[Outline]:
        return self._kept("objects", list[Outline])

    def _kept(self, stage: str, kind: type[Result]) -> Result:
        return load(self._stages.path(stage), kind)

    @property
    def _stages(self) -> StageCache:
        return StageCache(self.root / "stages" / self.name, self.inputs)

    def observe(self, episode: Episode, change: str = "") -> EpisodeOutputs:
        """Run the network on an episode, with an image `change`, or "held" to stop it at half.

        A change to the alarms' code redoes none of this, and one to the heads reuses the encoder's
        features.
        """
        bundle, network = _opened(self.folder)
        edit = change and (change, of_sources(*SOURCES["changes"]))
        key = digest(episode.source.path, episode.name, edit)
        encoded = self.root / "encoded" / f"{self.name}-{network.identity}" / key

        def run() -> EpisodeOutputs:
            network.known = load(encoded, dict[str, Array]) if encoded.exists() else {}
            pooled: dict[float, Array] = {}

            def frames() -> Iterator[Frame]:
                for frame in _frames(episode, change):
                    yield frame
                    pooled.setdefault(frame.t, network.pooled)

            trace = observe(frames(), bundle, network)
            # The camera check may still refuse a frame that the network has seen.
            features = [pooled[t] for t, each in trace if isinstance(each, Evidence)]
            if not encoded.exists():
                save(encoded, network.known)
            return EpisodeOutputs(trace, np.array(features))

        reader = digest(bundle.checksums, of_sources(*SOURCES["traces"]))
        return cached(self.root / "seen" / f"{self.name}-{reader}" / key, EpisodeOutputs, run)


class _CachedEncoder(Network):
    """A bundle's network, which looks up the encoder's features of the views that it knows."""

    def __init__(self, model: bytes) -> None:
        parts = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(model))
        encoder = encoder_of(model)
        self._outputs = [each.name for each in parts.graph.output if each.name in OUTPUTS]
        heads = parts.extract_model([FEATURES, INPUT], self._outputs).SerializeToString()
        self._encoder, self._heads = open_session(encoder), open_session(heads)
        self.identity = digest(encoder)
        self.known: dict[str, Array] = {}
        self.pooled: Array = np.zeros(0)

    def __call__(self, views: Views) -> NetworkOutput:
        key = hashlib.sha256(views.tobytes()).hexdigest()
        if key not in self.known:
            self.known[key] = self._encoder.run(None, {INPUT: views})[0].astype(np.float16)
        features = self.known[key].astype(np.float32)
        self.pooled = np.append(features.mean(axis=(2, 3)), features.max(axis=(2, 3)))
        outputs = self._heads.run(self._outputs, {FEATURES: features, INPUT: views})
        return NetworkOutput.of(dict(zip(self._outputs, outputs, strict=True)))

    def close(self) -> None:
        self.known.clear()


@cache
def _opened(folder: Path) -> tuple[Bundle, _CachedEncoder]:
    bundle = read_bundle(folder)
    return bundle, _CachedEncoder(Graphs(folder, bundle.checksums).whole(MODEL))


def without_joints(trace: Trace) -> Trace:
    return [
        (t, replace(s, joint_deviation=None) if isinstance(s, Evidence) else s) for t, s in trace
    ]
