"""The ROS 2 node, and a player that feeds it recordings."""
