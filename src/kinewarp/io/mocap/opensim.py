"""OpenSim's .mot and .sto tables: a header up to 'endheader', column labels, then timed rows."""

import re
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.table.clock import rate_notes
from kinewarp.core.typing import Array
from kinewarp.io.number_rows import claimed_frames, count_notes, is_blank, numbers, wrong_width
from kinewarp.io.options import ReadOptions
from kinewarp.io.text import read_text

_END = re.compile(r'^[ \t"]*endheader\b.*$', re.IGNORECASE | re.MULTILINE)
_HEADER_BYTES = 2048  # several times the longest header that OpenSim writes
_COMPONENTS = {3: ("x", "y", "z"), 4: ("qw", "qx", "qy", "qz")}
"""Of a cell that holds a vector, or a quaternion with its scalar first."""
_STATE = re.compile(r"/jointset/.*/([^/]+)/value")
_TRANSLATION = re.compile(r".*_t[xyz](_[lr])?")


def is_opensim(path: Path) -> bool:
    """Whether a text file of another suffix has OpenSim's header."""
    with path.open("rb") as file:
        return bool(_END.search(file.read(_HEADER_BYTES).decode("latin-1")))


def read_opensim(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read joint angles, orientations, vectors or any other columns, with their times."""
    lines = read_text(path).splitlines()
    end = next((index for index, line in enumerate(lines) if _END.match(line)), len(lines))
    filled = [index for index in range(end + 1, len(lines)) if not is_blank(lines[index])]
    if len(filled) < 2:
        raise KinewarpError(f"{path}: has no rows below a line of 'endheader'. Export it again.")
    heading, *rows = filled
    pairs = (line.lower().partition("=") for line in lines[:end])
    header = {key.strip(): value.strip() for key, _, value in pairs}
    _, *labels = _labels(lines[heading])
    width = max(len(_cells(lines[rows[0]], header)) - 1, 1) // max(len(labels), 1) or 1
    channels = [name for label in labels for name in _channels(label, width, header)]
    cut_off = len(rows) > 1 and len(_cells(lines[rows[-1]], header)) <= len(channels)
    table = _table(lines, rows[: len(rows) - cut_off], 1 + len(channels), header, path)
    claim = claimed_frames(header.get("nrows", ""), path)
    notes = count_notes(claim, len(table), cut_off=cut_off)
    recording = Recording(table[:, 1:], None, channels, times=table[:, 0], name=str(path))
    recording.notes += notes + rate_notes(read_options.fps, recording.fps)
    return [recording.replace(fps=read_options.fps, times=None) if read_options.fps else recording]


def _labels(line: str) -> list[str]:
    """Tabs part the labels, which may then hold spaces. Older tools use spaces."""
    return [label.strip() for label in line.strip().split("\t" if "\t" in line else None)]


def _cells(line: str, header: dict[str, str]) -> list[str]:
    """A row's numbers. In a table of vectors, a cell is 'x,y,z' or '~[x,y,z]'."""
    if header.get("datatype", "double") != "double":
        line = line.replace(",", " ").replace("~[", " ").replace("]", " ")
    return line.split()


def _table(
    lines: list[str], rows: list[int], width: int, header: dict[str, str], path: Path
) -> Array:
    table = np.empty((len(rows), width))
    for row, index in enumerate(rows):
        if len(cells := _cells(lines[index], header)) != width:
            raise wrong_width(path, index + 1, len(cells), width)
        table[row] = numbers(cells, path, index + 1)
    return table


def _channels(label: str, width: int, header: dict[str, str]) -> list[str]:
    """A column's channel names. Coordinates state their unit, so degrees can meet radians."""
    if width > 1:
        parts = _COMPONENTS.get(width, range(1, width + 1))
        return [f"{label.rpartition('/')[2]}.{part}" for part in parts]
    state = _STATE.fullmatch(label)
    if not (state or "coordinates" in header):
        return [label.strip("/").replace("/", "_")]
    name = state[1] if state else label
    angle = "deg" if header.get("indegrees") in ("yes", "y") else "rad"
    is_stated = bool(state) or "indegrees" in header
    return [f"{name} ({angle})" if is_stated and not _TRANSLATION.fullmatch(name) else name]
