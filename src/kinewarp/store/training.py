"""Training on files: only the spans that the model keeps are brought into memory."""

from collections.abc import Mapping, Sequence
from typing import Any

from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.core.segments import Segment
from kinewarp.model.budget import choose_spans
from kinewarp.model.gathering import usual_fps
from kinewarp.model.marking import marked_recordings
from kinewarp.model.model import Model, train_marked
from kinewarp.store.fetching import fetch
from kinewarp.store.passes import Passes


def train_on(
    passes: Passes, segments: Sequence[Sequence[Segment]], unmarked: str = "auto", **options: Any
) -> Model:
    """``train`` for ``passes.recordings`` and a list of segments for each."""
    marked = marked_recordings(passes.recordings, segments, unmarked=unmarked)
    places = [each.annotations.source.number for each in marked]

    def fetch_spans(spans: Mapping[int, Sequence[Segment]]) -> dict[int, list[Recording]]:
        fetched = fetch(passes, "Fetching", _slices, {places[i]: spans[i] for i in spans})
        passes.progress("Training", 0, 1)
        return {index: fetched[places[index]] for index in spans}

    return train_marked(marked, fetch_spans, **options)


def fetch_context(
    passes: Passes, segments: Sequence[Sequence[Segment]]
) -> list[tuple[Recording, list[Segment]]]:
    """The spans that a model would keep, with their segments. One cut short loses its label."""
    marked = marked_recordings(passes.recordings, segments)
    spans = choose_spans(marked, usual_fps(marked) or ASSUMED_FPS)
    places = [each.annotations.source.number for each in marked]
    fetched = fetch(passes, "Fetching surroundings", _slices, {places[i]: spans[i] for i in spans})
    return [
        (clip, [Segment(m.start, m.stop, m.label if m.length == len(m) else None) for m in inside])
        for index, some in spans.items()
        for span, clip in zip(some, fetched[places[index]], strict=True)
        for inside in [marked[index].annotations[span.start : span.stop]]
    ]


def _slices(recording: Recording, spans: Sequence[Segment]) -> list[Recording]:
    return [recording[span].replace(name=recording.name) for span in spans]
