"""Stacking columns into one ``(rows, columns)`` array, with as little copying as possible."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.threads import in_threads
from kinewarp.core.typing import Array

_STRIPE = 1 << 17  # values copied at a time, so that turning columns into rows stays in the cache


def side_by_side(columns: Sequence[Array]) -> Array:
    """``(rows, columns)``. Columns that already make up one array are not copied."""
    whole = columns[0].base
    if isinstance(whole, np.ndarray) and whole.size == len(columns[0]) * len(columns):
        whole = whole.reshape(-1, len(columns)) if whole.flags.c_contiguous else whole
        pairs = zip(columns, whole.T, strict=False)
        if whole.shape[1:] == (len(columns),) and all(
            one.__array_interface__ == other.__array_interface__ for one, other in pairs
        ):
            return whole
    return stacked([columns])


def stacked(pieces: Sequence[Sequence[Array]]) -> Array:
    """``(rows, columns)`` from pieces that each hold some rows of every column."""
    edges = np.cumsum([0, *(len(columns[0]) for columns in pieces)])
    single = all(column.dtype == np.float32 for columns in pieces for column in columns)
    values = np.empty((edges[-1], len(pieces[0])), np.float32 if single else np.float64)
    step = max(_STRIPE // values.shape[1], 2048)

    def fill(task: tuple[int, int]) -> None:
        piece, start = task
        stripe = np.array([column[start : start + step] for column in pieces[piece]]).T
        values[edges[piece] + start :][: len(stripe)] = stripe

    tasks = [(n, start) for n, each in enumerate(pieces) for start in range(0, len(each[0]), step)]
    if values.size > 16 * _STRIPE:
        in_threads(fill, tasks)
    else:
        for task in tasks:
            fill(task)
    return values
