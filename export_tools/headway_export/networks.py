"""From demonstrations to int8 networks: one for each fold, and their committee, which ships."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from rich.progress import Progress

from headway.arrays import Array
from headway_export.bank import fill_bank
from headway_export.demonstration import Demonstration
from headway_export.encoder import Encoder
from headway_export.examples import draw_examples
from headway_export.export import attach_head, export_encoder, export_head, quantise
from headway_export.fitting import BATCH, fit_head
from headway_export.head import Committee, describe
from headway_export.settings import Settings

KNOWN_SCENES = 256
MOST_COPIES = 8
"""More distorted copies of one frame than this teach little."""


@dataclass(frozen=True)
class Networks:
    shipped: bytes
    unquantised: bytes
    held_out: list[bytes]
    """For each demonstration, a network like `shipped` that never saw it."""
    scenes: Array
    progress: Array
    """With `scenes`: a description of each real training example, and its label."""


def train_networks(
    demos: Sequence[Demonstration], encoder: Encoder, settings: Settings, bar: Progress
) -> Networks:
    rng = np.random.default_rng(settings.seed)
    torch.manual_seed(settings.seed)
    cameras = demos[0].views.shape[1]

    job = bar.add_task("Quantising the encoder", total=1)
    float_encoder = export_encoder(encoder, demos[0].views[0])
    samples = [e.views for demo in demos[:32] for e in draw_examples(demo, 3, rng)]
    int8_encoder, scale = quantise(float_encoder, samples)
    bar.advance(job)

    frames = sum(len(demo.views) for demo in demos)
    each = max(min(settings.examples // cameras, MOST_COPIES * frames) // len(demos), 1)
    count = each * len(demos)
    bank = fill_bank(demos, each, int8_encoder.SerializeToString(), scale, settings.seed, bar)
    scenes = torch.cat(
        [describe(bank.features(rows)) for rows in torch.split(torch.arange(count), 256)]
    )

    folds = min(settings.folds, len(demos))
    fold_of = torch.from_numpy(rng.permutation(len(demos)) % folds)
    steps = max(settings.passes * count // BATCH, settings.fewest_steps)
    advance = partial(bar.advance, bar.add_task("Training", total=folds * steps))
    like = bank.features(torch.tensor([0]))[0]

    def known(rows: torch.Tensor) -> torch.Tensor:
        return scenes[rows[torch.randperm(len(rows))[:KNOWN_SCENES]]]

    heads, models = [], []
    for fold in range(folds):
        rows = torch.nonzero(fold_of[bank.episode] != fold).ravel()
        heads.append(fit_head(bank, rows, steps, advance))
        models.append(
            attach_head(int8_encoder, export_head(Committee(heads[-1:], known(rows)), like))
        )
    committee = export_head(Committee(heads, known(torch.arange(count))), like)
    return Networks(
        shipped=attach_head(int8_encoder, committee),
        unquantised=attach_head(float_encoder, committee),
        held_out=[models[fold] for fold in fold_of.tolist()],
        scenes=scenes[bank.real].flatten(1).numpy(),
        progress=bank.progress[bank.real].numpy(),
    )
