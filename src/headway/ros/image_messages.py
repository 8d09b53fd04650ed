"""RGB arrays as ROS messages."""

import array
from contextlib import suppress
from typing import Any

import cv2
from sensor_msgs.msg import CompressedImage, Image

from headway.core import arrays


def raw_message(image: arrays.Image) -> Any:
    height, width = image.shape[:2]
    return Image(height=height, width=width, encoding="rgb8", step=3 * width, data=_bytes(image))


def jpeg_message(image: arrays.Image) -> Any:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
    return CompressedImage(format="rgb8; jpeg compressed bgr8", data=_bytes(jpeg))


def with_stamp(message: Any, seconds: float) -> Any:
    stamp = message.header.stamp
    stamp.sec, stamp.nanosec = divmod(round(seconds * 1e9), 10**9)
    return message


def publish_frame(publisher: Any, message: Any) -> None:
    """DDS refuses a frame while a reliable subscriber is far behind. That frame is then lost."""
    with suppress(RuntimeError):
        publisher.publish(message)


def _bytes(data: arrays.Array) -> "array.array[int]":
    """Convert to array.array, since rclpy checks any other type byte by byte, in Python."""
    return array.array("B", data.tobytes())
