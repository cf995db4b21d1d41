"""Placing rows at the frames that their numbers give. Frames without a row are gaps."""

import re
from dataclasses import dataclass

import numpy as np

from kinewarp.core.errors import counted
from kinewarp.core.roles import Role
from kinewarp.core.table.clock import Clock
from kinewarp.core.table.columns import Table
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import words_of

_FRAME = re.compile("((video)?frames?|image)(id|no|nr|num|number|count|idx|index)?|fnum")
_FROM_ZERO = re.compile(".*(idx|index)|fnum")  # as SLEAP, DeepLabCut and Anipose count

# Numbers that would leave more frames empty than this count something else, such as time.
_MOST_GAPS_A_ROW = 20
_ALLOWED_GAPS = 1800  # in any table: a minute of video
VIDEO_GAPS = 216_000  # where the numbers surely count a video's frames: two hours
_MOST_VALUES = 200_000_000  # in a table with its gaps filled in: 1.6 GB
_MOST_REPEATS = 0.05  # the share of rows that may repeat a number


@dataclass(frozen=True)
class FrameCounter:
    """A column that numbers frames. ``first`` is the number of frame 0, if that is known."""

    index: int
    first: int | None
    allowed_gaps: int


def infer_counter(table: Table, clock: Clock | None, seconds: Array | None) -> FrameCounter | None:
    """The column of a video's frame numbers or, in a table without a clock, a count of rows.

    ``seconds`` is what the clock gives for each row. A gap at the start never goes back beyond
    the zero of a clock of numbers.
    """
    names = {
        index: "".join(words_of(column.name))
        for index, column in enumerate(table.columns)
        if column.role == Role.FRAME and column.is_numeric and len(table) > 1
    }
    for index, name in names.items():
        numbers = table.columns[index].head.values
        if _FRAME.fullmatch(name) and np.isfinite(numbers[0]) and numbers[-1] != numbers[0]:
            is_tracker = bool(_FROM_ZERO.fullmatch(name))
            first = table.first_frame or int(numbers[0] == 1 and not is_tracker)
            if clock and seconds is not None and table.columns[clock.index].is_numeric:
                step = (seconds[len(numbers) - 1] - seconds[0]) / (numbers[-1] - numbers[0])
                reading = max(seconds[0] + clock.origin * (clock.unit or 1), 0)
                first = max(first, round(numbers[0] - reading / step)) if step > 0 else first
            allowed = VIDEO_GAPS if is_tracker else _ALLOWED_GAPS
            return FrameCounter(index, first, min(allowed, _MOST_VALUES // len(table.columns)))
    for index in names if clock is None else ():
        if np.median(np.diff(table.columns[index].head.values)) == 1:
            return FrameCounter(index, None, 0)
    return None


def rows_by_number(
    numbers: Array, first: int | None = None, allowed_gaps: int = _ALLOWED_GAPS
) -> Array | None:
    """The row of each frame, or -1 where it has none; None if the numbers do not count frames.

    Frame 0 has the number ``first``. It is the first row's if that is None, or too far back.

    >>> rows_by_number(np.array([2, 3, 5]), first=0)
    array([-1, -1,  0,  1, -1,  2])
    """
    numbers = np.array(numbers, float)
    before, middle, after = numbers[:-2], numbers[1:-1], numbers[2:]
    is_stray = (after - before >= 2) & ~((before <= middle) & (middle <= after))
    middle[is_stray] = before[is_stray] + 1
    steps = np.diff(numbers)
    if not (len(numbers) and np.isfinite(numbers).all()) or (numbers % 1).any():
        return None
    most = len(numbers) + max(_MOST_GAPS_A_ROW * len(numbers), allowed_gaps)
    is_too_long = numbers[-1] - numbers[0] > most
    if is_too_long or (steps < 0).any() or (steps == 0).sum() > _MOST_REPEATS * len(numbers):
        return None
    start = first if first is not None and numbers[-1] - most <= first < numbers[0] else numbers[0]
    rows = np.full(int(numbers[-1] - start) + 1, -1)
    rows[(numbers - start).astype(int)] = np.arange(len(numbers))
    return rows


def gap_notes(rows: Array, start: float, first: int | None) -> list[str]:
    """Notes on the result of ``rows_by_number`` for numbers that begin at ``start``."""
    gaps = int(np.count_nonzero(rows < 0))
    is_late = first is not None and start > first and rows[0] >= 0
    notes = [f"frames count from its first, which is numbered {start:.0f}"] * bool(is_late)
    return notes + [f"left out, and read as gaps: {counted(gaps, 'frame')}"] * bool(gaps)
