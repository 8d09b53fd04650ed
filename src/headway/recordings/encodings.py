"""ROS image messages as RGB arrays, for the node and the bag reader alike."""

import re
from importlib import import_module
from typing import Any

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.errors import RecordingError
from headway.files.pictures import JPEG, PNG, decode_picture, jpeg_size, refuse_too_large

# Samples a pixel, and the conversion to RGB. OpenCV names a Bayer pattern by its second row.
_PACKED: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_LAYOUTS = {
    **{f"{name}{bits}": (bits // 8, *how) for name, how in _PACKED.items() for bits in (8, 16)},
    "8uc1": (1, *_PACKED["mono"]),
    "8uc3": (1, *_PACKED["bgr"]),
    "8uc4": (1, *_PACKED["bgra"]),
    "yuv422": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2RGB_NV21),
}
_CODECS = {"264": "h264", "265": "hevc", "hevc": "hevc", "vp9": "vp9", "av1": "libdav1d"}


def encoding_of(message: Any) -> str:
    return str(message.encoding if hasattr(message, "encoding") else message.format)


def video_codec(encoding: str) -> str | None:
    """FFmpeg's decoder for the video that an encoding names, if it names one."""
    return next((name for mark, name in _CODECS.items() if mark in encoding.lower()), None)


def refuse_depth(message: Any, topic: str, *, named_depth: bool = False) -> None:
    encoding = encoding_of(message)
    marks = ("16uc1", "32fc1", "compresseddepth", *["mono16"] * named_depth)
    if any(mark in encoding.lower() for mark in marks):
        raise RecordingError(
            f"{topic} carries depth images ({encoding}). Use a colour or grey camera's topic."
        )


def colour_warning(message: Any, topic: str) -> str | None:
    """A warning if the message has lost its colours, or leaves their order to be guessed."""
    encoding = encoding_of(message)
    if encoding.lower() in ("8uc3", "8uc4"):
        return f"{topic} is {encoding}, which names no channel order. Taking it as BGR."
    if re.match(r"(bayer|yuv|yuyv|uyvy|nv\d).*;.* mono8", encoding.lower()):
        return (
            f"{topic} is grey ({encoding}): image_transport keeps colours only from RGB or BGR. "
            "Use the raw topic, or set the camera's driver to rgb8."
        )
    return None


def decode(message: Any, topic: str) -> Image:
    """The pixels of a `sensor_msgs/Image` or `CompressedImage`."""
    refuse_depth(message, topic)
    if video_codec(encoding := encoding_of(message)):
        raise RecordingError(
            f"{topic} is a video stream ({encoding}), which Headway reads only from bags. "
            "Use the camera's raw topic, or that of a decoder such as isaac_ros_h264_decoder."
        )
    data = np.frombuffer(message.data, np.uint8)
    if not hasattr(message, "encoding"):
        return decode_compressed(data, topic, str(message.format))
    if _holds_picture(message, data):
        return decode_compressed(data, topic)
    refuse_too_large(topic, message.width, message.height)
    try:
        return _decode_raw(message, data, topic)
    except (ValueError, cv2.error) as error:
        raise RecordingError(
            f"{topic} sent {data.size} bytes that do not make a {message.width}x{message.height} "
            f"{message.encoding} image with a step of {message.step}. Check the camera's driver."
        ) from error


def decode_compressed(data: Array, origin: str, stated: str = "") -> Image:
    """The pixels of a JPEG, a PNG or the like. `stated` is a `CompressedImage`'s format.

    The bytes tell the codec, whose name drivers spell freely. The format tells what the picture
    holds, as in image_transport: "ENCODING; CODEC compressed ENCODING_IN_THE_PICTURE".
    """
    encoding, semicolon, stored = (part.strip() for part in stated.lower().partition(";"))
    if encoding.startswith("bayer") and encoding in _LAYOUTS and "mono" not in stored:
        flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
        pixels = decode_picture(data.tobytes(), origin, flags)
        if pixels.ndim == 2 and (demosaic := _LAYOUTS[encoding][2]) is not None:
            return cv2.cvtColor(pixels, demosaic)
    else:
        pixels = decode_picture(data.tobytes(), origin)
    if "compressed bgr" in stored or not semicolon:
        is_rgb = False
    elif stored == "tiff compressed":  # Its publisher converts nothing, and names no order.
        is_rgb = encoding.startswith("rgb")
    else:
        is_rgb = encoding.startswith(("rgb", "bgr")) or "compressed rgb" in stored
    return pixels if is_rgb else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)


def _holds_picture(message: Any, data: Array) -> bool:
    """Whether an `Image` holds a JPEG or PNG. Raw pixels may begin with the same bytes."""
    encoding = message.encoding.lower()
    if encoding in ("mjpg", "mjpeg", "jpeg", "jpg", "png"):
        return True
    if not data[:4].tobytes().startswith((JPEG, PNG)):
        return False
    if encoding not in _LAYOUTS or min(message.width, message.height) <= 1:
        return True
    size, samples, _ = _LAYOUTS[encoding]
    # usb_cam's raw_mjpeg names a raw encoding, and pads the JPEG to that size.
    short = data.size < message.width * message.height * samples * size
    return bool(short or jpeg_size(data.tobytes()) == (message.width, message.height))


def _through_cv_bridge(message: Any, topic: str) -> Image:
    try:
        return np.asarray(import_module("cv_bridge").CvBridge().imgmsg_to_cv2(message, "rgb8"))
    except Exception as error:  # It is absent, was built for another NumPy, or cannot either.
        raise RecordingError(
            f"{topic} has the encoding '{message.encoding}', which Headway cannot read. "
            "Set the camera's driver to rgb8 or bgr8."
        ) from error


def _decode_raw(message: Any, data: Array, topic: str) -> Image:
    encoding = message.encoding.lower()
    if encoding not in _LAYOUTS:
        return _through_cv_bridge(message, topic)
    size, samples, conversion = _LAYOUTS[encoding]
    rows = message.height * 3 // 2 if encoding in ("nv12", "nv21") else message.height
    row_bytes = message.width * samples * size
    step = message.step or row_bytes
    if not rows or not row_bytes or step < row_bytes:
        raise ValueError("no pixels, or overlapping rows")
    lines = data[: rows * step].reshape(rows, step)[:, :row_bytes]
    if size == 2:
        lines = lines[:, 0 if message.is_bigendian else 1 :: 2]
    pixels = np.ascontiguousarray(lines).reshape(rows, message.width, samples)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
