"""The most likely sequence of states."""

from itertools import pairwise

import numpy as np

from kinewarp.core.typing import Array


def viterbi(scores: Array, costs: Array) -> Array:
    """The path that maximises the sum of ``(steps, states)`` scores less the costs of its moves.

    ``costs[i, j]`` is paid for going from state i to state j.

    >>> viterbi(np.array([[1, 0], [0, 1], [2, 0], [0, 5]]), 2 * (1 - np.eye(2))).tolist()
    [0, 0, 0, 1]
    """
    arriving = np.ascontiguousarray(-costs.T, np.float64)
    totals = scores.astype(np.float64)
    for before, now in pairwise(totals):
        now += np.maximum.reduce(arriving + before, axis=1)
    path = np.empty(len(scores), np.intp)
    stop, state = len(scores), int(totals[-1].argmax())
    while stop:  # a run at a time: back to the last step whose best way in was from another state
        start = max(0, stop - 256)
        origins = (totals[start : stop - 1] + arriving[state]).argmax(axis=1)
        changes = np.flatnonzero(origins != state)
        first = start + int(changes[-1]) + 1 if len(changes) else start + (start > 0)
        path[first:stop] = state
        stop, state = first, int(origins[changes[-1]]) if len(changes) else state
    return path
