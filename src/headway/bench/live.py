"""Times a node on one core through real ROS, from a raw frame to its progress message."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import Popen

import numpy as np
import psutil
import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from std_msgs.msg import Float32
from std_srvs.srv import Trigger

from headway.bench.config import BENCH
from headway.bench.frames import Frames, back_and_forth
from headway.bench.timing import Timing, seconds, summary, timed
from headway.core.reading import Reading
from headway.core.status import Status, StepInputs
from headway.errors import HeadwayError
from headway.ros.context import ros_context
from headway.ros.image_messages import publish_frame, raw_message, with_stamp
from headway.ros.interface import VALUE_QOS
from headway.ros.middleware import use_large_shared_memory
from headway.ros.publishers.topics import PlainTopics
from headway.ros.tools.client import spin_until
from headway.ros.tools.process import child_log, child_process, node_process, stay_on_this_machine


class RosBench:
    """Publishes camera frames to a node in another process, and times its replies."""

    def __init__(self, frames: Frames, duration: float) -> None:
        self._namespace, self._duration = f"/bench_{os.getpid()}", duration
        self._node = node = rclpy.create_node("bench", namespace=self._namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._wait = partial(spin_until, self._executor.spin_once)
        self._topics = [f"camera{n}" for n in range(len(frames[0]))]
        self._cameras = [node.create_publisher(Image, topic, 5) for topic in self._topics]
        self._messages = [[raw_message(image) for image in images] for images in frames]
        self._indices = back_and_forth(frames)
        self._replies: list[float] = []
        """When each progress message arrived."""
        node.create_subscription(
            Float32, "headway/progress", lambda _: self._replies.append(time.monotonic()), VALUE_QOS
        )

    def time_publishing(self, count: int) -> Timing:
        """Time publishing a reading with no subscriber. Delivery is part of the latency."""
        node = rclpy.create_node("unsubscribed", namespace=self._namespace)
        inputs = StepInputs({"camera": np.zeros((1, 1, 3), np.uint8)})
        timing = timed([partial(PlainTopics(node).on_status, Status(Reading()), inputs)] * count)
        node.destroy_node()
        return timing

    def measure_floor(self) -> dict[str, object]:
        command = [sys.executable, "-m", "headway.bench.floor", self._namespace, *self._topics]
        with child_log() as log, child_process(command, log) as child:
            return self._measure(self._answering(child))

    def measure_monitor(self, bundle: Path, backend: str) -> dict[str, object]:
        options = {"bundle": bundle.absolute(), "cameras": self._topics, "backend": backend}
        with child_log() as log, node_process(log, self._namespace, **options) as child:
            process = self._answering(child)
            client = self._node.create_client(Trigger, "headway/start")
            client.wait_for_service(BENCH.startup_timeout)
            reply = client.call_async(Trigger.Request())
            self._executor.spin_until_future_complete(reply, BENCH.startup_timeout)
            return self._measure(process)

    def _answering(self, child: Popen[bytes]) -> psutil.Process:
        """Keep a new node on one core, and send it frames until it has answered a second's."""
        process, deadline = psutil.Process(child.pid), time.monotonic() + BENCH.startup_timeout
        process.cpu_affinity(process.cpu_affinity()[-1:])
        self._replies.clear()
        while len(self._replies) < BENCH.rate:
            if child.poll() is not None or time.monotonic() > deadline:
                raise HeadwayError(
                    "The benchmark's node did not answer. Check that the loopback interface is "
                    "up, or pass --no-ros."
                )
            self._stream(1)
        return process

    def _measure(self, process: psutil.Process) -> dict[str, object]:
        """The node's latency and load at camera rate, and what a flood of frames does to it."""
        count = max(round(self._duration * BENCH.rate), 1)
        latencies = [delay for _ in range(count) if (delay := self._round_trip()) is not None]
        if not latencies:
            raise HeadwayError("The benchmark's node stopped answering. Run `headway doctor`.")
        self._settle()
        used = sum(process.cpu_times()[:2])
        took = seconds(lambda: self._stream(count))
        share = (sum(process.cpu_times()[:2]) - used) / took
        processed, flooded, ends = self._settle(), 0, time.monotonic() + BENCH.flood_time
        while time.monotonic() < ends:
            last, flooded = self._send(), flooded + 1
            self._executor.spin_once(0)
        self._wait(time.monotonic() + BENCH.reply_timeout)
        drain = max(self._replies, default=last) - last
        return {
            "latency": summary(latencies),  # From a frame's stamp until its progress arrives.
            "sent": count,
            "processed": processed,
            "cpu_percent": 100 * share,
            "resident_mb": process.memory_info().rss / 1e6,
            "flood_sent": flooded,
            "flood_processed": self._settle(),
            "flood_drain_ms": 1000 * max(drain, 0),  # A queue would show here.
        }

    def _round_trip(self) -> float | None:
        """Time one frame. Progress has no stamp, so only one frame may be on its way."""
        self._replies.clear()
        sent = self._send()
        while not self._replies and time.monotonic() < sent + BENCH.reply_timeout:
            self._executor.spin_once(0.1)
        self._wait(sent + 1 / BENCH.rate)
        return self._replies[0] - sent if self._replies else None

    def _stream(self, count: int) -> None:
        began = time.monotonic()
        for number in range(1, count + 1):
            self._send()
            self._wait(began + number / BENCH.rate)

    def _send(self) -> float:
        now, messages = time.monotonic(), self._messages[next(self._indices)]
        for camera, message in reversed(list(zip(self._cameras, messages, strict=True))):
            publish_frame(camera, with_stamp(message, now))
        return now

    def _settle(self) -> int:
        """Wait for late replies, and count all since the last call."""
        self._wait(time.monotonic() + BENCH.settle_time)
        count = len(self._replies)
        self._replies.clear()
        return count


@contextmanager
def ros_bench(frames: Frames, duration: float) -> Iterator[RosBench]:
    stay_on_this_machine()
    before = set(os.environ)
    use_large_shared_memory()
    profile = set(os.environ) - before
    with ros_context():
        bench = RosBench(frames, duration)
        for name in profile:  # The DDS profile is for the camera, and the node must not get it.
            del os.environ[name]
        yield bench
