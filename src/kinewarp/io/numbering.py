"""Frame numbers as positions in a recording, so that frames which a file leaves out are gaps."""

import re

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.table.numbering import VIDEO_GAPS, gap_notes, rows_by_number
from kinewarp.core.typing import Array


def natural_order(name: object) -> str:
    """A sort key that puts 'frame2' before 'frame10'."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(name))


def frame_indices(numbers: ArrayLike, *, of_video: bool = False) -> tuple[Array, list[str]]:
    """The position of each numbered frame, from 0, and notes.

    Numbers that do not count frames, such as repeated ones or milliseconds, only give the order.

    Args:
        of_video: The numbers are known to count a video's frames from 0, even if a tracker took
            only every few. Otherwise they count from 0 or 1, and some must be consecutive.

    >>> frame_indices([3, 4, 7])[0].tolist(), frame_indices([0, 40, 80])[0].tolist()
    ([2, 3, 6], [0, 1, 2])
    """
    values, first = np.asarray(numbers, float), 0 if of_video else 1
    steps = np.diff(values)
    is_counted = (steps > 0).all() and (of_video or 1 in steps)
    if not is_counted or (rows := rows_by_number(values, first, VIDEO_GAPS)) is None:
        return np.arange(len(values)), []
    return np.flatnonzero(rows >= 0), gap_notes(rows, values[0], first)


def with_gaps(rows: Array, indices: Array) -> Array:
    """The rows at their positions, with NaN between them."""
    if not len(rows) or indices[-1] < len(rows):
        return rows
    spread = np.full((indices[-1] + 1, *rows.shape[1:]), np.nan, rows.dtype)
    spread[indices] = rows
    return spread
