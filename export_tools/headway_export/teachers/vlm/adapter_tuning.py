"""Trains SuccessVQA's adapter: first its probe, and then how the language model reads it."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from headway.core.arrays import Image
from headway_export.augmentation import clutter, relight, warp
from headway_export.teachers.clips import shrink
from headway_export.teachers.contract import Clip
from headway_export.teachers.vlm.adapter import Adapter
from headway_export.teachers.vlm.local_chat import LocalChat
from headway_export.teachers.vlm.prompted import ANSWERS, QUESTIONS, question

VIEWS = 4
"""The augmented copies of each episode's end that the probe learns from."""
UNFINISHED = 0.2
"""The weight of early frames in its "no". With none, a scene left untouched can pass."""
RIDGE = 2.0
"""The penalty on its weights, as there are far more features than episodes."""
SHIFT_RATE = 0.04
SHIFT_FRAMES = 10
"""The frames on which the shift is learned, so that it does not depend on one picture."""
LOG_ODDS = 8.0
"""The log-odds of "yes" for a plain success. Smaller ones drown in the wordings' own bias."""


def tune_adapter(
    chat: LocalChat,
    successes: Sequence[Clip],
    failures: Sequence[Clip],
    task: str,
    steps: int,
    bar: Progress,
) -> Adapter:
    """Train an adapter for the model, whose own weights all stay as they are."""
    adapter, rng, clips = Adapter(chat), np.random.default_rng(0), [*successes, *failures]
    views = (_views(clip, chat.side, rng) for clip in bar.track(clips, description="Encoding"))
    features = torch.stack([adapter.features(each) for each in views])
    early, ends = features[:, :2].flatten(0, 1), features[:, 2:]
    good, bad = (part.flatten(0, 1) for part in (ends[: len(successes)], ends[len(successes) :]))
    unfinished = UNFINISHED if failures else 1
    groups = [(good, 1, 1.0), (early, -1, unfinished), (bad, -1, 1 - unfinished)]
    adapter.probe.load_state_dict(fit_probe(groups))
    shown = [clips[n].images[-1] for n in rng.permutation(len(clips))[:SHIFT_FRAMES]]
    _fit_shift(adapter, chat, shown, task, steps, bar)
    return adapter


def fit_probe(groups: Sequence[tuple[Tensor, int, float]]) -> dict[str, Tensor]:
    """A linear layer's weights, by ridge regression on standardised features.

    Each group has its rows of features, their target, and the weight that the rows share.
    """
    rows = torch.cat([each for each, _, _ in groups]).double().cpu()
    per_row = [(target, weight / len(each)) for each, target, weight in groups for _ in each]
    targets, weights = torch.tensor(per_row).double().T
    weights = weights / weights.sum()
    mean = weights @ rows
    spread = (weights @ (rows - mean).square()).sqrt() + 1e-6
    inputs = (rows - mean) / spread
    weighted = inputs.T * weights
    penalty = RIDGE * torch.eye(len(mean))
    slopes = torch.linalg.solve(weighted @ inputs + penalty, weighted @ targets) / spread
    return {"weight": slopes[None], "bias": (weights @ targets - slopes @ mean)[None]}


def _views(clip: Clip, size: int, rng: np.random.Generator) -> list[Image]:
    """Two views from the episode's first half, and then its end: plain, and augmented."""

    def augmented(image: Image, cluttered: bool) -> Image:
        square = cv2.resize(shrink(image, size), (size, size), interpolation=cv2.INTER_LANCZOS4)
        view = warp(square, rng)[0]
        if cluttered:
            clutter(view, (), rng)
        return relight(view, rng)

    first, *_, last = clip.images
    early = augmented(clip.images[int(rng.integers(len(clip.images) // 2))], rng.random() < 0.5)
    return [first, early, last, *(augmented(last, n % 2 == 1) for n in range(VIEWS))]


def _fit_shift(
    adapter: Adapter, chat: LocalChat, images: Sequence[Image], task: str, steps: int, bar: Progress
) -> None:
    """Learn the shift that makes the language model's log-odds of "yes" follow the probe's score.

    The scores are drawn at random. Real ones would all be near -1 or 1, as the probe was fitted to
    these episodes, and would leave open where "no" turns to "yes".
    """
    chat.cache_images()
    rng, score = np.random.default_rng(0), torch.zeros(1, device=chat.model.device)
    optimiser = torch.optim.Adam([adapter.direction, adapter.offset], betas=(0.8, 0.9))
    with chat.model.model.connector.register_forward_pre_hook(
        lambda _, inputs: adapter.shift(inputs[0], score)
    ):
        for step in bar.track(range(steps), description="Tuning"):
            optimiser.param_groups[0]["lr"] = SHIFT_RATE * (1 - step / steps)
            optimiser.zero_grad()
            prompt = question([images[step % len(images)]], QUESTIONS[step % len(QUESTIONS)], task)
            for value in rng.uniform(0, 1, 2) * (1, -1):
                score.fill_(value)
                yes, no = chat.log_probabilities(prompt, ANSWERS, reply=True)
                loss = nn.functional.smooth_l1_loss(yes - no, LOG_ODDS * score[0])
                torch.autograd.backward(loss)
            optimiser.step()
