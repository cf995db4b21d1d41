"""Motion Analysis's TRC, which OpenSim uses: a short header, then a row of markers a frame."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.limits import MOST_JOINTS, check_count, check_expansion
from kinewarp.io.mocap.markers import marker_recording
from kinewarp.io.number_rows import (
    claimed_frames,
    count_notes,
    is_blank,
    numbers,
    stated_fps,
    wrong_width,
)
from kinewarp.io.numbering import frame_indices, with_gaps
from kinewarp.io.options import ReadOptions
from kinewarp.io.text import WHITESPACE, read_text, split_line

_LABELS = re.compile(r'\s*"?frame ?#?"? *([\t,;| ])[\s"]*time', re.IGNORECASE)
_ROW = re.compile(r'[\s"]*[-+]?[.,]?\d')


def read_trc(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read the markers of a TRC file. Frame numbers that it leaves out are gaps."""
    text = read_text(path)
    lines = text.splitlines()
    found = ((i, match) for i, line in enumerate(lines) if (match := _LABELS.match(line)))
    heading, match = next(found, (0, None))
    if match is None:
        raise KinewarpError(f"{path}: has no line of 'Frame#', 'Time' and markers. Export as TRC.")
    separator = match[1].replace(" ", WHITESPACE)
    facts = _facts(lines[:heading], separator)
    claim = claimed_frames(facts.get("numframes", ""), path)
    labels = _labels(split_line(lines[heading][:100_000], separator)[2:])
    check_count(path, len(labels), MOST_JOINTS, "markers")

    filled = [i for i in range(heading + 1, len(lines)) if not is_blank(lines[i])]
    while filled and filled[0] < heading + 6 and not _ROW.match(lines[filled[0]]):
        axes = "".join(re.findall(r"\b([xyz])\d+\b", lines[filled.pop(0)].lower()))
        if axes.replace("xyz", ""):
            raise KinewarpError(f"{path}: its columns are not in threes of X, Y, Z. Reorder them.")
    width = 2 + 3 * len(labels)
    check_expansion(path, 8 * width * len(filled))
    # Rows may end early where the last markers are unseen, so only a missing line end tells a cut.
    last = lines[-1] if filled and text[-1] not in "\r\n" and filled[-1] == len(lines) - 1 else None
    cut_off = last is not None and len(_cells(last, separator)) < width
    table, unnamed = _table(lines, filled[: len(filled) - cut_off], separator, width, path)
    fps = stated_fps(facts.get("datarate", ""))
    notes = count_notes(claim, len(table), cut_off=cut_off)
    if unnamed:
        notes.append("set aside: the markers after the last one that has a name")
    indices, gaps = frame_indices(table[:, 0])
    has_gaps = len(table) and indices[-1] >= len(table)
    points = with_gaps(table[:, 2:], indices)
    fps = fps or (_rate(table[:, 1], indices) if has_gaps else None)
    return [
        marker_recording(
            points.reshape(len(points), len(labels), 3),
            labels,
            path,
            read_options,
            fps=fps,
            unit=facts.get("units", "").lower(),
            times=None if has_gaps else _times(table[:, 1], fps),
            notes=notes + gaps,
        )
    ]


def _facts(lines: list[str], separator: str) -> dict[str, str]:
    """The header's values by their lower-case names, such as 'datarate' and 'units'."""
    rows = [_cells(line[:10_000].lower(), separator) for line in lines if not is_blank(line)]
    rows = [cells[0].split() if not any(cells[1:]) else cells for cells in rows]
    pairs = zip(rows, rows[1:], strict=False)  # noqa: RUF007
    return next((dict(zip(*pair, strict=False)) for pair in pairs if "datarate" in pair[0]), {})


def _labels(cells: list[str]) -> list[str]:
    """A name stands over its three columns. Some writers leave out the empty cells."""
    while cells and not cells[-1]:
        cells.pop()
    in_threes = not any(cells[1::3]) and not any(cells[2::3])
    return cells[::3] if in_threes else [cell for cell in cells if cell]


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        return split_line(line[:100_000], separator)
    return line.split(None if separator == WHITESPACE else separator)


def _table(
    lines: list[str], filled: list[int], separator: str, width: int, path: Path
) -> tuple[Array, bool]:
    """The rows, and whether some go on with markers that have no name, as Cortex's do."""
    with suppress(ValueError):
        delimiter = None if separator == WHITESPACE else separator
        if rows := [lines[index].rstrip(f" {delimiter or ''}") for index in filled]:
            table = np.loadtxt(rows, delimiter=delimiter, comments=None, ndmin=2)
            if table.shape[1] == width:
                return table, False
    table, unnamed = np.full((len(filled), width), np.nan), False
    for row, index in enumerate(filled):
        cells = _cells(lines[index], separator)
        if len(cells) <= 2 < len(lines[index].split()):  # tabs above, spaces here
            cells = lines[index].split()
        while cells and not cells[-1].strip():
            cells.pop()
        by_spaces = len(cells) < width and separator == WHITESPACE and len(cells) > 2
        if len(cells) % 3 != 2 or by_spaces:
            raise wrong_width(path, index + 1, len(cells), width)
        unnamed |= len(cells) > width
        del cells[width:]
        table[row, : len(cells)] = numbers([cell or "nan" for cell in cells], path, index + 1)
    return table, unnamed


def _rate(times: Array, indices: Array) -> float | None:
    """The mean rate between the first row and the last."""
    seconds = float(times[-1]) - float(times[0])
    return float(indices[-1] - indices[0]) / seconds if seconds > 0 else None


def _times(times: Array, fps: float | None) -> Array | None:
    """The time column, which is rounded, counts only where it shows dropped frames or no rate."""
    if len(times) < 2 or not (np.abs(times) < 1e18).all() or (np.diff(times) < 0).any():
        return None
    if fps is None:
        return times
    steps = np.diff(times) * fps
    return times if abs(np.median(steps) - 1) < 0.25 and steps.max() > 1.75 else None
