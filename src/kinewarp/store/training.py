"""Training on files: only the spans that the model keeps are brought into memory."""

from collections.abc import Mapping, Sequence
from typing import Any

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.model.marking import marked_recordings
from kinewarp.model.model import Model, train_marked
from kinewarp.store.corpus import Corpus
from kinewarp.store.fetching import fetch


def train_on(
    corpus: Corpus, segments: Sequence[Sequence[Segment]], unmarked: str = "auto", **options: Any
) -> Model:
    """``train`` for ``corpus.recordings`` and a list of segments for each."""
    marked = marked_recordings(corpus.recordings, segments, unmarked=unmarked)
    places = [each.annotations.source.number for each in marked]

    def fetch_spans(spans: Mapping[int, Sequence[Segment]]) -> dict[int, list[Recording]]:
        fetched = fetch(corpus, "Fetching", _slices, {places[i]: spans[i] for i in spans})
        corpus.progress("Training", 0, 1)
        return {index: fetched[places[index]] for index in spans}

    return train_marked(marked, fetch_spans, **options)


def _slices(recording: Recording, spans: Sequence[Segment]) -> list[Recording]:
    return [recording[span].replace(name=recording.name) for span in spans]
