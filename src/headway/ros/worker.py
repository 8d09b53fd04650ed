"""The inference thread, and the episode that it is in."""

import time
from collections import deque
from collections.abc import Sequence
from threading import Event, RLock, Thread

from rclpy.node import Node

from headway.core.reading import Outcome, Reading
from headway.recordings.timeline import Timeline, stamp_of
from headway.ros.camera import Camera, Delivery
from headway.ros.topics import Topics
from headway.runtime.monitor import Monitor

_BLIND = Reading(blind=True)


class Worker:
    """Runs the monitor on the newest frames. Those that arrive meanwhile are dropped."""

    def __init__(
        self, node: Node, topics: Topics, monitor: Monitor, cameras: Sequence[str]
    ) -> None:
        self._log = node.get_logger()
        self._topics = topics
        self._lock = RLock()
        self._wake = Event()
        self._closing = False
        self.cameras = [Camera(node, topic, self._wake.set) for topic in cameras]
        self.monitor = monitor
        self.in_episode = False
        self.paused = True
        self.reading = _BLIND
        self.blind_cause = "absent"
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
            self._taken: Delivery | None = self.cameras[0].newest
            self._judged = False
            self._show(Reading(blind=self.reading.blind))

    def _run(self) -> None:
        while not self._closing:
            self._wake.wait(0.05)
            self._wake.clear()
            with self._lock:
                self._step()

    def _step(self) -> None:
        now = time.monotonic()
        deliveries = [found for camera in self.cameras if (found := camera.fresh(now))]
        if len(deliveries) < len(self.cameras):
            self._show(self.monitor.step(None, self._timeline.place(0, now)))
            return
        lead = deliveries[0]
        if lead is self._taken:
            return
        self._taken = lead
        t = self._timeline.place(stamp_of(lead.message), lead.arrival)
        try:
            images = zip(self.monitor.cameras, (each.image for each in deliveries), strict=True)
            reading = self.monitor.step(dict(images), t)
        except Exception as error:  # noqa: BLE001 (no message may end the thread)
            self.error = str(error)
            self._log.error(self.error, throttle_duration_sec=10)
            self._show(self.monitor.step(None, t))
            return
        self.error, self._judged = None, True
        self._show(reading)
        self._topics.publish_values(reading)
        self.processed += 1
        self.latencies.append(time.monotonic() - lead.arrival)

    def _show(self, reading: Reading) -> None:
        for event in reading.events:
            if event.kind == "blind":
                self.blind_cause = event.cause
            if self.in_episode:
                self._log.info(f"{event.kind}: {event.cause}")
        self.reading = reading if self.in_episode else Reading(blind=reading.blind)
        self._topics.publish_levels(self.reading)
