"""Keeps the node's resident memory level over its lifecycle. Only glibc needs this."""

import ctypes
import gc
from contextlib import suppress

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Each new inference thread would get a heap of its own, which is never wholly given back."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    """A session is a reference cycle that holds its bundles, and glibc keeps what they free."""
    gc.collect()
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
