"""Run the ROS 2 node: headway node --ros-args -p bundle:=PATH -p cameras:=[TOPIC]"""

import argparse
from contextlib import suppress

import cv2

USAGE = "headway node --ros-args -p bundle:=PATH [-p NAME:=VALUE]..."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = USAGE
    parser.epilog = "docs/reference.md lists the parameters, as does `ros2 param describe`."


def run(arguments: argparse.Namespace) -> None:
    from headway.ros.context import forward_logs_to_ros, ros_context
    from headway.ros.memory import use_one_heap
    from headway.ros.middleware import use_large_receive_buffer
    from headway.ros.node import spin

    use_one_heap()
    forward_logs_to_ros()
    use_large_receive_buffer()
    cv2.setNumThreads(1)  # The robot's other cores belong to its controller.
    with suppress(KeyboardInterrupt), ros_context(arguments.ros_args):
        spin()
