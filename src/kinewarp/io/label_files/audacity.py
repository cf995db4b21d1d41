"""Audacity's label tracks: start, stop and text on each line, between tabs, with no quoting."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.core.table.numbers import parse_number
from kinewarp.io.label_files.grid import lines_of, number
from kinewarp.io.label_files.rows import Row
from kinewarp.io.label_files.timeline import Timeline

_LINE = re.compile(r"\s*(\d+[.,]\d{6})\t(\d+[.,]\d{6})(\t(?!-?\d+[.,]\d{6})[^\t\r\n]*)?(\r|\n|$)")
_SAMPLE_LINES = 40  # in order by chance, as good as never


def is_label_track(text: str) -> bool:
    """Whether the text starts as Audacity writes it: two times with six decimals, and text."""
    return bool(_LINE.match(text))


def has_consecutive_spans(text: str) -> bool:
    """Whether each line's span ends before the next begins, which no two channels would do."""
    lines = map(_LINE.match, islice(lines_of(text), _SAMPLE_LINES))
    times = [parse_number(time) for line in lines if line for time in line.group(1, 2)]
    return len(times) > 2 and times == sorted(times)


def read_audacity(text: str, path: Path) -> list[Row]:
    """The labels, without the lines of frequencies, which start with a backslash."""
    rows, name = [], path.stem
    for index, line in enumerate(lines_of(text), 1):
        if not line.strip() or line.startswith(("\\", "#")):
            continue
        location = f"{path}, line {index}"
        first, second, label = (cell.strip() for cell in (*line.split("\t", 2), "", "")[:3])
        start, stop = number(first, "the start", location), number(second, "the stop", location)
        if start is None or stop is None:
            raise KinewarpError(f"{location}: needs a start, a stop and a label, between tabs.")
        rows.append(Row(location, name, None, (start, stop), label or None, hints=(name,)))
    return rows


def as_audacity(timelines: Sequence[Timeline]) -> str:
    """A label track."""
    lines = []
    for row in sorted((row for each in timelines for row in each.rows), key=Row.timed):
        if set(label := row.label or "") & set("\t\r\n"):
            raise KinewarpError(
                f"{row.location}: Audacity cannot hold the tab or line break in {label!r}. "
                "Rename it."
            )
        start, stop = row.timed()
        lines.append(f"{start:.6f}\t{stop:.6f}\t{label}\n")
    return "".join(lines)
