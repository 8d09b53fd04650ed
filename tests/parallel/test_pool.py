import logging
import multiprocessing

import pytest

from headway.parallel.pool import Parallel


@pytest.mark.slow
def test_workers_whose_work_is_done_exit_by_themselves():
    """A killed one would leak its semaphores, of which Python warns."""
    others, results = set(multiprocessing.active_children()), Parallel(jobs=2).map(abs, [-1])
    assert next(results)() == 1
    workers = set(multiprocessing.active_children()) - others
    results.close()
    assert {worker.exitcode for worker in workers} == {0}


@pytest.mark.slow
def test_the_workers_warnings_are_given_here_and_in_order(caplog):
    for result in Parallel(jobs=2).map(logging.getLogger("headway").warning, ["5%", "b", "c"]):
        result()
    assert caplog.messages == ["5%", "b", "c"]
