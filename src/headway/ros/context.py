"""Starts and stops rclpy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions

from headway.errors import HeadwayError


@contextmanager
def ros_context(ros_args: Sequence[str] = ()) -> Iterator[None]:
    """Signals stay Python's, so that a last message can still be sent on the way out."""
    try:
        rclpy.init(args=list(ros_args), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = str(error).split(", at ")[0]
        raise HeadwayError(
            f"ROS did not start: {cause}. Write parameters as --ros-args -p name:=value, "
            "and check that any parameter file exists and is YAML."
        ) from error
    try:
        yield
    finally:
        rclpy.try_shutdown()
