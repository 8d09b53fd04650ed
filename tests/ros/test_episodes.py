"""Episodes by service, by action and by themselves, with headway_msgs and without."""

import json
import shutil
import signal
from itertools import count

import numpy as np
import py_trees
import pytest
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import KeyValue
from rclpy.action import ActionClient
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, String

from headway.recordings.timeline import stamp_of
from headway.ros.interface import look_up
from headway.ros.names import LEVEL_QOS
from headway.shipped import DEMO_BUNDLE
from tests.ros.peer import connected, messages, start_frame, streaming
from tests.scenes import clip, held, shifted

START = clip("success")[0][1]


class Goals:
    def __init__(self, peer, msgs):
        self._peer, self._kind, self.feedback = peer, msgs.MonitorTask, []
        self._client = ActionClient(peer.node, self._kind, "headway/monitor_task")
        peer.until(self._client.server_is_ready)

    def send(self, **goal):
        starts = self._peer.log.count("start: action")
        sent = self._client.send_goal_async(self._kind.Goal(**goal), self.feedback.append)
        self._peer.until(sent.done)
        if sent.result().accepted:
            self._peer.until(lambda: self._peer.log.count("start: action") > starts)
        return sent.result()

    def end(self, handle):
        ended = handle.get_result_async()
        self._peer.until(ended.done)
        return ended.result().status, ended.result().result.outcome, ended.result().result.cause


def test_the_state_has_its_frames_stamp_and_events_come_once_in_order(launch, msgs):
    peer = launch(tag=7)
    states = peer.hear("headway/state", look_up("headway_msgs/State", "msg"))
    events = peer.hear("headway/events", look_up("headway_msgs/Event", "msg"))
    camera = connected(peer)
    name = peer.call("start").message
    peer.feed(camera, messages(clip("success")))
    peer.call("stop")
    peer.until(lambda: events and events[-1].kind == "stop" and not states[-1].episode)
    assert [event.number for event in events] == list(range(1, len(events) + 1))
    told = [(e.kind, e.cause) for e in events if e.kind not in ("blind", "cleared")]
    assert told == [
        ("start", "requested"),
        *(("subgoal_done", subgoal) for subgoal in ("grasp", "carry", "place")),
        ("success", "goal_reached"),
        ("stop", "requested"),
    ]
    last = [state for state in states if state.succeeded][-1]
    assert (last.episode, last.tag, last.completed) == (name, "7", ["grasp", "carry", "place"])
    assert stamp_of(last) == pytest.approx(100 + clip("success")[-1][0])


def test_the_action_ends_on_success_an_alarm_its_limit_a_cancel_or_the_next_goal(launch, msgs):
    peer = launch()
    camera, goals = connected(peer), Goals(peer, msgs)
    aborted = GoalStatus.STATUS_ABORTED
    assert not goals.send(task="juggle").accepted
    for name, goal, end in (
        ("success", {"task": "put the cube in the tray"}, (4, "success", "goal_reached")),
        ("stall", {}, (aborted, "failure", "no_headway")),
        ("stall", {"keep_going": True, "time_limit": 5.5}, (aborted, "failure", "time_limit")),
    ):
        handle = goals.send(**goal)
        peer.feed(camera, messages(clip(name)))
        assert goals.end(handle) == end
    assert max(each.feedback.state.progress for each in goals.feedback) == 1
    first, second = goals.send(), goals.send()
    assert goals.end(first) == (aborted, "unknown", "preempted")
    second.cancel_goal_async()
    assert goals.end(second) == (GoalStatus.STATUS_CANCELED, "unknown", "cancelled")
    third = goals.send()
    assert peer.change_state("deactivate")
    assert goals.end(third) == (aborted, "unknown", "shutdown")
    assert not goals.send().accepted


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_goal_outlives_a_rules_retry_and_gets_its_result_at_a_signal(
    launch, msgs, tmp_path, stop
):
    (tmp_path / "rules.yaml").write_text("- {when: stall, steps: [{wait: 0.2}, retry]}")
    peer = launch(recovery=tmp_path / "rules.yaml")
    camera = connected(peer)
    ended = Goals(peer, msgs).send().get_result_async()
    peer.feed(camera, messages(held(START, 0, 3, rate=5)))
    peer.until(lambda: peer.health["attempt"] == "2")
    assert not peer.heard["stalled"][-1]
    assert not ended.done()
    peer.process.send_signal(stop)
    peer.until(ended.done)
    assert (ended.result().result.cause, peer.process.wait(30)) == ("shutdown", 0)


def test_the_py_trees_behaviour_follows_the_episode_and_cancels_it(launch, msgs):
    from headway.behaviours import WatchTask

    peer = launch()
    camera, watch, ends = connected(peer), WatchTask(patience=60), py_trees.common.Status
    watch.setup(node=peer.node)
    for name, end in (("dropped_object", ends.FAILURE), ("success", ends.SUCCESS)):
        peer.until_level("running", True, watch.tick_once)
        peer.feed(camera, messages(clip(name)))
        peer.until(lambda: watch.status != ends.RUNNING, watch.tick_once)
        assert watch.status == end
        peer.until_level("running", False)
    peer.until_level("running", True, watch.tick_once)
    watch.stop(ends.INVALID)
    peer.until(lambda: "stop: cancelled" in peer.log)


def test_episodes_come_by_themselves_and_a_failed_reset_is_not_ready(launch):
    peer = launch(automatic=True)
    camera = peer.camera()
    peer.until_level("ready", True, streaming(camera, start_frame))
    waiting, work = held(START, 100, 1, rate=10), shifted(clip("success"), 101.1)
    peer.feed(camera, messages(waiting))
    assert not any(peer.heard["running"])
    peer.feed(camera, messages(work + held(work[-1][1], work[-1][0], 2)))
    peer.until(lambda: peer.heard["outcome"] == ["success"])
    peer.until_level("running", False)
    assert not peer.heard["ready"][-1]


@pytest.mark.parametrize(
    ("when", "kind", "pause", "resume"),
    [
        ("data", Bool, Bool(data=True), Bool()),
        ("value = planning, MANUAL", KeyValue, KeyValue(value="Manual"), KeyValue(value="auto")),
    ],
)
def test_a_topic_of_any_type_pauses(launch, when, kind, pause, resume):
    peer = launch(pause_topic="mode", pause_when=when)
    mode = peer.node.create_publisher(kind, "mode", LEVEL_QOS)
    mode.publish(pause)
    camera = connected(peer)
    peer.call("start")
    peer.until(lambda: peer.health["episode"] == "paused")
    peer.feed(camera, messages(held(START, 0, 6, rate=5)))
    assert not any(peer.heard["stalled"])
    mode.publish(resume)
    peer.until(lambda: "resume: topic" in peer.log)
    peer.feed(camera, messages(held(START, 6, 4, rate=5)))
    peer.until_level("stalled", True)
    mode.publish(pause)
    peer.until(lambda: peer.log.count("pause: topic") == 2)
    peer.node.destroy_publisher(mode)
    peer.until(lambda: peer.log.count("resume: topic") == 2)


def test_text_pauses_nothing_unless_its_values_are_given(launch):
    peer = launch(pause_topic="mode")
    peer.node.create_publisher(String, "mode", LEVEL_QOS).publish(String(data="auto"))
    peer.call("start")
    peer.until_told("FIELD=VALUE", streaming(peer.camera(), start_frame))
    assert peer.health["episode"] == "running"


def test_dismiss_and_retry_clear_an_alarm_and_a_limit_can_be_set_while_running(launch):
    peer = launch()
    camera, seconds = connected(peer), count(0, 3)
    assert "cannot be -1" in peer.set(time_limit=-1).reason
    assert peer.set(time_limit=10).successful
    peer.call("start")
    assert "no stall or failure" in peer.call("dismiss").message
    for service in ("dismiss", "retry"):
        peer.feed(camera, messages(held(START, next(seconds), 3, rate=5)))
        peer.until_level("stalled", True)
        assert peer.call(service).success
        peer.until_level("stalled", False)
    assert "dismissed: stall" in peer.log
    peer.feed(camera, messages(held(START, 6, 5, rate=5)))
    peer.until(lambda: "stop: time_limit" in peer.log)


def test_bundles_reload_between_episodes_and_switch_without_losing_a_frame(launch, tmp_path):
    def write(name, task):
        folder = shutil.copytree(DEMO_BUNDLE, tmp_path / "all" / name, dirs_exist_ok=True)
        manifest = json.loads((folder / "bundle.json").read_text())
        (folder / "bundle.json").write_text(json.dumps({**manifest, "task": task}))

    write("a", "First")
    write("b", "Second")
    peer = launch(bundle=tmp_path / "all")
    camera, tasks = connected(peer), peer.camera("headway/task", String)
    peer.call("start")
    for number in range(20):
        tasks.publish(String(data="ab"[number % 2]))
        peer.feed(camera, [start_frame(number)])
    peer.until(lambda: peer.log.count("The task is now") == 19)
    assert "Call stop first" in peer.call("reload").message
    peer.call("stop")
    write("b", "Renamed")
    assert peer.call("reload").success
    peer.until(lambda: peer.health["task"] == "Renamed")
    (tmp_path / "all/a/model.onnx").write_bytes(b"")
    assert "is damaged" in peer.call("reload").message
    peer.until_level("blind", False, streaming(camera, start_frame))


def test_the_annotated_image_shows_the_state(launch):
    peer = launch()
    camera, pictures = peer.camera(), peer.hear("headway/annotated", Image, 1)
    peer.call("start")
    frames = streaming(camera, start_frame)
    peer.until_level("stalled", True, frames)
    pictures.clear()
    peer.until(lambda: len(pictures) > 2, frames)
    last = pictures[-1]
    banner = np.reshape(last.data, (last.height, last.width, 3))[-32:].astype(int)
    assert (banner[..., 0] - banner[..., 2] > 120).sum() > 100
