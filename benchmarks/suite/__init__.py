"""The yardstick: the simulated suite and the real sets, beside four baselines."""
