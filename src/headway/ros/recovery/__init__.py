"""The steps of recovery rules, as ROS calls."""
