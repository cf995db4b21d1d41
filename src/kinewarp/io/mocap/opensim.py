"""OpenSim's .mot and .sto tables: a header up to 'endheader', column labels, then timed rows."""

import re
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.table.clock import rate_notes
from kinewarp.io.number_rows import claimed_frames, count_notes, is_blank, numbers, wrong_width
from kinewarp.io.options import ReadOptions
from kinewarp.io.text import read_text

_END = re.compile(r'^[ \t"]*endheader\b.*$', re.IGNORECASE | re.MULTILINE)
_HEADER_BYTES = 2048  # several times the longest header that OpenSim writes
_PADDING = " \t,;"
_COMPONENTS = {3: ("x", "y", "z"), 4: ("qw", "qx", "qy", "qz")}
"""Of a cell that holds a vector, or a quaternion with its scalar first."""
_STATE = re.compile(r"/jointset/.*/([^/]+)/value")
_TRANSLATION = re.compile(r".*_t[xyz](_[lr])?", re.IGNORECASE)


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
    header = {key.strip(_PADDING): value.strip(_PADDING) for key, _, value in pairs}
    # Tabs part the labels, which may then hold spaces. Other tools use spaces or a CSV's marks.
    separator = next((mark for mark in "\t;," if mark in lines[heading]), None)
    _, *labels = (label.strip() for label in lines[heading].strip(_PADDING).split(separator))
    has_vectors = header.get("datatype", "double") != "double"  # as 'x,y,z' or '~[x,y,z]'
    spaces = str.maketrans(dict.fromkeys((separator or "") + ",~[]" * has_vectors, " "))
    cells = {index: lines[index].translate(spaces).split() for index in rows}
    width = (len(cells[rows[0]]) - 1) // max(len(labels), 1) if has_vectors else 1
    are_coordinates = "coordinates" in header or "pelvis_tx" in labels
    angle = {"yes": "deg", "no": "rad"}.get(header.get("indegrees", ""), "")
    channels = [name for each in labels for name in _channels(each, width, angle, are_coordinates)]
    cut_off = len(rows) > 1 and len(cells[rows[-1]]) <= len(channels)
    table = np.empty((len(rows) - cut_off, 1 + len(channels)))
    for row, index in zip(table, rows, strict=False):
        if len(cells[index]) != len(row):
            raise wrong_width(path, index + 1, len(cells[index]), len(row))
        row[:] = numbers(cells[index], path, index + 1)
    claim = claimed_frames(header.get("nrows", ""), path)
    notes = count_notes(claim, len(table), cut_off=cut_off)
    recording = Recording(table[:, 1:], None, channels, times=table[:, 0], name=str(path))
    recording.notes += notes + rate_notes(read_options.fps, recording.fps)
    return [recording.replace(fps=read_options.fps, times=None) if read_options.fps else recording]


def _channels(label: str, width: int, angle: str, is_coordinate: bool) -> list[str]:
    """A column's channel names. Angles state their unit, so that degrees can meet radians."""
    if width > 1:
        parts = _COMPONENTS.get(width, range(1, width + 1))
        return [f"{label.rpartition('/')[2]}.{part}" for part in parts]
    state = _STATE.fullmatch(label)
    name = state[1] if state else label.strip("/").replace("/", "_")
    is_angle = (state or is_coordinate) and not _TRANSLATION.fullmatch(name)
    return [f"{name} ({angle})" if is_angle and angle else name]
