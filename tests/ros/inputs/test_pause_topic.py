"""The pause that a topic holds, also across reloads and the lifecycle."""

import pytest
from diagnostic_msgs.msg import KeyValue
from std_msgs.msg import Bool, String

from headway.ros.interface import FLAG_QOS
from tests.ros.peer import connected_camera, messages, start_frame, streaming
from tests.scenes import clip, held

pytestmark = pytest.mark.slow

START = clip("success")[0][1]


@pytest.mark.parametrize(
    ("when", "kind", "pause", "resume"),
    [
        ("data", Bool, Bool(data=True), Bool()),
        ("value = planning, MANUAL", KeyValue, KeyValue(value="Manual"), KeyValue(value="auto")),
    ],
)
def test_a_topic_of_any_type_pauses(start_node, when, kind, pause, resume):
    peer = start_node(pause_topic="mode", pause_when=when)
    mode = peer.node.create_publisher(kind, "mode", FLAG_QOS)
    mode.publish(pause)
    camera = connected_camera(peer)
    peer.call("start")
    peer.until(lambda: peer.diagnostics["episode"] == "paused")
    peer.feed(camera, messages(held(START, 0, 14, rate=2)))
    assert not any(peer.received["stalled"])
    mode.publish(resume)
    peer.until(lambda: "resume: topic" in peer.log)
    peer.feed(camera, messages(held(START, 14, 14, rate=2)))
    peer.until_flag("stalled", True)
    mode.publish(pause)
    peer.until(lambda: peer.log.count("pause: topic") == 2)
    peer.node.destroy_publisher(mode)
    peer.until(lambda: peer.log.count("resume: topic") == 2)


def test_text_pauses_nothing_unless_its_values_are_given(start_node):
    peer = start_node(pause_topic="mode")
    peer.node.create_publisher(String, "mode", FLAG_QOS).publish(String(data="auto"))
    peer.call("start")
    peer.until_diagnosed("FIELD=VALUE", streaming(peer.publisher(), start_frame))
    assert peer.diagnostics["episode"] == "running"


def is_paused(peer):
    """Whether a new episode is held by a pause that ~/resume cannot end."""
    assert peer.call("start").success
    paused = "Still paused" in peer.call("resume").message
    assert peer.call("stop").success
    return paused


def hold_pause(peer, topic="mode"):
    """Pause through a volatile topic, which then stays silent. Returns its publisher."""
    publisher = peer.publisher(topic, Bool)
    peer.until(lambda: is_paused(peer), lambda: publisher.publish(Bool(data=True)))
    return publisher


def reload(peer):
    assert peer.call("reload").success


def fail_to_reload(peer):
    peer.set(bundle="nowhere", pause_topic="other")
    assert not peer.call("reload").success


def reactivate(peer):
    assert peer.change_state("deactivate")
    assert peer.change_state("activate")


@pytest.mark.parametrize("restart", [reload, fail_to_reload, reactivate])
def test_the_pause_outlasts_a_restart_and_the_topic_can_still_end_it(start_node, restart):
    peer = start_node(pause_topic="mode")
    mode = hold_pause(peer)
    restart(peer)
    assert is_paused(peer)
    mode.publish(Bool(data=False))
    peer.until(lambda: not is_paused(peer))


def test_what_the_topic_does_while_the_node_is_inactive_counts(start_node):
    peer = start_node(pause_topic="mode")
    mode = hold_pause(peer)
    for change, paused in (
        (lambda: mode.publish(Bool(data=False)), False),
        (lambda: mode.publish(Bool(data=True)), True),
        (lambda: peer.node.destroy_publisher(mode), False),
    ):
        assert peer.change_state("deactivate")
        change()
        assert peer.change_state("activate")
        peer.until(lambda paused=paused: is_paused(peer) == paused)


@pytest.mark.parametrize("topic", ["other", ""])
def test_a_reload_that_changes_the_topic_drops_the_old_topics_pause(start_node, topic):
    peer = start_node(pause_topic="mode")
    mode, _ = hold_pause(peer), peer.node.create_publisher(Bool, "other", 1)
    peer.set(pause_topic=topic)
    reload(peer)
    assert not is_paused(peer)
    peer.until(lambda: not mode.get_subscription_count())
    if topic:
        hold_pause(peer, topic)


def test_a_reload_applies_a_new_condition_to_the_last_message(start_node):
    peer = start_node(pause_topic="mode")
    hold_pause(peer)
    for condition, paused in (("data=false", False), ("data!=false", True)):
        peer.set(pause_when=condition)
        reload(peer)
        assert is_paused(peer) == paused


def test_cleanup_lets_go_of_the_topic_and_its_pause(start_node):
    peer = start_node(pause_topic="mode")
    mode = hold_pause(peer)
    peer.unconfigure()
    peer.until(lambda: not mode.get_subscription_count())
    peer.activate()
    assert not is_paused(peer)
