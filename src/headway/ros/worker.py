"""The inference thread, and the episode that it is in."""

import time
from collections import deque
from threading import Event, RLock, Thread

from rclpy.node import Node

from headway.core.reading import Outcome, Reading
from headway.recordings.timeline import Timeline, stamp_of
from headway.ros.camera import Camera, Delivery
from headway.ros.joints import Joints
from headway.ros.tasks import Tasks
from headway.ros.topics import Topics
from headway.runtime.monitor import Monitor

_BLIND = Reading(blind=True, cause="absent")


class Worker:
    """Runs the monitor on the newest frames. Those that arrive meanwhile are dropped."""

    def __init__(self, node: Node, topics: Topics, tasks: Tasks) -> None:
        self._log = node.get_logger()
        self._topics = topics
        self._lock = RLock()
        self._wake = Event()
        self._closing = False
        self.cameras = [Camera(node, topic, self._wake.set) for topic in tasks.topics]
        self.joints = None if tasks.joints_topic is None else Joints(node, tasks.joints_topic)
        self.monitor = tasks.current
        self.in_episode = False
        self.paused = True
        self.reading = _BLIND
        self.error: str | None = None
        self.processed = 0
        self.latencies: deque[float] = deque(maxlen=1000)
        self._begin(in_episode=False)
        self._thread = Thread(target=self._run, name="inference", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join()
        for camera in self.cameras:
            camera.disconnect()
        if self.joints is not None:
            self.joints.disconnect()
        self._topics.publish_levels(_BLIND)

    def start(self) -> None:
        self._begin(in_episode=True)

    def stop(self) -> Outcome:
        with self._lock:
            self._step()  # The episode's last frame may still be waiting.
            outcome = self.reading.outcome if self._judged else "unknown"
            self.in_episode = False
            self.set_paused(True)
            self._show(self.reading)
        return outcome

    def set_paused(self, paused: bool) -> None:
        with self._lock:
            self.paused = paused
            if paused:
                self.monitor.pause()
            else:
                self.monitor.resume()

    def switch_to(self, monitor: Monitor) -> None:
        with self._lock:
            self.monitor = monitor
            self._begin(in_episode=self.in_episode)

    def _begin(self, *, in_episode: bool) -> None:
        with self._lock:
            self.monitor.reset()
            self.in_episode = in_episode
            # Between episodes the monitor is paused, which leaves it watching for blindness.
            self.set_paused(not in_episode)
            self._timeline = Timeline()
            self._taken: list[Delivery | None] = [camera.newest for camera in self.cameras]
            self._judged = False
            self._show(_idle(self.reading))

    def _run(self) -> None:
        while not self._closing:
            self._wake.wait(0.05)
            self._wake.clear()
            with self._lock:
                self._step()

    def _step(self) -> None:
        now = time.monotonic()
        deliveries = [camera.fresh(now) for camera in self.cameras]
        # The first camera that is sending sets the pace.
        lead = next(filter(None, deliveries), None)
        if lead is None:
            self._show(self.monitor.step(None, self._timeline.place(0, now)))
            return
        if any(lead is taken for taken in self._taken):
            return
        self._taken = deliveries
        t = self._timeline.place(stamp_of(lead.message), lead.arrival)
        try:
            named = zip(self.monitor.cameras, deliveries, strict=True)
            images = {name: each.image for name, each in named if each}
            reading = self.monitor.step(images, t, self.joints.fresh(now) if self.joints else None)
        except Exception as error:  # noqa: BLE001 (no message may end the thread)
            self.error = str(error)
            self._log.error(self.error, throttle_duration_sec=10)
            self._show(self.monitor.step(None, t))
            return
        self.error, self._judged = None, True
        self._show(reading)
        if reading.cause == "absent":
            return
        self._topics.publish_values(reading)
        self.processed += 1
        self.latencies.append(time.monotonic() - lead.arrival)

    def _show(self, reading: Reading) -> None:
        for event in reading.events if self.in_episode else ():
            self._log.info(f"{event.kind}: {event.cause}")
        self.reading = reading if self.in_episode else _idle(reading)
        self._topics.publish_levels(self.reading)


def _idle(reading: Reading) -> Reading:
    return Reading(blind=reading.blind, cause=reading.cause if reading.blind else None)
