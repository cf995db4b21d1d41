"""Tables with a row for each frame: one column of labels, or a 0/1 column for each behaviour."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError, warn
from kinewarp.core.labels import segments_from_indicators
from kinewarp.core.recording import Recording
from kinewarp.core.roles import SECONDS_IN
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.io.label_files.grid import Grid, is_time, number, table_text
from kinewarp.io.label_files.headings import is_label_heading, unit_in
from kinewarp.io.label_files.names import guarded, unguarded
from kinewarp.io.label_files.rows import Row
from kinewarp.io.label_files.timeline import Timeline
from kinewarp.io.media_names import without_suffix

COLUMNS = ("recording", "frame", "time_s", "label", "segment")
"""``segment`` counts a recording's segments from 1, which tells apart two that touch."""

_SAMPLE_ROWS = 2000  # about a minute of video, in which some behaviour usually occurs
_SAMPLE_CHARACTERS = 20_000  # about as many rows of a lone column of labels
_FRAME = re.compile(r"(frames?|samples?)(_?(id|idx|index|no|nr|num|number))?")
_INDEX = re.compile(r"|unnamed_0|index|scorer")  # as pandas and SimBA head the rows' numbers
_TIME = re.compile(r"(t|time|timestamp|seconds)(_[a-z]+)?")
_OWNER = re.compile(r"recording|(video|file)(_?(name|id|path))?")
_OTHER = re.compile(r"segment|(note|comment|remark)s?")
_ONE = re.compile(r"1([.,]0*)?|true|wahr", re.IGNORECASE)
_ZERO = re.compile(r"|0([.,]0*)?|-1|false|falsch|nan?", re.IGNORECASE)  # -1 is DeepEthogram's blank
_CHANNEL = re.compile(r"(.*_)?[xyz](_.*)?|(acc|gyro?|mag)_?[xyz]")


def is_table(grid: Grid) -> bool:
    """Whether the columns are a clock with either one column of labels or only 0/1 columns."""
    names = grid.names
    values = _value_columns(grid)
    if _has_label_column(grid):
        return _clock_column(names)[0] is not None or names == ["label"] or bool(grid.chosen)
    is_data = not _FRAME.fullmatch(names[0]) and any(map(is_time, grid.headings))
    if not values or is_data or any(_CHANNEL.fullmatch(names[index]) for index in values):
        return False
    for sample in (3, _SAMPLE_ROWS):  # three rows are enough to rule out most recordings
        rows = [row for _, row in grid.rows(sample) if len(row) == len(names)]
        cells = {row[index] for row in rows for index in values}
        if not all(map(_is_flag, cells)):
            return False
    # Columns with only zeros so far could be a sensor's at rest, unless words head them.
    are_words = all(re.fullmatch(r"\D{3,}", names[index]) for index in values)
    return any(map(_ONE.fullmatch, cells)) or (are_words and bool(cells - {""}))


def lone_column(text: str, source: str) -> Grid | None:
    """The table of a text that has just a label on each line, in long runs."""
    lines = [line.strip() for line in text[:_SAMPLE_CHARACTERS].splitlines()]
    changes = sum(one != other for one, other in pairwise(lines))
    has_separators = any(set(line) & set(",;\t") for line in lines)
    if len(lines) < 2 or changes >= len(lines) / 5 or has_separators:
        return None
    has_header = lines[0] != lines[1] and not is_time(lines[0])
    return Grid(text, source, "\t", has_header - 1, ("label",))


def read_table(grid: Grid, path: Path) -> list[Row]:
    """A row for each run of a label."""
    names, values = grid.names, _value_columns(grid)
    is_binary = not _has_label_column(grid)
    table = _read_cells(grid, values if is_binary else ())
    naming = next((n for n, name in enumerate(names) if _OWNER.fullmatch(name)), None)
    parts = tuple(grid.headings[n] for n in grid.chosen_columns())
    row_of, rows = partial(Row, is_named=naming is not None, parts=parts), []
    for owner, part in (
        [(path.stem, table)] if naming is None else table.groupby(naming, sort=False)
    ):
        edges, unit = _clock(part, grid)
        if is_binary:
            flags = np.column_stack([_flags(part[n], grid, n) for n in values])
            runs = segments_from_indicators([unguarded(grid.headings[n]) for n in values], flags)
        else:
            keys = [values[0], *(n for n, name in enumerate(names) if name == "segment")]
            runs = _label_runs(part[keys])
        is_own = naming is not None and names[naming] == "recording"
        name, hints = (unguarded(owner), ()) if is_own else (without_suffix(owner), (owner,))
        for run, (start, stop) in _unbroken(runs, edges):
            span = float(edges[start, 0]), float(edges[stop - 1, 1])
            frames, seconds = (span, None) if unit == "frame" else (None, span)
            location = grid.location(part.index[start])
            label = str(run.label) or None
            rows.append(row_of(location, name, frames, seconds, label, hints=hints))
    return rows


def _has_label_column(grid: Grid) -> bool:
    """Whether one column has the labels: by its heading, or as a chosen one that is not 0/1."""
    if len(values := _value_columns(grid)) != 1:
        return False
    if grid.chosen_columns():
        return not all(_is_flag(row[values[0]]) for _, row in grid.rows(_SAMPLE_ROWS))
    return is_label_heading(grid.names[values[0]]) and grid.names[values[0]] != "value"


def _is_flag(cell: str) -> bool:
    return bool(_ONE.fullmatch(cell) or _ZERO.fullmatch(cell))


def _value_columns(grid: Grid) -> list[int]:
    """The chosen columns, or else those that are neither a clock nor other bookkeeping."""
    return grid.chosen_columns() or [
        index
        for index, name in enumerate(grid.names)
        if not any(pattern.fullmatch(name) for pattern in (_FRAME, _INDEX, _TIME, _OWNER, _OTHER))
    ]


def _clock_column(names: Sequence[str]) -> tuple[int | None, str]:
    """The index of the best clock, and its unit."""
    for pattern in (_FRAME, _TIME, _INDEX):
        for index, name in enumerate(names):
            if pattern.fullmatch(name) and (name or not index):
                return index, unit_in(name.split("_")) if pattern is _TIME else "frame"
    return None, "frame"


def _read_cells(grid: Grid, flags: Sequence[int]) -> Any:
    """A data frame of the rows, without remarks. All but the clock and ``flags`` is text."""
    import pandas as pd

    clock, unit = _clock_column(grid.names)
    columns = range(len(grid.headings))
    try:
        table = pd.read_csv(
            io.StringIO(grid.text, newline=None),
            sep=r"\s+" if grid.separator == " " else grid.separator,
            skiprows=grid.header + 1,
            names=list(columns),
            index_col=False,
            usecols=columns if len(columns) > 1 else None,
            dtype={n: "category" if n in flags else str for n in columns if n != clock},
            na_filter=False,
            skip_blank_lines=len(columns) > 1,
            skipinitialspace=True,
            low_memory=False,
        )
    except ValueError as error:
        raise KinewarpError(f"{grid.source}: is not a regular table ({error}).") from None
    if clock is not None and table[clock].dtype.kind not in "if":
        texts = table[clock].astype(str).str.strip()
        is_remark = texts.str.fullmatch(r"\D*|[#%/].*")
        name = grid.headings[clock] or "the first column"
        for row, cells in table.loc[is_remark, list(flags)].astype(str).iterrows():
            if cells.str.fullmatch("[01]").any():
                location = grid.location(row)
                raise KinewarpError(f"{location}: {name} is {texts[row]!r}. Give a plain number.")
        table = table[~is_remark].copy()
        table[clock] = [
            number(text, name, grid.location(n), whole=unit == "frame")
            for n, text in texts[~is_remark].items()
        ]
    return table


def _clock(table: Any, grid: Grid) -> tuple[Array, str]:
    """Each row's ``(start, end)``, and whether those are in ``frame``s or in seconds."""
    index, unit = _clock_column(grid.names)
    starts = np.arange(len(table)) if index is None else table[index].to_numpy(float)
    steps = np.diff(starts)
    if unit != "frame":
        if not unit and len(steps) and np.median(steps) > 1 and (steps % 1 == 0).all():
            raise KinewarpError(
                f"{grid.source}: the unit of its times is unclear. Head them time_s or time_ms."
            )
        ends = np.append(starts[1:], starts[-1:] + (np.median(steps) if len(steps) else 0))
        return np.column_stack([starts, ends]) * SECONDS_IN[unit or "s"], "s"
    if "segment" not in grid.names and starts[:1] == 1 and (steps == 1).all():
        starts = starts - 1  # every frame is listed, and the first is called 1
    return np.column_stack([starts, starts + 1]), unit


def _flags(column: Any, grid: Grid, index: int) -> Array:
    cells = [str(cell).strip() for cell in column.cat.categories]
    codes = column.cat.codes.to_numpy()
    is_flag = np.array(list(map(_is_flag, cells)), bool)
    if len(odd := np.flatnonzero(~is_flag[codes])):
        raise KinewarpError(
            f"{grid.location(column.index[odd[0]])}: "
            f"{grid.headings[index]} is {cells[codes[odd[0]]][:40]!r}. Give 0 or 1."
        )
    return np.array([bool(_ONE.fullmatch(cell)) for cell in cells], bool)[codes]


def _label_runs(keys: Any) -> list[Segment]:
    """Runs of rows with the same label and segment number. With neither, a row is background."""
    codes = np.column_stack([keys[column].factorize()[0] for column in keys])
    starts = np.flatnonzero(np.diff(codes, axis=0, prepend=-2).any(axis=1)).tolist()
    firsts = keys.iloc[starts].to_numpy().tolist()
    return [
        Segment(start, stop, unguarded(first[0].strip()))
        for start, stop, first in zip(starts, [*starts[1:], len(keys)], firsts, strict=False)
        if any(map(str.strip, first))
    ]


def _unbroken(runs: Sequence[Segment], edges: Array) -> Iterator[tuple[Segment, tuple[int, int]]]:
    """Each run's rows, split where the table leaves frames out."""
    breaks = np.flatnonzero(edges[1:, 0] != edges[:-1, 1]) + 1
    for run in runs:
        first, last = np.searchsorted(breaks, (run.start + 1, run.stop))
        cuts = [run.start, *breaks[first:last].tolist(), run.stop]
        yield from ((run, rows) for rows in pairwise(cuts))


def segment_numbers(recording: Recording, segments: Sequence[Segment]) -> list[int]:
    """For each frame, its segment's number from 1, or 0. Where they overlap, the later counts."""
    numbers = [0] * len(recording)
    overlap = False
    for count, segment in sorted(enumerate(segments, 1), key=lambda pair: pair[1].start):
        overlap |= bool(numbers[segment.start])
        numbers[segment.start : segment.stop] = [count] * len(segment)
    if overlap:
        warn(
            f"{recording.name}: where segments overlap, a frame has the later one's label. "
            "--to onehot keeps them all."
        )
    return numbers


def frame_labels(recording: Recording, segments: Sequence[Segment]) -> list[str]:
    """Each frame's label; empty for background."""
    labels = ["", *("" if each.label is None else str(each.label) for each in segments)]
    return [labels[count] for count in segment_numbers(recording, segments)]


def as_per_frame(timelines: Sequence[Timeline]) -> str:
    """The table with one column of labels."""
    texts = [table_text([COLUMNS])]
    for timeline in timelines:
        recording, segments = timeline.with_frames()
        name = guarded(timeline.name)
        labels = ["", *(guarded(row.label or "") for row in timeline.rows)]
        rows = (
            (name, frame, recording.seconds_at(frame), labels[count], count or None)
            for frame, count in enumerate(segment_numbers(recording, segments))
        )
        texts.append(table_text(rows))
    return "".join(texts)


def as_indicators(timelines: Sequence[Timeline]) -> str:
    """One recording's table with a 0/1 column for each label."""
    (timeline,) = timelines
    recording, segments = timeline.with_frames()
    labels = {label: index for index, label in enumerate(filter(None, timeline.labels))}
    flags = np.zeros((len(recording), len(labels)), np.uint8)
    for segment in segments:
        if segment.label in labels:
            flags[segment.start : segment.stop, labels[str(segment.label)]] = 1
    rows = ((frame, recording.seconds_at(frame), *row) for frame, row in enumerate(flags.tolist()))
    return table_text([("frame", "time_s", *map(guarded, labels))]) + table_text(rows)
