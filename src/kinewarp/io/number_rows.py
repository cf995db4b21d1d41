"""The rows of numbers in the mocap text formats, whose headers say how wide a row is."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.table.numbers import parse_number
from kinewarp.core.typing import Array
from kinewarp.io.limits import MOST_FRAMES, check_count
from kinewarp.io.text import COMMENTS


def stated_fps(text: str) -> float | None:
    """The rate in a header's cell; None unless it is a number above zero."""
    with suppress(ValueError):
        if 0 < (fps := parse_number(text)) < np.inf:
            return fps
    return None


def numbers(cells: Sequence[str], path: Path, line: int) -> Array:
    """The numbers in a line's cells, with NaN for the missing. Other text is an error."""
    try:
        return np.array(cells, float)
    except ValueError:
        row = np.empty(len(cells))
    for column, cell in enumerate(cells):
        try:
            row[column] = parse_number(cell)
        except ValueError:
            raise KinewarpError(
                f"{path}: line {line} has {cell[:30]!r} where a number belongs. Correct it."
            ) from None
    return row


def is_blank(line: str) -> bool:
    """Whether a line is a comment, or holds only separators."""
    line = line.lstrip(' \t,;|"\r\0\x1a')
    return not line or line.startswith(COMMENTS)


def wrong_width(path: Path, line: int, found: int, width: int) -> KinewarpError:
    """The error for a line with too few or too many values."""
    return KinewarpError(
        f"{path}: line {line} has {counted(found, 'value')} where {width} belong. "
        "Correct it, or export the file again."
    )


def claimed_frames(text: str, path: Path) -> float:
    """The count of frames in a header; NaN if it is not a number."""
    try:
        claim = parse_number(text)
    except ValueError:
        return np.nan
    check_count(path, claim, MOST_FRAMES, "frames")
    return claim


def count_notes(claim: float, frames: int, *, cut_off: bool = False) -> list[str]:
    """Notes for a file whose frames differ in number from its header's claim."""
    notes = ["the last frame is cut off, and left out"] if cut_off else []
    if np.isfinite(claim) and claim != frames + cut_off:
        notes.append(f"the header claims {counted(int(claim), 'frame')}; it holds {frames:,}")
    return notes
