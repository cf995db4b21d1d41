"""Frame numbers as positions in a recording, so that frames which a file leaves out are gaps."""

import re

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import counted
from kinewarp.core.typing import Array

# Numbers that would make a recording longer than this are dates or serial numbers.
_MOST_FRAMES_EACH = 100  # for each frame that is present
_MOST_FRAMES_BESIDES = 50_000  # half an hour of video, for a short excerpt from late in it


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
    values = np.asarray(numbers, float)
    in_order = np.arange(len(values))
    if not len(values) or not np.isfinite(values).all() or values[0] < 0 or (values % 1).any():
        return in_order, []
    steps, most = np.diff(values), _MOST_FRAMES_EACH * len(values) + _MOST_FRAMES_BESIDES
    if (steps < 1).any() or values[-1] - values[0] > most or not (of_video or 1 in steps):
        return in_order, []
    is_late = values[-1] > most
    origin = values[0] if is_late else 0 if of_video else min(values[0], 1)
    indices = (values - origin).astype(int)
    absent = int(indices[-1]) + 1 - len(indices)
    notes = [f"frames count from its first, which is numbered {origin:.0f}"] * bool(is_late)
    return indices, notes + [f"left out, and read as gaps: {counted(absent, 'frame')}"] * bool(
        absent
    )


def with_gaps(rows: Array, indices: Array) -> Array:
    """The rows at their positions, with NaN between them."""
    if not len(rows) or indices[-1] < len(rows):
        return rows
    spread = np.full((indices[-1] + 1, *rows.shape[1:]), np.nan, rows.dtype)
    spread[indices] = rows
    return spread
