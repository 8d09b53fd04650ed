"""ros2 launch headway closed_loop.launch.py: a simulated arm, and a monitor that makes it retry."""

from launch_ros.actions import Node

from headway.shipped import DEMO_BUNDLE, LAUNCH
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """In a namespace of their own, where no real robot takes the alarms for its own."""
    parameters = {"bundle": str(DEMO_BUNDLE), "recovery": str(LAUNCH / "recovery/demo.yaml")}
    return LaunchDescription(
        [
            Node(package="headway", executable="arm", namespace="demo", output="screen"),
            Node(
                package="headway",
                executable="monitor",
                namespace="demo",
                parameters=[parameters],
                output="screen",
            ),
        ]
    )
