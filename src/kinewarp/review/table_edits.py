"""Importing the corrections that a person made to segments.csv in a spreadsheet."""

from kinewarp.core.errors import KinewarpError
from kinewarp.core.segments import UNKNOWN, Segment
from kinewarp.io.output import write_file
from kinewarp.io.segment_table import format_segments, read_segments
from kinewarp.review.editor import Editor, confirmed, deleted
from kinewarp.review.journal import Journal
from kinewarp.review.outputs import TABLE_FILE, is_untouched, keep_a_copy
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import NEW, PLACED, Change, Mark, State


def import_table_edits(journal: Journal, recordings: Recordings, *, insist: bool = False) -> None:
    """If the table was edited, keep a copy, and make its differences one edit.

    A table that cannot be read, or that may be older than an edit in the studio, is not taken
    over. It is left alone or, with ``insist``, copied so that it can be replaced.
    """
    path = journal.folder / TABLE_FILE
    if is_untouched(path):
        return
    clocks = recordings.all_lazy()
    with journal.locked():
        try:
            change = _corrections(journal.state, read_segments(path, clocks))
            remark = _conflict(change, journal)
        except KinewarpError as error:
            change, remark = Change(""), f"It was not taken over. {error}"
        if remark and not insist:
            return
        own = format_segments(clocks, journal.state.segments()).encode(errors="backslashreplace")
        if path.read_bytes().splitlines() != own.splitlines():
            keep_a_copy(path, remark)
        if not remark:
            journal.edit(lambda _: change)
        write_file(path, path.read_bytes(), kind="segments", force=True)  # it may now be replaced


def _corrections(state: State, segments_of_each: list[list[Segment]]) -> Change:
    editor, changed = Editor(state), []
    for index, (segments, own) in enumerate(zip(segments_of_each, state.segments(), strict=True)):
        left = {(each.start, each.stop): each.label for each in own}
        for each in segments:
            name = None if each.label in (None, UNKNOWN) else str(each.label)
            is_new = (each.start, each.stop) not in left
            if name not in (None, left.pop((each.start, each.stop), None)) or is_new:
                changed.append((Mark(NEW, index, each.start, each.stop, state=PLACED), name))
        for mark in (mark for edges in left for mark in editor.marks_in(index, *edges)):
            if mark.is_live:
                editor.set(deleted(mark))
    for mark, name in changed:
        mark = editor.mark_at(mark.stretch) or mark
        mark = confirmed(mark, editor.group_called(name).id) if name else mark
        editor.place(mark, overwrite=True)
    return editor.change(f"Take over the corrections in {TABLE_FILE}")


def _conflict(change: Change, journal: Journal) -> str:
    """A message if the table contradicts an edit in the studio, and so may be older than it."""
    edited = set[int | str]().union(*(each.subjects for each in journal.undoable))
    if edited & change.subjects:
        return "It goes against edits made in the studio, so it was not taken over."
    return ""
