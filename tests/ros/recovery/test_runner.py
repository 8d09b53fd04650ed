"""Recovery rules, against servers in another process than the node's."""

import signal
import time

import pytest
from geometry_msgs.msg import Twist
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool, Trigger

from headway.logs.log_format import EVENTS
from headway.recordings.formats.log import read_topics
from headway.ros.interface import import_type
from headway.shipped import LAUNCH
from tests.ros.peer import connected_camera, hurried_start_frame, messages, streaming
from tests.ros.recovery.stacks import ServoedArm
from tests.scenes import clip

pytestmark = pytest.mark.slow

TRIGGER = "type: std_srvs/Trigger, timeout: 50"


@pytest.fixture
def start_with_rules(start_node, tmp_path):
    def start(text, **parameters):
        (tmp_path / "rules.yaml").write_text(text)
        return start_node(recovery=tmp_path / "rules.yaml", **parameters)

    return start


def serve(peer, name, kind=Trigger, *, success=True, gate=None):
    requests = []

    async def answer(request, response):
        requests.append(request)
        if gate is not None:
            await gate
        response.success = success
        return response

    peer.node.create_service(kind, name, answer, callback_group=ReentrantCallbackGroup())
    return requests


def serve_goals(peer, msgs, on_cancel, **options):
    """Serve the action `arm`. A goal other than `quick` lasts until it is cancelled."""
    log, running = [], []

    async def execute(handle):
        log.append(handle.request.task)
        if handle.request.task != "quick":
            running.append((handle, cancelled := Future()))
            await cancelled
        (handle.canceled if handle.is_cancel_requested else handle.succeed)()
        log.append(f"{handle.request.task} ended")
        return msgs.MonitorTask.Result()

    def end_cancelled():
        for handle, cancelled in running:
            if handle.is_cancel_requested and not cancelled.done():
                cancelled.set_result(None)

    peer.node.create_timer(0.1, end_cancelled)  # As a controller does, some time after the reply.
    ActionServer(
        peer.node, msgs.MonitorTask, "arm", execute, cancel_callback=lambda _: on_cancel, **options
    )
    return log


def stall_until(peer, condition):
    """Show an arm that stands at its start, in one episode."""
    if peer.frames is None:
        peer.frames = streaming(peer.publisher(), hurried_start_frame)
        peer.call("start")
    peer.until(condition, peer.frames)


def results(peer):
    return [line.split(":")[0] for line in peer.received["recovery"]]


def test_steps_run_in_order_and_the_last_try_escalates(start_with_rules):
    peer = start_with_rules(f"""
        - when: {{kind: stall, cause: no_headway, subgoal: grasp}}
          tries: 2
          steps:
            - {{publish: say, type: std_msgs/String, with: {{data: $cause at $subgoal}}}}
            - {{publish: go, type: geometry_msgs/msg/Twist, with: {{linear: {{z: 1}}}}}}
            - {{call: nobody, type: std_srvs/Trigger, timeout: 0.1, optional: yes}}
            - {{call: hold, type: std_srvs/SetBool, with: {{data: on}}}}
            - retry
          escalate: [{{call: help, {TRIGGER}}}, stop]
        - when: {{kind: stall, subgoal: carry}}
          steps: [stop]
    """)
    published, twists = peer.subscribe("say", String), peer.subscribe("go", Twist)
    held, helped = serve(peer, "hold", SetBool), serve(peer, "help")
    stall_until(peer, lambda: peer.received["outcome"] and len(results(peer)) == 7)
    assert results(peer) == [*["started", "done"] * 2, "started", "escalating", "escalated"]
    assert published == ["no_headway at grasp"] * 2
    assert ([t.linear.z for t in twists], [r.data for r in held]) == ([1, 1], [True, True])
    assert len(helped) == 1
    peer.until_diagnosed("Recovery cannot reach nobody", peer.frames)


def test_inference_goes_on_while_a_step_waits_and_a_new_episode_abandons_it(start_with_rules):
    peer = start_with_rules(
        f"- {{when: stall, steps: [{{call: slow, {TRIGGER}}}, {{call: next, {TRIGGER}}}]}}"
    )
    slow, after = serve(peer, "slow", gate=(gate := Future())), serve(peer, "next")
    stall_until(peer, lambda: slow)
    frames = len(peer.received["progress"])
    stall_until(peer, lambda: len(peer.received["progress"]) > frames + 20)
    assert peer.log.count("stall: no_headway") == 1
    peer.call("start", meanwhile=peer.frames)
    gate.set_result(None)
    peer.until(lambda: results(peer) == ["started", "abandoned"])
    assert "a stop came; already sent: call slow" in peer.received["recovery"][1]
    peer.until(lambda: peer.diagnostics["episode"] == "running")
    assert not after


HALT_THEN_GO = (
    f"- {{when: stall, steps: [{{call: halt, {TRIGGER}}}, {{call: go, {TRIGGER}}}, retry]}}"
)


@pytest.mark.parametrize("how", ["topic", "pulse", "service", "publisher ends"])
def test_a_take_over_ends_a_rule_for_good(start_with_rules, how):
    peer = start_with_rules(HALT_THEN_GO, pause_topic="mode")
    mode = peer.publisher("mode", Bool)
    halted, went = serve(peer, "halt", gate=(gate := Future())), serve(peer, "go")
    stall_until(peer, lambda: halted)
    if how == "service":
        assert peer.call("pause", meanwhile=peer.frames).success
    elif how in ("topic", "pulse"):
        for value in [True] + [False] * (how == "pulse"):
            mode.publish(Bool(data=value))
    else:
        peer.node.destroy_publisher(mode)
        stall_until(peer, lambda: "abandoned" in results(peer))
    gate.set_result(None)
    stall_until(peer, lambda: "abandoned" in results(peer))
    reason = "pause_topic cannot be read" if " " in how else "a person took over"
    assert peer.received["recovery"][1].startswith(f"abandoned: rule 1: {reason}; ")
    assert peer.received["recovery"][1].endswith("not run: call go, retry")
    if how == "topic":
        mode.publish(Bool(data=False))
    peer.until(lambda: not peer.call("resume", meanwhile=peer.frames).message)
    frames = len(peer.received["progress"])
    stall_until(peer, lambda: len(peer.received["progress"]) > frames + 5)
    assert (results(peer), went) == (["started", "abandoned"], [])


def test_no_rule_fires_while_the_pause_topic_cannot_be_read(start_with_rules):
    peer = start_with_rules(HALT_THEN_GO, pause_topic="mode", pause_when="dta")
    mode, halted = peer.publisher("mode", Bool), serve(peer, "halt")
    mode.publish(Bool(data=True))
    stall_until(peer, lambda: results(peer))
    assert peer.received["recovery"][0].startswith(
        "skipped: rule 1: on stall (no_headway), as pause_"
    )
    peer.until_diagnosed("No recovery rule runs", peer.frames)
    assert not halted


def test_the_pause_service_ends_a_rule_that_follows_its_episode(start_with_rules):
    peer = start_with_rules("- {when: stop, steps: [{wait: 50}]}")
    stall_until(peer, lambda: peer.received["blind"][-1:] == [False])
    assert all(peer.call(name, meanwhile=peer.frames).success for name in ("stop", "pause"))
    stall_until(peer, lambda: len(results(peer)) == 2)
    assert peer.received["recovery"][1].endswith("a person took over; cancelled: wait 50 s")


def test_a_stop_of_the_process_is_no_hang_no_blindness_and_no_time_out(start_with_rules):
    steps = "{call: halt, type: std_srvs/Trigger, timeout: 2}, {wait: 0.2}, retry"
    peer = start_with_rules(f"- {{when: stall, steps: [{steps}]}}")
    halted = serve(peer, "halt", gate=(gate := Future()))
    stall_until(peer, lambda: halted)
    peer.process.send_signal(signal.SIGSTOP)
    gate.set_result(None)
    until = time.monotonic() + 2.5
    stall_until(peer, lambda: time.monotonic() > until)
    peer.process.send_signal(signal.SIGCONT)
    stall_until(peer, lambda: len(results(peer)) > 1)
    assert peer.received["recovery"][1] == "done: rule 1"
    stall_until(peer, lambda: "resume: recovery" in peer.log)
    assert "Inference has stopped" not in peer.log


@pytest.mark.parametrize("end", ["deactivate", signal.SIGINT])
def test_the_nodes_end_cancels_a_goal_and_is_reported(start_node, launch, msgs, tmp_path, end):
    goal = "goal: arm, type: headway_msgs/MonitorTask, with: {task: slow}, timeout: 50"
    (tmp_path / "rules.yaml").write_text(f"- {{when: stall, steps: [{{{goal}}}, retry]}}")
    start = start_node if end == "deactivate" else launch
    peer = start(recovery=tmp_path / "rules.yaml", log=tmp_path / "logs")
    events = peer.subscribe("headway/events", import_type("headway_msgs/Event", "msg"))
    asked, gate = [], Future()

    async def accept_late(request):
        asked.append(request)
        await gate
        return GoalResponse.ACCEPT

    log = serve_goals(peer, msgs, CancelResponse.ACCEPT, goal_callback=accept_late)
    stall_until(peer, lambda: asked)
    if end == "deactivate":
        assert all(peer.change_state(each, peer.frames) for each in ("deactivate", "cleanup"))
    else:
        peer.process.send_signal(end)
    stall_until(peer, lambda: peer.received["outcome"] and len(results(peer)) == 2)
    gate.set_result(None)
    peer.until(lambda: "slow ended" in log and events[-1].kind == "stop")
    detail = "rule 1: the node is shutting down or inactive; cancelled: goal arm; not run: retry"
    assert peer.received["recovery"][1] == f"abandoned: {detail}"
    assert end == "deactivate" or peer.process.wait(30) == 0
    [path] = tmp_path.glob("logs/*.mcap")
    _, *logged = (message for _, message in read_topics(path, EVENTS))
    for told in (events, logged):
        assert [(each.cause, each.detail) for each in told[-3:]] == [
            ("abandoned", detail),
            ("recovery", ""),
            ("shutdown", "unknown"),
        ]


def test_a_refusal_or_a_time_out_escalates_and_the_rule_then_rests(start_with_rules):
    peer = start_with_rules(f"""
        - when: stall
          steps: [{{call: refuses, {TRIGGER}}}, retry]
          escalate:
            - {{call: absent, type: std_srvs/Trigger, timeout: 0.2}}
            - {{call: help, {TRIGGER}}}
    """)
    _, helped = serve(peer, "refuses", success=False), serve(peer, "help")
    stall_until(peer, lambda: len(results(peer)) == 3)
    assert "it was refused" in peer.received["recovery"][1]
    assert peer.received["recovery"][2].startswith("failed: rule 1: call absent: waited 0.2 s")
    assert helped
    assert "retry: " not in peer.log


def test_goals_are_cancelled_and_sent_and_one_that_outlasts_its_time_is_cancelled(
    start_with_rules, msgs
):
    goal = "goal: arm, type: headway_msgs/MonitorTask"
    peer = start_with_rules(f"""
        - when: stall
          steps:
            - {{{goal}, with: {{task: first}}, await: no, timeout: 50}}
            - {{cancel: arm, timeout: 50}}
            - {{{goal}, with: {{task: quick}}, timeout: 50}}
            - {{{goal}, with: {{task: slow}}, timeout: 1.5}}
    """)
    log = serve_goals(peer, msgs, CancelResponse.ACCEPT)
    stall_until(peer, lambda: "slow ended" in log and "failed" in results(peer))
    assert log == ["first", "first ended", "quick", "quick ended", "slow", "slow ended"]
    assert "waited 1.5 s for its" in peer.received["recovery"][-1]


def test_a_goal_that_runs_on_or_gives_the_wrong_result_is_not_done(start_with_rules, msgs):
    goal = "goal: arm, type: headway_msgs/MonitorTask, timeout: 50"
    peer = start_with_rules(f"""
        - when: stall
          steps:
            - {{{goal}, with: {{task: stubborn}}, await: no}}
            - {{{goal}, with: {{task: quick}}, expect: {{outcome: success}}, optional: yes}}
            - {{cancel: arm, timeout: 0.5}}
    """)
    serve_goals(peer, msgs, CancelResponse.REJECT)  # rclpy replies to this with no error.
    stall_until(peer, lambda: len(results(peer)) == 2)
    assert peer.received["recovery"][1].startswith("failed: rule 1: cancel arm: waited 0.5 s")
    assert "optional goal arm: outcome is '', not 'success'" in peer.received["recovery"][1]


@pytest.mark.parametrize(("joints", "result"), [(6, "done"), (7, "escalating")])
def test_the_servo_rule_is_done_only_once_the_arm_rests(start_with_rules, joints, result):
    rules = (LAUNCH / "recovery/servo.yaml").read_text()
    patience = "timeout: 50" if result == "done" else "timeout: 0.6"
    peer = start_with_rules(
        rules.replace("timeout: 1", "timeout: 50").replace("timeout: 3", patience)
    )
    arm = ServoedArm(peer.node)
    arm.joints = joints
    stall_until(peer, lambda: True)
    peer.until(lambda: len(results(peer)) > 1, lambda: (arm.tick(), peer.frames()))
    assert (results(peer)[1], arm.paused, arm.velocity) == (result, True, 0.5 * (joints - 6))


def test_a_rule_fires_only_for_its_task(start_with_rules, two_bundles):
    rules = "[{name: a, when: {kind: stall, task: a}, steps: stop},"
    rules += " {name: b, when: {kind: stall, task: task B}, steps: stop}]"
    peer = start_with_rules(rules, bundle=two_bundles, task="b")
    stall_until(peer, lambda: "done" in results(peer))
    assert peer.received["recovery"] == ["started: b: on stall (no_headway)", "done: b"]


def test_reload_takes_rules_whose_types_changed_and_keeps_the_old_if_they_are_wrong(
    start_with_rules, tmp_path
):
    rule = "- {when: stall, steps: [{publish: b, type: std_msgs/%s, timeout: 50}]}"
    peer = start_with_rules(rule % "Bool")
    for kind, loads in (("String", True), ("Nothing", False)):
        (tmp_path / "rules.yaml").write_text(rule % kind)
        assert peer.call("reload").success == loads
    published = peer.subscribe("b", String)
    stall_until(peer, lambda: published)


def test_a_dry_run_only_says_what_would_fire(start_node):
    peer = start_node(recovery=LAUNCH / "recovery/moveit.yaml", dry_run=True)
    stops = peer.subscribe("/trajectory_execution_event", String)
    camera = connected_camera(peer)
    peer.call("start")
    peer.feed(camera, messages(clip("dropped_object")))
    peer.until(lambda: peer.received["recovery"])
    assert set(results(peer)) == {"would_fire"}
    assert "publish /trajectory_execution_event" in peer.received["recovery"][0]
    assert not stops


def test_a_wrong_rule_fails_at_configure(start_with_rules, tmp_path):
    peer = start_with_rules("", autostart=False)
    for step, cause in {
        "{call: a, type: std_srvs/Triger}": "no type std_srvs/srv/Triger",
        "{call: a, type: std_msgs/msg/Bool}": "package/srv/Name",
        "{call: a b, type: std_srvs/Trigger}": "not a ROS name",
        "{call: a, type: std_srvs/SetBool, with: {date: true}}": "no field date",
        "{call: a, type: std_srvs/Trigger, expect: {sucess: true}}": "no field expect.sucess",
        "{rest: ~/progress}": "another type",
        "{publish: ~/progress, type: std_msgs/Bool}": "another type",
    }.items():
        (tmp_path / "rules.yaml").write_text(f"- when: stall\n  steps:\n  - {step}")
        assert not peer.change_state("configure")
        assert "line 3: " in peer.log.splitlines()[-1]
        assert cause in peer.log.splitlines()[-1]
