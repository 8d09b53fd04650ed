"""Replays recordings through the monitor, and measures what it said."""
