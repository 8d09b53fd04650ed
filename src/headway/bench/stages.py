"""Times `Monitor.step`, whole and by stage, in this process."""

import logging
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import psutil

from headway.bench.config import BENCH
from headway.bench.frames import Frames, back_and_forth
from headway.bench.timing import Timing, summary, timed
from headway.core.arrays import Image
from headway.core.observation import Evidence
from headway.core.tracker import Tracker
from headway.recordings.encodings import decode
from headway.runtime.backends.network import Network
from headway.runtime.bundle import Bundle
from headway.runtime.images import prepare
from headway.runtime.monitor import Monitor
from headway.runtime.observer import Observer, Prepared

log = logging.getLogger(__name__)


def time_steps(monitor: Monitor, frames: Frames, count: int) -> dict[str, object]:
    """The step times and memory of one long episode. Its first and last tenth show any growth."""
    times, memory, tenth, blind = np.ones(count), [], max(count // 10, 1), 0
    for n, index in zip(range(-BENCH.warm_up_steps, count), back_and_forth(frames), strict=False):
        images = dict(zip(monitor.cameras, frames[index], strict=True))
        began = time.perf_counter()
        blind += monitor.step(images, n / BENCH.rate).blind and n >= 0
        times[max(n, 0)] = time.perf_counter() - began
        if n in (tenth - 1, count - 1):
            memory.append(psutil.Process().memory_info().rss / 1e6)
    if blind:
        log.warning(
            "The monitor is blind in %d steps, and so seems faster. Give its own scene.", blind
        )
    return {
        "whole": summary(times),
        "first": summary(times[:tenth]),
        "last": summary(times[-tenth:]),
        "first_mb": memory[0],
        "last_mb": memory[-1],
        "blind": blind,
    }


def time_stages(bundle: Bundle, network: Network, frames: Frames, count: int) -> dict[str, Timing]:
    indices = list(islice(back_and_forth(frames), count))
    views = [prepare(images, bundle.cameras, bundle.size) for images in frames]
    observer, tracker = Observer(bundle, network), Tracker(bundle.profile)
    observations = [observer.observe(images, n / BENCH.rate) for n, images in enumerate(frames)]
    observer.next_episode()
    messages = [[dict(_messages(image)) for image in images] for images in frames]

    def check(index: int, t: float) -> None:
        frame, seen = observer.prepare(frames[index], t), observations[index]
        if isinstance(frame, Prepared) and isinstance(seen, Evidence):
            observer.obstruction(frame, seen)

    def decode_all(index: int, kind: str) -> None:
        for camera in messages[index]:
            decode(camera[kind], "")

    return {
        **{
            f"decode {kind}": timed(partial(decode_all, index, kind) for index in indices)
            for kind in messages[0][0]
        },
        "resize": timed(partial(prepare, frames[i], bundle.cameras, bundle.size) for i in indices),
        "resize and camera check": timed(
            partial(check, i, n / BENCH.rate) for n, i in enumerate(indices)
        ),
        "network": timed(partial(network, views[index]) for index in indices),
        "belief": timed(
            partial(tracker.step, observations[i], n / BENCH.rate) for n, i in enumerate(indices)
        ),
    }


def _messages(image: Image) -> Iterator[tuple[str, SimpleNamespace]]:
    height, width = image.shape[:2]
    for encoding in ("rgb8", "bgr8"):
        layout = {"height": height, "width": width, "step": 3 * width}
        yield encoding, SimpleNamespace(data=image.data, encoding=encoding, **layout)
    yield "jpeg", SimpleNamespace(data=cv2.imencode(".jpg", image)[1].data, format="jpeg")
