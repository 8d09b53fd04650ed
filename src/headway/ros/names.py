"""The names and qualities of service that the node and its peers must agree on."""

import re
from collections.abc import Sequence

from rclpy.qos import DurabilityPolicy, QoSProfile

VALUES = ("progress", "reward", "success_probability", "uncertainty")
LEVELS = ("succeeded", "stalled", "failing", "blind")

VALUE_QOS = QoSProfile(depth=100)
# A deeper history would hand a late subscriber an earlier episode's success.
LEVEL_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def default_topics(cameras: Sequence[str]) -> list[str]:
    """Where the node listens and the player publishes, unless they are told otherwise."""
    if len(cameras) == 1:
        return ["camera/image_raw"]
    return [name if name.startswith("/") else f"{_token(name)}/image_raw" for name in cameras]


def _token(camera: str) -> str:
    token = "_".join(re.findall(r"[A-Za-z0-9]+", camera.removeprefix("observation.images.")))
    return token if token[:1].isalpha() else f"camera{token}"
