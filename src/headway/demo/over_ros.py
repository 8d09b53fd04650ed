"""Plays the clips to the real node, in another process, and listens to its topics."""

import os
from collections.abc import Iterator, Sequence

import rclpy

from headway.demo.history import ClipHistory
from headway.errors import HeadwayError
from headway.recordings.episode import Frame
from headway.ros.context import ros_context
from headway.ros.inputs.camera_topics import default_topics
from headway.ros.tools.client import subscribe_to_readings
from headway.ros.tools.player import Player
from headway.ros.tools.process import child_log, node_process, stay_on_this_machine
from headway.shipped import DEMO_BUNDLE

STARTUP_TIMEOUT = 30.0
"""The most seconds to wait for the node, which has a bundle to load."""


def play(histories: Sequence[ClipHistory]) -> None:
    stay_on_this_machine()
    # A namespace of its own, so that no controller here takes the demo's alarms for real.
    namespace = f"/demo_{os.getpid()}"
    with child_log() as log, node_process(log, namespace, bundle=DEMO_BUNDLE), ros_context():
        node = rclpy.create_node("demo", namespace=namespace)
        current = histories[0]
        subscribe_to_readings(node, lambda topic, value: current.add(topic, value))
        player = Player(node, default_topics(current.clip.source.cameras))
        if player.wait_for_monitor(STARTUP_TIMEOUT):
            raise HeadwayError(
                "The demo's node did not answer. Check that the loopback interface is up."
            )
        for current in histories:
            with current.shown():
                current.outcome = player.play(_frames(current))


def _frames(history: ClipHistory) -> Iterator[Frame]:
    for frame in history.clip.frames(history.clip.source.cameras):
        yield frame
        history.t = frame.t
