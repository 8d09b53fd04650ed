"""ros2 launch headway monitor.launch.py [PARAMETER:=VALUE]... [params_file:=YAML]"""

from headway.ros.launching.description import describe


def generate_launch_description():
    return describe(__file__)
