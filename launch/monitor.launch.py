"""ros2 launch headway monitor.launch.py bundle:=PATH [params_file:=YAML] [namespace:=NAME]"""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    example = PathJoinSubstitution([FindPackageShare("headway"), "launch", "monitor.yaml"])
    bundle = ParameterValue(LaunchConfiguration("bundle"), value_type=str)
    return LaunchDescription(
        [
            DeclareLaunchArgument("bundle", description="A bundle, or a folder of bundles"),
            DeclareLaunchArgument("params_file", default_value=example, description="Parameters"),
            DeclareLaunchArgument("namespace", default_value="", description="The namespace"),
            Node(
                package="headway",
                executable="monitor",
                name="headway",
                namespace=LaunchConfiguration("namespace"),
                parameters=[LaunchConfiguration("params_file"), {"bundle": bundle}],
                output="screen",
            ),
        ]
    )
