"""What ``train`` is given, checked and put in one form: recordings with marks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, groupby, pairwise
from statistics import median
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.annotations import Annotations, Mark, Source
from kinewarp.core.errors import KinewarpError, counted, some_of, warn
from kinewarp.core.labels import usual_spellings
from kinewarp.core.recording import Recording, as_recordings
from kinewarp.core.segments import UNKNOWN, Label, Segment
from kinewarp.preprocess.preprocessor import fingerprint

Clips: TypeAlias = Iterable[Recording | ArrayLike] | Recording
Labels: TypeAlias = Iterable[Label] | Iterable[Sequence[Segment]]
Context: TypeAlias = Sequence[tuple[Recording, Sequence[Segment]]]

_UNMARKED = {"auto": None, "background": True, "unknown": False}
_ROUNDING_FRAMES = 2  # an overlap this small comes from rounding seconds to frames
_TIER_SHARE = 0.1  # of a recording's marks: more that lie under another label are a second tier
_SLIP_RATIO = 5  # a one-frame mark is a slip where its label usually lasts this many frames


class Marked(NamedTuple):
    """A recording, and annotations that count its own frames."""

    recording: Recording
    annotations: Annotations


def marked_recordings(
    clips: Clips,
    labels: Labels,
    context: Context = (),
    unmarked: str = "auto",
    known: Sequence[Label] = (),
) -> list[Marked]:
    """The recordings that have any mark. The examples are numbered in the order given.

    Args:
        known: The labels that a model has already, whose spelling is kept.
    """
    if unmarked not in _UNMARKED:
        raise KinewarpError(f"unmarked is {unmarked!r}. Choose from {some_of(_UNMARKED)}.")
    recordings, numbers = as_recordings(clips), count()
    given = _segments(recordings, labels)
    spellings = _spellings([*given, *(segments for _, segments in context)], known)

    def mark(segment: Segment, recording: Recording, example: int | None) -> Mark:
        made = _mark(segment, recording, example)
        return replace(made, label=spellings[made.label]) if made.label in spellings else made

    pairs = [
        (recording, [mark(each, recording, next(numbers)) for each in segments])
        for recording, segments in zip(recordings, given, strict=True)
    ]
    _unlabel_slips(pairs)
    for recording, marks in pairs:
        resolved, clashes = _without_overlaps(marks)
        _report_clashes(clashes, len(marks), recording.name)
        marks[:] = resolved
    around = [(r, _without_overlaps([mark(s, r, None) for s in some])[0]) for r, some in context]
    subjects: dict[str | None, int | None] = {None: None}
    marked = []
    for number, (recording, marks) in enumerate(_joined(pairs, around)):
        if marks:
            subject = subjects.setdefault(recording.subject, len(subjects))
            share = sum(map(len, marks)) / len(recording)
            source = Source(number, subject, share, len(marks), _UNMARKED[unmarked])
            marked.append(Marked(recording, Annotations(tuple(marks), len(recording), source)))
    return marked


_Pairs: TypeAlias = list[tuple[Recording, list[Mark]]]
_Clashes: TypeAlias = list[tuple[Mark, Mark, int]]  # of different labels, and the frames shared


def _segments(recordings: Sequence[Recording], labels: Labels) -> list[Sequence[Segment]]:
    """The segments of each recording. A clip's label becomes a segment that covers it."""
    given: list[Any] = [labels] if isinstance(labels, Label) else list(labels)
    if given and all(isinstance(each, Segment) for each in given):
        given = [given]  # the segments of one recording
    are_lists = bool(given) and all(
        isinstance(some, list | tuple) and all(isinstance(each, Segment) for each in some)
        for some in given
    )
    if len(recordings) != len(given) or not given:
        kind, answer = ("recording", "segment list") if are_lists else ("clip", "label")
        raise KinewarpError(
            f"Got {counted(len(recordings), kind)} and {counted(len(given), answer)}. "
            f"Give at least one {kind}, and one {answer} for each."
        )
    if are_lists:
        return given
    pairs = zip(recordings, given, strict=True)
    return [[Segment(0, len(clip), _checked(label, clip))] for clip, label in pairs]


def _spellings(segments: Sequence[Sequence[Segment]], known: Sequence[Label]) -> dict[object, str]:
    """The labels that differ from another only in case, and their usual spelling, as in files."""
    words = [str(each.label) for some in segments for each in some if isinstance(each.label, str)]
    kept = {each.casefold(): each for each in known if isinstance(each, str) and len(each) > 1}
    usual = {word: kept.get(to.casefold(), to) for word, to in usual_spellings(words).items()}
    slips = {word: to for word, to in usual.items() if word != to and word not in known}
    if slips:
        changes = some_of(f"{word!r} as {to!r}" for word, to in slips.items())
        warn(f"Labels differ only in case: took {changes}.")
    return slips


def _mark(segment: Segment, recording: Recording, example: int | None) -> Mark:
    if segment.stop > len(recording):
        raise KinewarpError(
            f"{recording.name}: a segment stops at frame {segment.stop}, but there are only "
            f"{len(recording)} frames. Check that the segments belong to this recording."
        )
    if segment.label is None or (example is None and segment.label == UNKNOWN):
        return Mark(int(segment.start), int(segment.stop), None)
    label = _checked(segment.label, recording)
    return Mark(int(segment.start), int(segment.stop), label, example=example)


def _checked(label: Any, recording: Recording) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, Label) or label != label or label == "":
        raise KinewarpError(f"A model cannot store the label {label!r}. Use text or a number.")
    if label == UNKNOWN:
        raise KinewarpError(
            f"{recording.name}: the label {UNKNOWN!r} is reserved. Rename it, or drop it."
        )
    return label


def _unlabel_slips(pairs: _Pairs) -> None:
    """Take the label off marks of one frame, where that label usually lasts much longer."""
    lengths = defaultdict(list)
    for _, marks in pairs:
        for mark in marks:
            lengths[mark.label].append(len(mark))
    lasting = {label for label, some in lengths.items() if median(some) >= _SLIP_RATIO} - {None}
    slips = []
    for recording, marks in pairs:
        for place, mark in enumerate(marks):
            if len(mark) == 1 < len(recording) and mark.label in lasting:
                marks[place] = Mark(mark.start, mark.stop, None)
                slips.append(f"{recording.name}[{mark.start}:{mark.stop}]")
    if slips:
        warn(f"Left out {counted(len(slips), 'segment')} of one frame: {some_of(slips, 3)}.")


def _joined(pairs: _Pairs, context: _Pairs) -> _Pairs:
    """Both lists. A clip that is also a mark in the context is kept there alone."""

    def content(recording: Recording, mark: Mark) -> tuple[Label | None, bytes]:
        return mark.label, fingerprint(recording.values[mark.start : mark.stop])

    clips = {
        content(recording, marks[0]): place
        for place, (recording, marks) in enumerate(pairs if context else ())
        if len(marks) == 1 and len(marks[0]) == len(recording)
    }
    moved = set()
    for recording, marks in context:
        for index, mark in enumerate(marks):
            if clips and (place := clips.pop(content(recording, mark), None)) is not None:
                marks[index] = replace(mark, example=pairs[place][1][0].example)
                moved.add(place)
    return [pair for place, pair in enumerate(pairs) if place not in moved] + context


def _without_overlaps(marks: list[Mark]) -> tuple[list[Mark], _Clashes]:
    """The marks in order. Where two overlap, the shorter keeps the frames, unless it is unsure."""
    marks = sorted(marks, key=lambda mark: (mark.start, mark.stop, str(mark.label)))
    if all(first.stop <= second.start for first, second in pairwise(marks)):
        return marks, []
    edges = np.unique([(mark.start, mark.stop) for mark in marks])
    owners = np.full(len(edges) - 1, -1)
    clashes: _Clashes = []
    for place, mark in sorted(enumerate(marks), key=lambda p: (p[1].label is not None, -len(p[1]))):
        covered = slice(*np.searchsorted(edges, [mark.start, mark.stop]))
        for other in (marks[each] for each in np.unique(owners[covered]) if each >= 0):
            shared = min(mark.stop, other.stop) - max(mark.start, other.start)
            if other.label not in (None, mark.label) and shared > _ROUNDING_FRAMES:
                clashes.append((mark, other, shared))
        owners[covered] = place
    pieces = []
    for owner, group in groupby(range(len(owners)), owners.__getitem__):
        spans = list(group)
        if owner >= 0:
            start, stop = edges[[spans[0], spans[-1] + 1]].tolist()
            pieces.append(replace(marks[owner], start=start, stop=stop))
    return pieces, clashes


def _report_clashes(clashes: _Clashes, total: int, source: str) -> None:
    if not clashes:
        return
    mark, other, _ = clashes[0]
    found = (
        f"{source}: marks overlap in {counted(len(clashes), 'place')}, such as {mark.label!r} and "
        f"{other.label!r} at frame {max(mark.start, other.start)}. A frame can have only one label"
    )
    if sum(2 * shared > len(mark) for mark, _, shared in clashes) > _TIER_SHARE * total:
        raise KinewarpError(
            f"{found}. Choose one tier or subject, as in --labels 'coded.eaf#gestures', or give "
            "only the segments of one, and train a model for each."
        )
    warn(f"{found}, so the shorter mark keeps it.")
