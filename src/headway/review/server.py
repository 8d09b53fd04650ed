"""Serves a review on loopback, and saves its edits straight to the sheets."""

import json
import re
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path
from typing import Any

from headway.errors import HeadwayError
from headway.files.json_text import parse_json
from headway.review.config import REVIEW
from headway.review.editing import Edit, LiveReview
from headway.review.report import Review
from headway.review.sheets import EditError

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer(ThreadingHTTPServer):
    """The HTTP server. It takes its port at once, so that a bad one is refused before the work."""

    live: LiveReview
    folder: Path

    def __init__(self, port: int = 0, token: str = "") -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise HeadwayError(
                f"Cannot serve on port {port}: {error.strerror}. Leave --port out, for a free one."
            ) from error
        self.token = token or secrets.token_urlsafe(16)
        self.address = f"http://127.0.0.1:{self.server_port}/{self.token}/"

    def serve(self, review: Review, folder: Path) -> None:
        """Serve the review that was written to `folder`, until interrupted or shut down."""
        self.live, self.folder = LiveReview(review), folder.resolve()
        try:
            self.serve_forever(0.1)
        finally:
            self.live.lock.acquire()  # A save that has begun ends first, and no other begins.


class _Handler(BaseHTTPRequestHandler):
    """One request: for the page, one of its files, or the sheets' state."""

    server: ReviewServer
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # A browser drops its requests when it leaves a page.
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        if (name := self._name()) is None:
            return
        live, file = self.server.live, self.server.folder / name
        if name in ("", "index.html"):
            # With a sheet that cannot be read, the page opens as it was, and then says why.
            with live.lock, suppress(HeadwayError):
                live.refresh()
            self._send(HTTPStatus.OK, live.review.page(live.state, served=True), "text/html")
        elif name == "state":
            self._send_state(None)
        elif asked := re.fullmatch(r"proposals/(\d{1,9})", name):
            self._send_json(HTTPStatus.OK, live.proposals(int(asked[1])))
        elif re.fullmatch(r"(page|episodes)/\w[\w.-]{0,99}", name) and file.is_file():
            self._send(HTTPStatus.OK, file.read_bytes(), guess_type(name)[0] or "text/plain")
        else:
            self._send(HTTPStatus.NOT_FOUND, b"The review has no such file.")

    def do_POST(self) -> None:
        if (name := self._name()) is None:
            return
        try:
            if name != "state" or self.headers.get_content_type() != "application/json":
                raise ValueError("edits are JSON, and go to state")
            size = int(self.headers.get("Content-Length", ""))
            if not 0 <= size <= REVIEW.largest_request:
                raise ValueError("it is too large")
            self._send_state(Edit.from_json(parse_json(self.rfile.read(size))))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            self._send_json(HTTPStatus.BAD_REQUEST, {"refused": f"That is no edit: {error}."})

    def _name(self) -> str | None:
        """The path after the token, or None for a request that is refused.

        Another site can reach loopback from the user's browser, under a name of its own too. Any
        port is allowed, since `ssh -L` may change it.
        """
        host, run = self.headers.get("Host", ""), self.server.live.review.run
        token, slash, name = self.path.partition("?")[0].removeprefix("/").partition("/")
        if not (
            re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host)
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(token.encode(), self.server.token.encode())
            and slash
        ):
            self._send(
                HTTPStatus.FORBIDDEN, b"Open the whole address that `headway review` printed."
            )
        elif self.headers.get("Review-Run", run) != run:
            self._send(HTTPStatus.GONE, b"The review has been started again. Reload the page.")
        else:
            return name
        return None

    def _send_state(self, edit: Edit | None) -> None:
        """Save any edit. The page drops a `refused` one, and sends one again after an `error`."""
        live, refused = self.server.live, ""
        try:
            with live.lock:
                try:
                    if edit:
                        live.save(edit)
                except EditError as error:
                    refused = str(error)
                live.refresh()
                state = live.state
        except (HeadwayError, OSError) as error:
            self._send_json(HTTPStatus.CONFLICT, {"error": str(error)})
            return
        known = self.path.endswith(f"?version={state['version']}")
        self._send_json(HTTPStatus.OK, {"refused": refused, "state": None if known else state})

    def _send_json(self, status: HTTPStatus, content: dict[str, Any]) -> None:
        self._send(status, json.dumps(content).encode(), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        for header in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)
