"""The progress that successes usually have at each time."""

from collections.abc import Sequence

import numpy as np

Band = tuple[tuple[float, float, float], ...]
"""Seconds, with the 10th and the 90th percentile of progress."""


def typical_band(curves: Sequence[Sequence[tuple[float, float]]]) -> Band:
    if not curves:
        return ()
    times = np.linspace(0, np.quantile([curve[-1][0] for curve in curves], 0.9), 40)
    progress = [np.interp(times, *np.transpose(curve)) for curve in curves]
    rows = np.column_stack([times, *np.quantile(progress, [0.1, 0.9], axis=0)])
    return tuple((t, low, high) for t, low, high in rows.round(3).tolist())
