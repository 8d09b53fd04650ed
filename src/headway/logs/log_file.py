"""One file of the log: ROS 2 messages in MCAP, written without ROS."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, cast

import cv2
import numpy as np
from mcap.writer import CompressionType
from mcap_ros2.writer import Writer

from headway.core.arrays import Image, Views
from headway.logs.crash_safe_mcap import CrashSafeMcap
from headway.logs.log_format import ABOUT
from headway.shipped import MESSAGES

WIDEST, QUALITY = 480, 85
"""The most pixels of a logged frame's width, and its JPEG quality: enough to train on."""
CHUNK = 1 << 16
_PICTURE = "sensor_msgs/msg/CompressedImage"
_STOCK = {
    "builtin_interfaces/Time": "int32 sec\nuint32 nanosec",
    "std_msgs/Header": "builtin_interfaces/Time stamp\nstring frame_id",
    "std_msgs/String": "string data",
    "sensor_msgs/CompressedImage": "std_msgs/Header header\nstring format\nuint8[] data",
    "sensor_msgs/JointState": (
        "std_msgs/Header header\nstring[] name\nfloat64[] position\nfloat64[] velocity\n"
        "float64[] effort"
    ),
}


class LogFile(Writer):
    """One MCAP file. Times are seconds since `began`, the episode's start in Unix nanoseconds."""

    def __init__(self, path: Path, began: int, about: Mapping[str, Any]) -> None:
        self.stream = CrashSafeMcap(path)
        super().__init__(cast(BinaryIO, self.stream), CHUNK, CompressionType.NONE)
        self._began = self._logged = began
        self._schemas: dict[str, Any] = {}
        self.add_json(ABOUT, about["since"], about)

    @property
    def size(self) -> int:
        return self.stream.tell()

    def add(self, topic: str, kind: str, t: float, fields: Mapping[str, Any], of: str = "") -> None:
        if kind not in self._schemas:
            self._schemas[kind] = self.register_msgdef(kind, _definition(kind))
        nanoseconds = self._began + round(max(t, 0) * 1e9)
        stamp = dict(zip(("sec", "nanosec"), divmod(nanoseconds, 10**9), strict=True))
        message = {"header": {"stamp": stamp, "frame_id": of}, **fields}
        # A clip is stamped in the past, but a file without an index must be in the order of time.
        self._logged = max(self._logged, nanoseconds)
        self.write_message(topic, self._schemas[kind], message, self._logged, nanoseconds)

    def add_json(self, topic: str, t: float, content: Mapping[str, Any]) -> None:
        self.add(topic, "std_msgs/msg/String", t, {"data": json.dumps(content)})

    def add_picture(self, topic: str, t: float, image: Image, of: str = "") -> None:
        height, width = image.shape[:2]
        if width > WIDEST:
            size = WIDEST, max(round(height * WIDEST / width), 1)
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
        self.add(topic, _PICTURE, t, {"format": "jpeg", "data": data}, of)

    def add_views(self, topic: str, t: float, views: Views | None, of: str = "") -> None:
        if views is not None:
            self.add_picture(topic, t, np.hstack(list(views)), of)

    def commit(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]
        self.stream.commit()

    def close(self) -> None:
        self.commit()
        self.finish()  # type: ignore[no-untyped-call]
        self.stream.commit(finished=True)
        self.stream.close()


@cache
def _definition(kind: str) -> str:
    """The type's fields, and then those of each type within it."""
    names = [kind.replace("/msg/", "/")]
    texts: list[str] = []
    for name in names:
        text = _STOCK.get(name) or (MESSAGES / f"{name.split('/')[1]}.msg").read_text("utf-8")
        text = re.sub(r"(?m)^Place ", "headway_msgs/Place ", re.sub(r"(?m)^#.*\n", "", text))
        names += [inner for inner in re.findall(r"(?m)^\w+/\w+", text) if inner not in names]
        texts.append(f"MSG: {name}\n{text}" if texts else text)
    return f"\n{'=' * 80}\n".join(texts) + "\n"
