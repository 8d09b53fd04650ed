"""Recovery rules: what they say, when they fire, and how they run. No ROS."""
