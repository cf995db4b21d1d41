"""Writing a discovery to a folder, which may already hold a review."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from kinewarp.core.typing import PathLike, Progress, no_progress
from kinewarp.discovery.discover import Discovery
from kinewarp.io.output import check_replaceable
from kinewarp.io.reading import Collection
from kinewarp.io.segment_table import write_segments
from kinewarp.model.methods import name_of
from kinewarp.report.page import write_report
from kinewarp.review.adding import with_new_recordings
from kinewarp.review.journal import Journal, is_review, write_state
from kinewarp.review.outputs import MODEL_FILE, REPORT_FILE, TABLE_FILE
from kinewarp.review.recordings import Recordings, given_options
from kinewarp.review.records import State
from kinewarp.review.review import Review
from kinewarp.review.starting import blank_state, with_groups, with_segments
from kinewarp.review.table_edits import import_table_edits


def check_folder(folder: PathLike, *, force: bool = False) -> None:
    """Raise now whatever would stop ``write_discovery`` after the work."""
    is_reviewed = _reviewed_state(Path(folder)) is not None
    check_replaceable(Path(folder, TABLE_FILE), kind="segments", force=force or is_reviewed)
    for name in (REPORT_FILE, MODEL_FILE):
        check_replaceable(Path(folder, name), force=force)


def read_options_in(folder: PathLike, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options for reading recordings that join a folder: its review's, and ``given``."""
    state = _reviewed_state(Path(folder))
    return (state.recordings[-1].read_options if state else {}) | given_options(given)


def write_discovery(
    folder: PathLike,
    found: Discovery,
    collection: Collection,
    read_options: Mapping[str, Any],
    *,
    notes: Sequence[str] = (),
    seed: int = 0,
    force: bool = False,
    progress: Progress = no_progress,
) -> State:
    """Write segments.csv, report.html, model.kw and the record that ``Review`` opens.

    A folder that has been reviewed keeps its recordings, groups and segments, whatever
    ``force`` says, and gains the new recordings.

    Args:
        collection: The discovery's recordings, with their files.
        read_options: The options that the files were read with.
    """
    folder, method = Path(folder), found.model.method
    check_folder(folder, force=force)
    fresh = with_discovery(blank_state(folder, collection, read_options), found)
    fresh = replace(fresh, training={"method": name_of(method), "seed": seed, **asdict(method)})
    if not is_review(folder):
        write_state(folder, fresh)
    journal = Journal(folder)
    with journal.locked():
        if journal.state.is_reviewed:
            import_table_edits(journal, Recordings(folder, journal.state), insist=True)
            journal.rewrite(
                lambda old: with_new_recordings(old, fresh, found.recordings, folder, progress)
            )
        else:
            journal.rewrite(lambda old: replace(fresh.in_place_of(old), saved_at=old.revision + 1))
            write_segments(folder / TABLE_FILE, found.recordings, found.segments, force=force)
            found.model.fit_spotter().save(folder / MODEL_FILE, force=force)
    if journal.state.is_reviewed:
        review = Review(folder, progress=progress)
        review.save(force=force)
        return review.state
    recordings = Recordings(folder, journal.state)
    for index, recording in enumerate(found.recordings):
        recordings.keep_clock(index, recording)
    progress("Drawing", 0, 1)
    write_report(folder / REPORT_FILE, found, title=fresh.title, notes=notes, force=force)
    return journal.state


def with_discovery(state: State, found: Discovery) -> State:
    """A blank state with a discovery's groups, and its segments as drafts."""
    state = with_groups(state, found.examples, named=False)
    return with_segments(state, dict(enumerate(found.segments)))


def _reviewed_state(folder: Path) -> State | None:
    state = Journal(folder).state if is_review(folder) else None
    return state if state and state.is_reviewed else None
