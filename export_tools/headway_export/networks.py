"""From demonstrations to int8 networks: one for each fold, and their committee, which ships."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor

from headway.arrays import Array
from headway_export.bank import fill_bank
from headway_export.demonstration import Demonstration
from headway_export.distortions import relight
from headway_export.encoder import Encoder
from headway_export.export import attach_head, export_encoder, export_head, quantise
from headway_export.fitting import BATCH, fit_head
from headway_export.head import Committee, Head, describe
from headway_export.lessons import prepare_lessons
from headway_export.settings import Settings

KNOWN_SCENES = 256
MOST_COPIES = 8
"""More distorted copies of one frame than this teach little."""

Weights = Mapping[str, Tensor]


@dataclass(frozen=True)
class Networks:
    shipped: bytes
    unquantised: bytes
    held_out: dict[int, bytes]
    """For each demonstration, a network like `shipped` that never saw it."""
    heads: list[Weights]
    scenes: Array
    progress: Array
    """With `scenes`: a description of each real training example, and its label."""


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
        self._int8, scale = quantise(self._float, samples)
        bar.advance(job)

        frames, cameras = sum(len(demo.views) for demo in demos), demos[0].views.shape[1]
        count = min(settings.examples // cameras, MOST_COPIES * frames)
        each = max(count // self._failed.count(False), 1)
        lessons = prepare_lessons(demos, bar)
        model = self._int8.SerializeToString()
        self._bank = bank = fill_bank(lessons, each, model, scale, spares, settings.seed, bar)
        rows = torch.split(torch.arange(len(bank.codes)), 256)
        self._scenes = torch.cat([describe(bank.features(some)) for some in rows])

    def train(self, chosen: Sequence[int], levels: int, begin: Sequence[Weights] = ()) -> Networks:
        """`begin` holds the heads of an earlier bundle to start from, if there is one."""
        settings, bank, bar = self._settings, self._bank, self._bar
        torch.manual_seed(settings.seed)
        shuffled = np.random.default_rng(settings.seed).permutation(chosen).tolist()
        shuffled.sort(key=lambda episode: self._failed[episode])
        count = min(settings.folds, sum(not self._failed[episode] for episode in chosen))
        folds = [shuffled[fold::count] for fold in range(count)]
        used = self._rows(chosen)
        steps = max(settings.passes * len(used) // BATCH, settings.fewest_steps)
        advance = partial(bar.advance, bar.add_task("Training", total=count * steps))
        like = bank.features(used[:1])[0]

        heads, held_out = [], dict[int, bytes]()
        for number, fold in enumerate(folds):
            rows = self._rows([episode for episode in chosen if episode not in fold])
            head = Head(bank.features(_some(rows, 512)), levels)
            if begin:
                head.load_state_dict(begin[number % len(begin)])
            heads.append(fit_head(head, bank, rows, steps, advance))
            alone = Committee([head], self._scenes[_some(rows, KNOWN_SCENES)])
            held_out |= dict.fromkeys(fold, attach_head(self._int8, export_head(alone, like)))
        committee = export_head(Committee(heads, self._scenes[_some(used, KNOWN_SCENES)]), like)
        real = used[bank.real[used] & ~bank.failed[used]]
        return Networks(
            shipped=attach_head(self._int8, committee),
            unquantised=attach_head(self._float, committee),
            held_out=held_out,
            heads=[head.state_dict() for head in heads],
            scenes=self._scenes[real].flatten(1).numpy(),
            progress=bank.progress[real].numpy(),
        )

    def _rows(self, episodes: Sequence[int]) -> Tensor:
        return torch.nonzero(torch.isin(self._bank.episode, torch.tensor(episodes))).ravel()


def _some(rows: Tensor, count: int) -> Tensor:
    return rows[torch.randperm(len(rows))[:count]]
