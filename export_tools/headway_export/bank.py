"""Training examples after the int8 encoder, so that heads learn what the robot will see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor

from headway.runtime.backends.onnx_runtime import open_session
from headway.runtime.network import INPUT
from headway_export.examples import draw_examples
from headway_export.lessons import Lesson
from headway_export.parallel import run_all


@dataclass(frozen=True)
class Bank:
    """Features are kept as the bytes that the encoder computes in, a row an example."""

    views: Tensor
    codes: Tensor
    scale: float
    progress: Tensor
    success: Tensor
    stands: Tensor
    odd: Tensor
    spot: Tensor
    real: Tensor
    failed: Tensor
    episode: Tensor

    def rows_of(self, episodes: Sequence[int]) -> Tensor:
        return torch.nonzero(torch.isin(self.episode, torch.tensor(episodes))).ravel()

    def features(self, rows: Tensor) -> Tensor:
        return self.codes[rows].float().mul_(self.scale).permute(0, 1, 4, 2, 3)


def fill_bank(
    lessons: Sequence[Lesson],
    each: int,
    encoder: bytes,
    scale: float,
    spares: Sequence[int],
    seed: int,
    bar: Progress,
) -> Bank:
    """Encode `each` examples of every demonstration, and half as many of every failure."""
    session = open_session(encoder)
    cameras, channels, *grid = session.get_outputs()[0].shape
    counts = [max(each // 2, 1) if lesson.demo.failed else each for lesson in lessons]
    codes = np.empty((sum(counts), cameras, *grid, channels), np.uint8)
    pictures = np.empty((sum(counts), *lessons[0].demo.views.shape[1:]), np.uint8)
    labels = np.empty((sum(counts), 10), np.float32)

    def fill(episode: int) -> None:
        lesson, rng = lessons[episode], np.random.default_rng([seed, episode])
        examples = draw_examples(lesson, counts[episode], rng, spares)
        for row, (views, *label, spot, real) in enumerate(examples, sum(counts[:episode])):
            features = session.run(None, {INPUT: views})[0].transpose(0, 2, 3, 1)
            pictures[row], codes[row] = views, np.rint(features / scale)
            labels[row] = *label, real, lesson.demo.failed, episode, *spot

    run_all(fill, range(len(lessons)), bar, "Encoding")
    table = torch.from_numpy(labels)
    progress, success, stands, odd, real, failed, episodes = table[:, :7].T
    return Bank(
        views=torch.from_numpy(pictures),
        codes=torch.from_numpy(codes),
        scale=scale,
        progress=progress,
        success=success,
        stands=stands,
        odd=odd,
        spot=table[:, 7:],
        real=real.bool(),
        failed=failed.bool(),
        episode=episodes.long(),
    )
