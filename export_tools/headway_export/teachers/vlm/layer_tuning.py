"""SuccessVQA's fine-tuning: the vision layers learn from outcomes, the language model is frozen."""

from collections.abc import Sequence

import numpy as np
import torch
from rich.progress import Progress
from torch import nn

from headway.core.arrays import Image
from headway_export.augmentation import relight
from headway_export.teachers.contract import Clip
from headway_export.teachers.hub import DEVICE
from headway_export.teachers.vlm.local_chat import LocalChat
from headway_export.teachers.vlm.prompted import ANSWERS, QUESTION_FRAMES, QUESTIONS, question

PEAK_RATE = 1e-4
UNFINISHED = 0.4
"""The share of the "no" examples that are an episode's first half, not a failure's end."""


def vision_weights(model: nn.Module, layers: int) -> dict[str, nn.Parameter]:
    """The weights outside the language model; with `layers`, only from that many top blocks on."""
    language = {id(weight) for weight in model.get_decoder().parameters()}  # type: ignore[operator]
    weights = [
        (name, weight)
        for name, weight in model.named_parameters()
        if id(weight) not in language and not name.startswith("lm_head")
    ]
    ours = {id(weight) for _, weight in weights}
    stacks = [m for m in model.modules() if isinstance(m, nn.ModuleList)]
    blocks = max((s for s in stacks if id(next(s.parameters(), None)) in ours), key=len)
    if not 0 < layers < len(blocks):
        return dict(weights)
    first = next(blocks[-layers].parameters())
    return dict(weights[[weight is first for _, weight in weights].index(True) :])


def tune_layers(
    chat: LocalChat,
    successes: Sequence[Clip],
    failures: Sequence[Clip],
    task: str,
    layers: int,
    steps: int,
    bar: Progress,
) -> dict[str, nn.Parameter]:
    """Tune on one "yes" and one "no" a step, and return the weights that changed."""
    rng, weights = np.random.default_rng(0), vision_weights(chat.model, layers)
    for weight in weights.values():  # Steps this small vanish in 16 bits.
        weight.data = weight.data.float()
        weight.requires_grad_()
    optimiser = torch.optim.AdamW(weights.values(), PEAK_RATE, fused=True)

    def example(succeeded: bool) -> Sequence[Image]:
        early = not succeeded and (not failures or rng.random() < UNFINISHED)
        clips = successes if succeeded or early else failures
        images = clips[int(rng.integers(len(clips)))].images
        if early:  # Also the first frame alone: a robot that never set off.
            images = [images[0], *images[: int(rng.integers(len(images) // 2)) + 1]]
        return [relight(_reframe(image, rng), rng) for image in images[-QUESTION_FRAMES:]]

    for step in bar.track(range(steps), description="Tuning"):
        optimiser.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 5, 1 - step / steps)
        optimiser.zero_grad()
        for answer in range(len(ANSWERS)):
            prompt = question(example(answer == 0), QUESTIONS[step % len(QUESTIONS)], task)
            with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
                scores = chat.log_probabilities(prompt, ANSWERS, reply=True)
            torch.autograd.backward(-scores.log_softmax(dim=0)[answer])
        nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
    return weights


def _reframe(image: Image, rng: np.random.Generator) -> Image:
    height, width = image.shape[:2]
    margins = rng.uniform(0, 0.06, 4) * [height, height, width, width]
    top, bottom, left, right = margins.astype(int)
    return image[top : height - bottom, left : width - right]
