"""What a review gives: its model, and the table and model file that lie in its folder."""

import warnings
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from kinewarp.core.errors import KinewarpError, KinewarpWarning
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Progress
from kinewarp.io.exporting import export_download
from kinewarp.io.label_files.timeline import timelines_of
from kinewarp.io.output import check_replaceable, write_file
from kinewarp.io.segment_table import write_segments
from kinewarp.model.model import Model, train
from kinewarp.review.records import CONFIRMED, Mark, State
from kinewarp.review.shelf import Shelf
from kinewarp.review.similarity import spread_over_groups

TABLE_FILE, REPORT_FILE, MODEL_FILE = "segments.csv", "report.html", "model.kw"

_MOST_GUESSES = 700
_MOST_CONTEXT = 16
_MOST_WHOLE_VALUES = 20_000_000
_MOST_CLIP_VALUES = 100_000_000


def is_untouched(path: Path) -> bool:
    try:
        check_replaceable(path)
    except KinewarpError:
        return False
    return True


def replaceable(path: Path) -> Path:
    if not is_untouched(path):
        raise KinewarpError(
            f"{path}: was edited or written elsewhere, so it is left alone and lacks the latest "
            "edits. Move it away, and the next edit writes a new one."
        )
    return path


def keep_a_copy(path: Path) -> None:
    """A person's table may hold more than a review does, such as a column of remarks."""
    copies = (path.with_stem(f"{path.stem}-by-hand-{number}") for number in count(1))
    write_file(copy := next(each for each in copies if not each.exists()), path.read_bytes())
    message = f"{path}: was edited by hand. That version is kept as {copy.name}."
    warnings.warn(message, KinewarpWarning, stacklevel=2)


def write_table(path: Path, state: State, shelf: Shelf, *, force: bool = False) -> None:
    outlines = [shelf.outline(place) for place in range(len(state.recordings))]
    write_segments(path, outlines, state.segments(), force=force)


def exported(name: str, state: State, shelf: Shelf) -> tuple[str, bytes]:
    places = range(len(state.recordings))
    size = sum(origin.frames for origin in state.recordings) * len(state.channels)
    if name == "clips" and size > _MOST_CLIP_VALUES:
        raise KinewarpError(
            "These clips are too many for one download. Write them with: kinewarp convert "
            f"RECORDINGS --labels {shelf.folder / TABLE_FILE} --to clips -o FOLDER"
        )
    recordings = [_in_memory(shelf, n) if name == "clips" else shelf.outline(n) for n in places]
    paths = {state.recordings[place].name: shelf.path(place) for place in places}
    return export_download(name, timelines_of(recordings, state.segments(), paths))


def trained_model(state: State, shelf: Shelf, progress: Progress) -> Model:
    """Learn from every confirmed segment, and from the guesses or an even sample of them.

    The recordings, or in a large review some of them, teach the background and the order.
    """
    marks = readable([mark for mark in state.live if mark.group is not None], shelf, progress)
    if not marks:
        raise KinewarpError("No segment has a label, so there is nothing to learn. Label some.")
    progress("Training", 0, 1)
    guesses = [mark for mark in marks if mark.is_open]
    places = sorted({mark.recording for mark in marks})
    size = sum(state.recordings[place].frames for place in places) * len(state.channels)
    segments = state.segments()
    if len(guesses) <= _MOST_GUESSES and size <= _MOST_WHOLE_VALUES:
        labelled = [
            [each for each in segments[place] if each.label is not None] for place in places
        ]
        return train([_in_memory(shelf, place) for place in places], labelled, **state.training)
    chosen = [mark for mark in marks if mark.state == CONFIRMED]
    chosen = sorted(chosen + spread_over_groups(guesses, _MOST_GUESSES), key=lambda m: m.recording)
    labels = [str(state.label_of(mark)) for mark in chosen]
    context = [
        (shelf.recording(place), segments[place])
        for place in places[:: len(places) // _MOST_CONTEXT + 1]
    ]
    return train([shelf.clip(mark) for mark in chosen], labels, context=context, **state.training)


def readable(marks: Sequence[Mark], shelf: Shelf, progress: Progress) -> list[Mark]:
    """The marks whose recordings can still be read. The others are warned of."""
    places, lost = sorted({mark.recording for mark in marks}), set[int]()
    for done, place in enumerate(places):
        progress("Opening recordings", done, len(places))
        try:
            shelf.recording(place)
        except KinewarpError as error:
            if len(lost) + 1 == len(places):
                raise
            warnings.warn(f"Left out {error}", KinewarpWarning, stacklevel=2)
            lost.add(place)
    return [mark for mark in marks if mark.recording not in lost]


def _in_memory(shelf: Shelf, place: int) -> Recording:
    """A mapped file stays open, and a process may only have so many."""
    recording = shelf.recording(place)
    return recording.replace(values=recording.values.copy())
