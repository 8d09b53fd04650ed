"""What the stamped, the plain and the annotated topics carry."""

import numpy as np
import pytest
from sensor_msgs.msg import Image

from headway.recordings.timeline import stamp_of
from headway.ros.interface import import_type
from tests.ros.peer import connected_camera, hurried_start_frame, messages, streaming
from tests.scenes import clip

pytestmark = pytest.mark.slow


def test_the_state_has_its_frames_stamp_and_events_come_once_in_order(start_node, msgs):
    peer = start_node(tag=7)
    states = peer.subscribe("headway/state", import_type("headway_msgs/State", "msg"))
    events = peer.subscribe("headway/events", import_type("headway_msgs/Event", "msg"))
    camera = connected_camera(peer)
    name = peer.call("start").message
    peer.feed(camera, messages(clip("success")))
    peer.call("stop")
    peer.until(lambda: events and events[-1].kind == "stop" and not states[-1].episode)
    assert [event.number for event in events] == [events[0].number + n for n in range(len(events))]
    sequence = [(e.kind, e.cause) for e in events if e.kind not in ("blind", "cleared")]
    assert sequence == [
        ("start", "requested"),
        *(("subgoal_done", subgoal) for subgoal in ("grasp", "carry", "place")),
        ("success", "goal_reached"),
        ("stop", "requested"),
    ]
    last = [state for state in states if state.succeeded][-1]
    assert (last.episode, last.tag, last.completed) == (name, "7", ["grasp", "carry", "place"])
    assert stamp_of(last) == pytest.approx(100 + clip("success")[-1][0])


def test_a_failure_comes_with_its_cause_and_its_place(start_node):
    peer = start_node()
    camera = connected_camera(peer)
    peer.call("start")
    peer.feed(camera, messages(clip("dropped_object")))
    peer.until(lambda: peer.received["place"])
    assert {"unexpected_scene", "regressed"} & set(peer.received["cause"])
    assert peer.received["place"][0].header.frame_id == "camera"
    assert 0 < min(peer.received["uncertainty"]) < 0.1


def test_the_annotated_image_shows_the_state(start_node):
    peer = start_node()
    camera, pictures = peer.publisher(), peer.subscribe("headway/annotated", Image, 1)
    peer.call("start")
    frames = streaming(camera, hurried_start_frame)
    peer.until_flag("stalled", True, frames)
    pictures.clear()
    seen = len(peer.received["progress"])
    peer.until(lambda: len(pictures) > 2 and len(peer.received["progress"]) > seen + 10, frames)
    last = pictures[-1]
    banner = np.reshape(last.data, (last.height, last.width, 3))[-32:].astype(int)
    assert (banner[..., 0] - banner[..., 2] > 120).sum() > 100
    chart = np.reshape(last.data, (last.height, last.width, 3))[-128:-100, :230].astype(int)
    assert (chart[..., 0] - chart[..., 2] > 60).any()  # The stall's curve has passed its limit.
    warning = {"level": 1, "message": "The task is stalled (no_headway)."}
    peer.until(lambda: warning.items() <= peer.diagnostics.items(), frames)
