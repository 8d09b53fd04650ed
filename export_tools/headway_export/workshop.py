"""From demonstrations to the large network: a head for each fold, on the int8 encoder."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor

from headway.arrays import Array
from headway_export.bank import fill_bank
from headway_export.committee import Committee
from headway_export.demonstration import Demonstration
from headway_export.distortions import relight
from headway_export.encoder import Encoder
from headway_export.export import export_encoder, export_head
from headway_export.fitting import BATCH, fit_head
from headway_export.head import Head, describe
from headway_export.lessons import prepare_lessons
from headway_export.networks import Fold, Networks
from headway_export.precisions import cpu_int8
from headway_export.settings import Settings

KNOWN_SCENES = 256
MOST_COPIES = 8
"""More distorted copies of one frame than this teach little."""

Weights = Mapping[str, Tensor]


class Workshop:
    """Encodes the demonstrations once, to train on any choice of them."""

    def __init__(
        self,
        demos: Sequence[Demonstration],
        encoder: Encoder,
        spares: Sequence[int],
        settings: Settings,
        bar: Progress,
    ) -> None:
        self._settings, self._bar = settings, bar
        self._failed = [demo.failed for demo in demos]
        rng = np.random.default_rng(settings.seed)

        job = bar.add_task("Quantising the encoder", total=1)
        self._float = export_encoder(encoder, demos[0].views[0])
        samples = [
            relight(views, rng) for demo in demos[:32] for views in rng.choice(demo.views, 3)
        ]
        self._int8, scale = cpu_int8(self._float, samples)
        bar.advance(job)

        frames, cameras = sum(len(demo.views) for demo in demos), demos[0].views.shape[1]
        count = min(settings.examples // cameras, MOST_COPIES * frames)
        each = max(count // self._failed.count(False), 1)
        lessons = prepare_lessons(demos, bar)
        model = self._int8.SerializeToString()
        self.bank = bank = fill_bank(lessons, each, model, scale, spares, settings.seed, bar)
        rows = torch.split(torch.arange(len(bank.codes)), 256)
        self._scenes = torch.cat([describe(bank.features(some)) for some in rows])

    def train(self, chosen: Sequence[int], levels: int, begin: Sequence[Weights] = ()) -> Networks:
        """`begin` holds the heads of an earlier bundle to start from, if there is one."""
        settings, bank, bar = self._settings, self.bank, self._bar
        torch.manual_seed(settings.seed)
        shuffled = np.random.default_rng(settings.seed).permutation(chosen).tolist()
        shuffled.sort(key=lambda episode: self._failed[episode])
        count = min(settings.folds, sum(not self._failed[episode] for episode in chosen))
        used = bank.rows_of(chosen)
        steps = max(settings.passes * len(used) // BATCH, settings.fewest_steps)
        advance = partial(bar.advance, bar.add_task("Training", total=count * steps))

        folds = []
        for number in range(count):
            left_out = shuffled[number::count]
            rows = bank.rows_of([episode for episode in chosen if episode not in left_out])
            head = Head(bank.features(_some(rows, 512)), levels)
            if begin:
                head.load_state_dict(begin[number % len(begin)])
            fit_head(head, bank, rows, steps, advance)
            folds.append(Fold(left_out, head, self._scenes[_some(rows, KNOWN_SCENES)]))
        committee = Committee([f.head for f in folds], self._scenes[_some(used, KNOWN_SCENES)])
        graph = export_head(committee, bank.features(used[:1])[0])
        return Networks(self._int8, self._float, graph, folds)

    def scenes(self, episodes: Sequence[int]) -> tuple[Array, Array]:
        """A description of each real example of the successes, and its progress."""
        bank, rows = self.bank, self.bank.rows_of(episodes)
        real = rows[bank.real[rows] & ~bank.failed[rows]]
        return self._scenes[real].flatten(1).numpy(), bank.progress[real].numpy()


def _some(rows: Tensor, count: int) -> Tensor:
    """Always so many, with repeats if need be."""
    return rows[torch.randperm(len(rows))[torch.arange(count) % len(rows)]]
