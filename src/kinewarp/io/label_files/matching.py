"""From a label file's rows to segments: which recording, which unit, which frames."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from statistics import median

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.io.label_files.rows import Row
from kinewarp.io.media_names import VIDEO_SUFFIXES, NameIndex, is_tracker_name, shared_folders

# A label may end this far past its recording, whichever is longer: programs count a video's
# frames differently, and a sensor's labels are often made on a slower video.
_SPARE_FRAMES, _SPARE_SECONDS = 2, 0.1
_FEWEST_FRAMES = 4  # nobody marks bouts that are usually shorter, so such numbers are seconds
_ROUNDING_SECONDS = 0.051  # a spreadsheet may have rounded the seconds to one decimal

_Names = tuple[str, tuple[str, ...]]
"""A row's recording and hints."""


def group_rows(
    rows: Sequence[Row], names: Sequence[Sequence[str]]
) -> tuple[list[list[Row]], list[Row]]:
    """The rows of each recording, and the rows that match none.

    Args:
        names: For each recording, the names that it goes by.
    """
    counts = Counter(name for some in names for name in set(some))
    known = [(name, n) for n, some in enumerate(names) for name in some if counts[name] == 1]
    name_index = NameIndex(name for name, _ in known)

    def match(row: Row) -> tuple[int, str] | None:
        """The recording's index, and the name by which the row found it."""
        choices = [
            (sorted({known[found][1] for found in name_index.matches(name)}), name)
            for name in row.hints or (row.recording,)
        ]
        if only := [(indices[0], name) for indices, name in choices if len(indices) == 1]:
            return only[0]
        if several := next((indices for indices, _ in choices if indices), None):
            raise KinewarpError(
                f"{row.location}: {row.recording!r} may mean any of "
                f"{some_of(names[index][0] for index in several)}. Give only one of those."
            )
        return None

    firsts = {(row.recording, row.hints): row for row in reversed(rows)}
    matches = {key: found for key, row in firsts.items() if (found := match(row))}
    indices = _in_the_right_folder(matches, names)
    if len(names) == 1 and 0 not in indices.values() and _may_take_all(rows, names[0][0]):
        return [[row for row in rows if not row.is_copy]], []
    groups: list[list[Row]] = [[] for _ in names]
    clocks: dict[tuple[str, int], tuple[str, ...]] = {}  # a recording takes each event once
    for row in rows:
        index = indices.get((row.recording, row.hints))
        if index is not None and clocks.setdefault((row.location, index), row.hints) == row.hints:
            groups[index].append(row)
    taken = {where for where, _ in clocks}
    return groups, [row for row in rows if not row.is_copy and row.location not in taken]


def _in_the_right_folder(
    matches: dict[_Names, tuple[int, str]], names: Sequence[Sequence[str]]
) -> dict[_Names, int]:
    """Of ``day1/take`` and ``day2/take``, a recording takes only the one that shares its folders.

    Other programs' paths may be another computer's, so one of those need not share any.
    """
    shared = {
        key: max(shared_folders(name, own) for own in names[index])
        for key, (index, name) in matches.items()
    }
    best: dict[int, int] = defaultdict(int)
    for key, (index, _) in matches.items():
        best[index] = max(best[index], shared[key])
    indices = {}
    for key, (index, name) in matches.items():
        depth = shared_folders(name, name)
        if (not depth or shared[key] == best[index]) if key[1] else shared[key] == depth:
            indices[key] = index
    return indices


def by_own_name(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The rows of each recording as the file names it, without the copies for other cameras."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if not row.is_copy:
            groups.setdefault(row.recording, []).append(row)
    return groups


def _may_take_all(rows: Sequence[Row], name: str) -> bool:
    """Whether a lone recording may take labels of another name, as a sensor's file often must."""
    rows = [row for row in rows if not row.is_copy]
    if len({row.recording for row in rows}) > 1 or any(r.is_named or not r.hints for r in rows):
        return False
    suffixes = {PurePath(hint).suffix.lower() for row in rows[:1] for hint in row.hints}
    return not (is_tracker_name(name) and suffixes & set(VIDEO_SUFFIXES))


def has_rival_raters(rows: Sequence[Row]) -> bool:
    """Whether two raters mark the same label at the same time, so that bouts would count twice."""
    latest: dict[object, Row] = {}
    for row in sorted(rows, key=lambda row: row.span):
        before = latest.setdefault((row.label, row.parts), row)
        if before.rater != row.rater and row.span[0] < before.span[1]:
            return True
        latest[row.label, row.parts] = max(before, row, key=lambda each: each.span[1])
    return False


def check_raters(groups: Sequence[Sequence[Row]], source: object) -> None:
    """Refuse bouts that two raters both marked, and tell of tiers that are taken together."""
    for rows in filter(has_rival_raters, groups):
        raters = sorted({row.rater for row in rows})
        raise KinewarpError(
            f"{source}: {some_of(raters)} mark the same bouts of {rows[0].recording}. "
            f"Choose one, as in '{source}#{raters[0]}'."
        )
    for rows in groups:
        values: dict[int, dict[str, None]] = defaultdict(dict)
        for choices in dict.fromkeys((row.rater, *row.parts) for row in rows):
            for column, value in enumerate(choices):
                values[column][value] = None
        asked = set(str(source).split("#"))
        unchosen = (list(some) for some in values.values() if len(some) > 1 and not {*some} < asked)
        if mixed := next(unchosen, None):
            named = list(filter(None, mixed))
            warn(
                f"{source}: took the labels of {some_of(name or 'no subject' for name in mixed)}. "
                f"For only one, give '{source}#{named[0]}'"
            )
            return


def with_units(
    groups: Sequence[Sequence[Row]], lengths: Sequence[tuple[float | None, float | None]]
) -> list[list[Row]]:
    """Decide whether whole numbers of no stated unit are seconds or frames.

    They are seconds if they all fit in their recordings as seconds, or are too short for frames.

    Args:
        lengths: Each recording's frames and seconds, as far as they are known.
    """
    unsure = [
        (row, *length)
        for rows, length in zip(groups, lengths, strict=True)
        for row in rows
        if not row.has_unit
    ]
    if not unsure:
        return [list(rows) for rows in groups]
    are_seconds = median(row.span[1] - row.span[0] for row, *_ in unsure) < _FEWEST_FRAMES or all(
        seconds and row.span[1] <= seconds + 1 for row, _, seconds in unsure
    )
    if not are_seconds and not all(frames for _, frames, _ in unsure):
        raise KinewarpError(
            f"{unsure[0][0].location}: the times are whole numbers, and may be seconds or frames. "
            "Head their columns start_s and stop_s, or start_frame and stop_frame; or give the "
            "recordings as INPUT, and this file as --labels."
        )
    if not are_seconds and any(seconds for *_, seconds in unsure):
        warn(f"{unsure[0][0].location}: times with no unit do not fit as seconds; read as frames.")

    def settled(row: Row, duration: float | None) -> Row:
        if row.has_unit or not are_seconds:
            return replace(row, has_unit=True)
        start, stop = row.span
        if duration and start < duration < stop <= duration + 1:  # rounded up to a whole second
            stop = duration
        return replace(row, frames=None, seconds=(start, stop), has_unit=True)

    pairs = zip(groups, lengths, strict=True)
    return [[settled(row, seconds) for row in rows] for rows, (_, seconds) in pairs]


def segments_in(recording: Recording, rows: Sequence[Row], *, trim: bool) -> list[Segment]:
    """The rows as segments of the recording's frames.

    One just past the end is clipped. One further past it is an error, unless ``trim`` is true.
    """
    segments, length = [], len(recording)
    spare = max(_SPARE_FRAMES, round(_SPARE_SECONDS * recording.rate))
    for row in rows:
        start, stop = _frames_of(row, recording)
        if stop > length + spare and not (trim or row.is_copy):  # a second camera may stop sooner
            stated = f"frame {stop:.0f}" if row.frames else f"{row.span[1]:g} s"
            lasts = f" ({recording.duration:g} s at {recording.fps:g} fps)" if recording.fps else ""
            raise KinewarpError(
                f"{row.location}: stops at {stated}, but {recording.name} has {length} frames"
                f"{lasts}. Check --fps and the unit of the labels' times. If the recording is only "
                "the first part of what was labelled, put #trim after the label file's name."
            )
        if start < length:
            segments.append(row.segment(start, min(stop, length)))
    return segments


def _frames_of(row: Row, recording: Recording) -> tuple[float, float]:
    if row.frames is None:
        start, stop = map(recording.frame_at, row.timed())
        return start, max(stop, start + (row.span[0] < row.span[1]))
    if row.seconds and recording.fps:
        margin = max(_ROUNDING_SECONDS, 1.5 / recording.rate)
        for frame, seconds in zip(map(round, row.frames), row.seconds, strict=True):
            # Around a pause in the clock, a boundary between frames has two times.
            early, late = recording.seconds_at_stop(frame) or 0, recording.seconds_at(frame) or 0
            if min(abs(seconds - early), abs(seconds - late)) > margin:
                raise KinewarpError(
                    f"{row.location}: its frames and its seconds disagree at {recording.fps:g} "
                    "fps. Empty the pair of columns that you did not edit, or check --fps."
                )
    return row.frames
