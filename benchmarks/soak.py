"""Soak test: a real node, with every camera fault, lifecycle cycles, recovery and a log."""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import psutil
import rclpy
from headway_msgs.action import MonitorTask
from headway_msgs.msg import Event
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.action import ActionClient
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String
from std_srvs.srv import Trigger

from benchmarks.camera_faults import DISTURBANCES, ENDS_BLIND, FAULTS, TICK, Stream, clean_stream
from benchmarks.real.disturbances import PARTIAL
from headway.recordings.discovery import find_episodes
from headway.ros.context import ros_context
from headway.ros.interface import VALUE_QOS
from headway.ros.tools.client import spin_until
from headway.ros.tools.process import node_process, stay_on_this_machine
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS

CAMERA = "camera/compressed"
RULES = "- {when: [failure, stall], steps: [{publish: alarm, type: std_msgs/String}]}"
CYCLE = ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE")


class Driver:
    """Plays episodes to the node, cycles its lifecycle, and collects its events."""

    def __init__(self, namespace: str) -> None:
        self._node = node = rclpy.create_node("soak", namespace=namespace)
        self._camera = node.create_publisher(CompressedImage, CAMERA, 5)
        self._clients = {n: node.create_client(Trigger, f"headway/{n}") for n in ("start", "stop")}
        self._lifecycle = node.create_client(ChangeState, "headway/change_state")
        self._action = ActionClient(node, MonitorTask, "headway/monitor_task")
        self._sent = 0.0
        self.events: list[Any] = []
        self.losses: list[float] = []
        """Seconds from a camera's last frame to the event that it is lost."""
        node.create_subscription(Event, "headway/events", self._on_event, VALUE_QOS)
        node.create_subscription(String, "alarm", lambda _: None, 10)
        node.create_subscription(CompressedImage, "headway/annotated/compressed", lambda _: None, 1)

    def play(self, lead_in: Stream, stream: Stream, *, by_action: bool) -> tuple[str, set[str]]:
        """Play one episode, and return its outcome and the kinds of its events."""
        self._until(self._camera.get_subscription_count)
        self._send(lead_in)
        first = len(self.events)
        if by_action:
            sent = self._action.send_goal_async(MonitorTask.Goal(keep_going=True))
            ended = self._reply(sent).get_result_async()
        else:
            self._call("start")
        self._send(stream)
        self._call("stop")
        if by_action:
            self._reply(ended)
        self._until(lambda: any(event.kind == "stop" for event in self.events[first:]))
        events = self.events[first:]
        return next(e.detail for e in events if e.kind == "stop"), {e.kind for e in events}

    def cycle(self) -> None:
        for name in CYCLE:
            request = ChangeState.Request(
                transition=Transition(id=getattr(Transition, f"TRANSITION_{name}"))
            )
            if not self._reply(self._lifecycle.call_async(request)).success:
                sys.exit(f"The node refused to {name.lower()}.")

    def _send(self, stream: Stream) -> None:
        began = time.monotonic()
        for number, message in enumerate(stream, start=1):
            if message is not None:
                self._camera.publish(message)
                self._sent = time.monotonic()
            spin_until(partial(rclpy.spin_once, self._node), began + number * TICK)

    def _call(self, name: str) -> None:
        self._until(self._clients[name].service_is_ready)
        self._reply(self._clients[name].call_async(Trigger.Request()))

    def _reply(self, future: Any) -> Any:
        self._until(future.done)
        return future.result()

    def _until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            if time.monotonic() > deadline:
                sys.exit("The node stopped answering.")
            rclpy.spin_once(self._node, timeout_sec=0.02)

    def _on_event(self, event: Any) -> None:
        self.events.append(event)
        if (event.kind, event.cause) == ("blind", "absent") and event.elapsed > 1:
            self.losses.append(time.monotonic() - self._sent)


def soak(driver: Driver, node: psutil.Process, episodes: int, cycles: int) -> list[str]:
    """Print the figures, and return the problems that were found."""
    success, dropped = (
        [frame.whole[0] for frame in clip.frames(["camera"])]
        for name in ("success", "dropped_object")
        for clip in find_episodes([DEMO_CLIPS / f"{name}.mp4"])
    )
    streams = {name: inject(success) for name, inject in (FAULTS | DISTURBANCES).items()}
    streams["dropped"] = clean_stream(dropped)
    right, resources, began, wrong = Counter[str](), [], time.monotonic(), []
    for number, name in zip(range(episodes), cycle(streams), strict=False):
        outcome, kinds = driver.play(
            clean_stream(success[:2]), streams[name], by_action=number % 2 == 1
        )
        blind = name in ENDS_BLIND or (name in PARTIAL and "success" not in kinds)
        expected = "unknown" if blind else "failure" if name == "dropped" else "success"
        verdicts = ("success" in kinds, bool(kinds & {"stall", "failure"}), "recovery" in kinds)
        if (outcome, *verdicts) == (expected, expected == "success", *[expected == "failure"] * 2):
            right[name] += 1
        else:
            wrong.append(f"Episode {number}, {name}: {outcome}, with {sorted(kinds)}.")
        if (number + 1) * cycles // episodes > number * cycles // episodes:
            resources.append((node.memory_info().rss / 1e6, node.num_threads(), node.num_fds()))
            print(number + 1, *resources[-1], *wrong[-1:], file=sys.stderr, flush=True)
            driver.cycle()
    numbers = [event.number for event in driver.events]
    print(f"{(time.monotonic() - began) / 60:.0f} minutes, {len(resources)} lifecycle cycles.")
    print(f"Episodes in the right state, with no false event: {right.total()} of {episodes}.")
    print(f"Events: {len(numbers)} received, numbered {numbers[0]} to {numbers[-1]}.")
    print(f"A lost camera: reported within {max(driver.losses):.3f} s, {len(driver.losses)} times.")
    for title, values in zip(
        ("MB", "Threads", "Open files"), zip(*resources, strict=True), strict=True
    ):
        print(f"{title} before each cycle: {' '.join(f'{value:.0f}' for value in values)}.")
    half = len(resources) // 2
    (memory, threads, _), later = map(max, zip(*resources[:half], strict=True)), resources[half:]
    checks = {
        "Events were lost or repeated.": numbers != list(range(1, len(numbers) + 1)),
        "A lost camera was reported late.": max(driver.losses) > 0.5,
        "Memory or threads grew.": any(m > 1.02 * memory or t > threads for m, t, _ in later),
    }
    return wrong + [problem for problem, found in checks.items() if found]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--cycles", type=int, default=20)
    arguments = parser.parse_args()
    stay_on_this_machine()
    namespace = f"/soak_{os.getpid()}"
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        (rules := Path(folder, "rules.yaml")).write_text(RULES)
        given = {"bundle": DEMO_BUNDLE, "cameras": [CAMERA], "recovery": rules, "log": folder}
        with node_process(log, namespace, **given, log_budget=0.05) as node, ros_context():
            process = psutil.Process(node.pid)
            problems = soak(Driver(namespace), process, arguments.episodes, arguments.cycles)
            node.send_signal(signal.SIGTERM)
            log.seek(0)
            if node.wait(10) or "Traceback" in log.read():
                problems.append("The node did not exit cleanly.")
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
