"""Taking over a folder that has a segments table but no record, and finding moved recordings."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import count, groupby
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import UNKNOWN, Segment
from kinewarp.core.typing import PathLike, Progress
from kinewarp.io.options import ReadOptions
from kinewarp.io.output import write_file
from kinewarp.io.pictures import read_options_for
from kinewarp.io.reading import find_sources, read_source
from kinewarp.io.segment_table import format_segments, read_segments
from kinewarp.model.clips import conform
from kinewarp.model.model import Model, load
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.folder import first_state, is_review
from kinewarp.review.outputs import (
    MODEL_FILE,
    REPORT_FILE,
    TABLE_FILE,
    is_untouched,
    keep_a_copy,
    replaceable,
)
from kinewarp.review.records import (
    CONFIRMED,
    DELETED,
    PLACED,
    Change,
    Group,
    Mark,
    Origin,
    State,
    next_id,
)
from kinewarp.review.shelf import Shelf, blank_like, origin_of, relative_path
from kinewarp.review.store import Store, write_state


def open_store(
    folder: Path,
    recordings: PathLike | Iterable[PathLike],
    read_options: dict[str, Any],
    progress: Progress,
) -> Store:
    inputs = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
    if is_review(folder):
        store = Store(folder)
        if inputs:
            _relocate(store, inputs)
        if read_options.get("fps"):
            _supply_rate(store, read_options["fps"])
        return store
    if not is_discovery(folder):
        raise KinewarpError(f"{folder}: holds no discovery. Make one with 'kinewarp discover'.")
    if not inputs:
        raise KinewarpError(
            f"{folder}: does not say where its recordings are. Give them once with --recordings, "
            "with the reading options that 'kinewarp discover' had, such as --fps."
        )
    _adopt(folder, inputs, read_options, progress)
    return Store(folder)


def is_discovery(folder: Path) -> bool:
    return is_review(folder) or all((folder / name).is_file() for name in (TABLE_FILE, MODEL_FILE))


def has_newcomers(folder: Path, inputs: Path) -> bool:
    """Whether files have arrived among the inputs since they were discovered into ``folder``."""
    report = folder / REPORT_FILE
    since = report.stat().st_mtime if report.exists() else 0
    known = {origin.path for origin in Store(folder).state.recordings}
    paths = (source.path for source in find_sources(inputs).sources)
    return any(
        relative_path(path, folder) not in known
        and not path.resolve().is_relative_to(folder.resolve())
        and max(path.stat().st_mtime, path.stat().st_ctime) > since
        for path in paths
    )


def ready_for_newcomers(folder: Path) -> dict[str, Any]:
    """Take over a corrected table, which would stop ``discover``, and give the reading options."""
    store = Store(folder)
    take_over_table(store, Shelf(folder, store.state))
    for name in (TABLE_FILE, MODEL_FILE):
        replaceable(folder / name)
    return store.state.recordings[-1].wishes


def _adopt(
    folder: Path, inputs: Iterable[PathLike], read_options: dict[str, Any], progress: Progress
) -> None:
    """Write the record of a folder that has only segments.csv and model.kw."""
    model = load(folder / MODEL_FILE)
    read_options = asdict(read_options_for(model.layout, ReadOptions(**read_options)))
    outlines, origins = [], []
    for recording, path in _recordings(inputs, read_options, progress):
        try:
            conform(recording[:2], model.layout)
        except KinewarpError:
            continue  # discovery skipped it too
        rate = {} if recording.fps else {"fps": model.examples[0].fps}
        origins.append(origin_of(recording.replace(**rate), path, folder, read_options | rate))
        outlines.append(blank_like(origins[-1], recording.times))
    if not origins:
        raise KinewarpError(
            f"{some_of(inputs)}: no recording has the channels of {folder / MODEL_FILE}. Give the "
            "recordings and the reading options that 'kinewarp discover' was given."
        )
    segments = read_segments(folder / TABLE_FILE, outlines)
    state = first_state(folder.resolve().name, model, 0, origins, segments, map(str, model.labels))
    if not is_untouched(folder / TABLE_FILE):
        state = _with_corrections_confirmed(state, Shelf(folder, state), model)
    write_state(folder, state.begun_after(state))


def _with_corrections_confirmed(state: State, shelf: Shelf, model: Model) -> State:
    """In an edited table, a label that the model would not give is a person's."""
    marks = dict(state.marks)
    for _, members in groupby(state.live, lambda mark: mark.recording):
        some = [m for m in members if m.group is not None and m.stop - m.start >= FEWEST_FRAMES]
        answers = model.recogniser([shelf.clip(mark) for mark in some])[0].argmax(axis=1)
        for mark, answer in zip(some, answers, strict=True):
            if str(model.labels[answer]) != state.label_of(mark):
                marks[mark.id] = mark._replace(state=CONFIRMED, score=1.0)
    return replace(state, marks=marks)


def _relocate(store: Store, inputs: Iterable[PathLike]) -> None:
    """Point the review at the files that now bear its recordings' names."""
    sources = {source.name: source.path for source in find_sources(inputs).sources}
    with store.locked():
        origins, found = list(store.state.recordings), 0
        for place, origin in enumerate(origins):
            if path := sources.get(origin.name.removesuffix(origin.member)):
                origins[place] = replace(origin, path=relative_path(path, store.folder))
                found += 1
        if not found:
            raise KinewarpError(
                f"{some_of(inputs)}: has none of this review's recordings. Give the folder that "
                f"holds {some_of((origin.name for origin in origins), 3)}."
            )
        store.start_from(replace(store.state, recordings=origins))


def _supply_rate(store: Store, fps: float) -> None:
    """Give a frame rate to the recordings that have none."""

    def timed(origin: Origin) -> Origin:
        read_options = origin.wishes | {"fps": fps}
        return replace(origin, fps=fps, seconds=origin.frames / fps, wishes=read_options)

    if not 0 < fps < math.inf:
        raise KinewarpError(f"The frame rate is {fps}. Give a number above 0.")
    with store.locked():
        origins = [each if each.fps else timed(each) for each in store.state.recordings]
        if origins != store.state.recordings:
            store.start_from(replace(store.state, recordings=origins))


def take_over_table(store: Store, shelf: Shelf) -> None:
    """Before the first edit, count what was corrected in segments.csv as a person's decisions.

    After that, a table that differs is left as it is: it may lack some of the edits.
    """
    path, is_fresh = store.folder / TABLE_FILE, store.state.revision == store.state.discovered_at
    if is_untouched(path):
        return
    outlines = [shelf.outline(place) for place in range(len(shelf.origins))]
    content, own = path.read_bytes(), format_segments(outlines, store.state.segments())
    if is_fresh:
        segments = read_segments(path, outlines)
        store.edit(lambda state: _corrections(state, segments))
    with suppress(KinewarpError):
        if is_fresh or not _corrections(store.state, read_segments(path, outlines)).marks:
            if content.splitlines() != own.encode(errors="backslashreplace").splitlines():
                keep_a_copy(path)
            write_file(path, content, force=True)  # it may now be replaced


def _corrections(state: State, segments_of_each: list[list[Segment]]) -> Change:
    left = {(mark.recording, mark.start, mark.stop): mark for mark in state.live}
    groups = {group.name: group for group in state.groups.values()}
    pairs: list[tuple[Mark | None, Mark | None]] = []
    numbers, group_numbers = count(next_id(state.marks)), count(next_id(state.groups))
    for place, segments in enumerate(segments_of_each):
        for segment in segments:
            old = left.pop((place, segment.start, segment.stop), None)
            name = None if segment.label in (None, UNKNOWN) else str(segment.label)
            if old and name in (None, state.label_of(old)):
                continue
            new = old or Mark(next(numbers), place, segment.start, segment.stop, state=PLACED)
            if name is not None:
                if name not in groups:
                    groups[name] = Group(next(group_numbers), name, True)
                new = new._replace(group=groups[name].id, state=CONFIRMED, score=1.0)
            pairs.append((old, new))
    pairs += [(mark, mark._replace(state=DELETED)) for mark in left.values()]
    made = [(None, group) for group in groups.values() if group.id not in state.groups]
    return Change(f"Take over the corrections in {TABLE_FILE}", pairs, made)


def _recordings(
    inputs: Iterable[PathLike], read_options: dict[str, Any], progress: Progress
) -> Iterator[tuple[Recording, Path]]:
    sources = find_sources(inputs).sources
    for done, source in enumerate(sources):
        progress("Reading", done, len(sources))
        for outcome in read_source(source, ReadOptions(**read_options)):
            if isinstance(outcome, Recording):
                yield outcome, source.path
