"""Several people or animals in one table: side by side in columns, or a row each."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from kinewarp.core.labels import usual_spellings
from kinewarp.core.layout import FEWEST_JOINTS
from kinewarp.core.roles import Role, label_text
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.confidence import ConfidenceMask
from kinewarp.core.table.dates import seconds_of
from kinewarp.core.table.points import points_of, positions
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_axis, words_of
from kinewarp.io.bodies import choose_bodies, choose_body, follow_bodies
from kinewarp.io.options import ReadOptions

_ANIMALS = "individual|animal|mouse|rat|fish|fly|track"
_NO_OWNER = "(?!(?:left|right|l|r|world|image|pixel|raw|smooth|filtered)[\\W_])"
# How a column's name gives its body, and what a body must have if the pattern is to count.
_POINT, _TWO_POINTS, _HEAD = "a point", "two points", "a head"
_OWNERS = {
    re.compile(pattern, re.IGNORECASE): needs
    for pattern, needs in {
        rf"^((?:{_ANIMALS})[ _]?\d+)[ _./:]": _POINT,
        rf"^{_NO_OWNER}([^:/(\[]+)[:/]\s*(?=\w)": _TWO_POINTS,
        r"^((?:person|body|skeleton|player|subject|p)[ _]?\d+)[ _.]": _TWO_POINTS,
        rf"^{_NO_OWNER}([^\W_]+)[_ .](?=\w)": _HEAD,  # resident_nose_x
        r"[_ ](\d{1,2})(?=[_ .][a-z]+$)": _HEAD,  # SimBA's Nose_1_x
    }.items()
}
_HEADS = {"nose", "snout", "head"}
_TRACKS = ("track", "body", "skeleton", "individual", "instance", "identity", "particle")
_BODIES = (*_TRACKS, *_ANIMALS.split("|"), "person", "player", "user", "subject", "actor")
_OF_A_BODY = (Role.CHANNEL, Role.CONFIDENCE)
_MOST_SORTED = 12  # bodies; more runs of ids are taken for clips
_MOST_LAG = 12  # rows
_SAMPLE = 5000  # rows, in which to count how often a body is seen


def with_bodies_named(table: Table, read_options: ReadOptions) -> Table:
    """Name the columns of bodies that stand side by side 'ann/nose.x', and drop those not kept."""
    pattern, points = _owners_of(table)
    if pattern is None:
        return table
    sample = table.take(np.arange(0, len(table), len(table) // _SAMPLE + 1))
    masked = ConfidenceMask(sample, read_options.confidence)(sample).columns
    values = {column: each.values for column, each in zip(table.columns, masked, strict=True)}
    seen = [np.nan_to_num([values[x] for x in own]).any(axis=0).sum() for own in points.values()]
    indices, notes = choose_bodies(list(points), seen, read_options.body, table.source)
    kept = [list(points)[index] for index in indices]
    columns = []
    for column in table.columns:
        found = pattern.search(column.name)
        if not found or found[1] not in points:
            columns.append(column)
        elif found[1] in kept:
            bare = replace(column, name=pattern.sub("", column.name, count=1))
            columns.append(_of_body(found[1], bare) if len(kept) > 1 else bare)
    return table.with_columns(columns, *(note for note in notes if note not in table.notes))


def bodies_to_columns(table: Table, read_options: ReadOptions) -> Table:
    """One row for each frame, if there is one for each body. A body without a row is a gap."""
    wanted = read_options.body
    columns = [column for column in table.columns if is_body_column(column)]
    ids = next((column for column in columns if _tells_apart(column, wanted)), None)
    points = points_of(table)
    ids = ids or next(
        (column for column in columns if points and _is_sorted_by(column, table)), None
    )
    frame = frame_column(table) if points and (ids or len(points) >= FEWEST_JOINTS) else None
    if frame is None:
        if wanted and ids is None and _owners_of(table)[0] is None:  # refuse any but the one body
            ids = next((column for column in columns[-1:] if len(column.codes[1]) == 1), None)
        return _rows_of_one_body(table, ids, wanted)
    masked = points_of(ConfidenceMask(table, read_options.confidence)(table))
    row_frames, tracks = frame_of_each_row(frame), positions(masked)
    tracks[~tracks.any(axis=2)] = np.nan  # Kinect's empty slots
    if ids is None and not _are_apart(tracks, row_frames):
        return table
    # The number of a hand is only the order in which it was found.
    is_named = ids is not None and "hand" not in words_of(ids.name)
    texts = np.array(ids.codes[1])[ids.codes[0]] if ids and is_named else None
    bodies, notes = follow_bodies(tracks, row_frames, texts, wanted, table.source)
    chosen = np.full((len(bodies), row_frames.max() + 1), -1)
    for own, rows in zip(chosen, bodies.values(), strict=True):
        own[row_frames[rows]] = rows
    table = table.with_role([ids] if ids else [], Role.IDENTIFIER)
    firsts = np.unique(row_frames, return_index=True)[1]
    leading = chosen[(chosen >= 0).argmax(axis=0), np.arange(len(firsts))]
    shared = [
        column.at(firsts if column.role in (Role.TIME, Role.FRAME) else leading)
        for column in table.columns
        if column.role not in _OF_A_BODY
    ]
    wide = [
        _of_body(body, column.at(rows)) if len(bodies) > 1 else column.at(rows)
        for body, rows in zip(bodies, chosen, strict=True)
        for column in table.having(*_OF_A_BODY)
    ]
    lines = None if table.lines is None else table.lines[firsts]
    return replace(table.with_columns(shared + wide, *notes), lines=lines)


def with_one_spelling(table: Table) -> Table:
    """The table with one spelling for the names of bodies that differ only in letter case."""
    changes = {}
    for column in table.columns:
        if not column.is_numeric and is_body_column(column):
            codes, names = column.codes
            if len({name.casefold() for name in names}) < len(names):
                usual = usual_spellings(names[code] for code in codes.tolist())
                changes[column] = replace(
                    column, values=np.array([usual[n] for n in names], object)[codes]
                )
    return table.with_replaced(changes)


def is_body_column(column: Column) -> bool:
    """Whether a column's name says that it tells people, animals or hands apart."""
    words = words_of(column.name)
    if words[:1] == ["hand"] and set(words[1:]) <= {"id", "idx", "index", "no", "num", "number"}:
        return column.is_numeric and bool(np.isin(column.values[:100], range(5)).all())
    is_id = column.role in (Role.SUBJECT, Role.IDENTIFIER)
    return is_id and (words == ["id"] or "".join(words).startswith((*_BODIES, "device", "hand")))


def frame_column(table: Table) -> Column | None:
    """The column of frame numbers or times that several rows share."""
    for column in [*table.having(Role.FRAME), *table.having(Role.TIME)]:
        values = column.values
        if column.is_numeric and (values[1:] > values[:-1]).all():
            if "frame" in words_of(column.name):
                return None
        elif not {"index", "idx"} >= set(words_of(column.name)):
            is_own = not column.is_numeric and len(set(opening := values[:10_000])) == len(opening)
            if not is_own and _is_shared(column):
                return column
    return None


def frame_of_each_row(frame: Column) -> Array:
    """Each row's frame, counted from 0 in order of time."""
    if frame.is_numeric and (frame.values[1:] >= frame.values[:-1]).all():
        edges = np.flatnonzero(np.r_[True, frame.values[1:] > frame.values[:-1], True])
        return np.arange(len(edges) - 1, dtype=np.int32).repeat(np.diff(edges))
    if frame.values.dtype.kind != "O":
        return np.unique(frame.values, return_inverse=True)[1]
    if frame.role == Role.TIME and np.isfinite(seconds := seconds_of(frame)[0]).all():
        return np.unique(seconds, return_inverse=True)[1]
    return frame.codes[0]


def _is_shared(frame: Column) -> bool:
    """Whether a column has several values, and some rows share one."""
    return any(0 < frame_of_each_row(c).max() < len(c.values) - 1 for c in (frame.head, frame))


def _owners_of(table: Table) -> tuple[re.Pattern[str] | None, dict[str, list[Column]]]:
    """The pattern that finds several bodies in the names, and each body's x columns."""
    firsts = [point.axes[0] for point in points_of(table)]
    for pattern, needs in _OWNERS.items():
        points = defaultdict(list)
        for column in firsts:
            if found := pattern.search(column.name):
                points[found[1]].append(column)
        bodies = {
            owner: own
            for owner, own in points.items()
            for parts in [(split_axis(pattern.sub("", c.name, count=1))[0] for c in own)]
            if needs != _HEAD or any(len(words) == 1 and words[0] in _HEADS for words in parts)
        }
        if len(bodies) > 1 and (needs == _POINT or max(map(len, bodies.values())) > 1):
            return pattern, bodies
    return None, {}


def _of_body(body: str, column: Column) -> Column:
    """A column with its body's name in front. A bare x belongs to the body's centre."""
    words, axis = split_axis(column.name)
    is_bare = (axis and not words) or (
        column.role == Role.CONFIDENCE and len(words_of(column.name)) == 1
    )
    return replace(column, name=f"{body}/{'centre.' * bool(is_bare)}{column.name}")


def _rows_of_one_body(table: Table, ids: Column | None, wanted: str | None) -> Table:
    """The rows of one body, where no frame numbers or points put several side by side."""
    if ids is None or wanted == "all" or not (wanted or _interleaves(ids)):
        return table
    codes, names = ids.codes
    index, notes = choose_body(
        list(map(label_text, names)), np.bincount(codes), wanted, table.source
    )
    return table.take(np.flatnonzero(codes == index)).with_notes(*notes)


def _interleaves(ids: Column) -> bool:
    return _tells_apart(ids, None) and 4 * len(ids.starts()) > len(ids.values)


def _tells_apart(column: Column, wanted: str | None) -> bool:
    """Whether ids are several bodies. Subjects that only follow one another are takes."""
    if 2 * len(column.head.codes[1]) > len(column.head.values):
        return False
    distinct = len(column.codes[1])
    is_track = "".join(words_of(column.name)).startswith(_TRACKS)
    return distinct > 1 and (len(column.starts()) > distinct + 1 or is_track or bool(wanted))


def _is_sorted_by(ids: Column, table: Table) -> bool:
    """Whether a tracker's table has one body's rows after another's, over the same frames.

    Clips that follow one another have labels, or are many, or end at different frames.
    """
    frame = frame_column(table)
    if ids.role != Role.IDENTIFIER or table.having(Role.LABEL) or not frame:
        return False
    if frame.role != Role.FRAME or not frame.is_numeric:  # takes have clocks that start again
        return False
    lasts = frame.values[np.asarray(ids.starts()) - 1]
    return 1 < len(lasts) <= _MOST_SORTED and bool(np.median(lasts) > 0.95 * lasts.max())


def _are_apart(tracks: Array, row_frames: Array) -> bool:
    """Whether rows of one frame are different bodies, rather than one with a coarse clock."""
    rows = np.flatnonzero(row_frames[1:] == row_frames[:-1])[:1000]
    if not len(rows):
        return False
    # A body is far from the next row's, and near its own in a later row.
    later = (np.minimum(rows + lag, len(tracks) - 1) for lag in range(1, _MOST_LAG))
    steps = [np.fmax.reduce(np.abs(tracks[each] - tracks[rows]), axis=(1, 2)) for each in later]
    sizes = np.fmax.reduce(tracks[rows], axis=1) - np.fmin.reduce(tracks[rows], axis=1)
    is_far = (steps[0] > 0.3 * sizes.max(axis=1)) & (steps[0] > 3 * np.fmin.reduce(steps[1:]))
    return bool(is_far.mean() > 0.5)
