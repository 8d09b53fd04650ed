"""`headway play`."""

import shutil
import subprocess
from pathlib import Path

import pytest

from headway.shipped import DEMO_CLIPS
from tests.ros.peer import HEADWAY, outcomes_through_ros

pytestmark = pytest.mark.slow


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
    outcomes = outcomes_through_ros(peer, data, "--size", "640x480")
    assert outcomes == {"dropped_object.mp4": "failure", "success.mp4": "success"}
    assert any(peer.received["failing"])
    assert any(peer.received["succeeded"])


def test_a_controller_keeps_its_own_episode_while_only_frames_are_played(start_node):
    peer, data = start_node(), [DEMO_CLIPS, "--episodes", "success"]
    assert peer.call("start").success
    played = outcomes_through_ros(peer, data, "--frames-only", "--compressed")
    assert (played, peer.received["outcome"]) == ({"success.mp4": None}, [])
    assert any(peer.received["succeeded"])
