"""ros2 launch headway closed_loop.launch.py: a simulated arm, and a monitor that makes it retry."""

from headway.ros.launching.description import describe
from headway.shipped import DEMO_BUNDLE, LAUNCH


def generate_launch_description():
    """In a namespace of their own, where no real robot takes the alarms for its own."""
    rules = str(LAUNCH / "recovery/demo.yaml")
    return describe(__file__, ["arm"], namespace="demo", bundle=str(DEMO_BUNDLE), recovery=rules)
