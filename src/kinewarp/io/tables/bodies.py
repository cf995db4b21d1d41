"""Several people or animals in one table: side by side in columns, or a row each."""

import re
from dataclasses import replace

import numpy as np

from kinewarp.core.layout import FEWEST_JOINTS
from kinewarp.core.roles import Role, label_text
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.dates import seconds_of
from kinewarp.core.table.points import points_of, positions
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import words_of
from kinewarp.io.bodies import choose_bodies, choose_body, follow_bodies

_PREFIX = re.compile(
    r"(?!(?:left|right|l|r)[:/])([^:/(\[]+)[:/]\s*(?=\w)"
    r"|((?:person|body|skeleton|player|individual|animal|mouse|subject|track|p)[ _]?\d+)[ _.]",
    re.IGNORECASE,
)
_TRACKS = {"track", "tracking", "body", "skeleton", "individual", "individuals", "instance"}
_BODIES = _TRACKS | {"person", "player", "animal", "user", "subject", "actor", "device", "hand"}
_MOST_LAG = 12
_MOST_SKIPPED = 20  # frames without a row, for each with one


def with_bodies_named(table: Table, wish: str | None) -> Table:
    """Name the columns of bodies that stand side by side 'ann/nose.x', and drop those not kept."""
    owners = {column: found for column in table.columns if (found := _PREFIX.match(column.name))}
    seen: dict[str, Array] = {}
    for point in points_of(table) if owners else ():
        if found := owners.get(point.axes[0]):
            is_seen = np.nan_to_num(point.axes[0].values) != 0
            seen[found[1] or found[2]] = is_seen | seen.get(found[1] or found[2], False)
    if len(seen) < 2:
        return table
    places, notes = choose_bodies(list(seen), [s.sum() for s in seen.values()], wish, table.source)
    kept = [list(seen)[place] for place in places]
    columns = []
    for column in table.columns:
        found = owners.get(column)
        if not found or (owner := found[1] or found[2]) not in seen:
            columns.append(column)
        elif owner in kept:
            name = f"{owner}/" * (len(kept) > 1) + column.name[found.end() :]
            columns.append(replace(column, name=name))
    return table.with_columns(columns, *notes)


def one_of_the_rows(table: Table, wish: str | None) -> Table:
    """Keep one body's rows. Frames that show only others are gaps."""
    columns = [column for column in table.columns if is_body_column(column)]
    ids = next((column for column in columns if _tells_apart(column, wish)), None)
    points = points_of(table)
    frame = frame_column(table) if points and (ids or len(points) >= FEWEST_JOINTS) else None
    if frame is None:
        if wish and ids is None and columns and len(names := columns[-1].codes[1]) == 1:
            choose_body([label_text(names[0])], [1], wish, table.source)  # refuses any other
        if ids is None or not (wish or 4 * len(ids.starts()) > len(table)):
            return table
        codes, names = ids.codes
        index, notes = choose_body(
            list(map(label_text, names)), np.bincount(codes), wish, table.source
        )
        return table.take(np.flatnonzero(codes == index)).swap({}, *notes)
    moments, places = moments_of(frame), positions(points)
    places[~places.any(axis=2)] = np.nan  # Kinect's empty slots
    if ids is None and not _are_apart(places, moments):
        return table
    # The number of a hand is only the order in which it was found.
    texts = (
        None
        if ids is None or "hand" in words_of(ids.name)
        else np.array(ids.codes[1])[ids.codes[0]]
    )
    bodies, notes = follow_bodies(places, moments, texts, wish, table.source)
    rows = next(iter(bodies.values()))
    chosen = np.full(moments.max() + 1, -1)
    chosen[moments[rows]] = rows
    firsts = np.unique(moments, return_index=True)[1]
    columns = [c.at(firsts if c.role in (Role.TIME, Role.FRAME) else chosen) for c in table.columns]
    kept = table.take(firsts).with_columns(columns, *notes)
    return kept.recast([c for c in columns if ids and c.name == ids.name], Role.IDENTIFIER)


def with_skipped_frames(table: Table) -> Table:
    """A tracker writes no rows for a frame in which it finds nothing. That frame is a gap."""
    frames = [column.values for column in table.having(Role.FRAME) if column.is_numeric]
    if not frames or table.having(Role.TIME) or len(table) < 2 or not np.isfinite(frames[0]).all():
        return table
    steps = np.diff(frames[0])
    is_counted = steps.min() == 1 == np.median(steps) and not (steps % 1).any()
    if not is_counted or steps.mean() > _MOST_SKIPPED:
        return table
    rows = np.full(int(steps.sum()) + 1, -1)
    rows[(frames[0] - frames[0][0]).astype(int)] = np.arange(len(table))
    return table.take(rows)


def is_body_column(column: Column) -> bool:
    words = words_of(column.name)
    if words[:1] == ["hand"] and set(words[1:]) <= {"id", "idx", "index", "no", "num", "number"}:
        return column.is_numeric and bool(np.isin(column.values[:100], range(5)).all())
    is_id = column.role in (Role.SUBJECT, Role.IDENTIFIER)
    return is_id and (words == ["id"] or "".join(words).startswith(tuple(_BODIES)))


def frame_column(table: Table) -> Column | None:
    """The column of frame numbers or times that several rows share."""
    for column in [*table.having(Role.FRAME), *table.having(Role.TIME)]:
        values = column.values
        if column.is_numeric and (values[1:] > values[:-1]).all():
            if "frame" in words_of(column.name):
                return None
        elif not {"index", "idx"} >= set(words_of(column.name)):
            is_own = not column.is_numeric and len(set(opening := values[:10_000])) == len(opening)
            if not is_own and 0 < moments_of(column).max() < len(table) - 1:
                return column
    return None


def moments_of(frame: Column) -> Array:
    """Each row's frame, counted from 0 in order of time."""
    if frame.is_numeric and (frame.values[1:] >= frame.values[:-1]).all():
        return np.cumsum(np.concatenate([[False], frame.values[1:] > frame.values[:-1]]))
    if frame.values.dtype.kind != "O":
        return np.unique(frame.values, return_inverse=True)[1]
    if frame.role == Role.TIME and np.isfinite(seconds := seconds_of(frame)[0]).all():
        return np.unique(seconds, return_inverse=True)[1]
    return frame.codes[0]


def _tells_apart(column: Column, wish: str | None) -> bool:
    """Whether ids take turns. People who follow each other are sessions, unless they are tracks."""
    if 2 * len(column.opening.codes[1]) > len(column.opening.values):
        return False
    distinct = len(column.codes[1])
    is_track = "".join(words_of(column.name)).startswith(tuple(_TRACKS))
    return distinct > 1 and (len(column.starts()) > distinct + 1 or is_track or bool(wish))


def _are_apart(places: Array, moments: Array) -> bool:
    """Whether rows of one frame are different bodies, rather than one with a coarse clock."""
    rows = np.flatnonzero(moments[1:] == moments[:-1])[:1000]
    if not len(rows):
        return False
    # A body is far from the next row's, and near its own in a later row.
    later = (np.minimum(rows + lag, len(places) - 1) for lag in range(1, _MOST_LAG))
    steps = [np.fmax.reduce(np.abs(places[each] - places[rows]), axis=(1, 2)) for each in later]
    sizes = np.fmax.reduce(places[rows], axis=1) - np.fmin.reduce(places[rows], axis=1)
    is_far = (steps[0] > 0.3 * sizes.max(axis=1)) & (steps[0] > 3 * np.fmin.reduce(steps[1:]))
    return bool(is_far.mean() > 0.5)
