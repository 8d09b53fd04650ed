"""What the review lists as worst, how quick a page of 1,000 is, and how scoring scales."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from typing import Any

import cv2
from playwright.sync_api import sync_playwright

from headway import Monitor
from headway.evaluation.replay import match_cameras, replay
from headway.recordings.discovery import find_episodes

_DATA = r'(?<=id="data">).*?(?=</script>)'
_SCROLL = """async () => {
    const times = [];
    for (let top = 0; top < list.scrollHeight; top += 200) {
        const began = performance.now();
        list.scrollTop = top;
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - began);
    }
    return times.sort((a, b) => a - b);
}"""


def data_of(review: Path) -> Any:
    return json.loads(re.findall(_DATA, (review / "index.html").read_text())[0])


def inflate(review: Path, out: Path, count: int) -> Path:
    """A review that lists `count` episodes: those of another, over and over."""
    data, old = data_of(review), (review / "index.html").read_text()
    shutil.copytree(review / "page", out / "page")
    entries = [
        entry | {"id": n, "name": f"take{n}", "path": f"runs/take{n}", "key": str(n)}
        for n, entry in zip(range(count), cycle(data["episodes"]))
    ]
    text = json.dumps(data | {"episodes": entries, "unreadable": []}).replace("<", "\\u003c")
    (out / "index.html").write_text(re.sub(_DATA, lambda _: text, old))
    return out


def headway(*words: object) -> tuple[float, float]:
    """The seconds of CPU and the peak megabytes of a command, in one process."""
    command = [sys.executable, "-m", "headway", *map(str, words), "--jobs", "1"]
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3


def order(review: Path) -> None:
    episodes = sorted(data_of(review)["episodes"], key=lambda each: each["score"])
    if failures := sum(each["label"] == "failure" for each in episodes):
        first = sum(each["label"] == "failure" for each in episodes[:failures])
        print(f"Of the worst {failures}, {first} are the failures.")
    flagged = [
        e["name"] for e in episodes if e["verdict"] != "success" or not e["trial"]["valid_start"]
    ]
    print(f"Flagged, of {len(episodes)}, the worst first: {', '.join(flagged)}")


def page(review: Path, scratch: Path) -> None:
    with sync_playwright() as playwright:
        browser = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        tab = playwright.chromium.launch(executable_path=browser).new_page()
        address, began = (inflate(review, scratch, 1000) / "index.html").as_uri(), time.monotonic()
        tab.goto(address, wait_until="commit")
        for title, selector in (("The list", ".row"), ("The charts", "#alarm-chart .main-svg")):
            tab.wait_for_selector(selector)
            print(f"{title} of 1,000 episodes: after {time.monotonic() - began:.2f} s.")
        times = tab.evaluate(_SCROLL)
        median, slow = times[len(times) // 2], times[len(times) * 99 // 100]
        print(f"Scrolling, {len(times)} frames: p50 {median:.0f} ms, p99 {slow:.0f} ms.")


def scale(bundle: Path, videos: Path, scratch: Path, count: int) -> None:
    episodes, monitor = find_episodes([videos])[:count], Monitor.load(bundle, "cpu")
    cv2.setNumThreads(1)
    began = time.process_time()
    for episode in episodes:
        list(replay(monitor, episode.frames(match_cameras(episode, monitor.cameras))))
    floor = time.process_time() - began
    for copies in (1, 10):
        (folder := scratch / f"times{copies}").mkdir()
        for copy, episode in ((n, each) for n in range(copies) for each in episodes):
            shutil.copy(episode.source.path, folder / f"{copy}-{episode.name}")
        seconds, peak = headway("score", bundle, folder, "--json", "--out", f"{folder}-out")
        print(
            f"{copies * len(episodes)} episodes: {seconds:.1f} s of CPU, "
            f"{seconds / copies / floor:.2f} times decoding and stepping, {peak:.0f} MB."
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.review", description=__doc__)
    parser.add_argument("review", type=Path, help="a folder that `headway review` wrote")
    parser.add_argument("--page", action="store_true", help="time a page of 1,000")
    parser.add_argument("--scale", type=Path, nargs=2, metavar=("BUNDLE", "VIDEOS"))
    arguments = parser.parse_args()
    order(arguments.review)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.page:
            page(arguments.review.resolve(), Path(scratch, "big"))
        if arguments.scale:
            scale(arguments.scale[0], arguments.scale[1], Path(scratch), count=8)


if __name__ == "__main__":
    main()
