"""A process for each core, each on one thread and without warnings."""

import logging
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def worker_pool() -> ProcessPoolExecutor:
    os.environ.update(OMP_NUM_THREADS="1", LP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    quiet = logging.disable, (logging.WARNING,)
    return ProcessPoolExecutor(os.cpu_count(), get_context("spawn"), *quiet)
