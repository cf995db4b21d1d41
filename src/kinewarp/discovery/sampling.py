"""A sample of bounded size that stands for a collection. It does not depend on the files' order."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label, Segment
from kinewarp.core.typing import Array
from kinewarp.preprocess.preprocessor import fingerprint
from kinewarp.store.cache import digest
from kinewarp.store.cutting import Cuts
from kinewarp.store.fetching import fetch

_ODD = 0.5  # of the usual similarity to the sample
_MOST_ODD = 150

Span: TypeAlias = tuple[int, Segment]
"""A place in the collection's recordings, and some frames of that one."""


class Labelled(NamedTuple):
    """A recording's segments, each with its group's number as its label."""

    segments: list[Segment]
    nearest: Array
    """``(segments, few)``: the nearest landmarks."""
    fits: Array
    """How like the sample each of the recording's *cuts* is."""

    def divided(self, parts: list[list[Segment]]) -> "Labelled":
        """With some ``parts`` in the place of each segment."""
        nearest = self.nearest.repeat([len(some) for some in parts], axis=0)
        return Labelled([each for some in parts for each in some], nearest, self.fits)

    def renamed(self, names: Mapping[Label | None, str]) -> "Labelled":
        """With names for numbers. A group that only a near copy shows has none, and is left out."""
        is_named = np.array([each.label in names for each in self.segments], bool)
        segments = [replace(s, label=names[s.label]) for s in self.segments if s.label in names]
        return Labelled(segments, self.nearest[is_named], self.fits)


@dataclass(frozen=True)
class Sample:
    """Spans and their frames."""

    spans: list[Span]
    clips: list[Recording]

    @classmethod
    def of(cls, cuts: Cuts, spans: list[Span], stage: str = "Sampling") -> "Sample":
        """Bring the spans into memory."""
        wanted = defaultdict(list)
        for place, span in spans:
            wanted[place].append(span)
        fetched = fetch(cuts.corpus, stage, slices, wanted)
        queues = {place: iter(clips) for place, clips in fetched.items()}
        return cls(spans, [next(queues[place]) for place, _ in spans])

    @property
    def owners(self) -> Array:
        """A number for each clip's recording, in order of first appearance."""
        numbers: dict[int, int] = {}
        return np.array([numbers.setdefault(place, len(numbers)) for place, _ in self.spans])

    def key(self) -> str:
        """A hash of the content."""
        parts = [
            (fingerprint(c.values), c.channels, c.fps, c.times is None or fingerprint(c.times))
            for c in self.clips
        ]
        return digest(ascii((parts, self.owners.tolist())).encode())


def slices(recording: Recording, spans: Sequence[Segment]) -> list[Recording]:
    """A clip for each span."""
    return [recording[span] for span in spans]


def draw(cuts: Cuts, spans: list[Span], costs: Sequence[float], seed: int) -> list[Span]:
    """Spans at random until their ``costs`` add up to 1, and one of each rig.

    So only the joints that all rigs have are used.
    """
    order = np.random.default_rng(seed).permutation(len(spans))
    is_drawn = np.zeros(len(spans), bool)
    is_drawn[order] = np.cumsum(np.array(costs)[order]) <= 1 + 1e-9
    rigs = {cuts.corpus.recordings[spans[row][0]].layout.keys: row for row in order[::-1]}
    is_drawn[list(rigs.values())] = True
    return [span for span, drawn in zip(spans, is_drawn, strict=True) if drawn]


def poorly_represented(cuts: Cuts, labelled: Sequence[Labelled], sample: list[Span]) -> list[Span]:
    """The cuts outside the sample that are unlike nearly all of it: rare actions, perhaps."""
    drawn = defaultdict(list)
    for place, span in sample:
        drawn[place].append(span)
    fits = np.concatenate([labelled[place].fits for place in cuts.originals])
    spans = [(place, cut) for place in cuts.originals for cut in cuts.segments[place]]
    odd = [
        row
        for row in np.argsort(fits, kind="stable")[: (fits < _ODD * np.median(fits)).sum()]
        if not any(spans[row][1].overlap(span) for span in drawn[spans[row][0]])
    ]
    return [spans[odd[rank]] for rank in spread_over_values(fits[odd], _MOST_ODD)]


def spread_over_values(values: Array, count: int) -> list[int]:
    """The places of at most ``count`` of some rising values, taken in turns from ten equal bins.

    Each rare action is odd to its own degree, so the less rare cannot crowd out the rarest.

    >>> spread_over_values(np.array([0.1] * 50 + [0.3] * 2), 4)
    [0, 1, 50, 51]
    """
    if len(values) <= count:
        return list(range(len(values)))
    firsts = np.searchsorted(values, np.linspace(values[0], values[-1], 10, endpoint=False))
    turns = np.arange(len(values)) - firsts.repeat(np.diff(firsts, append=len(values)))
    return sorted(np.argsort(turns, kind="stable")[:count].tolist())
