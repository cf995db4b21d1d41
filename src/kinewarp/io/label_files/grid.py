"""Tables of labels as text: finding the header, and reading and writing the cells."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeAlias

from kinewarp.core.errors import KinewarpError
from kinewarp.io.text import NUMBER

Record: TypeAlias = tuple[str, dict[str, str]]
"""Where a row is, and its cells by column name. A column that is not there is empty."""

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30_000  # characters
_COMMENT = ("#", "//", "%")
_UNITS = re.compile(r"[\[(]?(s|sec|seconds|frames?|-|)[\])]?", re.IGNORECASE)
_SHARED = ("observation_id", "time_offset_s")
"""What BORIS may state once above the header, rather than in a column."""
_SPELLINGS = {"end_frame": "stop_frame", "end_s": "stop_s", "behaviour": "behavior"}


def column_name(cell: str) -> str:
    """'Start (s)' is start_s."""
    name = "_".join(re.findall(r"[^\W_]+", cell.lower()))
    return _SPELLINGS.get(name, name)


def headers_in(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each way to take a first line as the header: its number from 0, separator and names."""
    for index, line in enumerate(lines_of(text[:_HEADER_WITHIN])):
        if re.search(r"start|behaviou?r|label", line, re.IGNORECASE):
            separator = max(_SEPARATORS, key=line.count)
            yield index, separator, [column_name(cell) for cell in line.split(separator)]


def lines_of(text: str) -> Iterable[str]:
    return io.StringIO(text, newline="")


def records(text: str, source: str, header: int, separator: str) -> Iterator[Record]:
    """The rows below the header, without empty rows, comments, units and repeated headers."""
    lines = iter(lines_of(text))
    above = [line.split(separator) for line in islice(lines, header)]
    settings = {column_name(cells[0]): cells[1].strip('" \r\n') for cells in above if cells[1:]}
    shared = {name: settings[name] for name in _SHARED if name in settings}
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        heading = next(reader)
        rows = [(header + reader.line_num, cells) for cells in reader if cells != heading]
    except csv.Error as error:
        raise KinewarpError(
            f"{source}: is not a regular table ({error}). Save it as CSV."
        ) from None
    names = [column_name(cell) for cell in heading]
    rows = [(line, cells) for line, cells in rows if not _is_remark(cells)]
    shortest = min((len(cells) for _, cells in rows[:-1]), default=0)
    if rows and len(rows[-1][1]) < shortest and not text.endswith(("\n", "\r")):
        raise KinewarpError(f"{source}, line {rows[-1][0]}: is cut off. Complete or delete it.")
    previous = header
    for line, cells in rows:
        place = f"{source}, line {line}"
        if any(cells[len(names) :]):
            raise KinewarpError(f"{place}: has more cells than the header. Quote text with commas.")
        if line > previous + 1 and any(cell.count(separator) >= len(names) - 1 for cell in cells):
            raise KinewarpError(f"{place}: a quoted cell spans rows. Close its quotation mark.")
        previous = line
        record = defaultdict(str, shared | dict(zip(names, map(str.strip, cells), strict=False)))
        is_total = cells[0].strip().lower() in ("total", "sum") and line == rows[-1][0]
        if not is_total or record.get("label") or record.get("behavior"):
            yield place, record


def _is_remark(cells: list[str]) -> bool:
    cells = [cell.strip() for cell in cells]
    if all(map(_UNITS.fullmatch, cells)):
        return True
    return cells[0].startswith(_COMMENT) and not any(map(NUMBER.fullmatch, cells))


def table_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV. Fractions get four decimals, and None is an empty cell."""
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        [f"{cell:.4f}" if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    return output.getvalue()
