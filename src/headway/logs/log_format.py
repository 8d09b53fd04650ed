"""What the log's writer and its readers agree on. docs/logs.md describes it."""

import re
from datetime import datetime, timezone
from functools import cache
from itertools import chain, count

from headway.core.task_names import task_key

FORMAT_VERSION = 2
"""Format 1 has no signals, heat maps or bundles, and its cameras' topics lack /compressed."""
OURS = "/headway/"
ABOUT, STATE, SIGNALS, EVENTS, HEAT_MAPS = (
    f"{OURS}{name}" for name in ("about", "state", "signals", "events", "heat_maps")
)
KEYFRAMES, CLIP, NEAREST = PICTURES = tuple(
    f"{OURS}{name}" for name in ("keyframes", "clip", "nearest")
)
"""The topics whose images are no camera's."""
JOINTS = "/joint_states"
EPISODE_NAME = r"\d{8}-\d{6}-\d{3}"
_TIME = "%Y%m%d-%H%M%S-%f"


def episode_name(began: datetime) -> str:
    return began.strftime(_TIME)[:-3]


def episode_time(name: str) -> datetime:
    return datetime.strptime(name, _TIME).replace(tzinfo=timezone.utc)


def topic_of(camera: str) -> str:
    """The camera's name as a topic. Format 1 logged its frames there."""
    if camera.startswith("/"):
        return camera
    name = task_key(camera).replace("-", "_")
    return f"/{name}" if name[:1].isalpha() else f"/camera_{name}"


@cache
def compressed_topics(cameras: tuple[str, ...]) -> dict[str, str]:
    """A valid ROS topic of its own for each camera's JPEG frames, named as image_transport does."""
    topics: dict[str, str] = {}
    for camera in cameras:
        parts = topic_of(camera).removesuffix("/compressed").split("/")
        words = ["_".join(re.findall("[A-Za-z0-9]+", part)) for part in parts]
        base = "".join(f"/{w}" if w[0].isalpha() else f"/camera_{w}" for w in words if w)
        numbers = chain([""], (f"_{number}" for number in count(2)))
        names = (f"{base or '/camera'}{number}/compressed" for number in numbers)
        topics[camera] = next(name for name in names if name not in topics.values())
    return topics
