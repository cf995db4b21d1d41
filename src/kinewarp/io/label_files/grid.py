"""Tables of labels as text: finding the header, and reading and writing the cells."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from kinewarp.core.errors import KinewarpError
from kinewarp.core.table.numbers import NUMBER, parse_number
from kinewarp.io.label_files.names import guarded
from kinewarp.io.label_files.rows import LARGEST
from kinewarp.io.text import COMMENTS, WHITESPACE, split_line

CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):([0-5]?\d(?:[.,]\d+)?)")
"""A time as h:mm:ss.sss or mm:ss.sss."""

_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")
_SEPARATORS = "\t;,|"
_HEADER_WITHIN = 30_000  # characters; BORIS writes long descriptions above its header
_NUMERIC_TITLES = 5  # lines with several numbers that may stand above a header
_UNITS = re.compile(r"[\[(]?(m?s|sec|seconds|frames?|-+|)[\])]?", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    """A table within a text.

    Attributes:
        header: The header's line from 0, or -1 if there is none.
        headings: The header's cells as they are written.
        chosen: The names after ``file#``, which may be headings.
    """

    text: str
    source: str
    separator: str
    header: int = -1
    headings: tuple[str, ...] = ()
    chosen: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        """The headings in one spelling: see ``column_name``."""
        return [column_name(heading) for heading in self.headings]

    def chosen_columns(self) -> list[int]:
        """The indices of the columns that the user chose by their headings."""
        wanted = set(map(str.casefold, self.chosen))
        return [n for n, heading in enumerate(self.headings) if heading.casefold() in wanted]

    def location(self, row: int) -> str:
        """The file and line of a row, counted from 0 below the header, for messages."""
        return f"{self.source}, line {self.header + 2 + row}"

    def above(self) -> list[list[str]]:
        """The cells of the lines above the header."""
        return [_cells(line, self.separator) for line in islice(lines_of(self.text), self.header)]

    def rows(self, most: int | None = None) -> list[tuple[str, list[str]]]:
        """Each row's location and cells, without empty rows, comments, units and repeated headers.

        With ``most``, it takes a sample from the top, and finds no fault in it.
        """
        rows = self._numbered_rows(most)
        width = len(self.headings) or max((len(cells) for _, _, cells in rows), default=0)
        if most is None:
            self._check(rows, width)
        if rows and rows[-1][2][0].lower() in ("total", "sum") and not _has_words(rows[-1][2][1:]):
            rows.pop()
        return [
            (f"{self.source}, line {line}", cells + [""] * (width - len(cells)))
            for line, _, cells in rows
        ]

    def _numbered_rows(self, most: int | None) -> list[tuple[int, int, list[str]]]:
        """Each row's last line from 1, how many lines it takes, and its cells."""
        lines: Iterable[str] = islice(lines_of(self.text), self.header + 1, None)
        if self.separator == " ":
            lines = (" ".join(line.split()) for line in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        rows, previous = [], 0
        try:
            for raw in islice(reader, most):
                cells = [cell.strip() for cell in raw]
                if tuple(cells) != self.headings and not _is_remark(cells):
                    line = self.header + 1 + reader.line_num
                    rows.append((line, reader.line_num - previous, cells))
                previous = reader.line_num
        except csv.Error as error:
            if most is None:
                raise KinewarpError(
                    f"{self.source}: is not a regular table ({error}). Save it as CSV."
                ) from None
        return rows

    def _check(self, rows: list[tuple[int, int, list[str]]], width: int) -> None:
        shortest = min((len(cells) for _, _, cells in rows[:-1]), default=0)
        if rows and len(rows[-1][2]) < shortest and not self.text.endswith(("\n", "\r")):
            raise KinewarpError(
                f"{self.source}, line {rows[-1][0]}: is cut off. Complete or delete it."
            )
        for line, height, cells in rows:
            location = f"{self.source}, line {line}"
            if any(cells[width:]):
                raise KinewarpError(
                    f"{location}: has more cells than the header. Quote text with commas."
                )
            if height > 1 and any(cell.count(self.separator) >= width - 1 for cell in cells):
                raise KinewarpError(
                    f"{location}: a quoted cell spans rows. Close its quotation mark."
                )


def grids_in(text: str, source: str, chosen: Sequence[str] = ()) -> Iterator[Grid]:
    """A grid for each of the opening lines that could be a header, up to the first data rows."""
    numeric_lines = 0
    for index, line in enumerate(lines_of(text[:_HEADER_WITHIN])):
        separator = separator_of(line)
        cells = _cells(line, separator)
        numeric_lines += sum(map(is_time, cells)) > 1
        if numeric_lines > _NUMERIC_TITLES:
            return
        if _has_words(cells) and not is_time(cells[0]):
            yield Grid(text, source, separator, index, tuple(cells), chosen)


def separator_of(line: str) -> str:
    """The commonest separator outside quotes and numbers; a space if there is none."""
    line = re.sub(r'"[^"]*"', "", line)
    if "\t" in line or ";" in line:
        line = re.sub(r"\d,\d", "", line)
    return max(_SEPARATORS, key=line.count) if set(line) & set(_SEPARATORS) else " "


def column_name(heading: str) -> str:
    """A heading as lower-case words between underscores.

    >>> column_name("Start (s)"), column_name("endFrame"), column_name("Behaviour")
    ('start_s', 'end_frame', 'behavior')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", heading)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower())).replace("behaviour", "behavior")


def lines_of(text: str) -> Iterable[str]:
    """The lines with their endings, whichever system wrote them."""
    return io.StringIO(text, newline="")


def is_time(cell: str) -> bool:
    """Whether a cell is a number or a clock time."""
    return bool(NUMBER.fullmatch(cell) or CLOCK.fullmatch(cell) or _GROUPED.fullmatch(cell))


def number(text: str, column: str, location: str, *, whole: bool = False) -> float | None:
    """A cell's value, with a clock time in seconds; None when the cell is empty."""
    if not whole and (clock := CLOCK.fullmatch(text)):
        hours, minutes, seconds = map(parse_number, clock.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 9)
    # Thousands are taken for such where a decimal mark, or the need for a whole number, proves it.
    grouped = _GROUPED.fullmatch(text)
    if grouped and whole and re.fullmatch(r"\d+[.,]000", text):
        raise KinewarpError(
            f"{location}: {column} is {text!r}, which may be thousands or decimals. "
            "Give a plain number."
        )
    is_certain = grouped and (whole or grouped[2] or grouped[1] not in ".,")
    try:
        value = parse_number(text.replace(grouped[1], "") if grouped and is_certain else text)
    except ValueError:
        value = math.inf
    if math.isnan(value):
        return None
    if not abs(value) < LARGEST or (whole and value % 1):
        raise KinewarpError(f"{location}: {column} is {text[:40]!r}. Give a plain number.")
    return value


def thousands_mark(cells: Iterable[str]) -> str:
    """The point or the comma, if some cells show the other to be the decimal mark; else empty.

    >>> thousands_mark(["1,300", "0.5"]), thousands_mark(["1,300", "2"])
    (',', '')
    """
    plain = (cell for cell in cells if not _GROUPED.fullmatch(cell) and NUMBER.fullmatch(cell))
    decimals = {mark for cell in plain for mark in ".," if mark in cell}
    return ({".", ","} - decimals).pop() if len(decimals) == 1 else ""


def table_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows as CSV. Fractions get four decimals, and None is an empty cell."""
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        [f"{cell:.4f}" if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    return output.getvalue()


def guarded_table_text(rows: Iterable[Iterable[object]]) -> str:
    """``table_text``, with an apostrophe before text that a spreadsheet would run as a formula."""
    return table_text([guarded(c) if isinstance(c, str) else c for c in row] for row in rows)


def csv_bytes(text: str) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs if there is more than ASCII."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")


def _cells(line: str, separator: str) -> list[str]:
    return split_line(line.rstrip("\r\n"), WHITESPACE if separator == " " else separator)


def _has_words(cells: Iterable[str]) -> bool:
    return any(cell and not is_time(cell) for cell in cells)


def _is_remark(cells: list[str]) -> bool:
    if all(map(_UNITS.fullmatch, cells)):
        return True
    return cells[0].startswith(COMMENTS) and not any(map(is_time, cells))
