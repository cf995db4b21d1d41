"""Bringing chosen spans of the recordings into memory."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.store.corpus import Corpus, Job

Cutter: TypeAlias = Callable[[Recording, Sequence[Segment]], list[Recording]]


def fetch(
    corpus: Corpus, stage: str, cutter: Cutter, wanted: Mapping[int, Sequence[Segment]]
) -> dict[int, list[Recording]]:
    """What ``cutter`` makes of the segments of some places in ``corpus.recordings``."""
    job = Job(stage, partial(_packed, cutter), cutter.__name__)
    fetched = corpus.map_selected(job, {place: some for place, some in wanted.items() if some})
    clips = {place: _unpacked(corpus.recordings[place], *packed) for place, packed in fetched}
    return {place: clips.get(place, []) for place in wanted}


def _packed(cutter: Cutter, recording: Recording, segments: Sequence[Segment]) -> tuple[Any, ...]:
    """Copies end to end, which do not keep the whole recording in memory as slices would."""
    clips = cutter(recording, segments)
    values = np.concatenate([recording.values[:0], *(clip.values for clip in clips)])
    times = [clip.times for clip in clips if clip.times is not None]
    rows = [(clip.name, len(clip), clip.annotations) for clip in clips]
    return rows, values, np.concatenate(times) if times else None


def _unpacked(recording: Recording, rows: list[Any], values: Any, times: Any) -> list[Recording]:
    clips, start = [], 0
    for name, frames, annotations in rows:
        span = slice(start, start := start + frames)
        clock = None if times is None else times[span]
        clips.append(
            recording.replace(values=values[span], times=clock, name=name, annotations=annotations)
        )
    return clips
