"""Training and export: all that needs torch. Nothing here runs on the robot."""
