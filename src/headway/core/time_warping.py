"""Dynamic time warping, which tells what moments of two episodes are one stage."""

import numpy as np

from headway.core.arrays import Array


def matched_levels(costs: Array, penalty: float) -> Array:
    """For each row of a square, the mean level of its columns on the cheapest path across.

    `penalty` is the further cost of a step in which one episode waits while the other goes on.
    """
    size, waiting = len(costs), costs + penalty
    total = np.full((size + 1, size + 1), np.inf)
    total[0, 0] = 0
    for row in range(size):
        entered = np.minimum(total[row, :-1] + 2 * costs[row], total[row, 1:] + waiting[row])
        along = np.cumsum(waiting[row])
        total[row + 1, 1:] = np.minimum.accumulate(entered - along) + along
    path = [(size - 1, size - 1)]
    while (here := path[-1]) != (0, 0):
        row, column = here
        before = {
            (row - 1, column - 1): total[row, column] + 2 * costs[here],
            (row - 1, column): total[row, column + 1] + waiting[here],
            (row, column - 1): total[row + 1, column] + waiting[here],
        }
        path.append(min(before, key=before.__getitem__))
    rows, columns = np.transpose(path)
    return np.asarray(np.bincount(rows, columns) / np.bincount(rows) / (size - 1))
