"""Episodes around a monitor: their starts and ends, pauses, retries and log. No ROS."""
