"""What the launch files do. Only description.py needs ROS's `launch`."""
