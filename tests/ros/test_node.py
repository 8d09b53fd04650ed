"""The node's lifecycle, and episodes by service and by themselves."""

import re
import signal
from itertools import count

import numpy as np
import pytest

from tests.ros.peer import (
    connected_camera,
    image_message,
    messages,
    start_frame,
    streaming,
)
from tests.scenes import clip, held, noisy, shifted

pytestmark = pytest.mark.slow

START = clip("success")[0][1]


def test_the_node_says_what_the_monitor_says_and_no_success_outlives_its_episode(
    start_node, monitor
):
    expected = [monitor.step(image, t).progress for t, image in clip("success")]
    peer = start_node()
    camera = connected_camera(peer)
    assert peer.call("start").success
    peer.feed(camera, messages(clip("success")))
    assert np.abs(np.subtract(peer.received["progress"], expected)).mean() < 0.01
    t, last = clip("success")[-1]
    staying = streaming(camera, lambda n: image_message(noisy(last, n), t + (n + 1) / 30))
    peer.received["succeeded"].clear()
    peer.until_flag("succeeded", True, staying)
    assert peer.call("stop", meanwhile=staying).message == "success"
    peer.until_flag("succeeded", False, staying)
    peer.until_flag("blind", False, staying)
    assert not peer.call("stop").success


def test_an_idle_or_paused_robot_is_not_stalled_and_start_resets(start_node):
    peer = start_node()
    camera = connected_camera(peer)
    first = clip("success")[0][1]
    peer.feed(camera, messages(held(first, 0, 14, rate=2)))
    assert not peer.call("pause").success
    peer.call("start")
    peer.call("pause")
    peer.feed(camera, messages(held(first, 14, 14, rate=2)))
    peer.until(lambda: peer.diagnostics.get("episode") == "paused")
    peer.call("resume")
    assert not any(peer.received["stalled"])
    peer.feed(camera, messages(held(first, 28, 14, rate=2)))
    peer.until_flag("stalled", True)
    peer.call("start")
    peer.until_flag("stalled", False)


def test_episodes_come_by_themselves_and_a_failed_reset_is_not_ready(start_node):
    peer = start_node(automatic=True)
    camera = peer.publisher()
    peer.until_flag("ready", True, streaming(camera, start_frame))
    waiting, work = held(START, 100, 1, rate=10), shifted(clip("success"), 101.1)
    peer.feed(camera, messages(waiting))
    assert not any(peer.received["running"])
    peer.feed(camera, messages(work + held(work[-1][1], work[-1][0], 2)))
    peer.until(lambda: peer.received["outcome"] == ["success"])
    peer.until_flag("running", False)
    assert not peer.received["ready"][-1]


def test_dismiss_and_retry_clear_an_alarm_and_a_limit_can_be_set_while_running(start_node):
    peer = start_node()
    camera, seconds = connected_camera(peer), count(0, 14)
    assert "cannot be -1" in peer.set(time_limit=-1).reason
    peer.call("start")
    assert "no stall or failure" in peer.call("dismiss").message
    for service in ("dismiss", "retry"):
        peer.feed(camera, messages(held(START, next(seconds), 14, rate=2)))
        peer.until_flag("stalled", True)
        assert peer.call(service).success
        peer.until_flag("stalled", False)
    assert "dismissed: stall" in peer.log
    # The limit also runs between frames, so on a slow machine it would have ended that episode.
    assert peer.set(time_limit=1).successful
    peer.call("start")
    peer.until(lambda: "stop: time_limit" in peer.log)


def test_a_knocked_camera_is_not_ready_and_is_diagnosed_until_it_is_back(start_node):
    peer = start_node()
    camera, knocked = peer.publisher(), np.roll(START, 32, axis=1)
    peer.until_flag("ready", True, in_place := streaming(camera, start_frame))
    moved = streaming(camera, lambda n: image_message(noisy(knocked, n), 50 + n / 30))
    peer.until_diagnosed("'camera' has moved: the scene lies 1", moved)
    assert re.search("% right, 0% down.*Move it back", peer.diagnostics["message"])
    assert not peer.received["ready"][-1]
    peer.until_flag("ready", True, in_place)


def test_the_lifecycle_can_be_driven_round_and_round(start_node, bundle):
    peer = start_node(autostart=False, bundle=bundle)
    assert "not active" in peer.call("start").message
    for _ in range(2):
        assert peer.change_state("configure")
        assert peer.change_state("activate")
        camera = peer.publisher()
        peer.until_flag("blind", False, streaming(camera, start_frame))
        assert peer.change_state("deactivate")
        peer.until_flag("blind", True)
        peer.until(lambda camera=camera: not camera.get_subscription_count())
        assert peer.change_state("cleanup")
    (bundle / "model.onnx").write_bytes(b"")
    assert not peer.change_state("configure")
    assert "is damaged" in peer.log


def test_a_signal_ends_the_node_cleanly(launch):
    peer = launch()
    peer.until_diagnosed("Nothing publishes")
    assert peer.diagnostics["name"] == f"{peer.namespace}/headway: monitor"
    assert not peer.change_state("cleanup")
    peer.activate()  # As a lifecycle manager would, though the node has started itself.
    peer.process.send_signal(signal.SIGTERM)
    assert peer.process.wait(30) == 0
    assert "Traceback" not in peer.log
