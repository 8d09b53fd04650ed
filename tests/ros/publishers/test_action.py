"""The monitor_task action, and the py_trees behaviour that is its client."""

import signal
import time

import py_trees
import pytest
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from std_msgs.msg import String

from tests.ros.peer import connected_camera, hurried_start_frame, messages, streaming
from tests.scenes import clip

pytestmark = pytest.mark.slow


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


def test_the_action_ends_on_success_an_alarm_its_limit_a_cancel_or_the_next_goal(start_node, msgs):
    peer = start_node()
    camera, goals = connected_camera(peer), Goals(peer, msgs)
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


def test_a_goal_outlives_a_rules_retry_and_gets_its_result_at_a_signal(launch, msgs, tmp_path):
    (tmp_path / "rules.yaml").write_text("- {when: stall, steps: [{wait: 0.2}, retry]}")
    peer = launch(recovery=tmp_path / "rules.yaml")
    camera = connected_camera(peer)
    ended = Goals(peer, msgs).send().get_result_async()
    peer.until(lambda: "retry: rule 1" in peer.log, streaming(camera, hurried_start_frame))
    peer.until_flag("stalled", False)
    assert not ended.done()
    # `ros2 launch` repeats the terminal's signal, and one may arrive at any moment.
    for _ in range(3):
        peer.process.send_signal(signal.SIGINT)
        time.sleep(0.001)
    peer.until(ended.done)
    assert (ended.result().result.cause, peer.process.wait(30)) == ("shutdown", 0)


def test_a_goal_that_a_rule_stops_has_the_alarms_cause(start_node, msgs, tmp_path):
    (tmp_path / "rules.yaml").write_text("- {when: stall, steps: stop}")
    peer = start_node(recovery=tmp_path / "rules.yaml")
    goals, camera = Goals(peer, msgs), peer.publisher()
    peer.publisher("headway/task", String).publish(String(data="juggle"))
    peer.until(lambda: "'juggle'" in peer.log)
    assert not goals.send().accepted
    handle = goals.send(task="put the cube in the tray")
    frames = streaming(camera, hurried_start_frame)
    peer.until(lambda: peer.received["outcome"], frames)
    assert goals.end(handle)[1:] == ("failure", "no_headway")
    assert peer.call("start").success


def test_the_py_trees_behaviour_follows_the_episode_and_cancels_it(start_node, msgs):
    from headway.behaviours import WatchTask

    peer = start_node()
    camera, behaviour, ends = connected_camera(peer), WatchTask(patience=60), py_trees.common.Status
    behaviour.setup(node=peer.node)
    for name, end in (("dropped_object", ends.FAILURE), ("success", ends.SUCCESS)):
        peer.until_flag("running", True, behaviour.tick_once)
        peer.feed(camera, messages(clip(name)))
        peer.until(lambda: behaviour.status != ends.RUNNING, behaviour.tick_once)
        assert behaviour.status == end
        peer.until_flag("running", False)
    peer.until_flag("running", True, behaviour.tick_once)
    behaviour.stop(ends.INVALID)
    peer.until(lambda: "stop: cancelled" in peer.log)
