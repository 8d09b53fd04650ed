import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from rich.progress import Progress

from headway.recordings.discovery import find_episodes
from headway_export.labelling.load_labels import audit_teachers, open_label_source
from headway_export.labelling.vote import combine_labels
from headway_export.teachers import Goal
from headway_export.teachers.clips import take_clip
from tests.export.toy_teachers import ENTRY_POINTS
from tests.scenes import write_toy

TASK = "put the red block in the blue tray"
TRUTH = {f"take{n}.mp4": "success" if n < 8 else "failure" for n in range(14)}


@pytest.fixture(autouse=True)
def plugins(tmp_path_factory, monkeypatch, tmp_path):
    """Installs the toy teachers, and keeps answers and outputs out of the user's folders."""
    site = tmp_path_factory.mktemp("site")
    (info := site / "toy_teachers-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: toy-teachers\nVersion: 1\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("HEADWAY_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("HEADWAY_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    return site


@pytest.fixture(scope="session")
def unlabelled(tmp_path_factory):
    """Episodes with no recorded outcome. TRUTH has their real ones."""
    folder = write_toy(tmp_path_factory.mktemp("unlabelled"), range(8))
    return write_toy(folder, range(8, 14), misses=True)


@pytest.fixture(scope="session")
def demos(tmp_path_factory):
    return write_toy(tmp_path_factory.mktemp("demos"), range(6), idle=8)


@pytest.fixture(scope="session")
def clips():
    return {}


@pytest.fixture
def ask_teachers(unlabelled, clips, monkeypatch):
    """Gives the teachers' audits, as `train` does, but decodes each video once."""

    def decoded_once(episode, cameras, frames):
        if (key := (episode.source.path, episode.name, frames)) not in clips:
            clips[key] = take_clip(episode, cameras, frames)
        return clips[key]

    for module in ("labelling.labeller", "teachers.clips"):
        monkeypatch.setattr(f"headway_export.{module}.take_clip", decoded_once)

    def run(*teachers, episodes=None):
        episodes = episodes or find_episodes([unlabelled])
        sources = list(map(open_label_source, teachers))
        return audit_teachers(sources, episodes, Goal(TASK), [], Progress(disable=True))

    return run


def combined(audits):
    return combine_labels(list(audits[0].labels), audits)


def outcomes(audits):
    return {episode.name: episode.outcome for episode in combined(audits).episodes}


@pytest.fixture
def server(monkeypatch):
    """On loopback. It answers each request with the next of `replies`, and repeats the last."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            served.requests.append((self.path, self.headers, body))
            reply = served.replies[min(len(served.requests), len(served.replies)) - 1]
            if reply == "hang":
                served.closing.wait()
            if reply in ("hang", "drop"):
                return
            status, content, *headers = reply if isinstance(reply, tuple) else (200, reply)
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for header in [*headers, ("Content-Length", len(data))]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.replies, served.waits = [], [], []
        served.closing, served.url = threading.Event(), f"http://127.0.0.1:{served.server_port}"
        monkeypatch.setattr("headway_export.teachers.vlm.server.sleep", served.waits.append)
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.closing.set()
        served.shutdown()


def says(text, **likely):
    """A chat completion, with the log-probabilities of any `likely` first tokens."""
    tokens = [{"token": token, "logprob": logprob} for token, logprob in likely.items()]
    logprobs = {"content": [{"top_logprobs": tokens}]} if likely else None
    return {"choices": [{"message": {"content": text}, "logprobs": logprobs}]}
