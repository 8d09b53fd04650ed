"""The yardstick: Headway and its baselines on real recordings."""
