"""What real cameras do. None of it may pass for a stall, a failure or a success."""

import array
from contextlib import closing
from functools import partial
from itertools import count
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from benchmarks.camera_faults import DISTURBANCES, ENDS_BLIND, FAULTS, TICK, clean_stream
from headway.ros.image_messages import with_stamp
from headway.ros.inputs.camera import CameraSubscriber, FrameLoss
from headway.ros.interface import FLAG_QOS
from headway.runtime.backends.registry import AUTO
from tests.ros.peer import (
    Peer,
    connected_camera,
    image_message,
    messages,
    no_alarm,
    start_frame,
    streaming,
)
from tests.scenes import clip, noisy

IMAGES = [image for _, image in clip("success")]

numbers = count()


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_in_the_right_state(start_node, fault):
    peer, stream = start_node(cameras=["eye/compressed"]), FAULTS[fault](IMAGES)
    camera = peer.publisher("eye/compressed", CompressedImage)
    first = streaming(camera, lambda n: clean_stream([noisy(IMAGES[0], n)])[0])
    peer.until_flag("blind", False, first)
    peer.call("start", meanwhile=first)
    peer.received["blind"].clear()
    peer.play(camera, stream, tick=TICK / 2)
    if fault in ENDS_BLIND:
        peer.until_flag("blind", True)
        assert peer.call("stop").message == "unknown"
        assert not any(peer.received["succeeded"])
    else:
        last = streaming(camera, lambda n: clean_stream([noisy(IMAGES[-1], n)], lambda _: 0)[0])
        answers = len(peer.received["progress"])  # A busy node may still be in the fault.
        peer.until(lambda: len(peer.received["progress"]) > answers + 5, last)
        peer.until(lambda: peer.received["blind"][-1:] != [True], last)
        peer.until_flag("succeeded", True, last)
        assert peer.call("stop", meanwhile=last).message == "success", peer.log
        assert any(peer.received["blind"]) or "back" not in fault.split()
    assert no_alarm(peer)


@pytest.mark.slow
def test_a_camera_that_slows_down_is_only_slow(start_node):
    peer = start_node(cameras=["eye/compressed"])
    camera = peer.publisher("eye/compressed", CompressedImage)
    first = streaming(camera, lambda n: clean_stream([noisy(IMAGES[0], n)])[0])
    peer.until_flag("blind", False, first)
    peer.call("start", meanwhile=first)
    peer.play(camera, DISTURBANCES["Falls to 2 Hz"](IMAGES))
    last = streaming(camera, lambda n: clean_stream([noisy(IMAGES[-1], n)], lambda _: 0)[0])
    peer.until_flag("succeeded", True, last)
    assert no_alarm(peer)


@pytest.mark.parametrize("period", [0.5, 1.0])
def test_a_camera_that_slows_down_is_missed_only_in_its_first_gap(monkeypatch, period):
    node, clock = SimpleNamespace(get_logger=lambda: None), SimpleNamespace()
    monkeypatch.setattr("headway.ros.inputs.camera.time", clock)
    camera, missed = CameraSubscriber(node, "eye", lambda: None), []
    for now in np.cumsum([period] * 2 + [0.1] * 9 + [period] * 9):
        missed.append(not camera.newest(now - 0.01))
        clock.monotonic = lambda now=now: now
        camera._on_message(start_frame(0), {})
    assert np.flatnonzero(missed).tolist() == [0, 11]
    assert not camera.newest(now + 3 * period)


@pytest.mark.slow
def test_a_silent_camera_is_blind_and_the_flags_keep_beating(launch):
    peer = launch(use_sim_time=True, camera="misspelt")
    peer.until_diagnosed("Nothing publishes")
    assert "Did you mean cameras?" in peer.log
    camera = connected_camera(peer)
    peer.call("start")
    peer.feed(camera, messages(clip("success")[:20]))
    peer.until_diagnosed("No frames arrive")
    beats = len(peer.received["failing"])
    peer.until(lambda: len(peer.received["failing"]) >= beats + 2)
    assert peer.call("stop").message == "unknown"
    assert not any(peer.received["stalled"])


@pytest.mark.slow
def test_a_best_effort_compressed_camera_is_matched_whatever_its_name(start_node):
    def jpeg(n):
        data = cv2.imencode(".jpg", noisy(clip("success")[0][1], n)[..., ::-1])[1].tobytes()
        return CompressedImage(format="jpg", data=array.array("B", data))

    peer = start_node(cameras=["eye"])
    qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    peer.until_diagnosed("Watching", streaming(peer.publisher("eye", CompressedImage, qos), jpeg))
    assert peer.diagnostics["backend"] in AUTO
    assert f"runs on {peer.diagnostics['backend']}." in peer.log
    assert peer.diagnostics["checked_for_knocks"] != "none"
    assert peer.diagnostics["backend_reason"] not in peer.log


@pytest.mark.slow
def test_bad_messages_blind_the_node_but_do_not_end_it(start_node):
    peer = start_node()
    camera, depth = peer.publisher(), np.zeros((8, 8), np.uint16)
    for message, cause in (
        (image_message(depth, 0, "16UC1"), "depth images (16UC1)"),
        (image_message(depth, 0, "rgb8"), "do not make"),
        (Image(height=20000, width=20000, encoding="rgb8"), "up to 8192 pixels"),
    ):
        peer.until_diagnosed(cause, partial(camera.publish, message))
        assert peer.received["blind"][-1]
    peer.until_flag("blind", False, streaming(camera, start_frame))


@pytest.mark.slow
def test_an_outsized_compressed_image_is_refused_unread(start_node):
    peer = start_node(cameras=["eye"])
    jpeg = bytearray(cv2.imencode(".jpg", IMAGES[0])[1].tobytes())
    frame = jpeg.index(b"\xff\xc0")
    jpeg[frame + 1], jpeg[frame + 5 : frame + 9] = 0xC9, (16000).to_bytes(2, "big") * 2
    arithmetic = CompressedImage(format="jpeg", data=array.array("B", jpeg))
    camera = peer.publisher("eye", CompressedImage)
    peer.until_diagnosed("16000x16000", lambda: camera.publish(arithmetic))
    assert peer.received["blind"][-1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Image, CompressedImage])
def test_a_jpeg_in_an_image_or_in_rgb_order_gives_the_clips_readings(start_node, monitor, kind):
    def message(t, image):
        stored = image[..., ::-1] if kind is Image else image
        data = array.array("B", cv2.imencode(".jpg", stored)[1].tobytes())
        if kind is Image:
            return with_stamp(Image(height=240, width=320, encoding="mjpeg", data=data), 100 + t)
        return with_stamp(CompressedImage(format="rgb8; jpeg compressed rgb8", data=data), 100 + t)

    peer, frames = start_node(cameras=["eye"]), clip("success")[:30]
    camera = peer.publisher("eye", kind)
    last = message(*frames[-1])
    peer.until(lambda: len(peer.received["progress"]) > 2, lambda: camera.publish(last))
    peer.until_flag("blind", True)
    peer.call("start")
    peer.feed(camera, [message(*each) for each in frames])
    expected = [monitor.step(image, t).progress for t, image in frames]
    assert peer.received["progress"][-1] == pytest.approx(expected[-1], abs=0.03)
    assert no_alarm(peer)


@pytest.mark.slow
def test_frames_lost_in_transport_are_noticed(start_node):
    peer = start_node()
    camera = peer.publisher(qos=QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT))
    large = image_message(cv2.resize(IMAGES[0], (1920, 1440)), 0)

    def some_too_large_to_arrive():
        peer.play(camera, [large, large], tick=0)
        peer.play(camera, [start_frame(next(numbers))], tick=0.05)

    peer.until_diagnosed("Many frames", some_too_large_to_arrive)
    assert "fastdds.xml" in peer.diagnostics["message"]


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize(("kept", "share"), [(range(4), 0), ((0, 1), 0.5), ((0, 1, 2), 0.25)])
def test_losses_are_counted_by_numbers_or_else_by_stamps(numbered, kept, share):
    loss = FrameLoss()
    for n in (n + 500 * (n > 90) for n in range(120) if n % 4 in kept):
        loss.add(n / 30 + 0.002 * (n % 3), n if numbered else None)
    assert loss.share == pytest.approx(share, abs=0.03)


@pytest.mark.slow
def test_a_latched_frame_from_before_the_subscription_is_not_taken(ros):
    with closing(Peer("/latched")) as peer:
        publisher = peer.node.create_publisher(Image, "eye", FLAG_QOS)
        publisher.publish(start_frame(0))
        camera = CameraSubscriber(peer.node, "/latched/eye", lambda: None)
        peer.until(camera.subscription.publishers)
        camera.connect()
        peer.until(publisher.get_subscription_count)
        peer.play(None, [None] * 5)
        assert not camera.received
        peer.until(lambda: camera.received, streaming(publisher, start_frame))
