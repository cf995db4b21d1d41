"""What a model keeps of what it was shown: the examples, and excerpts of their surroundings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording, as_recordings
from kinewarp.core.segments import UNKNOWN, Label, Segment, is_nothing
from kinewarp.model.clips import labelled_clips
from kinewarp.model.spotting.order import Order
from kinewarp.preprocess.preprocessor import Preprocessor, fingerprint

Clips: TypeAlias = Iterable[Recording | ArrayLike] | Recording
Labels: TypeAlias = Iterable[Label] | Iterable[Sequence[Segment]]
Context: TypeAlias = Sequence[tuple[Recording, Sequence[Segment]]]

_CHUNK = 1024
_PLENTY = 60
# These two count lengths of a usual action.
_MARGIN = 4
_MOST_CONTEXT = 600
_MOST_CONTEXT_VALUES = 4_000_000
_SEGMENTS_AN_EXCERPT = 12


def some_of_each(
    examples: Sequence[Recording], labels: Sequence[Label]
) -> dict[Label, list[Recording]]:
    """Each label's examples, up to a number past which more show no more of how it moves."""
    members: dict[Label, list[Recording]] = {}
    for example, label in zip(examples, labels, strict=True):
        members.setdefault(label, []).append(example)
    return {
        label: some if len(some) <= _PLENTY else by_content(some)[:_PLENTY]
        for label, some in members.items()
    }


def labelled(clips: Clips, labels: Labels) -> tuple[list[Recording], list[Label], Context]:
    """The examples and their labels, and any recordings that they were cut from."""
    recordings, context = as_recordings(clips), []
    given: list[Any] = [labels] if isinstance(labels, Label) else list(labels)
    if given and all(isinstance(each, Segment) for each in given):
        given = [given]  # the segments of one recording
    if given and all(_is_segment_list(each) for each in given):
        context = list(zip(recordings, given, strict=False))
        recordings, given, _ = labelled_clips(recordings, given)
    names = [_checked(label, recordings[i : i + 1]) for i, label in enumerate(given)]
    return recordings, names, context


def kept(recordings: Sequence[Recording], preprocessor: Preprocessor) -> list[Recording]:
    """Copies as the recogniser sees them, out of reach of the caller's arrays."""
    channels, back = preprocessor.layout.channels, np.argsort(preprocessor.layout.order)
    copies = []
    for start in range(0, len(recordings), _CHUNK):
        chunk = recordings[start : start + _CHUNK]
        for each, frames in zip(chunk, preprocessor.clips(chunk), strict=True):
            fps, segments = each.fps, _on_rows(each.annotations, frames)
            values = frames.values.take(back, axis=1)
            copies.append(Recording(values, fps, channels, name=each.name, annotations=segments))
    return copies


def excerpts(context: Context, preprocessor: Preprocessor) -> list[Recording]:
    """The marked parts of some recordings, with a margin, as annotated recordings."""
    pieces = [piece for pair in context for piece in _pieces(*pair)]
    usable = []
    for piece in within_budget(pieces):
        try:
            usable += kept([piece], preprocessor)
        except KinewarpError:
            continue  # such as a stretch where the tracker was lost
    return usable


def within_budget(pieces: Sequence[Recording]) -> list[Recording]:
    """As many excerpts as a spotter gains from, chosen by their content alone."""
    chosen, actions, values = [], 0.0, 0
    for piece in by_content(pieces):
        if actions < _MOST_CONTEXT and values < _MOST_CONTEXT_VALUES:
            chosen.append(piece)
            actions += len(piece) / np.median([len(each) for each in piece.annotations])
            values += piece.values.size
    return chosen


def order_in(context: Context) -> Order:
    in_time = (sorted(segments, key=lambda each: each.start) for _, segments in context)
    return Order.of(
        [_plain(each.label) for each in segments if _is_action(each)] for segments in in_time
    )


def source_of(clip: Recording) -> str:
    """The name of the recording that a clip was cut from."""
    return clip.name.rpartition("[")[0]


def by_content(recordings: Iterable[Recording]) -> list[Recording]:
    def key(each: Recording) -> bytes:
        return fingerprint(each.layout.arrange(each.values[:: len(each) // 4 + 1]))

    return sorted(recordings, key=key)


def _pieces(recording: Recording, segments: Sequence[Segment]) -> Iterator[Recording]:
    lengths = [len(each) for each in segments if _is_action(each)]
    if not lengths or max(lengths) > 0.9 * len(recording):
        return  # a clip shows nothing of its surroundings
    margin, ordered = int(_MARGIN * np.median(lengths)), sorted(segments, key=lambda s: s.start)
    groups = [[ordered[0]]]
    for segment in ordered[1:]:
        if segment.start - groups[-1][-1].stop > 2 * margin or (
            len(groups[-1]) == _SEGMENTS_AN_EXCERPT
        ):
            groups.append([])
        groups[-1].append(segment)
    for place, group in enumerate(groups):
        low = groups[place - 1][-1].stop if place else 0
        high = groups[place + 1][0].start if place + 1 < len(groups) else len(recording)
        first, last = group[0].start, max(each.stop for each in group)
        start = min(first, max(first - margin, low))
        stop = max(last, min(last + margin, high))
        shifted = [
            Segment(each.start - start, each.stop - start, _plain(each.label)) for each in group
        ]
        yield recording[start:stop].replace(annotations=shifted)


def _on_rows(segments: Sequence[Segment], frames: Frames) -> list[Segment]:
    rows = [frames.rows_at([each.start, each.stop]).tolist() for each in segments]
    return [replace(s, start=a, stop=b) for s, (a, b) in zip(segments, rows, strict=True) if a < b]


def _is_action(segment: Segment) -> bool:
    return segment.label is not None and not is_nothing(segment.label)


def _is_segment_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, Segment) for each in value)


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _checked(label: Any, clip: list[Recording]) -> Label:
    label = _plain(label)
    if not isinstance(label, Label) or label != label or label == "":
        raise KinewarpError(f"A model cannot store the label {label!r}. Use text or a number.")
    if label == UNKNOWN:
        source = some_of(each.name for each in clip)
        raise KinewarpError(f"{source}: the label {UNKNOWN!r} is reserved. Rename it, or drop it.")
    return label
