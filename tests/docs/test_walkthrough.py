"""Follows docs/walkthrough.md as a reader would, with the page's own commands and files."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from headway import Monitor
from headway.recordings.discovery import find_episodes
from headway_export.config import REFINING, TrainingConfig
from tests.review.browsing import correct, labelled, press, saved
from tests.review.conftest import browser, visit  # noqa: F401
from tests.scenes import clip, log_clips, noisy

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/walkthrough.md").read_text("utf-8")
STEPS = dict(re.findall(r"(?ms)^## \d\. (\w+)$(.*?)(?=^## |\Z)", PAGE))
TIMEOUT = 300
"""Seconds. It ends only a run that hangs, so it leaves room for a busy machine."""
TASK = "Put the cube in the tray"
OUTCOMES = {"success.mp4": "success", "stall.mp4": "failure", "dropped_object.mp4": "failure"}


def follow(step):
    """Save the files that the step gives, and return its commands."""
    text = STEPS.pop(step)
    for name, content in re.findall(r"(?s)Save this as `(\S+)`:\n\n```\w+\n(.*?)```", text):
        Path(name).write_text(content)
    return "".join(re.findall(r"(?s)```sh\n(.*?)```", text)).splitlines()


def run(command):
    """Run a command to its end, and return its standard output."""
    done = subprocess.run(
        ["bash", "-c", f"exec {command}"], capture_output=True, text=True, timeout=TIMEOUT
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(command, until):
    """Enter when the command's output matches `until`, and press Ctrl-C on leaving."""
    output = Path(f"terminal-{time.monotonic_ns()}.txt")
    with output.open("w") as file:
        process = subprocess.Popen(["bash", "-c", f"exec {command}"], stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + TIMEOUT
        while not re.search(until, output.read_text()):
            assert process.poll() is None, output.read_text()
            assert time.monotonic() < deadline, output.read_text()
            time.sleep(0.05)
        yield output
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == 0, output.read_text()
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def checkout(loopback, tmp_path, monkeypatch):
    """A working folder and an environment like those after the page's "Before you start"."""
    (tmp_path / "models").symlink_to(ROOT / "models")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    # The page uses no ROS namespace, so a domain keeps it apart from any other node here.
    monkeypatch.setenv("ROS_DOMAIN_ID", str(1 + os.getpid() % 100))


@pytest.fixture
def short_training(monkeypatch):
    """Shortens training. `hasty` is quicker still, but its bundles cannot follow the task."""

    @dataclass(frozen=True)
    class ShortTraining(TrainingConfig):
        segmenter: str = ""
        folds: int = 2
        examples: int = 1500
        fewest_steps: int = 200

    monkeypatch.setattr("headway.cli.commands.train.TrainingConfig", ShortTraining)
    monkeypatch.setattr("headway_export.refining.heads.REFINING", replace(REFINING, steps=10))


@pytest.mark.slow
def test_the_walkthrough(checkout, headway, short_training, visit):  # noqa: F811
    simulate, node, play = follow("Record")
    run(simulate)
    assert len(list(Path("demos").glob("*.mp4"))) == 10
    with running(node, until="Watching /camera/image_raw"):
        assert ": unknown" in run(play)
    [recorded] = find_episodes([Path("recorded")])
    assert recorded.task == TASK
    assert next(recorded.frames(recorded.source.cameras)).whole

    # Only training runs in this process, where `short_training` can shorten it.
    [train] = follow("Train")
    program, *arguments = shlex.split(train)
    trained = headway(*arguments)
    assert (program, trained.code) == ("headway", 0), trained.err
    assert "9.09%" in trained.err
    monitor = Monitor.load("bundles/tray")
    assert (monitor.task, monitor.subgoals) == (TASK, ("grasp", "carry", "place"))
    assert Path("bundles/tray/card.md").is_file()

    score, evaluate = follow("Check")
    rows = run(score)
    assert dict(re.findall(r"(\S+\.mp4) +(\w+)", rows)) == OUTCOMES, rows
    assert re.search(r"stall\.mp4 .* stall at", rows), rows
    figures = run(evaluate)
    assert re.search(r"Failures ever called a success +0 of 2", figures), figures
    assert re.search(r"Successes with any alarm +0 of 1", figures), figures

    node, play = follow("Launch")
    with running(node, until="Watching /camera/image_raw") as node_output:
        assert dict(re.findall(r"(\S+\.mp4): (\w+)", run(play))) == OUTCOMES
    assert "stall: no_headway" in node_output.read_text()

    node, arm = follow("Recover")
    with (
        running(node, until="Watching /camera/image_raw") as node_output,
        running(arm, until=r"(?s)(\(outcome \w+\).*){2}") as arm_output,
    ):
        pass
    assert "recovery: done: try again" in node_output.read_text()
    episodes = arm_output.read_text()
    assert re.search(r"no fault: the cube is in the tray .*outcome success", episodes), episodes
    assert re.search(r"miss: .*recovery, the cube is in the tray .*outcome success", episodes), (
        episodes
    )

    # A few more successes, as `calibrate` needs five.
    takes = [[(t, noisy(image, seed)) for t, image in clip("success")] for seed in range(3)]
    dropped, stalled, *good = (path.name for path in log_clips(monitor, Path("logs"), takes))
    [review] = follow("Review")
    with running(review, until=r"http://\S+ in") as output:
        page = visit(re.search(r"http://\S+", output.read_text())[0])
        verdicts = [episode["verdict"] for episode in page.data["episodes"]]
        assert verdicts[:5] == ["failure", "failure", "success", "success", "success"]
        correct(page, dropped, "Shift+ArrowRight", "Shift+ArrowRight", "b")
        correct(page, stalled, "f")
        while page.locator(".false[aria-pressed=false]").count():
            page.locator(".false[aria-pressed=false]").first.click()
        clean, retried = [*good[:2], *good[-3:]], good[2]
        for name in (retried, *clean):
            correct(page, name, "s")
        press(page, "Shift+ArrowRight", "1", "Shift+ArrowRight", "2", "z")
        saved(page, Path("logs"))
        expect(page.locator("#ignored")).to_contain_text("until every subgoal has a time")
    marked = labelled(Path("logs"))[clean[-1].removesuffix(".mcap")]
    assert (marked.subgoals, marked.partly_marked) == ((("grasp", 1.0),), True)

    # Every command agrees with those edits. The stall's alarm was false, so it found nothing.
    figures = json.loads(headway("eval", "bundles/tray", "logs", "--json").out)
    found = {each["episode"]: (each["truth"], each["found"]) for each in figures["verdicts"]}
    truth = {dropped: ("failure", True), stalled: ("failure", False)}
    assert found == truth | dict.fromkeys(clean, ("success", False))
    [group] = json.loads(headway("compare", "logs", "--by", "task", "--json").out)["groups"]
    assert group["by_person"] == 8
    assert "no_alarm" in [each["cause"] for each in group["failures_by"]]
    calibrated = headway("calibrate", shutil.copytree("bundles/tray", "bundles/copy"), "logs").out
    assert "resemble the 5 that" in calibrated

    [refine] = follow("Refine")
    refined = headway(*shlex.split(refine)[1:])
    assert "7 run(s) came with a label" in refined.out, refined
    assert re.search(r"Failures missed +1 of 2", refined.out), refined
    assert f"needed a recovery or a retry, such as {retried}" in refined.err
    assert not STEPS, "The page has a step that this test does not follow."
