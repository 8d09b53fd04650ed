"""Runs a function over many items, in this process, in a pool of processes, or on Ray."""

import logging
import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from logging.handlers import BufferingHandler
from threading import Thread
from typing import Any, TypeVar

import cv2
import psutil

from headway.errors import HeadwayError
from headway.parallel.ray_cluster import ray_pool
from headway.parallel.threads import cores

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_POOL_SECONDS = 15.0
"""The seconds of remaining work that pay for starting processes."""
QUEUED_PER_WORKER = 3
"""Enough to keep a worker busy, and few enough that waiting results take little memory."""
MEMORY_FACTOR = 2
"""A worker is expected to need this many times the memory that this process uses."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Parallel:
    """Where work runs, as `--jobs` and `--ray` chose."""

    jobs: int | None = None
    """How many processes. None is as many as cores and memory allow, once the work proves long."""
    ray: str | None = None
    """The address of a Ray cluster to use instead."""

    def map(
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Generator[Callable[[], Result], None, None]:
        """Yield, in order, a callable for each item that returns its result or raises its error.

        `work` must pickle. Only a few results are held at a time.
        """
        left, jobs, durations = deque(items), self.jobs or 1, list[float]()
        while left and jobs == 1 and not self.ray:
            began = time.monotonic()
            yield partial(work, left.popleft())
            durations = [*durations[-1:], time.monotonic() - began]
            if (
                self.jobs is None
                and len(durations) == 2
                and min(durations) * len(left) > MIN_POOL_SECONDS
            ):
                jobs = _affordable_jobs()
        if not left:
            return
        pool = ray_pool(self.ray, _ONE_THREAD) if self.ray else _process_pool(min(jobs, len(left)))
        with pool as (submit, workers):
            running: deque[Future[Any]] = deque()
            while left or running:
                while left and len(running) < QUEUED_PER_WORKER * workers:
                    running.append(submit(_run_in_worker, work, left.popleft()))
                yield partial(_unpack_result, running.popleft())


def _affordable_jobs() -> int:
    """How many processes the cores and the memory allow; one if this one uses a GPU."""
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        return 1
    fit = psutil.virtual_memory().available // (MEMORY_FACTOR * psutil.Process().memory_info().rss)
    return int(max(min(cores(), fit), 1))


@contextmanager
def _process_pool(jobs: int) -> Iterator[tuple[Callable[..., "Future[Any]"], int]]:
    """Yield a function that submits a call, and the number of workers."""
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _init_worker)
    unfinished: list[Future[Any]] = []

    def submit(*call: Any) -> "Future[Any]":
        unfinished[:] = [*(each for each in unfinished if not each.done()), pool.submit(*call)]
        return unfinished[-1]

    try:
        yield submit, jobs
    except BaseException:
        # Closing the results after the last one comes here too. Idle workers are left to exit,
        # as a killed one leaks its libraries' semaphores, and Python then warns of them.
        if not all(each.done() for each in unfinished):
            for child in set(multiprocessing.active_children()) - others:
                child.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _init_worker() -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    os.environ.update(_ONE_THREAD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_with_parent, daemon=True).start()


def _run_in_worker(
    work: Callable[[Item], Result], item: Item
) -> tuple[Result | HeadwayError, list[str]]:
    """Return the result or the error, with the warnings, for the parent to report."""
    cv2.setNumThreads(1)
    captured = BufferingHandler(sys.maxsize)
    for logger in map(logging.getLogger, ("headway", "headway_export")):
        logger.handlers, logger.propagate = [captured], False
    result: Result | HeadwayError
    try:
        result = work(item)
    except HeadwayError as error:
        result = error
    return result, [record.getMessage() for record in captured.buffer]


def _unpack_result(future: "Future[Any]") -> Any:
    try:
        result, warnings = future.result()
    except BrokenProcessPool as error:
        raise HeadwayError("A worker was killed, perhaps for memory. Give fewer --jobs.") from error
    except Exception as error:
        if not type(error).__module__.startswith("ray"):
            raise
        cause = str(error).strip().splitlines()[-1].rstrip(".")
        raise HeadwayError(
            f"Ray's workers failed: {cause}. Each needs this "
            "Headway, and the same folders under the same names."
        ) from error
    for warning in warnings:
        log.warning(warning)
    if isinstance(result, HeadwayError):
        raise result
    return result
