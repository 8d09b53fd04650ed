"""Fine-tunes a bundle's heads on new episodes, among the examples that they already know."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from rich.progress import Progress

from headway.core.arrays import Array, Views
from headway.runtime.bundle import Bundle
from headway_export.config import HEADS, REFINING
from headway_export.data.demonstration import thinned
from headway_export.features.examples import draw_examples
from headway_export.features.feature_cache import Examples, label_row
from headway_export.features.targets import make_targets
from headway_export.heads.cross_validation import Fold, train_head
from headway_export.models.ensemble import HeadEnsemble
from headway_export.models.head import Head, Weights, scene_vectors
from headway_export.training_set import StoredEpisode, TrainingSet


def add_examples(
    old: TrainingSet, new: Mapping[int, StoredEpisode], bundle: Bundle, bar: Progress
) -> TrainingSet:
    """The training set with the `new` episodes and examples of them, in place of any old ones."""
    demos = [thinned(episode.demo) for episode in new.values()]
    known = Examples(np.empty(0), old.labels, np.empty(0))
    # In a task that leaves no trace, the objects are always as the task leaves them.
    traceless = not (known.goal_state[known.real] == 0).any()
    spares = [number for number, camera in enumerate(bundle.cameras) if camera.spare]

    def examples() -> Iterator[tuple[Views, Sequence[float]]]:
        for views, labels, number in zip(old.views, old.labels, known.episode, strict=True):
            if number not in new:
                yield views, labels
        for number, targets in zip(new, make_targets(demos, bar, traceless), strict=True):
            rng = np.random.default_rng(number)
            count = REFINING.new_examples // (2 if targets.demo.failed else 1)
            for _, example, _ in draw_examples(targets, count, rng, spares):
                yield example.views, label_row(example, targets.demo.failed, number)

    views, labels = zip(*examples(), strict=True)
    return TrainingSet({**old.episodes, **new}, views, np.array(labels, np.float32))


def fine_tune(
    weights: Sequence[Weights],
    features: Array,
    labels: Array,
    episodes: Mapping[int, StoredEpisode],
    bar: Progress,
) -> tuple[dict[str, Array], list[Fold]]:
    """The new values for the graphs' heads, and the folds. No head sees its own fold."""
    torch.manual_seed(0)
    examples = Examples(features, labels, np.empty(0))
    rng, heads, folds = np.random.default_rng(0), [], []
    advance = partial(bar.advance, bar.add_task("Training", total=len(weights) * REFINING.steps))

    def scenes(numbers: Sequence[int]) -> torch.Tensor:
        rows = np.resize(rng.permutation(examples.rows_of(numbers)), HEADS.known_scenes)
        return scene_vectors(examples.features(rows))

    for fold, stored in enumerate(weights):
        levels = len(stored["stage.bias"]) - 2
        head = Head(
            stored["mean"].float(), stored["gain"].float(), examples.values.shape[1], levels
        )
        head.load_state_dict(stored, strict=False)  # Those of format 4 give no masks.
        seen = [number for number, episode in episodes.items() if episode.fold != fold]
        drawn = _balanced(examples, examples.rows_of(seen), rng)
        own = Examples(features[drawn], labels[drawn], _masks_of(head, examples, drawn))
        train_head(
            head, own, np.arange(len(drawn)), REFINING.steps, REFINING.schedule, rng, advance
        )
        heads.append(head)
        state = {name: tensor.numpy() for name, tensor in head.state_dict().items()}
        folds.append(Fold(sorted(episodes.keys() - seen), state, scenes(seen).numpy()))
    # The patch embedding stays as it is, so that the memory bank stays valid.
    ensemble = HeadEnsemble(heads, scenes(list(episodes)), embedding=torch.nn.Identity())
    return {name: tensor.numpy() for name, tensor in ensemble.state_dict().items()}, folds


def _balanced(examples: Examples, rows: Array, rng: np.random.Generator) -> Array:
    """The rows to train a head on. A pile of failures would otherwise teach that none succeeds."""
    failed = examples.failed[rows]
    weights = np.where(examples.success[rows] == 1, REFINING.finished_weight, 1.0)
    if failed.any():
        weights[failed] = min(REFINING.failure_share * (~failed).sum() / failed.sum(), 1.0)
    copies = np.repeat(rows, (weights + rng.random(len(rows))).astype(int))
    return rng.permutation(copies)[: REFINING.steps * REFINING.schedule.batch]


@torch.no_grad()
def _masks_of(head: Head, examples: Examples, rows: Array) -> Array:
    """The teacher's masks are not stored, so a head is held to its own."""
    batches = np.array_split(rows, len(rows) // 32 + 1)
    return np.concatenate([head.eval()(examples.features(b))[-1].sigmoid() for b in batches])
