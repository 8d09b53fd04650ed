"""Work on several episodes at once. Decoding and inference release the interpreter's lock."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
from rich.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_all(
    work: Callable[[Item], Result], items: Sequence[Item], bar: Progress, description: str
) -> list[Result]:
    pool = ThreadPoolExecutor(min(torch.get_num_threads(), 8))
    try:
        return list(bar.track(pool.map(work, items), len(items), description=description))
    finally:
        pool.shutdown(cancel_futures=True)
