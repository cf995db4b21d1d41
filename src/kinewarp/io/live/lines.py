"""A table that arrives line by line, as on standard input."""

import csv
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain
from math import nan
from typing import BinaryIO

import numpy as np

from kinewarp.core.errors import KinewarpError, KinewarpWarning, counted
from kinewarp.core.layout import coordinate_channels, unnamed_channels
from kinewarp.core.roles import Role, counts_frames, likely_seconds, roles_of, stated_seconds
from kinewarp.core.table.columns import MISSING
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_axis
from kinewarp.io.live.confidence import ConfidenceMask
from kinewarp.io.live.source import Chunk, Chunks
from kinewarp.io.text import SEPARATORS, split_line

NAME = "standard input"

_READ_BYTES = 1 << 15
_LONGEST_LINE = 1 << 22
_OPENING_ROWS = 8  # these show the separator, the columns and the rate
_MOST_OPENING_LINES = 1000


def read_lines(file: BinaryIO, fps: float | None = None) -> Chunks:
    """Each chunk is whatever had arrived. A faulty row is a lost frame; other text is no frame."""
    batches = _batches(file)
    opening: list[str] = []
    rows: list[int] = []
    for batch in batches:
        rows += [len(opening) + index for index, line in enumerate(batch) if _has_numbers(line)]
        opening += batch
        if len(rows) >= _OPENING_ROWS or len(opening) > _MOST_OPENING_LINES:
            break
    if not rows:
        raise KinewarpError(
            f"{NAME}: no row of numbers came. Send CSV: a header, and then a line for each frame."
        )
    table = _Table(opening, rows[:_OPENING_ROWS], fps)
    try:
        for batch in chain([opening[table.first_line :]], batches):
            if len((chunk := table.chunk(batch)).values):
                yield chunk
    finally:
        if table.faults > 1:
            _warn(f"{counted(table.faults, 'line')} could not be read")


def _batches(file: BinaryIO) -> Iterator[list[str]]:
    rest = b""
    while data := file.read(_READ_BYTES):
        lines = (rest[:_LONGEST_LINE] + data).splitlines()
        rest = b"" if data.endswith((b"\n", b"\r")) else lines.pop()
        yield _texts(lines)
    yield _texts([rest])


def _texts(lines: list[bytes]) -> list[str]:
    return [line.decode("utf-8-sig", "replace").replace("−", "-") for line in lines if line.strip()]


class _Table:
    """The meaning of the columns, from the opening lines, of which ``rows`` hold numbers."""

    def __init__(self, lines: list[str], rows: list[int], fps: float | None) -> None:
        self.faults = 0
        self._separator = _separator([lines[row] for row in rows])
        cells = {row: _cells(lines[row], self._separator) for row in rows}
        self._width = sorted(map(len, cells.values()))[len(rows) // 2]
        whole = [row for row in rows if len(cells[row]) == self._width]
        self.first_line, names = self._header(lines[: whole[0]]) or (rows[0], [])
        roles = roles_of(tuple(names or unnamed_channels(self._width)))
        columns = list(zip(*(cells[row] for row in whole), strict=True))
        self._sizes = {
            column: size
            for column, role in enumerate(roles)
            if role == Role.CHANNEL and (not names or names[column])
            if (size := _size(columns[column]))
        }
        may_count = len(self._sizes) > 1 and not (names and split_axis(names[0])[1])
        if may_count and counts_frames(np.array([_number(cell) for cell in columns[0]])):
            self._sizes.pop(0, None)
        if not self._sizes:
            raise KinewarpError(f"{NAME}: has no column of motion data. Check the header's names.")
        self._channels = _channel_names(names, self._sizes)
        self._ratings = [column for column, role in enumerate(roles) if role == Role.CONFIDENCE]
        self._doubts = ConfidenceMask(self._channels, [names[column] for column in self._ratings])
        self._is_plain = set(self._sizes.values()) == {1}
        clocks = (
            _Clock.of(column, names[column], columns[column], whole)
            for column, role in enumerate(roles)
            if role == Role.TIME and not fps
        )
        self._clock = next(filter(None, clocks), None)
        self._fps = 1 / self._clock.step if self._clock else fps

    def _header(self, above: list[str]) -> tuple[int, list[str]] | None:
        """The line after the header, and its names: one for each column, or all but the last."""
        texts = [
            (number, _cells(line.lstrip("# "), self._separator), line.startswith("#"))
            for number, line in enumerate(above, 1)
            if not _is_row(line.lstrip("# "))
        ]
        for number, names, _ in reversed(texts):
            is_enough = len(names) >= max(self._width - 1, min(self._width, 2))
            if is_enough and 2 * names.count("") <= len(names) and not any(names[self._width :]):
                return number, [*names, ""][: self._width]
        if any(len(names) > 1 and not is_comment for _, names, is_comment in texts):
            raise KinewarpError(
                f"{NAME}: the header does not fit the rows, which have "
                f"{counted(self._width, 'cell')}. Give one name for each."
            )
        return None

    def chunk(self, lines: list[str]) -> Chunk:
        frames, ticks, width = [], [], len(self._channels) + len(self._ratings)
        for line in lines:
            cells = _cells(line, self._separator)
            try:
                tick = _ticks(cells[self._clock.column]) if self._clock else nan
                frames.append(self._frame(cells) + [_rating(cells[c]) for c in self._ratings])
                ticks.append(tick)
            except (ValueError, IndexError):
                self.faults += 1
                if self.faults == 1:
                    _warn(f"passing over a line that does not fit the header: {line[:40]!r}")
                if _is_row(line):
                    frames.append([nan] * width)
                    ticks.append(nan)
        values = np.array(frames).reshape(-1, width)
        values[np.isinf(values)] = nan
        times = self._clock.seconds(ticks) if self._clock else None
        return Chunk(self._doubts(values), self._channels, self._fps, times)

    def _frame(self, cells: list[str]) -> list[float]:
        if any(cells[self._width :]):
            raise ValueError
        if self._is_plain:
            with suppress(ValueError):
                return [float(cells[column]) for column in self._sizes]
        frame: list[float] = []
        for column, size in self._sizes.items():
            cell = cells[column]
            words = ["nan"] * size if cell.lower() in MISSING else cell.replace(",", ".").split()
            if len(words) != size:
                raise ValueError
            frame += map(float, words)
        return frame


class _Clock:
    """A time column as seconds. Where it fails or runs back, time goes on by the usual step."""

    def __init__(self, column: int, unit: float, step: float) -> None:
        self.column, self._unit, self.step = column, unit, step
        self._ticks, self._seconds = nan, -step

    @classmethod
    def of(
        cls, column: int, name: str, cells: tuple[str, ...], lines: list[int]
    ) -> "_Clock | None":
        ticks = np.array([_ticks(cell) for cell in cells])
        steps = np.diff(ticks) / np.diff(lines)
        rising = steps[np.isfinite(steps) & (steps > 0)]
        if 2 * len(rising) <= len(steps):  # too coarse to time frames by
            return None
        ticks = np.r_[0, rising.cumsum()]
        unit = 1 if ":" in cells[0] else stated_seconds(name) or (likely_seconds(ticks) or [0])[0]
        return cls(column, unit, unit * float(np.median(rising))) if unit else None

    def seconds(self, ticks: list[float]) -> Array:
        times = []
        for tick in ticks:
            passed = (tick - self._ticks) * self._unit
            self._seconds += passed if 0 <= passed < np.inf else self.step
            self._ticks = tick
            times.append(self._seconds)
        return np.array(times)


def _separator(rows: list[str]) -> str:
    splitting = (s for s in SEPARATORS if 2 * sum(len(_cells(r, s)) > 1 for r in rows) > len(rows))
    return next(splitting, ",")


def _cells(line: str, separator: str) -> list[str]:
    try:
        return split_line(line, separator)
    except csv.Error:
        return [line]


def _is_row(line: str) -> bool:
    """Whether at least half of a line's cells begin with a number."""
    cells = re.split(r"[,;|\t]" if re.search(r"[,;|\t]", line) else " ", line.replace('"', ""))
    words = [cell.split()[0].lower() for cell in cells if cell.strip()]
    numeric = [word in MISSING or not np.isnan(_ticks(word)) for word in words]
    is_setting = numeric == [False, True]  # such as 'Width: 640'
    return 2 * sum(numeric) >= len(words) and not (is_setting or line.startswith("#"))


def _has_numbers(line: str) -> bool:
    return _is_row(line) and bool(re.search(r"\d|nan", line, re.IGNORECASE))


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return nan


def _rating(cell: str) -> float:
    """A tracker's confidence, which some write in words."""
    if re.fullmatch("not.?tracked|none|false", cell, re.IGNORECASE):
        return 0
    return 1 if cell.isalpha() and cell.lower() not in MISSING else _number(cell)


def _ticks(cell: str) -> float:
    if ":" not in cell:
        return _number(cell)
    try:
        return datetime.fromisoformat(cell if "-" in cell else f"2000-01-01 {cell}").timestamp()
    except (ValueError, OverflowError, OSError):
        return nan


def _size(cells: tuple[str, ...]) -> int:
    """How many numbers a column's cells hold: none for text, and two or three for points."""
    filled = [cell.split() for cell in cells if cell.lower() not in MISSING]
    sizes = sorted(len(words) * (not np.isnan(_number(words[0]))) for words in filled)
    return min(sizes[len(sizes) // 2], 3) if sizes else 1


def _channel_names(names: list[str], sizes: dict[int, int]) -> tuple[str, ...]:
    if not names:
        return unnamed_channels(sum(sizes.values()))
    return tuple(
        channel
        for column, size in sizes.items()
        for channel in (coordinate_channels([names[column]], size) if size > 1 else [names[column]])
    )


def _warn(text: str) -> None:
    warnings.warn(f"{NAME}: {text}", KinewarpWarning, stacklevel=2)
