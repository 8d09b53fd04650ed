"""LeRobot datasets, ROS bags and videos as one streamed `Episode` type."""
