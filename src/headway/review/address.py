"""Keeps a served review's address from one run to the next, so that tabs and bookmarks last."""

import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from headway.errors import HeadwayError
from headway.files.caches import cache_folder
from headway.files.outputs import staged
from headway.files.text import read_text
from headway.review.server import ReviewServer
from headway.runtime.backends.graphs import checksum


def open_server(data: Iterable[Path], port: int | None) -> ReviewServer:
    """A server at the last address for this data, unless its port is taken or another is asked."""
    key = ascii(sorted(str(path.resolve()) for path in data))
    file, last = cache_folder("reviews") / checksum(key.encode())[:24], None
    with suppress(HeadwayError, OSError):
        last = re.fullmatch(r"([1-5]?\d{1,4}|6[0-4]\d{3}) ([\w-]{22})", read_text(file), re.ASCII)
    token = last[2] if last else secrets.token_urlsafe(16)
    try:
        server = ReviewServer(int(last[1]) if last and port is None else port or 0, token)
    except HeadwayError:
        if port is not None:
            raise
        return ReviewServer()  # The address stays that of the review that is running.
    # Without a cache the review works all the same, at a new address each time.
    with suppress(HeadwayError), staged(file) as new:
        new.touch(0o600)
        new.write_text(f"{server.server_port} {token}")
    return server
