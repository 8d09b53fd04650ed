"""Plays the clips straight to the monitor, where there is no ROS."""

import time
from collections.abc import Sequence

from headway.demo.history import COLOURS, ClipHistory
from headway.evaluation.replay import replay
from headway.runtime.monitor import Monitor
from headway.shipped import DEMO_BUNDLE


def play(histories: Sequence[ClipHistory]) -> None:
    monitor = Monitor.load(DEMO_BUNDLE)
    for history in histories:
        frames, began = history.clip.frames(history.clip.source.cameras), time.monotonic()
        with history.shown():
            for history.t, reading in replay(monitor, frames):
                time.sleep(max(began + history.t - time.monotonic(), 0))
                for topic in ("progress", "reward", "success_probability", *COLOURS):
                    history.add(topic, getattr(reading, topic))
                history.outcome = reading.outcome
