"""Checks of an installation, and of a robot's cameras."""
