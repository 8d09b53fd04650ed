"""A controller's end of the conversation with the node."""

import array
import time
from collections import defaultdict

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from headway.ros.listener import listen
from headway.ros.names import LEVEL_QOS

PATIENCE = 60


class Peer:
    def __init__(self, namespace, process, log):
        self.node = rclpy.create_node("peer", namespace=namespace)
        self.namespace, self.process, self._log = namespace, process, log
        self.heard = defaultdict(list)
        self.health = {}
        listen(self.node, lambda topic, value: self.heard[topic].append(value))
        self.node.create_subscription(
            String, "headway/cause", lambda cause: self.heard["cause"].append(cause.data), LEVEL_QOS
        )
        self.node.create_subscription(PointStamped, "headway/place", self.heard["place"].append, 10)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnose, 10)

    def _diagnose(self, message):
        [status] = message.status
        if status.hardware_id.startswith(self.namespace):
            self.health = {"message": status.message, **{v.key: v.value for v in status.values}}

    @property
    def log(self):
        return self._log.read_text()

    def until(self, condition, meanwhile=lambda: None):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.log
            meanwhile()
            rclpy.spin_once(self.node, timeout_sec=0.02)

    def until_level(self, name, value, meanwhile=lambda: None):
        self.until(lambda: self.heard[name][-1:] == [value], meanwhile)

    def until_told(self, words, meanwhile=lambda: None):
        self.until(lambda: words in self.health.get("message", ""), meanwhile)

    def call(self, name, kind=Trigger, meanwhile=lambda: None, **fields):
        client = self.node.create_client(kind, f"headway/{name}")
        self.until(client.service_is_ready, meanwhile)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done, meanwhile)
        self.node.destroy_client(client)
        return future.result()

    def change_state(self, name):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
        return self.call("change_state", ChangeState, transition=transition).success

    def camera(self, topic="camera/image_raw", kind=Image, qos=5):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def feed(self, publisher, messages):
        """Send each message once the last is answered, so that no test depends on speed."""
        for message in messages:
            before = len(self.heard["progress"])
            publisher.publish(message)
            self.until(lambda before=before: len(self.heard["progress"]) > before)


def image_message(image, t, encoding="rgb8"):
    height, width = image.shape[:2]
    message = Image(height=height, width=width, encoding=encoding, step=image.nbytes // height)
    message.data = array.array("B", image.tobytes())
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(round((100 + t) * 1e9), 10**9)
    return message
