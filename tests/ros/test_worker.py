"""The inference thread: its clock, its choice of frames, and its death."""

import signal
import sys
import time
from dataclasses import replace
from itertools import count

import cv2
import pytest
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from headway.core.estimation.joints import STEPS, Joint
from headway.ros.interface import import_type
from headway.ros.tools.process import child_process
from headway.runtime.bundle import open_bundle
from tests.ros.peer import (
    connected_camera,
    image_message,
    messages,
    no_alarm,
    start_frame,
    streaming,
)
from tests.scenes import clip, noisy

pytestmark = pytest.mark.slow

IMAGES = [image for _, image in clip("success")]

numbers = count()


def test_a_looping_bag_begins_a_new_episode(start_node):
    peer = start_node()
    camera = connected_camera(peer)
    peer.call("start")
    peer.feed(camera, messages(clip("success")) + messages(clip("success")[:15]))
    peer.until(lambda: peer.received["outcome"] == ["success"])
    assert "start: clock_reset" in peer.log
    assert not peer.received["succeeded"][-1]
    assert no_alarm(peer)


def test_a_leap_of_the_cameras_clock_moves_nothing(start_node, msgs):
    peer = start_node()
    states = peer.subscribe("headway/state", import_type("headway_msgs/State", "msg"))
    camera = connected_camera(peer)
    peer.call("start")
    began, offsets = time.monotonic(), [0.0] * 8 + [4.5] * 4 + [1.7e9] * 4 + [30.0] * 4
    frames = [(t + leap, image) for (t, image), leap in zip(clip("success"), offsets, strict=False)]
    peer.play(camera, messages(frames))
    peer.call("stop")
    # The episode is no longer than it took, however slow this machine is.
    assert 0 < max(state.elapsed for state in states) < time.monotonic() - began + 1
    assert no_alarm(peer)


def test_a_paused_simulator_is_no_stall_and_its_reset_is_a_new_episode(launch):
    peer = launch(use_sim_time=True, time_limit=1.5)
    clock, camera = peer.publisher("/clock", Clock), connected_camera(peer)

    def at(t, image):
        message = image_message(image, t)
        clock.publish(Clock(clock=message.header.stamp))
        return message

    peer.play(camera, (at(0, noisy(IMAGES[0], n)) for n in range(3)))
    peer.call("start")
    peer.play(camera, (at(t, image) for t, image in clip("success")[:8]))
    peer.play(camera, (at(0.7, noisy(IMAGES[7], n)) for n in range(18)))
    assert not peer.received["outcome"]
    peer.until(
        lambda: "start: clock_reset" in peer.log,
        streaming(camera, lambda n: at(0, noisy(IMAGES[0], n))),
    )
    assert no_alarm(peer)


def test_the_newest_frame_wins(start_node):
    peer = start_node()
    camera = connected_camera(peer)
    peer.process.send_signal(signal.SIGSTOP)
    small = [(t, cv2.resize(image, (96, 72))) for t, image in clip("success")[:40]]
    for message in messages(small):
        camera.publish(message)
    peer.process.send_signal(signal.SIGCONT)
    peer.until(lambda: peer.received["progress"])
    peer.diagnostics.clear()
    peer.until_diagnosed("No frames arrive")
    assert len(peer.received["progress"]) < 40


def test_named_cameras_of_unlike_rates_and_clocks_are_paired(start_node, two_camera_bundle):
    peer = start_node(bundle=two_camera_bundle, cameras=["right=b", "Left=a"])
    left, right = peer.publisher("a"), peer.publisher("b")
    grey = streaming(right, lambda n: image_message(noisy(IMAGES[0] // 4 + 90, n), 5e8 + n))
    peer.until_flag("blind", False, lambda: (grey(), left.publish(start_frame(next(numbers)))))
    peer.call("start")
    for number, message in enumerate(messages(clip("success"))):
        if number % 2 == 0:
            grey()
        peer.feed(left, [message])
    assert any(peer.received["succeeded"])
    assert no_alarm(peer)


def test_a_second_camera_at_1_hz_is_not_frozen(start_node, two_camera_bundle):
    peer = start_node(bundle=two_camera_bundle, cameras=["left", "right"])
    left, right = (streaming(peer.publisher(topic), start_frame) for topic in ("left", "right"))
    for number in range(30):
        if number % 10 == 0:
            right()
        left()
        peer.play(None, [None])
    assert peer.received["progress"]
    assert "frozen" not in peer.received["cause"]


def test_two_cameras_are_both_needed(start_node, two_camera_bundle):
    peer = start_node(bundle=two_camera_bundle, cameras=["left", "right"])
    left, right = (streaming(peer.publisher(topic), start_frame) for topic in ("left", "right"))
    peer.until_flag("blind", False, lambda: (right(), left()))
    peer.until_diagnosed(f"No frames arrive on {peer.namespace}/right", left)
    peer.until_flag("blind", True, left)


def test_the_node_goes_on_without_a_spare_camera(start_node, two_camera_bundle):
    bundle, _ = open_bundle(two_camera_bundle)
    cameras = bundle.cameras[0], replace(bundle.cameras[1], spare=True)
    replace(bundle, cameras=cameras).save_manifest(two_camera_bundle)
    peer = start_node(bundle=two_camera_bundle, cameras=["left", "right"])
    left = streaming(peer.publisher("left"), start_frame)
    peer.until_flag("blind", False, left)
    peer.until_diagnosed(f"Nothing publishes {peer.namespace}/right", left)


def test_joints_out_of_bounds_are_a_failure(start_node, bundle):
    finger = Joint("finger", (0.02,) * STEPS, (0.04,) * STEPS)
    replace(open_bundle(bundle)[0], joints=(finger,)).save_manifest(bundle)
    peer = start_node(bundle=bundle, joints=["joint_states", "gripper"])
    frames = streaming(connected_camera(peer), start_frame)
    shut = JointState(name=["elbow", "finger"], position=[1.0, -0.1])
    joints = streaming(peer.publisher("gripper", JointState), lambda n: shut)
    peer.call("start")
    peer.until(lambda: "unexpected_state" in peer.received["cause"], lambda: (joints(), frames()))


@pytest.mark.parametrize("death", ["1 / 0", "__import__('time').sleep(600)"])
def test_a_dead_worker_is_blind_and_takes_its_success_and_its_rule_along(launch, tmp_path, death):
    (rules := tmp_path / "rules.yaml").write_text("- {when: success, steps: [{wait: 50}]}")

    def broken_node(log, namespace, /, bundle):
        code = (
            "import sys; from headway import Monitor; from headway.cli.main import main\n"
            "step = Monitor.step\n"
            "small = lambda rgb: rgb and rgb['camera'].shape[0] == 9\n"
            f"Monitor.step = lambda m, rgb, *a: {death} if small(rgb) else step(m, rgb, *a)\n"
            "sys.exit(main())"
        )
        arguments = ["node", "--ros-args", "-r", f"__ns:={namespace}", "-p", f"bundle:={bundle}"]
        arguments += ["-p", f"recovery:={rules}"]
        return child_process([sys.executable, "-c", code, *arguments], log)

    peer = launch(broken_node)
    camera = connected_camera(peer)
    peer.call("start")
    peer.feed(camera, messages(clip("success")))
    assert any(peer.received["succeeded"])
    peer.until_diagnosed(
        "Inference has stopped", streaming(camera, lambda n: image_message(IMAGES[0][:9], 9))
    )
    peer.until(lambda: peer.received["cause"][-1] == "monitor_error" and peer.received["blind"][-1])
    peer.until_flag("succeeded", False)
    peer.until(lambda: "resume: recovery" in peer.log)
    assert "abandoned: rule 1: inference has stopped; cancelled: wait 50 s" in peer.log
    assert "Restart the node" in peer.call("stop").message
    peer.process.terminate()
    assert peer.process.wait(30) == 0
