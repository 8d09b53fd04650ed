"""Standard output and standard error, on a device that may be full."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from headway.errors import HeadwayError


class Stream:
    """A stream that remembers why it could not be written, and then discards what it is given.

    It raises no OSError for that, which would be blamed on whichever file is open at the time.
    """

    def __init__(self, stream: TextIO | None, name: str, *, essential: bool) -> None:
        """Without an `essential` stream, the work is not worth finishing."""
        self._stream = stream or open(os.devnull, "w")  # noqa: PTH123, SIM115 (it was closed)
        self._name, self._essential = name, essential
        self.error: HeadwayError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._guarded():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._guarded():
            self._stream.flush()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Or Python would try again as it exits, and print a complaint of its own.
            with suppress(OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if isinstance(error, BrokenPipeError):  # Its reader, such as `head`, has had enough.
                if self._essential:
                    raise
                return
            self.error = HeadwayError(
                f"Cannot write to {self._name}: {error.strerror}. Send it to a place that has room."
            )
            if self._essential:
                raise self.error from error
