"""A controller that does a task one subgoal at a time, and resumes from the monitor's memory.

It needs headway_msgs. Replace `Robot` with your own skills. As it is, it only prints, so that
recordings can stand in for the robot: docs/subgoals.md has the commands.
"""

import sys
import time
from collections.abc import Callable
from math import inf
from typing import Any

import rclpy
from headway_msgs.msg import State
from rclpy.node import Node
from std_srvs.srv import Trigger

RETRIES = 3
LOOKING = 0.8
"""Seconds that the monitor gets, after a retry, to see what still holds."""
TIMEOUT = 60.0
"""Seconds to wait for the monitor, which may still be loading, or for its camera."""


class Robot:
    """Stands in for a robot with one skill for each subgoal."""

    def begin(self, subgoal: str) -> None:
        print(f"robot: working on '{subgoal}'", flush=True)

    def halt(self) -> None:
        print("robot: halted", flush=True)


class Controller:
    """Always has the robot work on the first subgoal that is not completed."""

    def __init__(self, node: Node, robot: Robot) -> None:
        self._node, self._robot = node, robot
        self._state: Any = None
        node.create_subscription(State, "headway/state", self._on_state, 10)
        names = ("start", "retry", "stop")
        self._services = {name: node.create_client(Trigger, f"headway/{name}") for name in names}

    def run(self) -> str:
        """Run one episode, and return its outcome."""
        self._until(lambda state: not state.blind, TIMEOUT)
        self._call("start")
        try:
            state = self._work()
            while not (state.succeeded or state.blind) and state.attempt <= RETRIES:
                print(f"alarm at {state.elapsed:.1f} s: {state.cause}", flush=True)
                self._retry(state)
                state = self._work()
        finally:
            outcome = self._call("stop")
        return outcome

    def _work(self) -> Any:
        """Work until a success, an alarm or blindness, and give that state."""
        subgoal = None

        def ends(state: Any) -> bool:
            nonlocal subgoal
            flags = state.succeeded, state.stalled, state.failing, state.blind and state.elapsed
            if state.episode and not any(flags) and state.subgoal not in ("", subgoal):
                print(f"completed at {state.elapsed:.1f} s: {list(state.completed)}", flush=True)
                self._robot.begin(subgoal := state.subgoal)
            return bool(state.episode and any(flags))

        try:
            return self._until(ends)
        finally:
            self._robot.halt()

    def _retry(self, alarmed: Any) -> None:
        self._call("retry")
        since = self._until(lambda state: state.attempt != alarmed.attempt).elapsed
        self._until(lambda state: state.blind or state.elapsed >= since + LOOKING)

    def _until(self, holds: Callable[[Any], bool], seconds: float = inf) -> Any:
        """The next state of which this holds."""
        deadline = time.monotonic() + seconds
        while True:
            self._state, silence = None, min(time.monotonic() + TIMEOUT, deadline)
            while self._state is None:
                if time.monotonic() > silence:
                    sys.exit("The monitor is blind or silent. Check the node and its camera.")
                rclpy.spin_once(self._node, timeout_sec=0.1)
            if holds(self._state):
                return self._state

    def _call(self, name: str) -> str:
        self._services[name].wait_for_service(TIMEOUT)
        reply = self._services[name].call_async(Trigger.Request())
        rclpy.spin_until_future_complete(self._node, reply, timeout_sec=TIMEOUT)
        if not (reply.done() and reply.result().success):
            sys.exit(f"The monitor did not {name}. See its log.")
        return str(reply.result().message)

    def _on_state(self, state: Any) -> None:
        self._state = state


if __name__ == "__main__":
    rclpy.init()
    print("outcome:", Controller(rclpy.create_node("controller"), Robot()).run())
