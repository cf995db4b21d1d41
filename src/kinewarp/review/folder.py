"""Writing a discovery's folder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import reduce
from pathlib import Path
from typing import Any

from kinewarp.core.layout import layout_of, match_channels
from kinewarp.core.matching import shared_layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import UNKNOWN, Segment
from kinewarp.core.typing import PathLike, Progress, no_progress
from kinewarp.discovery.discover import Discovery
from kinewarp.io.output import check_replaceable
from kinewarp.io.segment_table import write_segments
from kinewarp.model.methods import name_of
from kinewarp.model.model import Model
from kinewarp.report.page import write_report
from kinewarp.review import rediscovery
from kinewarp.review.file_format import JOURNAL_FILE, STATE_FILE
from kinewarp.review.outputs import (
    MODEL_FILE,
    REPORT_FILE,
    TABLE_FILE,
    is_untouched,
    keep_a_copy,
    trained_model,
    write_table,
)
from kinewarp.review.records import GUESSED, Group, Mark, Origin, State
from kinewarp.review.shelf import Shelf, origin_of
from kinewarp.review.store import Store, write_state

_NOT_THE_REVIEW = (
    "This page does not follow the studio. Names and corrections made there are in "
    f"{TABLE_FILE} and {MODEL_FILE}, and their counts on the studio's Results page."
)


def is_review(folder: Path) -> bool:
    return (folder / STATE_FILE).exists() or (folder / JOURNAL_FILE).exists()


def check_folder(folder: PathLike, *, force: bool = False) -> None:
    """Raise now whatever would stop ``write_discovery`` after the work."""
    for name in (TABLE_FILE, REPORT_FILE, MODEL_FILE):
        check_replaceable(Path(folder, name), force=force)
    if is_review(Path(folder)):
        Store(Path(folder))


def write_discovery(
    folder: PathLike,
    found: Discovery,
    paths: Mapping[str, Path],
    read_options: Mapping[str, Any] | None = None,
    *,
    title: str = "Recordings",
    notes: Sequence[str] = (),
    seed: int = 0,
    force: bool = False,
    progress: Progress = no_progress,
) -> State:
    """Write segments.csv, report.html, model.kw and the record that ``Review`` opens.

    A folder that has been reviewed keeps its recordings, groups and segments, whatever
    ``force`` says, and gains the new recordings.

    Args:
        paths: The file of each recording by its name, as in ``read_all(...).paths``.
        read_options: The options that the files were read with.
    """
    folder = Path(folder)
    check_folder(folder, force=force)
    origins = [
        origin_of(r, paths[r.name], folder, dict(read_options or {})) for r in found.recordings
    ]
    fresh = first_state(title, found.model, seed, origins, found.segments, found.examples)
    fresh = _with_shared_channels(fresh, found.recordings)
    if not is_review(folder):
        write_state(folder, fresh)
    store = Store(folder)
    with store.locked():
        old = store.state
        if old.is_reviewed:
            origins, places = rediscovery.placed_among(old, fresh, folder)
            state, brought = rediscovery.with_fresh_cuts(old, fresh, origins, places)
            taken = {
                number: place
                for number, place in enumerate(places)
                if origins[place].wishes == fresh.recordings[number].wishes
            }
            state = _with_shared_channels(state, [found.recordings[number] for number in taken])
            shelf = _shelved(folder, state, found, taken)
            state = rediscovery.labelled(state, brought, shelf, progress)
            model = trained_model(state, shelf, progress)
            store.start_from(state.begun_after(old))
            if not is_untouched(folder / TABLE_FILE):
                keep_a_copy(folder / TABLE_FILE)
            write_table(folder / TABLE_FILE, state, shelf, force=force)
        else:
            model = found.model
            _shelved(folder, fresh, found, {place: place for place in range(len(origins))})
            store.start_from(fresh.begun_after(old))
            write_segments(folder / TABLE_FILE, found.recordings, found.segments, force=force)
        model.save(folder / MODEL_FILE, force=force)
    progress("Drawing", 0, 1)
    notes = [_NOT_THE_REVIEW, *notes]
    write_report(folder / REPORT_FILE, found, title=title, notes=notes, force=force)
    return store.state


def _with_shared_channels(state: State, recordings: Sequence[Recording]) -> State:
    """Less the joints that some rig lacks."""
    layouts = {recording.layout: recording.name for recording in recordings}
    layout = reduce(shared_layout, layouts, layout_of(tuple(state.channels)))
    for given, name in layouts.items():
        match_channels(layout, given, name)
    return replace(state, channels=list(layout.channels))


def _shelved(folder: Path, state: State, found: Discovery, places: Mapping[int, int]) -> Shelf:
    """``places`` leads from the discovery's recordings to the review's."""
    shelf = Shelf(folder, state)
    for number, place in places.items():
        shelf.keep_outline(place, found.recordings[number], found.activity[number])
    return shelf


def first_state(
    title: str,
    model: Model,
    seed: int,
    origins: Sequence[Origin],
    segments_of_each: Sequence[Sequence[Segment]],
    names: Iterable[str] = (),
) -> State:
    """A state in which everything is the machine's guess. ``names`` gives the groups' order."""
    rows = [(place, segment) for place, some in enumerate(segments_of_each) for segment in some]
    labels = [str(segment.label) for _, segment in rows if segment.label not in (None, UNKNOWN)]
    numbers = {name: number for number, name in enumerate(dict.fromkeys([*names, *labels]))}
    marks = {}
    for number, (place, s) in enumerate(rows):
        group = numbers.get(str(s.label))
        score = None if s.score is None else round(min(max(s.score, 0), 1), 4)
        edges = int(s.start), int(s.stop)
        marks[number] = Mark(number, place, *edges, group, group, GUESSED, score, s.repetitions)
    training = {"method": name_of(model.method), "seed": seed, **asdict(model.method)}
    groups = {number: Group(number, name) for name, number in numbers.items()}
    return State(title, list(model.channels), training, list(origins), groups, marks)
