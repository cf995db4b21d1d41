"""A sample of bounded size that stands for a collection. It does not depend on the files' order."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.store.cutting import Cuts
from kinewarp.store.fetching import fetch

_ODD = 0.5  # of the median similarity to the sample: below it, a cut is of another kind
_MOST_ODD = 150  # cuts that may join the sample: a quarter more of single actions

Span: TypeAlias = tuple[int, Segment]
"""A place in the collection's recordings, and some frames of that one."""


def all_cuts(cuts: Cuts) -> list[Span]:
    """The cuts of the recordings that are no near copies."""
    return [(place, cut) for place in cuts.originals for cut in cuts.segments[place]]


def draw(cuts: Cuts, spans: list[Span], costs: Sequence[float], seed: int) -> list[Span]:
    """Spans at random until their ``costs`` add up to 1, and at least one of each rig."""
    order = np.random.default_rng(seed).permutation(len(spans))
    is_drawn = np.zeros(len(spans), bool)
    is_drawn[order] = np.cumsum(np.array(costs)[order]) <= 1 + 1e-9
    rigs = {cuts.corpus.recordings[spans[row][0]].layout.keys: row for row in order[::-1]}
    is_drawn[list(rigs.values())] = True
    return [span for span, drawn in zip(spans, is_drawn, strict=True) if drawn]


def poorly_represented(cuts: Cuts, similarities: Sequence[Array], sample: list[Span]) -> list[Span]:
    """The cuts outside the sample that are unlike nearly all of it: rare actions, perhaps.

    ``similarities`` has, for each recording, each cut's similarity to the sample.
    """
    spans, drawn = all_cuts(cuts), by_place(sample)
    values = np.concatenate([similarities[place] for place in cuts.originals])
    odd = [
        row
        for row in np.argsort(values, kind="stable")[: (values < _ODD * np.median(values)).sum()]
        if not any(spans[row][1].overlap(span) for span in drawn[spans[row][0]])
    ]
    return [spans[odd[rank]] for rank in _stratified(values[odd], _MOST_ODD)]


def _stratified(values: Array, count: int) -> list[int]:
    """The places of at most ``count`` of some rising values, taken in turns from ten equal bins.

    Each rare action is odd to its own degree, so the less rare cannot crowd out the rarest.

    >>> _stratified(np.array([0.1] * 50 + [0.3] * 2), 4)
    [0, 1, 50, 51]
    """
    if len(values) <= count:
        return list(range(len(values)))
    firsts = np.searchsorted(values, np.linspace(values[0], values[-1], 10, endpoint=False))
    turns = np.arange(len(values)) - firsts.repeat(np.diff(firsts, append=len(values)))
    return sorted(np.argsort(turns, kind="stable")[:count].tolist())


def middle_of(cuts: Cuts, span: Span, seconds: float) -> Span:
    """The span or, if it is longer, so many seconds from its middle."""
    place, segment = span
    longest = max(2, round(seconds * cuts.corpus.recordings[place].rate))
    start = segment.start + max(0, len(segment) - longest) // 2
    return place, Segment(start, min(start + longest, segment.stop))


def by_place(spans: Sequence[Span]) -> dict[int, list[Segment]]:
    """The segments that the spans have in each recording."""
    segments = defaultdict(list)
    for place, segment in spans:
        segments[place].append(segment)
    return segments


def recording_numbers(spans: Sequence[Span]) -> Array:
    """A number for each span's recording, in order of first appearance."""
    numbers = {place: number for number, place in enumerate(by_place(spans))}
    return np.array([numbers[place] for place, _ in spans])


def fetch_recordings(cuts: Cuts, stage: str, spans: Sequence[Span]) -> list[Recording]:
    """Bring the spans into memory, as they were read."""
    fetched = fetch(cuts.corpus, stage, _slices, by_place(spans))
    return [fetched[place].pop(0) for place, _ in spans]


def _slices(recording: Recording, spans: Sequence[Segment]) -> list[Recording]:
    return [recording[span] for span in spans]
