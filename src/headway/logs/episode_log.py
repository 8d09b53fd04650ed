"""The log. The session's thread only queues; another encodes and writes."""

import atexit
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from datetime import datetime
from functools import partial
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from headway.core.arrays import Views
from headway.core.status import ALARMS, SessionEvent, SessionListener, Status, StepInputs
from headway.errors import HeadwayError
from headway.files.outputs import require_writable
from headway.logs import log_format
from headway.logs.config import LOG
from headway.logs.log_file import LogFile
from headway.logs.log_folder import LogFolder
from headway.logs.messages import about_fields, event_fields, heat_map_fields, state_fields
from headway.logs.writer import LogWriter
from headway.runtime.monitor import Monitor
from headway.runtime.record_only import RecordOnly

COMMIT_EVERY = 0.4
"""The seconds between writes to the disk, and so the most that a kill loses."""


class Log(SessionListener):
    """The listener that logs a session's readings, events, frames and joints."""

    def __init__(
        self,
        folder: Path,
        gigabytes: float,
        rate: float,
        monitor: Callable[[], Monitor | RecordOnly],
    ) -> None:
        if not (gigabytes > 0 and rate >= 0):
            raise HeadwayError(
                f"log_budget is {gigabytes:g} and log_rate is {rate:g}. Give gigabytes above 0, "
                "and 0 or more frames a second."
            )
        require_writable(folder / "episode.mcap")
        self._monitor, self._rate = monitor, float(rate)
        self._folder = LogFolder(folder.absolute(), gigabytes)
        self._writer = LogWriter(self._folder)
        self._add = partial(self._put, self._writer.add)
        self._queue: SimpleQueue[tuple[Callable[[], None], int] | None] = SimpleQueue()
        self._reserved: Future[datetime] = Future()
        self._queued = self._written = self._events = 0
        self._due = self._clipped = 0.0
        self._blind = False
        self._thread = Thread(target=self._run, name="log", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    @property
    def error(self) -> str | None:
        return self._writer.error

    def close(self) -> None:
        atexit.unregister(self.close)
        self._queue.put(None)
        self._thread.join()

    def reserve(self, earliest: datetime) -> datetime:
        """The time to name the next episode by, so that its file has the episode's name.

        If the disk hangs or fails, the episode starts all the same. Its file is named later.
        """
        self._reserved = reserved = Future[datetime]()

        def run() -> None:
            try:
                reserved.set_result(self._folder.reserve(earliest))
            except Exception as error:  # noqa: BLE001 (the writer tries again, and reports it)
                reserved.set_exception(error)

        Thread(target=run, name="log name", daemon=True).start()
        done = wait([reserved], LOG.name_wait).done
        return reserved.result() if done and not reserved.exception() else earliest

    def on_event(self, event: SessionEvent, status: Status) -> None:
        if not event.episode:
            return
        monitor, t = self._monitor(), event.elapsed
        if event.kind == "start":
            self._events, self._due, self._clipped, self._blind = 0, 0.0, -inf, False
            about = about_fields(monitor, status, self._rate)
            self._put(self._writer.begin, self._reserved, time.time_ns(), about)
        self._events += 1
        fields = event_fields(event, self._events)
        self._add(LogFile.add, log_format.EVENTS, "headway_msgs/msg/Event", t, fields)
        if event.kind == "subgoal_done":
            for each in monitor.milestones:
                if each.name == event.cause and each.keyframe is not None:
                    self._views(log_format.KEYFRAMES, t, each.keyframe, each.name)
        if event.kind in ALARMS and isinstance(monitor, Monitor):
            self._alarm(event, status, monitor)
        if event.kind == "stop":
            self._put(self._writer.end)

    def on_status(self, status: Status, inputs: StepInputs | None) -> None:
        if not status.episode or inputs is None:
            return
        t, monitor = status.elapsed, self._monitor()
        if self._has_room(LOG.waiting_readings):
            reading = t, state_fields(status), monitor.signals
            self._put(self._writer.add_reading, *reading, size=LOG.reading_bytes)
        # A replay needs the frame at which blindness ends, however low the rate.
        sees_again, self._blind = self._blind and not status.reading.blind, status.reading.blind
        if inputs.images and self._rate and (t >= self._due or sees_again):
            if t >= self._due:
                # Frames come a little early or late, and must not be skipped for it.
                self._due = max(self._due, t - 0.5 / self._rate) + 0.999 / self._rate
            self._frames(t, inputs, log_format.compressed_topics(monitor.cameras))

    def _frames(self, t: float, inputs: StepInputs, topics: Mapping[str, str]) -> None:
        """Queue the frames of all cameras or of none, as a replay needs them together."""
        if not self._has_room(LOG.waiting_frames):
            return
        for name, image in inputs.images.items():
            copy = image.copy()
            self._add(LogFile.add_picture, topics[name], t, copy, name, size=copy.nbytes)
        if inputs.joints:
            fields = {"name": list(inputs.joints), "position": list(inputs.joints.values())}
            self._add(LogFile.add, log_format.JOINTS, "sensor_msgs/msg/JointState", t, fields)

    def _alarm(self, event: SessionEvent, status: Status, monitor: Monitor) -> None:
        t, nearest = event.elapsed, monitor.nearest_demonstration_later()
        fields = heat_map_fields(event, monitor.heat_maps)
        self._add(LogFile.add_json, log_format.HEAT_MAPS, t, fields)
        self._add(lambda file: file.add_views(log_format.NEAREST, t, nearest()))
        for taken, views in monitor.alarm_clip:
            if taken > self._clipped:
                self._clipped = taken
                self._views(log_format.CLIP, t + taken - status.reading.t, views)

    def _views(self, topic: str, t: float, views: Views, of: str = "") -> None:
        if self._has_room(LOG.waiting_frames):
            self._add(LogFile.add_views, topic, t, views, of, size=views.nbytes)

    def _has_room(self, most: float) -> bool:
        if self._queued - self._written <= most:
            return True
        both = self._queued - self._written > LOG.waiting_readings
        lost = "frames and readings" if both else "frames"
        fewer = ", or with a lower log_rate" if self._rate else ""
        self._writer.report_error(
            f"The log in {self._folder.path} drops {lost}, as they come faster than it can write. "
            f"Restart with a folder on a faster disk{fewer}."
        )
        return False

    def _put(self, work: Callable[..., None], *arguments: object, size: int = 0) -> None:
        self._queued += size
        self._queue.put((partial(work, *arguments), size))

    def _run(self) -> None:
        due = time.monotonic()
        while True:
            try:
                if (item := self._queue.get(timeout=max(due - time.monotonic(), 0))) is None:
                    break
                self._writer.run_safely(item[0])
                self._written += item[1]
            except Empty:
                pass
            if time.monotonic() >= due:
                self._writer.run_safely(self._writer.commit)
                due = time.monotonic() + COMMIT_EVERY
        self._writer.run_safely(self._writer.end)
