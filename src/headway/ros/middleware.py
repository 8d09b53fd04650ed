"""What differs between ROS's middlewares: their settings, and the remedies for their faults."""

import os
import shutil
import socket
from contextlib import suppress
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

from headway.ros.config import CAMERA, TOOLS
from headway.shipped import DDS_PROFILE, DDS_SUBSCRIBER_PROFILE

_PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"


def use_large_shared_memory() -> None:
    """Give Fast DDS more shared memory. A publisher of images calls this before ROS starts.

    The default is smaller than a frame. Even a reliable camera then loses frames, and after some
    minutes half of them.
    """
    with suppress(OSError):
        if not _is_configured() and shutil.disk_usage("/dev/shm").free > TOOLS.min_shared_memory:
            _use_profile(DDS_PROFILE)


def use_large_receive_buffer() -> None:
    """Take frames by UDP, if the kernel lets them fit. A subscriber calls this before ROS starts.

    A driver on Fast DDS's defaults then loses none in its own small shared memory.
    """
    if not _is_configured() and _has_large_sockets():
        _use_profile(DDS_SUBSCRIBER_PROFILE)
        os.environ[_TRANSPORTS] = "UDPv4"


def _is_configured() -> bool:
    named = any(name in os.environ for name in (*_PROFILE_VARIABLES, _TRANSPORTS))
    return named or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()


def _use_profile(path: Path) -> None:
    old = os.environ.get("ROS_DISTRO") in ("humble", "iron", "jazzy")
    os.environ[_PROFILE_VARIABLES[0 if old else 1]] = str(path)  # Kilted warns of the old name.


def _has_large_sockets() -> bool:
    with socket.socket(type=socket.SOCK_DGRAM) as unbound:
        unbound.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, CAMERA.least_socket_bytes)
        return unbound.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) >= CAMERA.least_socket_bytes


def loss_remedy() -> str:
    """Say what to do about frames that are lost in transport."""
    compress = "compress them from rgb8 or bgr8"
    if not get_rmw_implementation_identifier().startswith(("rmw_fastrtps", "rmw_fastdds")):
        return f"{compress}, or lower their size or rate"
    enlarge = "" if _has_large_sockets() else " set net.core.rmem_max to 16777216 and restart,"
    return f"start its driver with Headway's launch/fastdds.xml,{enlarge} or {compress}"


def discovery_remedy() -> str:
    """Say what the middleware needs for nodes to find each other, if it needs anything."""
    if "zenoh" in get_rmw_implementation_identifier():
        return "Zenoh also needs its router: ros2 run rmw_zenoh_cpp rmw_zenohd"
    return ""
