"""`headway play`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rclpy

from headway.recordings.episode import Frame
from headway.ros.tools.player import Player
from headway.shipped import DEMO_CLIPS
from tests.ros.peer import HEADWAY, outcomes_through_ros

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[3] / "examples/resume.py"


@pytest.mark.skipif(shutil.disk_usage("/dev/shm").free < 1 << 29, reason="/dev/shm is small")
def test_the_player_has_room_in_shared_memory_for_many_frames(loopback):
    command = [*HEADWAY, "play", DEMO_CLIPS, "--wait", "0", "--speed", "0.01"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as player:
        assert b"No node" in player.stderr.readline()
        maps = Path(f"/proc/{player.pid}/maps").read_text().splitlines()
        files = [Path(line.split()[5]) for line in maps if "/dev/shm/fast" in line]
        largest = max(file.stat().st_size for file in files if file.exists())
        player.terminate()
    assert largest > 30 * 640 * 480 * 3


def test_played_clips_get_their_true_outcomes(start_node):
    peer, data = start_node(), [DEMO_CLIPS, "--episodes", "success,dropped*"]
    outcomes = outcomes_through_ros(peer, data, "--size", "640x480", "--speed", "2")
    assert outcomes == {"dropped_object.mp4": "failure", "success.mp4": "success"}
    assert any(peer.received["failing"])
    assert any(peer.received["succeeded"])


def test_the_example_controller_resumes_in_its_own_episode_while_only_frames_are_played(
    start_node, msgs
):
    peer = start_node()
    command = [sys.executable, EXAMPLE, "--ros-args", "-r", f"__ns:={peer.namespace}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as controller:
        peer.until(lambda: peer.node.count_subscribers(f"{peer.namespace}/headway/state"))
        clips = [DEMO_CLIPS / "dropped_object.mp4"]
        played = outcomes_through_ros(peer, clips, "--frames-only", "--compressed")
        said = controller.communicate(timeout=60)[0]
    peer.until(lambda: peer.received["outcome"])
    assert (played, len(peer.received["outcome"])) == ({"dropped_object.mp4": None}, 1)
    before, _, after = said.partition("alarm at")
    assert re.findall("working on '(.*)'", before)[:2] == ["grasp", "carry"]
    assert re.findall("working on '(.*)'", after)[0] == "grasp"


def test_frames_that_dds_refuses_are_lost_and_the_playing_goes_on(ros, monkeypatch):
    def refuse(*_):
        raise RuntimeError("Failed to publish: cannot publish data")

    node = rclpy.create_node("refused")
    monkeypatch.setattr("rclpy.publisher.Publisher.publish", refuse)
    player = Player(node, ["refused_camera"], frames_only=True)
    player.play(Frame(n / 30, (np.zeros((8, 8, 3), np.uint8),)) for n in range(3))
    node.destroy_node()
    assert player.published == 3
