"""Training on files: all the labelled clips are fetched, and a bounded part of what is around."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.model.clips import labelled_clips
from kinewarp.model.model import Model, train
from kinewarp.store.cache import digest
from kinewarp.store.fetching import fetch
from kinewarp.store.passes import Passes

_CONTEXT_VALUES = 8_000_000
_BLOCKS = 32


def train_on(passes: Passes, segments: Sequence[Sequence[Segment]], **options: Any) -> Model:
    fetched = fetch(passes, "Fetching", _examples, dict(enumerate(segments)))
    clips = [clip for some in fetched.values() for clip in some]
    context = fetch_context(passes, segments)
    passes.progress("Training", 0, 1)
    labels: list[Any] = [clip.annotations[0].label for clip in clips]
    return train(clips, labels, context=context, **options)


def fetch_context(
    passes: Passes, segments: Sequence[Sequence[Segment]]
) -> list[tuple[Recording, list[Segment]]]:
    """The marked recordings with their segments or, if those are too large, blocks of them."""
    recordings = passes.recordings
    marked = [place for place, some in enumerate(segments) if some]
    total = sum(len(recordings[place]) * len(recordings[place].channels) for place in marked)
    blocks = []
    for place in marked:
        frames, width = len(recordings[place]), len(recordings[place].channels)
        if total > _CONTEXT_VALUES:
            frames = max(1, _CONTEXT_VALUES // _BLOCKS // width)
        for span, inside in _blocks(segments[place], frames, len(recordings[place])):
            blocks.append((digest(ascii(inside).encode()), place, span, inside, len(span) * width))
    spans: dict[int, list[Segment]] = defaultdict(list)
    chosen, room = [], _CONTEXT_VALUES
    for _, place, span, inside, size in sorted(blocks, key=lambda block: block[0]):
        if (room := room - size) < 0:
            break
        chosen.append((place, len(spans[place]), inside))
        spans[place].append(span)
    fetched = fetch(passes, "Fetching surroundings", _slices, spans)
    return [(fetched[place][number], inside) for place, number, inside in chosen]


def _blocks(
    segments: Sequence[Segment], frames: int, length: int
) -> list[tuple[Segment, list[Segment]]]:
    """The blocks that show a whole action and more. One that is cut short loses its label."""
    parts: dict[int, list[Segment]] = defaultdict(list)
    for each in segments:
        for first in range(each.start - each.start % frames, each.stop, frames):
            start, stop = max(each.start - first, 0), min(each.stop - first, frames)
            label = each.label if stop - start == len(each) else None
            parts[first].append(replace(each, start=start, stop=stop, label=label))
    spans = {first: Segment(first, min(first + frames, length)) for first in parts}
    return [
        (spans[first], inside)
        for first, inside in parts.items()
        if any(each.label is not None and len(each) < len(spans[first]) for each in inside)
    ]


def _slices(recording: Recording, spans: Sequence[Segment]) -> list[Recording]:
    return [recording[span].replace(name=recording.name) for span in spans]


def _examples(recording: Recording, segments: Sequence[Segment]) -> list[Recording]:
    clips, labels, _ = labelled_clips([recording], [segments])
    pairs = zip(clips, labels, strict=True)
    return [clip.replace(annotations=[Segment(0, len(clip), label)]) for clip, label in pairs]
