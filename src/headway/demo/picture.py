"""Draws the demo's picture: each clip's frames above its progress curve."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from headway.demo.history import COLOURS, ClipHistory

FRAMES = 4


def draw(histories: Sequence[ClipHistory], path: Path) -> None:
    figure = Figure(figsize=(4.6 * len(histories), 3.1), layout="constrained")
    grid = figure.subplots(2, len(histories), height_ratios=[1, 2], squeeze=False)
    for (strip, plot), history in zip(grid.T, histories, strict=True):
        _draw_frames(strip, history)
        _draw_curve(plot, history)
    grid[1, 0].set_ylabel("progress")
    figure.savefig(path, dpi=110, format="png")


def _draw_frames(axes: Axes, history: ClipHistory) -> None:
    """Draw each frame above the moment that it shows."""
    moments = list((np.arange(FRAMES) + 0.5) / FRAMES * history.t)
    crops = []
    for frame in history.clip.frames(history.clip.source.cameras):
        if (images := frame.whole) and moments and frame.t >= moments[0]:
            moments.pop(0)
            height, width = images[0].shape[:2]
            crops.append(images[0][:, (width - height) // 2 : (width + height) // 2])
    axes.imshow(np.hstack(crops), aspect="auto")
    axes.set_axis_off()
    axes.set_title(history.title.capitalize(), loc="left", fontweight="bold")


def _draw_curve(axes: Axes, history: ClipHistory) -> None:
    axes.plot(*np.transpose(history.curve), color="#0969da", linewidth=2)
    for row, (topic, t) in enumerate(history.first_true.items()):
        axes.axvline(t, color=COLOURS[topic], linewidth=1.5)
        height = 0.08 if topic == "succeeded" else 0.95 - 0.13 * row
        background = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(t + 0.1, height, topic, color=COLOURS[topic], fontweight="bold", bbox=background)
    axes.set(xlim=(0, history.t), ylim=(0, 1.08), xlabel="seconds")
    axes.spines[["top", "right"]].set_visible(False)
