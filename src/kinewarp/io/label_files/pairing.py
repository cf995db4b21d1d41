"""Putting two label files side by side, without their recordings."""

from collections.abc import Sequence
from dataclasses import replace

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.core.labels import with_usual_spellings
from kinewarp.core.segments import Segment
from kinewarp.io.label_files.matching import by_own_name, check_raters, group_rows, with_units
from kinewarp.io.label_files.rows import Row

_Groups = list[list[Row]]


def paired_segments(
    found: Sequence[Row], truth: Sequence[Row], fps: float | None, sources: tuple[object, object]
) -> tuple[list[list[Segment]], list[list[Segment]]]:
    """Both sides' segments for each recording that either names.

    They are in frames if every row has frames or ``fps`` is given, and else in milliseconds.
    """
    if any(row.hints for row in truth) or not any(row.hints for row in found):
        ours, theirs = _matched_groups(found, truth)
    else:
        theirs, ours = _matched_groups(truth, found)
    both = " and ".join(map(str, sources))
    strangers = [mine[0].recording for mine, true in zip(ours, theirs, strict=True) if not true]
    if found and len(strangers) == sum(map(bool, ours)):
        names = some_of(by_own_name(truth), 2)
        raise KinewarpError(
            f"{both}: name no recording in common ({some_of(strangers, 2)} against {names}). "
            "Use the same names in both."
        )
    if strangers:
        warn(f"The truth has no rows for {some_of(strangers)}; their segments count as false.")
    if any(row.has_unit for row in (*found, *truth)):  # else the unit makes no difference
        ours, theirs = _in_known_units(ours, theirs, fps), _in_known_units(theirs, ours, fps)
    for groups, source in zip((ours, theirs), sources, strict=True):
        check_raters(groups, source)
    rows = [row for group in ours + theirs for row in group]
    in_frames = all(row.frames or fps for row in rows)
    if not in_frames and not all(row.seconds for row in rows):
        raise KinewarpError(f"{both}: one has only frames and the other only seconds. Give --fps.")

    def segment(row: Row) -> Segment:
        if in_frames and row.frames:
            return row.segment(*row.frames)
        start, stop = (round((fps or 1000) * edge) for edge in row.timed())
        return row.segment(start, max(stop, start + 1))

    segments = with_usual_spellings([list(map(segment, group)) for group in ours + theirs])
    return segments[: len(ours)], segments[len(ours) :]


def _matched_groups(first: Sequence[Row], second: Sequence[Row]) -> tuple[_Groups, _Groups]:
    """The second's rows are matched to the first's recordings, by names or else by hints."""
    firsts = by_own_name(first)
    if len(seconds := by_own_name(second)) > 1 and set(firsts) & set(seconds):
        second = [replace(row, hints=()) for rows in seconds.values() for row in rows]
    names = [(name, *rows[0].hints) for name, rows in firsts.items()]
    matched, strays = group_rows(second, names)
    others = list(by_own_name(strays).values())
    return [*firsts.values(), *[[] for _ in others]], matched + others


def _in_known_units(groups: _Groups, others: _Groups, fps: float | None) -> _Groups:
    """The other side's last label stands in for the length of the recording."""
    lengths: list[tuple[float | None, float | None]] = []
    for rows in others:
        frames = max((row.frames[1] for row in rows if row.frames and row.has_unit), default=0)
        seconds = max((row.seconds[1] for row in rows if row.seconds), default=0)
        seconds = seconds or (frames / fps if fps else 0)
        # Labels may go on for a while after the other side's last, but not several times as long.
        lengths.append((frames or 1, 3 * seconds) if rows else (1, float("inf")))
    return with_units(groups, lengths)
