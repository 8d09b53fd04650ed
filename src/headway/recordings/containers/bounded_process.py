"""Calls a function in another process, with limits on its memory and its processor time.

It is for a library that cannot be told a limit. A limit on this process would hit its other
threads too, and a crash would end it.
"""

import atexit
import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import inf
from threading import Lock
from typing import Any, TypeVar

import psutil

from headway.recordings.config import RECORDING

Result = TypeVar("Result")
_COMMAND = [sys.executable, "-c", f"from {__name__} import serve; serve()"]
_lock = Lock()


def call_bounded(function: Callable[..., Result], *arguments: Any, memory: int) -> Result:
    """Return or raise what the function does. Raises ChildProcessError if it crashes or hangs."""
    with _lock:
        worker = _worker(os.getpid())
        try:
            pickle.dump((function, arguments, memory, RECORDING.read_seconds), worker.stream)
            worker.stream.flush()
            result: Result | Exception = pickle.load(worker.stream)
        except BaseException as error:  # After an interrupt too, as its reply is still to come.
            worker.stop()
            _worker.cache_clear()
            if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise ChildProcessError("its reader crashed, or took too long") from error
            raise
    if isinstance(result, Exception):
        raise result
    return result


class _Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.stream = ours.makefile("rwb")
            self._process = subprocess.Popen(
                _COMMAND,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",  # Or a user's file in the working folder could pass for a module.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                start_new_session=True,
            )
        atexit.register(self.stop)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self.stream.close()


@cache
def _worker(owner: int) -> _Worker:
    """A forked process starts its own."""
    return _Worker()


def serve() -> None:
    """Answer calls until the caller ends. Begin anew after a leak, or the limit would creep up."""
    stream = socket.socket(fileno=os.dup(0)).makefile("rwb")
    least = held = inf
    while held <= least + RECORDING.spare_bytes:
        pickle.dump(_answer(*pickle.load(stream)), stream, pickle.HIGHEST_PROTOCOL)
        stream.flush()
        held = _memory()
        least = min(least, held)
    os.execv(sys.executable, _COMMAND)


def _memory() -> int:
    return int(psutil.Process().memory_info().vms)


def _answer(
    function: Callable[..., Any], arguments: tuple[Any, ...], memory: int, seconds: float
) -> Any:
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    most = min(_memory() + memory, sys.maxsize if soft == resource.RLIM_INFINITY else soft)
    resource.setrlimit(resource.RLIMIT_AS, (most, hard))
    signal.setitimer(signal.ITIMER_PROF, seconds)  # Its signal ends the process.
    try:
        return function(*arguments)
    except Exception as error:  # noqa: BLE001 (the caller raises it)
        return error.with_traceback(None)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
