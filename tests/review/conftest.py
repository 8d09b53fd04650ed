import json
import shutil
from contextlib import ExitStack
from itertools import count
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright
from rich.progress import Progress

from headway import Monitor, Session
from headway.evaluation.scoring import Scorer
from headway.parallel.pool import Parallel
from headway.recordings.discovery import find_episodes
from headway.review.address import open_server
from headway.review.report import write_review
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip

PATIENCE = 60_000
"""Milliseconds to wait for a condition, on a loaded machine."""
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
"""The first is Chromium without its windows and toolbars, which cost more than our page."""


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("there is no Chromium on the PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a review's folder or address. An error or a request beyond it fails the test."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}), []
    context.set_default_timeout(PATIENCE)

    def on_failure(request):
        # Leaving a page aborts whatever it is still loading.
        if request.resource_type not in ("media", "fetch") and "ABORTED" not in request.failure:
            faults.append(request)

    def on_response(response):
        if response.request.resource_type in ("script", "stylesheet") and response.status >= 400:
            faults.append(response)

    def open_page(place, fragment=""):
        home = place if isinstance(place, str) else f"{place.as_uri()}/"
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith((home, "blob:")) or faults.append(r.url))
        page.on("requestfailed", on_failure)
        page.on("response", on_response)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{home}index.html{fragment}")
        page.data = json.loads(page.text_content("#data"))
        return page

    yield open_page
    found = list(faults)
    context.close()
    assert not found


@pytest.fixture(autouse=True)
def addresses(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HEADWAY_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def no_charts(monkeypatch):
    """Loading Plotly is most of a page's time."""
    monkeypatch.setattr("headway.review.report.get_plotlyjs", str)


@pytest.fixture
def review(headway, tmp_path, no_charts):
    """Writes a review without charts, and gives its folder."""
    numbers = count()

    def write(*words):
        out = tmp_path / f"review{next(numbers)}"
        result = headway("review", *words, "--out", out)
        assert result.code == 0, result
        return out

    return write


@pytest.fixture
def serve(tmp_path, no_charts, monkeypatch):
    """Serves a review of the folders, and gives the server."""
    monkeypatch.setattr("headway.files.shared_file.QUIET", 0)
    numbers = count()
    with ExitStack() as stack:

        def start(*folders, bundle=None):
            episodes = find_episodes(folders, real_time=True)
            out, scorer = tmp_path / f"served{next(numbers)}", bundle and Scorer(bundle)
            review = write_review(out, episodes, scorer, Parallel(1), Progress(disable=True))
            server = stack.enter_context(open_server(folders, None))
            Thread(target=server.serve, args=(review, out), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture(scope="session")
def logged(tmp_path_factory):
    """Small logs: a success, a stall, a stall that was dismissed, and a dropped object."""
    folder = tmp_path_factory.mktemp("logged")
    names = {"success": "success", "stall": "stall", "dismissed": "stall", "drop": "dropped_object"}
    with Session(Monitor.load(DEMO_BUNDLE), log=folder, log_rate=2) as session:
        for name, source in names.items():
            session.start()
            for t, image in clip(source)[:: 1 if name == "success" else 2]:
                if session.step(image, t).stalled and name == "dismissed":
                    session.dismiss()
                    break
            session.stop()
    for name, path in zip(names, sorted(folder.glob("*.mcap")), strict=True):
        path.rename(folder / f"{name}.mcap")
    return folder


@pytest.fixture
def logs(logged, tmp_path):
    return shutil.copytree(logged, tmp_path / "logs")
