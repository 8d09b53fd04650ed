"""The inference thread. It takes the cameras' newest frames, and steps the session with them."""

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, RLock, Thread
from typing import Any

from rclpy.node import Node

from headway.core.config import BLINDNESS
from headway.errors import HeadwayError
from headway.recordings.config import RECORDING
from headway.recordings.timeline import Timeline
from headway.recovery.awake_clock import AwakeClock
from headway.recovery.runner import TAKEN_OVER
from headway.ros.config import CAMERA, WORKER
from headway.ros.inputs.camera import CameraSubscriber, ReceivedFrame
from headway.ros.inputs.joints import JointSubscriber
from headway.ros.inputs.pause_topic import PauseTopic
from headway.ros.inputs.robot_clock import RobotClock
from headway.ros.tasks import Tasks
from headway.session.session import Session


class InferenceWorker:
    """Steps the session with the newest frames, and drops those that arrive meanwhile.

    The session passes each result to its listeners, of which publishers/topics.py is the first.
    """

    def __init__(
        self,
        node: Node,
        session: Session,
        tasks: Tasks,
        pause_topic: PauseTopic,
        on_crash: Callable[[], None],
    ) -> None:
        self._log, self._on_crash = node.get_logger(), on_crash
        self._session, self._tasks, self.pause_topic = session, tasks, pause_topic
        self._lock = RLock()
        self._wake = Event()
        self._closing = False
        self._cameras = {
            topic: CameraSubscriber(node, topic, self._wake.set, CAMERA.pairing_frames if n else 1)
            for n, topic in enumerate(tasks.topics)
        }
        self.joints = JointSubscriber(node, tasks.joint_topics)
        self._timeline = Timeline()
        self._robot_clock = RobotClock(node.get_clock(), time.monotonic())
        self.clock = AwakeClock()
        self._pauses_passed_on = pause_topic.pauses
        self._last_frames: list[ReceivedFrame | None] = []
        self._episode, self._live_cameras = "", 0
        self._last_alive, self._last_step = self.clock.now(), time.monotonic()
        self._crash: str | None = None
        self.frame_stamp: Any = None
        """The header stamp of the frame that is being processed, if it has one."""
        self.processed = 0
        self.latencies: deque[float] = deque(maxlen=WORKER.latency_samples)
        self._thread = Thread(target=self._run, name="inference", daemon=True)

    @property
    def cameras(self) -> list[CameraSubscriber]:
        """The cameras of the current task, in its bundle's order."""
        return [self._cameras[topic] for topic in self._tasks.topics_of[self._session.monitor]]

    @property
    def error(self) -> str | None:
        """Why inference has stopped, if it has crashed or hung."""
        stuck = self.clock.now() - self._last_alive > WORKER.stuck_after
        cause = self._crash or ("it does not return" if stuck else None)
        return cause and f"Inference has stopped: {cause}. Restart the node."

    @property
    def interlock(self) -> str | None:
        """Why no recovery rule may act, for a reason that the session does not know, or not yet."""
        topic = self.pause_topic
        if topic.requests_pause or topic.pauses != self._pauses_passed_on:
            return TAKEN_OVER
        if topic.problem:
            return "pause_topic cannot be read"
        return "inference has stopped" if self.error else None

    def start(self) -> None:
        self.clock.start()
        self._thread.start()

    def connect(self) -> None:
        for camera in self._cameras.values():
            camera.connect()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(WORKER.stuck_after)
        self.clock.close()
        for camera in self._cameras.values():
            camera.subscription.disconnect()
        self.joints.disconnect()

    @contextmanager
    def lock_session(self) -> Iterator[Session]:
        """Lend the session to another thread. A waiting frame goes first, so that none is lost."""
        while not (error := self.error) and not self._lock.acquire(timeout=WORKER.poll_period):
            pass
        if error:
            raise HeadwayError(error)
        try:
            self._take_waiting()
            if not self._try_step():
                raise HeadwayError(self.error)
            self._take_waiting()
            self._pass_on_pause()
            yield self._session
        finally:
            self._lock.release()

    def _take_waiting(self) -> None:
        """While the executor waits here, cameras would seem silent and a take-over go unseen."""
        self.pause_topic.take_waiting()
        for camera in self._cameras.values():
            camera.take_waiting()

    def _pass_on_pause(self) -> None:
        pauses, paused = self.pause_topic.pauses, self.pause_topic.requests_pause
        if paused or pauses != self._pauses_passed_on:
            self._session.pause(cause="topic")
        self._pauses_passed_on = pauses
        if not paused:
            self._session.resume(cause="topic")

    def _run(self) -> None:
        while not self._closing and not self._crash:
            self._wake.wait(WORKER.poll_period)
            self._wake.clear()
            with self._lock:
                self._try_step()

    def _try_step(self) -> bool:
        try:
            self._step()
        except (Exception, SystemExit) as error:  # noqa: BLE001 (it must not go unnoticed)
            self._crash = repr(error)
            self._log.fatal(traceback.format_exc())
            self._on_crash()
        self.frame_stamp, self._last_alive = None, self.clock.now()
        return not self._crash

    def _step(self) -> None:
        robot_now = self._robot_clock.now(now := time.monotonic())
        session, cameras = self._session, self.cameras
        self._pass_on_pause()
        if self._robot_clock.was_reset:
            session.rewind(surely=True)
        if session.episode != self._episode:
            self._episode = session.episode
            self._timeline.forget_stamps()

        frames = [camera.newest(now) for camera in cameras]
        live = list(filter(None, frames))
        # Each new frame of the first camera that is sending triggers a step.
        lead = live[0] if live else None
        if len(live) < self._live_cameras:
            if self.clock.just_woke:  # It may be this process that was silent.
                return
            self._timeline.skip(BLINDNESS.grace)  # The lost camera was silent for longer already.
        elif lead in self._last_frames if lead else now - self._last_step < WORKER.idle_period:
            return
        elif lead and any(lead.arrival - each.arrival > RECORDING.most_lag for each in live):
            return  # A slow camera sets the pace, since its old frame would look like a frozen one.
        self._live_cameras, self._last_frames, self._last_step = len(live), frames, now
        if lead is None:
            session.step(None, self._timeline.place(0, robot_now))
            return

        t = self._timeline.place(lead.stamp if frames[0] else 0, robot_now - (now - lead.arrival))
        if self._timeline.looped:
            session.rewind(surely=False)
        images = {
            name: camera.decode(frame if frame is lead else camera.nearest_to(lead))
            for name, camera, frame in zip(session.monitor.cameras, cameras, frames, strict=True)
            if frame
        }
        self.frame_stamp = lead.message.header.stamp if lead.stamp else None
        reading = session.step(images, t, self.joints.positions(now))
        session.monitor.drop_alarm_clip()  # The log has taken any.
        if reading.cause != "absent" and any(image is not None for image in images.values()):
            self.processed += 1
            self.latencies.append(time.monotonic() - lead.arrival)
