"""Requests to a model's server, which may be slow, busy or wrong."""

import json
import logging
import os
import re
from time import sleep
from typing import Any

import urllib3

from headway.errors import HeadwayError
from headway_export.teachers.contract import NoAnswerError, require_range

log = logging.getLogger(__name__)

KEY = "HEADWAY_API_KEY"
"""The key's variable. A provider's own is not read, or its key would go to any named server."""
TRIES = 5
LONGEST_WAIT = 60
"""The most seconds between tries, whatever the server asks for."""
_TRANSIENT = (408, 409, 425, 429, 500, 502, 503, 504, 529)
_LONGEST_REPLY = 16 << 20


class RejectedError(HeadwayError):
    """The server will not take the request as it is."""

    def __init__(self, message: str, reply: str = "") -> None:
        super().__init__(message)
        self._reply = reply.lower()  # It may quote the key, so it is searched and never shown.

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self._reply) is not None


class Server:
    """One HTTP endpoint, with retries, and a key that is never shown."""

    def __init__(self, url: str, path: str, timeout: float) -> None:
        require_range(timeout, 0.01, 86400, "timeout")
        try:
            parts = urllib3.util.parse_url(url)
        except urllib3.exceptions.LocationParseError:
            parts = urllib3.util.Url()
        if parts.scheme not in ("http", "https") or not parts.host or parts.auth or parts.query:
            raise HeadwayError(
                "The server's url must look like http://localhost:8000, with any path but no "
                f"password or query. A key goes in the environment variable {KEY}."
            )
        self._url = url.rstrip("/").removesuffix(path) + path
        self._key = os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise HeadwayError(f"{KEY} holds characters that no key has. Set it again.")
        self._pool = urllib3.PoolManager(timeout=urllib3.Timeout(total=timeout), retries=False)

    def post(self, body: bytes, content_type: str) -> Any:
        """The reply's JSON. What no retry can mend is an error, and a bad reply an abstention."""
        headers = {"Content-Type": content_type}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        for attempt in range(TRIES):
            wait = 2**attempt
            try:
                with self._pool.request(
                    "POST", self._url, body=body, headers=headers, preload_content=False
                ) as reply:
                    data = reply.read(_LONGEST_REPLY)
            except urllib3.exceptions.ReadTimeoutError:
                cause = "it timed out; the option timeout gives it longer"
            except urllib3.exceptions.HTTPError:
                cause = "the connection failed"
            else:
                if reply.status not in _TRANSIENT:
                    return self._read(reply.status, data)
                cause = f"it answered {reply.status}"
                asked = reply.headers.get("Retry-After", "")
                wait = max(wait, int(asked)) if asked.isdecimal() else wait
            if attempt + 1 < TRIES:
                log.warning("%s failed (%s). Trying again.", self._url, cause)
                sleep(min(wait, LONGEST_WAIT))
        raise HeadwayError(
            f"{self._url} failed {TRIES} times ({cause}). Check the server, and run "
            "the command again: the answers so far are kept."
        )

    def _read(self, status: int, data: bytes) -> Any:
        text = data.decode("utf-8", "replace")
        # Servers quote the key, whole or in part, in their complaints about it.
        refused = f"{self._url} refused the key ({status}). Set {KEY} to a valid one"
        if status == 401:
            raise HeadwayError(f"{refused}.")
        if status == 403:  # OpenAI also answers so to an option that the model does not allow.
            raise RejectedError(f"{refused}, which may use this model.", text)
        if len(self._key) >= 8:
            text = text.replace(self._key, "***")
        if status == 400 and ("content_filter" in text or "content_policy" in text):
            raise NoAnswerError("the server's content filter refused the request")
        if status != 200:
            # A quoted key may be escaped or cut short, so any word with a piece of it goes.
            pieces = {self._key[n : n + 5] for n in range(len(self._key) - 4)}
            words = (
                "***" if any(p in word for p in pieces) else word for word in text[:300].split()
            )
            raise RejectedError(
                f"{self._url} answered {status}: {' '.join(words)!r}. Check the model, and the "
                "url, which for a chat server usually ends in /v1.",
                text,
            )
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise NoAnswerError("the server's reply is not JSON") from error
