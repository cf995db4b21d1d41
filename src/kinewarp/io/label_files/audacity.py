"""Audacity's label tracks: start, stop and text on each line, between tabs."""

from collections.abc import Sequence
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.io.label_files.grid import lines_of
from kinewarp.io.label_files.rows import Row, Timeline, number, without_points
from kinewarp.io.text import NUMBER


def is_label_track(text: str) -> bool:
    """Whether the first lines can only be labels, and not a recording of two or three channels."""
    lines = [cells for _, cells in _lines(text[:4000])][:20]
    if not lines or not all(len(c) == 3 and all(map(NUMBER.fullmatch, c[:2])) for c in lines):
        return False
    spans = [[float(cell.replace(",", ".")) for cell in cells[:2]] for cells in lines]
    worded = any(cells[2] and not NUMBER.fullmatch(cells[2].split("\t")[0]) for cells in lines)
    return worded and spans == sorted(spans) and all(0 <= start <= stop for start, stop in spans)


def may_be_label_track(text: str, path: Path) -> bool:
    """For a file known to hold labels: they may be numbers, or missing, or there may be none."""
    lines = [cells for _, cells in _lines(text[:4000])]
    timed = any(len(cells) > 1 and all(map(NUMBER.fullmatch, cells[:2])) for cells in lines)
    return timed or (not lines and path.suffix.lower() == ".txt")


def read_audacity(text: str, path: Path) -> list[Row]:
    rows: list[Row] = []
    for line, cells in _lines(text):
        place = f"{path}, line {line}"
        if not rows and not cells[0][:1].isdigit() and not NUMBER.fullmatch(cells[0]):
            continue  # a title
        start, stop, label = (*cells, "", "")[:3]
        edges = number(start, "the start", place), number(stop, "the stop", place)
        if edges[0] is None or edges[1] is None:
            raise KinewarpError(f"{place}: needs a start, a stop and a label, between tabs.")
        span = edges[0], edges[1]
        rows.append(Row(place, path.stem, None, span, label or None, hints=(path.stem,)))
    return without_points(rows, path)


def _lines(text: str) -> list[tuple[int, list[str]]]:
    """A line that starts with a backslash holds the frequencies of the label above."""
    return [
        (index, [cell.strip() for cell in line.split("\t", 2)])
        for index, line in enumerate(lines_of(text), 1)
        if line.strip() and not line.startswith(("\\", "#"))
    ]


def as_audacity(timelines: Sequence[Timeline]) -> str:
    lines = []
    for row in sorted((row for each in timelines for row in each.rows), key=Row.timed):
        if set(label := row.label or "") & set("\t\r\n"):
            raise KinewarpError(
                f"{row.place}: Audacity cannot hold the tab or line break in {label!r}. Rename it."
            )
        start, stop = row.timed()
        lines.append(f"{start:.6f}\t{stop:.6f}\t{label}\n")
    return "".join(lines)
