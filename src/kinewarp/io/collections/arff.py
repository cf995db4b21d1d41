"""Weka's ARFF: a clip on each row, flat or relational, or else a frame on each row."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role, role_by_name
from kinewarp.core.segments import segments_from_frames
from kinewarp.core.typing import Array
from kinewarp.io.clips import clip_recordings
from kinewarp.io.number_rows import is_blank, numbers, wrong_width
from kinewarp.io.options import ReadOptions
from kinewarp.io.text import read_text

_QUOTED = r"'(?:[^'\\]++|\\.)*+'" + r'|"(?:[^"\\]++|\\.)*+"'
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\w*)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|[,\t]) *({_QUOTED}|[^,\t]*) *")
_WEIGHT = re.compile(r",\s*\{[^{}]*\}$")
_SHORTEST_SERIES = 8  # numbered attributes; fewer are more likely a sensor's channels

_Rows = list[tuple[int, list[str]]]


@dataclass
class _Attribute:
    name: str
    kind: str
    """Empty for a list of classes."""
    inner: list["_Attribute"] = field(default_factory=list)

    @property
    def is_numeric(self) -> bool:
        """Whether the attribute holds numbers."""
        return self.kind in ("numeric", "real", "integer")


def read_arff(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read labelled clips, or one recording if the attributes are channels."""
    attributes, rows, notes = _parse(path)
    named = [i for i, each in enumerate(attributes) if role_by_name(each.name) == Role.LABEL]
    nominal = [i for i, each in enumerate(attributes) if each.kind in ("", "string")]
    label = max(named or nominal, default=None)
    labels = ["" if label is None or row[label] == "?" else _text(row[label]) for _, row in rows]
    bag = next((i for i, each in enumerate(attributes) if each.inner), None)
    used = [i for i, each in enumerate(attributes) if each.is_numeric and i != label]
    used = used if bag is None else [bag]
    if aside := [attributes[i].name for i in sorted({*range(len(attributes))} - {label, *used})]:
        notes.append(f"set aside: {some_of(aside)}")
    if bag is not None:
        inner = attributes[bag].inner
        clips = [_table(_bag_rows(row[bag], line), inner, path) for line, row in rows]
        names = [each.name for each in inner if each.is_numeric]
        if _counts_time(names):
            return clip_recordings(
                [c.T for c in clips], labels, path, fps=read_options.fps, notes=notes
            )
        return clip_recordings(
            clips, labels, path, fps=read_options.fps, channels=names, notes=notes
        )
    names = [attributes[i].name for i in used]
    table = np.array([numbers([row[i] for i in used], path, line) for line, row in rows])
    if _counts_time(names):
        return clip_recordings(list(table), labels, path, fps=read_options.fps, notes=notes)
    segments = segments_from_frames(labels)
    return [
        Recording(table, read_options.fps, names, name=str(path), annotations=segments, notes=notes)
    ]


def _parse(path: Path) -> tuple[list[_Attribute], _Rows, list[str]]:
    lines = enumerate(read_text(path).splitlines(), 1)
    filled = ((number, line.strip()) for number, line in lines if not is_blank(line))
    attributes: list[_Attribute] = []
    current = attributes
    for _, line in filled:
        if match := _ATTRIBUTE.match(line):
            current.append(_Attribute(_text(match[1]), match[2].lower()))
            if current[-1].kind == "relational":
                current = current[-1].inner
        elif line.lower().startswith("@end"):
            current = attributes
        elif line.lower().startswith("@data"):
            break
    rows = [(number, _cells(line, number, len(attributes), path)) for number, line in filled]
    notes = []
    if len(rows) > 1 and (len(rows[-1][1]) < len(attributes) or _is_open(rows[-1][1])):
        rows.pop()
        notes.append("the last row is cut off, and left out")
    if not rows or not attributes:
        raise KinewarpError(f"{path}: has no @attribute lines or no @data. Save it again as ARFF.")
    _check_widths(rows, len(attributes), path)
    return attributes, rows, notes


def _cells(line: str, number: int, width: int, path: Path) -> list[str]:
    if line.startswith("{"):
        raise KinewarpError(f"{path}: line {number} is sparse ARFF. Save it with every value.")
    line = _WEIGHT.sub("", line) if line.endswith("}") else line
    quoted = "'" in line or '"' in line or "\t" in line
    cells = _CELL.findall(line.replace(",\t", ",")) if quoted else line.split(",")
    return [cell.strip() for cell in (line.split() if len(cells) == 1 < width else cells)]


def _is_open(cells: list[str]) -> bool:
    return any(cell[:1] in ("'", '"') and cell[-1] != cell[0] for cell in cells) or not cells[-1]


def _text(cell: str) -> str:
    if cell[:1] in ("'", '"') and cell[-1] == cell[0]:
        escapes = {"n": "\n", "r": "\r", "t": "\t"}
        return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), cell[1:-1])
    return cell


def _bag_rows(cell: str, line: int) -> _Rows:
    return [(line, row.split(",")) for row in _text(cell).splitlines() if row.strip()]


def _check_widths(rows: _Rows, width: int, path: Path) -> None:
    for line, cells in rows:
        if len(cells) != width:
            raise wrong_width(path, line, len(cells), width)


def _table(rows: _Rows, attributes: list[_Attribute], path: Path) -> Array:
    _check_widths(rows, len(attributes), path)
    used = [i for i, each in enumerate(attributes) if each.is_numeric]
    return np.array([numbers([row[i] for i in used], path, line) for line, row in rows])


def _counts_time(names: list[str]) -> bool:
    """Whether attributes are the steps of a series, such as att1 and att2, and not channels."""
    stems = {name.rstrip("0123456789").lower() for name in names}
    numbered = len(stems) == 1 and all(name[-1:].isdigit() for name in names)
    stem = stems.pop() if numbered else ""
    long_enough = len(names) >= _SHORTEST_SERIES or stem.startswith("att")
    return numbered and long_enough and not re.fullmatch(r"(ch|channel|emg|sensor|dim)\W?_?", stem)
