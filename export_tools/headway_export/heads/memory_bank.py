"""Fills the memory bank with patches of the successful demonstrations."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from rich.progress import Progress

from headway.core.arrays import Array, Image
from headway.files.arrays import pack_arrays
from headway.runtime.backends.graphs import MEMORY_BANK
from headway.runtime.backends.network import Network
from headway.runtime.memory_bank import SCALE, SHADES, MemoryBank, colour_codes, layout
from headway.runtime.packed_views import pack_views
from headway.runtime.start_view import VARIATION, pack_variation
from headway_export.config import HEADS, REFINING
from headway_export.data.demonstration import Demonstration
from headway_export.export.bank_graph import bank_graph
from headway_export.parallel import run_all


def fill_memory_bank(
    demos: Mapping[int, Demonstration],
    numbers: Sequence[int],
    network: Network,
    size: int,
    bar: Progress,
) -> MemoryBank:
    """About `size` frames of the successes, of which each gives other moments of the task."""
    good = [n for n in numbers if not demos[n].failed]
    count = int(np.clip(size // len(good), 2, HEADS.bank_frames_per_episode))

    def embed(number: int) -> tuple[Array, ...]:
        demo, phase = demos[number], number * (5**0.5 - 1) / 2 % 1
        shares = (np.arange(count) + phase) / count
        done = demo.success == 1
        done[-1] |= not done.any()
        ends = np.quantile(np.flatnonzero(done), np.linspace(0, 1, HEADS.bank_finished_frames))
        chosen = np.unique(np.concatenate([[0], shares * len(demo.views), ends]).astype(int))
        patches = np.array([network(views).patches for views in demo.views[chosen]])
        codes = np.rint(SCALE * patches).astype(np.int8)
        counts = sum(np.array([_colour_counts(view) for view in views]) for views in demo.views)
        palette = np.asarray(counts)[None] >= HEADS.fewest_pixels
        return codes, demo.progress[chosen], done[chosen], np.full(len(chosen), number), palette

    parts = run_all(embed, good, bar, "Filling the memory bank")
    return MemoryBank(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _colour_counts(view: Image) -> Array:
    return np.bincount(colour_codes(view).ravel(), minlength=SHADES**3)


def bank_frames(bank: MemoryBank, demos: Mapping[int, Demonstration]) -> bytes:
    """The file with a picture of each of the bank's frames, for the review."""
    frames = (
        demos[number].views[np.abs(demos[number].progress - progress).argmin()]
        for number, progress in zip(bank.episode, bank.progress, strict=True)
    )
    quality = cv2.IMWRITE_WEBP_QUALITY, REFINING.preview_quality
    return pack_arrays(pack_views(frames, ".webp", quality), compress=False)


def bank_files(bank: MemoryBank, size: int) -> dict[str, bytes]:
    return {MEMORY_BANK: bank_graph(bank, size), VARIATION: pack_variation(bank.variation)}


def held_out_bank(bank: MemoryBank, episode: int, size: int) -> bytes:
    """The bank's graph, had this episode and its look-alikes not been recorded."""
    return bank_graph(bank.without([episode, *look_alikes(bank, episode)]), size)


def look_alikes(bank: MemoryBank, episode: int) -> list[int]:
    """The episodes that come nearest to this one from start to end, as a repeated layout does."""
    others = [number for number in np.unique(bank.episode).tolist() if number != episode]
    own = np.array([layout(frame) for frame in bank.patches[bank.episode == episode]])
    if not len(own):
        return []
    likeness = np.einsum("ocd,cfd->of", own, bank.layouts)
    others.sort(key=lambda number: -likeness[:, bank.episode == number].max(axis=1).mean())
    return others[: int(HEADS.look_alikes * len(others))]
