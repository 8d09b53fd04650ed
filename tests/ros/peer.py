"""The other end of the node's topics and services, for tests."""

import array
import json
import subprocess
import sys
import time
from collections import defaultdict
from functools import cache
from itertools import count

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from headway.ros.interface import FLAG_QOS, FLAGS
from headway.ros.tools.client import subscribe_to_readings
from tests.scenes import clip, noisy

HEADWAY = [sys.executable, "-m", "headway"]
TIMEOUT = 60
"""Seconds. It is long, as only a failing test waits it out."""
FRAME_PERIOD = 1 / 30
_LATCHED = (*FLAGS, "cause", "ready", "running")
_serial = count()


class Peer:
    """Plays the camera and the controller for one node, and collects what that node publishes.

    What a test makes on `node` lasts until `reset`. The subscriptions to the monitor's topics stay.
    """

    def __init__(self, namespace, process=None, log=None):
        self.namespace, self.process = namespace, process
        self._log, self._log_start = log, 0
        self._executor = SingleThreadedExecutor()
        self.received, self.diagnostics = defaultdict(list), defaultdict(str)
        self.frames = None
        """A stream of frames that a test goes on with from one wait to the next."""
        self._discovered = False
        self._subscriber = self.node = self._create_node()
        subscribe_to_readings(self.node, lambda topic, value: self.received[topic].append(value))
        for name, kind in (("cause", String), ("ready", Bool), ("running", Bool)):
            self.subscribe(f"headway/{name}", kind, FLAG_QOS)
        for name, kind in (("outcome", String), ("recovery", String), ("place", PointStamped)):
            self.subscribe(f"headway/{name}", kind)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self._clients = {}
        self.node = self._create_node()

    def _create_node(self):
        node = rclpy.create_node(
            f"peer_{next(_serial)}",
            namespace=self.namespace,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._executor.add_node(node)
        return node

    def close(self):
        self._executor.shutdown(0)
        self.node.destroy_node()
        self._subscriber.destroy_node()

    def reset(self):
        """Unconfigure the node, and forget all that a new peer would not know."""
        self.unconfigure()
        self._executor.remove_node(self.node)
        self.node.destroy_node()
        self.node, self.frames = self._create_node(), None
        seen = None
        while seen != (total := sum(map(len, self.received.values()))):
            seen = total
            self.play(None, [None], tick=0.05)  # Take the messages that are still on their way.
        for name, values in self.received.items():
            values[:] = values[-1:] if name in _LATCHED else []
        self.diagnostics.clear()
        self._log_start = self._log.stat().st_size

    def unconfigure(self):
        for state, transition in (("active", "deactivate"), ("inactive", "cleanup")):
            if self.call("get_state", GetState).current_state.label == state:
                assert self.change_state(transition), self.log

    def activate(self):
        for transition in ("configure", "activate"):
            assert self.change_state(transition), self.log
        self.until_active()

    def until_active(self):
        self.until_flag("blind", True)
        # The first diagnostics come late enough for every topic to have been discovered.
        self.until(lambda: self._discovered)

    def subscribe(self, topic, kind, qos=100):
        """Return a list that gathers the topic's messages, or the data of a Bool or a String."""
        received, plain = self.received[topic.removeprefix("headway/")], kind in (Bool, String)
        self.node.create_subscription(
            kind, topic, lambda m: received.append(m.data if plain else m), qos
        )
        return received

    def _on_diagnostics(self, message):
        [status] = message.status
        if status.hardware_id.startswith(f"{self.namespace}/"):
            self.diagnostics.update({v.key: v.value for v in status.values}, message=status.message)
            self.diagnostics.update(name=status.name, level=ord(status.level))
            self._discovered = True

    @property
    def log(self):
        return self._log.read_bytes()[self._log_start :].decode() if self._log else ""

    def until(self, condition, meanwhile=lambda: None):
        """Spin until the condition holds. `meanwhile` runs at camera rate, so as not to flood."""
        deadline, due = time.monotonic() + TIMEOUT, 0
        while not condition():
            assert time.monotonic() < deadline, self.log
            if time.monotonic() >= due:
                meanwhile()
                due = time.monotonic() + FRAME_PERIOD
            self._executor.spin_once(timeout_sec=0.02)

    def until_flag(self, name, value, meanwhile=lambda: None):
        self.until(lambda: self.received[name][-1:] == [value], meanwhile)

    def until_diagnosed(self, words, meanwhile=lambda: None):
        self.until(lambda: words in self.diagnostics.get("message", ""), meanwhile)

    def call(self, name, kind=Trigger, meanwhile=lambda: None, **fields):
        if name not in self._clients:
            self._clients[name] = self._subscriber.create_client(kind, f"headway/{name}")
        client = self._clients[name]
        self.until(client.service_is_ready, meanwhile)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done, meanwhile)
        return future.result()

    def change_state(self, name, meanwhile=lambda: None):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
        return self.call("change_state", ChangeState, meanwhile, transition=transition).success

    def publisher(self, topic="camera/image_raw", kind=Image, qos=5):
        """Return a publisher, once the node has subscribed to it."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def play(self, publisher, messages, tick=0.1):
        """Send messages in real time, as a camera does. None is a tick without one."""
        for message in messages:
            due = time.monotonic() + tick
            if message is not None:
                publisher.publish(message)
            self.until(lambda due=due: time.monotonic() >= due)

    def set(self, **values):
        changes = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        return self.call(
            "set_parameters_atomically", SetParametersAtomically, parameters=changes
        ).result

    def feed(self, publisher, messages):
        """Send each message once the last is answered, so that no test depends on speed."""
        for message in messages:
            before = len(self.received["progress"])
            publisher.publish(message)
            self.until(lambda before=before: len(self.received["progress"]) > before)


def image_message(image, t, encoding="rgb8"):
    height, width = image.shape[:2]
    message = Image(height=height, width=width, encoding=encoding, step=image.nbytes // height)
    message.data = array.array("B", image.tobytes())
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(round((100 + t) * 1e9), 10**9)
    return message


def messages(frames):
    return [image_message(image, t) for t, image in frames]


def streaming(publisher, make):
    """Return a `meanwhile` that publishes `make(0)`, then `make(1)`, and so on."""
    numbers = count()
    return lambda: publisher.publish(make(next(numbers)))


def start_frame(n):
    """Return frame `n` of an arm that stands at its start."""
    return image_message(_noisy_start(n % 47), n * FRAME_PERIOD)


def hurried_start_frame(n):
    """The same with stamps that run at 12 times real time, so that a stall comes soon."""
    return start_frame(12 * n)


@cache
def _noisy_start(seed):
    return noisy(clip("success")[0][1], seed)


def connected_camera(peer, **options):
    """Return a camera whose frames are known to arrive."""
    camera = peer.publisher(**options)
    # These frames have noise of their own, as the monitor would skip a test's repeat of the last.
    frames = streaming(camera, lambda n: image_message(_noisy_start(1000 + n), n * FRAME_PERIOD))
    peer.until(lambda: len(peer.received["progress"]) > 2, frames)  # One frame's silence is slow.
    peer.until_flag("blind", False, frames)
    peer.until_flag("blind", True)  # By now no answer to those frames is on its way.
    peer.received["progress"].clear()
    return camera


def no_alarm(peer):
    return not any(peer.received["stalled"] + peer.received["failing"])


def outcomes_through_ros(peer, data, *options):
    """Play in a third process, and return each episode's outcome."""
    command = [*HEADWAY, "play", *data, *options, "--json"]
    command += ["--ros-args", "-r", f"__ns:={peer.namespace}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as player:
        peer.until(lambda: player.poll() is not None)
        return {run["episode"]: run["outcome"] for run in map(json.loads, player.stdout)}


def run_headway(*words):
    command = [*HEADWAY, *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)
