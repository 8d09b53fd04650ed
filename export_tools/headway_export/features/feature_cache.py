"""Training examples after the int8 encoder, so that heads learn what the robot will see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from onnxruntime import InferenceSession
from rich.progress import Progress
from torch import Tensor

from headway.core.arrays import Array, Views
from headway.core.profile import Subgoal
from headway.runtime.backends.network import INPUT
from headway.runtime.backends.onnx_runtime import open_session
from headway_export.augmentation import relight
from headway_export.config import AUGMENTATION, CHECKS, OBJECTS, REFINING, TrainingConfig
from headway_export.data.dataset import Dataset
from headway_export.export.onnx_graphs import export_encoder
from headway_export.export.precisions import cpu_int8
from headway_export.features.counterfactuals import Example
from headway_export.features.examples import draw_examples
from headway_export.features.masks import patch_targets
from headway_export.features.object_edits import object_editors
from headway_export.features.subgoal_labels import SubgoalLabeller, with_kinds
from headway_export.features.targets import make_targets
from headway_export.models.encoder import Encoder
from headway_export.objects.outline import Outline
from headway_export.parallel import run_all


@dataclass
class Examples:
    """The encoder's features of some examples, a row each, with their labels or NaN."""

    values: Array
    """Examples x cameras x rows x columns x channels, in float16."""
    labels: Array
    """Each example's `label_row`. The attributes below are its columns."""
    masks: Array
    """Each example's `patch_targets`."""

    def __post_init__(self) -> None:
        self.progress, self.success, self.goal_state, self.anomaly = self.labels[:, :4].T
        self.real, self.failed = self.labels[:, 4:6].T.astype(bool)
        self.episode, self.spot = self.labels[:, 6].astype(int), self.labels[:, 7:]

    def rows_of(self, episodes: Sequence[int]) -> Array:
        return np.flatnonzero(np.isin(self.episode, episodes))

    def features(self, rows: Array) -> Tensor:
        return torch.from_numpy(self.values[rows]).float().permute(0, 1, 4, 2, 3)


@dataclass
class FeatureCache(Examples):
    """All of one training's examples, with the encoder that gave their features."""

    float_encoder: bytes
    int8_encoder: bytes
    views: dict[int, Array]
    """The pictures of each episode's first rows."""
    counterfactuals: int
    """How many demonstrations show a change from which a synthetic failure could be made."""
    subgoals: tuple[Subgoal, ...]
    """Those that detectors are to learn, with their kinds. There may be none."""
    states: Array
    """What each example shows of each of those but the last, which success judges."""


def label_row(example: Example, failed: bool, episode: int) -> tuple[float, ...]:
    """An example's labels. Bundles store these rows, so their order is fixed."""
    labels = example.progress, example.success, example.goal_state, example.anomaly
    return *labels, example.real, failed, episode, *example.spot


def encode(encoder: InferenceSession, views: Views) -> Array:
    features = torch.from_numpy(encoder.run(None, {INPUT: views})[0])
    return features.permute(0, 2, 3, 1).half().numpy()


def extract_features(
    data: Dataset,
    outlines: Sequence[Outline],
    subgoals: Sequence[Subgoal],
    encoder: Encoder,
    config: TrainingConfig,
    bar: Progress,
) -> FeatureCache:
    """Encode equally many examples of every demonstration, and half as many of every failure."""
    demos, rng = data.demos, np.random.default_rng(config.seed)
    job = bar.add_task("Quantising the encoder", total=1)
    exact = export_encoder(encoder, demos[0].views[0])
    samples = [relight(views, rng) for demo in demos[:32] for views in rng.choice(demo.views, 3)]
    quantised = cpu_int8(exact, samples).SerializeToString()
    bar.advance(job)

    session = open_session(quantised)
    cameras, channels, *grid = session.get_outputs()[0].shape
    total = min(
        config.examples // cameras, AUGMENTATION.most_copies * sum(len(d.views) for d in demos)
    )
    each = max(total // sum(not demo.failed for demo in demos), 1)
    counts = [max(each // 2, 1) if demo.failed else each for demo in demos]
    spares = [number for number, camera in enumerate(data.bundle.cameras) if camera.spare]
    targets, editors = make_targets(demos, bar), object_editors(outlines, demos)
    delivered = OBJECTS.delivered if config.base else 0.0
    values = np.empty((sum(counts), cameras, *grid, channels), np.float16)
    labels = np.empty((sum(counts), 10), np.float32)
    masks, kept = np.empty((sum(counts), 2, cameras, *grid), np.float16), {}
    subgoals = with_kinds(subgoals, targets, editors)
    states = np.empty((sum(counts), len(subgoals[:-1])), np.uint8)

    def fill(episode: int) -> None:
        rng, first = np.random.default_rng([config.seed, episode]), sum(counts[:episode])
        examples = draw_examples(
            targets[episode], counts[episode], rng, spares, editors[episode], delivered
        )
        label_states = SubgoalLabeller(subgoals, demos[episode], editors[episode])
        for row, (index, example, pixels) in enumerate(examples, first):
            states[row] = label_states(index, example)
            values[row] = encode(session, example.views)
            labels[row] = label_row(example, demos[episode].failed, episode)
            masks[row] = patch_targets(pixels, grid)
            if row < first + max(CHECKS.kept_views, REFINING.stored_examples // len(demos)):
                kept[row] = example.views

    run_all(fill, range(len(demos)), bar, "Encoding")
    counterfactuals = sum(bool(each.changes) for each in targets)
    graphs = exact.SerializeToString(), quantised
    return FeatureCache(values, labels, masks, *graphs, kept, counterfactuals, subgoals, states)
