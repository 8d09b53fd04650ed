"""Calls that must all be made, such as those to a session's listeners."""

from collections.abc import Callable
from contextlib import ExitStack


def call_all(*calls: Callable[[], object]) -> None:
    """Make the calls in order. An error is raised only once the others have been made."""
    with ExitStack() as stack:
        for call in reversed(calls):
            stack.callback(call)
