"""The first state of a review: from recordings alone, from labels, or from a model's answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.layout import Layout
from kinewarp.core.matching import commonest_layout, joint_layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import UNKNOWN, Segment
from kinewarp.core.typing import PathLike, Progress
from kinewarp.io.inspection import keep_matching, reading_notes
from kinewarp.io.labels import find_labels
from kinewarp.io.media_names import VIDEO_SUFFIXES
from kinewarp.io.options import ReadOptions
from kinewarp.io.pictures import read_options_for
from kinewarp.io.reading import Collection, Source, find_sources
from kinewarp.model.model import Model, load, train
from kinewarp.preprocess.gaps import missing_share
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.editor import checked_name, confirmed
from kinewarp.review.guesses import marks_of, outside_marks
from kinewarp.review.inheritance import START_FILE
from kinewarp.review.journal import is_review
from kinewarp.review.outputs import MODEL_FILE, TABLE_FILE, is_untouched
from kinewarp.review.recordings import (
    Recordings,
    fingerprint,
    origin_of,
    relative_path,
    store_of,
    with_assumed_rate,
)
from kinewarp.review.records import DELETED, NEW, PLACED, Mark, State, new_group, uncovered
from kinewarp.store.corpus import warn_of_skipped
from kinewarp.store.recordings import LazyRecording, metadata_of

_MOST_MISSED = 0.15  # of a recording's labelled time; a model's own errors come to about this

Tell = Callable[[str], None]
"""Is given each note on the reading."""


def first_state(
    folder: Path,
    inputs: Sequence[PathLike],
    read_options: Mapping[str, Any],
    labels: PathLike | None,
    model_path: PathLike | None,
    progress: Progress,
    tell: Tell = warn_of_skipped,
) -> State:
    """Read the recordings. ``labels`` are confirmed, and a model's answers fill the rest.

    A folder that has a table and a model, but no record, starts from those.
    """
    is_from_outputs = has_outputs(folder) and not is_review(folder)
    if not inputs:
        cause = "does not say where its recordings are" if is_from_outputs else "holds no review"
        raise KinewarpError(
            f"{folder}: {cause}. Give the recordings once with --recordings (recordings=), and "
            "with their reading options, such as --fps."
        )
    start = folder / MODEL_FILE if is_from_outputs else model_path
    model = load(start) if start else None
    options = ReadOptions(**read_options)
    options = read_options_for(model.layout, options) if model else options
    collection = sources_outside(folder, inputs)
    read_into(collection, folder, options, model.layout if model else None, progress, tell)
    state = blank_state(folder, collection, asdict(options))
    starts = {
        relative_path(Path(each), folder): fingerprint(Path(each))
        for each in filter(None, (labels, model_path))
    }
    state = replace(state, passed_over={**state.passed_over, **starts})
    if is_from_outputs and model:
        return _from_outputs(state, find_labels(collection, folder / TABLE_FILE)[0], model, folder)
    if labels:
        given = dict(enumerate(find_labels(collection, labels)[0]))
        state = with_segments(state, given, are_checked=True)
        with suppress(KinewarpError):  # labels that cannot be learned from can still be edited
            state = _with_checked_gaps(state, collection.recordings, progress)
    if model:
        state = _with_inheritance(state, list(map(str, model.labels)))
        model.save(folder / START_FILE)
        found = {}
        for index, recording in enumerate(collection.recordings):
            progress("Labelling", index, len(collection.recordings))
            found[index] = model.spot(with_assumed_rate(recording))
        state = with_segments(state, found)
    return replace(state, fitted_at=-1) if labels and not model else state


def has_outputs(folder: Path) -> bool:
    """Whether a folder has the table and the model that ``discover`` writes."""
    return all((folder / name).is_file() for name in (TABLE_FILE, MODEL_FILE))


def sources_outside(folder: Path, inputs: Iterable[PathLike]) -> Collection:
    """``find_sources``, without the files in a review's folder that lies among the inputs."""
    collection, inside = find_sources(inputs), folder.resolve()
    shown = {path for path in collection.passed_over if path.suffix.lower() in VIDEO_SUFFIXES}
    collection.passed_over = [path for path in collection.passed_over if path not in shown]
    if not any(root.resolve().is_relative_to(inside) for root in collection.roots):
        sources, others = collection.sources, collection.passed_over
        collection.sources = [s for s in sources if not s.path.resolve().is_relative_to(inside)]
        collection.passed_over = [p for p in others if not p.resolve().is_relative_to(inside)]
    return collection


def read_into(
    collection: Collection,
    folder: Path,
    options: ReadOptions,
    layout: Layout | None,
    progress: Progress,
    tell: Tell,
) -> None:
    """Read a collection's sources into a review's cache, and keep those that fit together."""
    store, missing = store_of(folder), {}

    def member(source: Source, number: int) -> Any:
        return store.read(source, options)[number]

    for done, source in enumerate(collection.sources):
        progress("Reading", done, len(collection.sources))
        outcomes = list(store.read(source, options))
        for number, each in enumerate(outcomes):
            if isinstance(each, Recording):
                missing[each.name] = missing_share(each)[0]
                outcomes[number] = LazyRecording(
                    metadata_of(each), len(each), partial(member, source, number)
                )
        collection.add(source, outcomes)
    if not collection.recordings:
        raise collection.nothing_usable()
    keep_matching(collection, layout or commonest_layout(each.layout for each in collection))
    for note in reading_notes(collection, [missing[each.name] for each in collection]):
        tell(note)


def blank_state(folder: Path, collection: Collection, read_options: Mapping[str, Any]) -> State:
    """A review of a collection, with no segments."""
    paths = collection.paths
    origins = [origin_of(each, paths[each.name], folder, read_options) for each in collection]
    unused = {source.path for source in collection.sources} - {paths[r.name] for r in collection}
    return State(
        some_of((root.resolve().name for root in collection.roots), 3),
        list(joint_layout(each.layout for each in collection).channels),
        {"method": "default", "seed": 0},
        origins,
        inputs=[relative_path(root, folder) for root in collection.roots],
        passed_over={relative_path(path, folder): fingerprint(path) for path in sorted(unused)},
    )


def with_segments(
    state: State, segments: Mapping[int, Sequence[Segment]], *, are_checked: bool = False
) -> State:
    """Add the segments of some recordings, as drafts, wherever there is no mark yet.

    If they ``are_checked``, those with no score below 1 are a person's, and so confirmed.
    """
    labels = (each.label for some in segments.values() for each in some)
    names = [str(label) for label in dict.fromkeys(labels) if label not in (None, UNKNOWN)]
    state = with_groups(state, names, named=are_checked)
    by_name = {group.name.casefold(): group.id for group in state.groups.values()}
    numbers = {name: by_name[checked_name(name).casefold()] for name in names}
    marks, ids = dict(state.marks), count(state.next_id)
    for index, some in segments.items():
        new = marks_of(some, index, numbers)
        if are_checked:
            _refuse_overlaps(state, new)
        for mark in outside_marks(new, state.by_recording[index]):
            if not are_checked or (mark.score or 1) < 1:
                mark = mark._replace(draft=mark.group)
            elif mark.group is None:
                mark = mark._replace(state=PLACED)
            else:
                mark = confirmed(mark, mark.group)
            number = next(ids)
            marks[number] = mark._replace(id=number, is_part=False)
    return state.with_marks(marks)


def _with_checked_gaps(state: State, recordings: Sequence[Recording], progress: Progress) -> State:
    """Make the gaps between imported labels background, where nothing seems to be left unmarked.

    That is so in a recording, or between its first and last marks, if a model trained on the
    labels finds little else there.
    """
    marked = {index: marks for index, marks in enumerate(state.by_recording) if marks}
    if not any(state.is_action(mark) for mark in state.live) or state.has_drafts:
        return state
    progress("Learning", 0, 1)
    sources = [with_assumed_rate(recordings[index]) for index in marked]
    model = train(sources, [some for some in state.segments() if some])
    marks, ids = dict(state.marks), count(state.next_id)
    for done, (source, (index, own)) in enumerate(zip(sources, marked.items(), strict=True)):
        progress("Checking the labels", done, len(marked))
        events = [Mark(NEW, index, each.start, each.stop) for each in model.spot(source)]
        for start, stop in _checked_gaps(own, list(outside_marks(events, own)), len(source)):
            number = next(ids)
            marks[number] = Mark(number, index, start, stop, state=DELETED)
    return state.with_marks(marks)


def _checked_gaps(marks: list[Mark], missed: list[Mark], frames: int) -> list[tuple[int, int]]:
    allowed = _MOST_MISSED * sum(mark.length for mark in marks)
    for span in (0, frames), (marks[0].start, marks[-1].stop):
        if sum(mark.shared_frames(*span) for mark in missed) <= allowed:
            return [gap for gap in uncovered(marks, *span) if gap[1] - gap[0] >= FEWEST_FRAMES]
    return []


def _refuse_overlaps(state: State, marks: list[Mark]) -> None:
    """Raise if labels overlap by over a quarter. Less comes of rounding, and is trimmed."""
    for number, (mark, later) in enumerate(pairwise(marks)):
        if mark.stop - later.start > min(mark.length, later.length) / 4:
            raise KinewarpError(
                f"{state.recordings[mark.recording].name}: the labels {state.label_of(mark)} and "
                f"{state.label_of(later)} overlap at frame {later.start}, and the studio gives a "
                "frame one label. Choose one tier or subject with --labels FILE#NAME."
            )
        marks[number] = mark._replace(stop=min(mark.stop, later.start))


def with_groups(state: State, names: Iterable[str], *, named: bool) -> State:
    """Add the groups that a state lacks."""
    groups = dict(state.groups)
    for name in map(checked_name, names):
        if name.casefold() not in {group.name.casefold() for group in groups.values()}:
            group = new_group(groups, name, named=named)
            groups[group.id] = group
    return replace(state, groups=groups)


def _with_inheritance(state: State, labels: Sequence[str]) -> State:
    """Give each of a starting model's labels a group, which inherits its examples."""
    groups = dict(with_groups(state, labels, named=True).groups)
    for number, group in groups.items():
        own = (each for each in labels if checked_name(each).casefold() == group.name.casefold())
        groups[number] = group._replace(inherits=tuple(own))
    return replace(state, groups=groups)


def _from_outputs(state: State, segments: list[list[Segment]], model: Model, folder: Path) -> State:
    """Start from discover's files. If the table was edited, labels unlike the model's are kept."""
    state = with_groups(state, map(str, model.labels), named=False)
    state = with_segments(state, dict(enumerate(segments)))
    if is_untouched(folder / TABLE_FILE):
        return state
    recordings, marks = Recordings(folder, state), dict(state.marks)
    for some in state.by_recording:
        some = [mark for mark in some if mark.group is not None and mark.length >= FEWEST_FRAMES]
        answers = model.scores(list(map(recordings.clip, some))).argmax(axis=1) if some else []
        for mark, answer in zip(some, answers, strict=True):
            if str(model.labels[answer]) != state.label_of(mark):
                marks[mark.id] = confirmed(mark, mark.group)
    return state.with_marks(marks)
