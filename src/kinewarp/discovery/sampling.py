"""The segments of all the recordings, and a sample of bounded size that stands for them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.cutting import segment_with_activity
from kinewarp.discovery.neighbourhood import SimilarityIndex
from kinewarp.model.axes import found_in_one_stance
from kinewarp.model.clips import cut
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES, Preprocessor, fingerprint
from kinewarp.store.cache import digest
from kinewarp.store.fetching import fetch
from kinewarp.store.passes import Passes, Step

_DRAWN = 600
_ODD = 100
_CANDIDATES = 600
_LONGEST_SECONDS = 20
_WINDOW_SECONDS = 3
_COMPANY = 12  # like members, with which an odd segment is represented well enough


@dataclass(frozen=True)
class Cuts:
    """Every recording's segments. They are numbered end to end."""

    passes: Passes
    segments: Sequence[list[Segment]]
    activity: Sequence[Array]
    prints: Array
    """A number from each segment's values. It orders them, whatever the order of the files."""

    @classmethod
    def of(cls, passes: Passes, cutting: str) -> "Cuts":
        step = Step("Cutting", partial(_cut, method=cutting), cutting)
        segments, activity, prints = zip(*passes.survey(step, alike=True), strict=True)
        return cls(passes, segments, activity, np.concatenate(prints))

    @cached_property
    def starts(self) -> Array:
        """The number of each recording's first segment."""
        return np.cumsum([0, *map(len, self.segments)])

    @cached_property
    def distinct(self) -> Array:
        """The segments in order of content, each only once."""
        return np.unique(self.prints, return_index=True)[1]

    def owners(self, numbers: Array) -> Array:
        return np.searchsorted(self.starts, numbers, side="right") - 1

    def sample(self, numbers: Array, seed: int) -> "Sample":
        wanted: dict[int, list[Segment]] = defaultdict(list)
        owners = self.owners(numbers).tolist()
        for number, owner in zip(numbers, owners, strict=True):
            wanted[owner].append(self.segments[owner][number - self.starts[owner]])
        fetched = fetch(self.passes, "Sampling", excerpts, wanted)
        queues = {owner: iter(clips) for owner, clips in fetched.items()}
        widths = {i: window_width(self.passes.recordings[i], self.segments[i]) for i in wanted}
        return Sample(numbers, [next(queues[i]) for i in owners], [widths[i] for i in owners], seed)

    def in_one_stance(self, sample: "Sample") -> "Sample":
        owners = self.owners(sample.numbers).tolist()
        return replace(sample, clips=found_in_one_stance(sample.clips, owners))

    def visit(self, step: Step) -> Iterable[tuple[int, Any]]:
        """Give each recording its segments, if it has any."""
        return self.passes.revisit(step, {i: some for i, some in enumerate(self.segments) if some})


@dataclass(frozen=True)
class Sample:
    numbers: Array
    clips: list[Recording]
    widths: list[int]
    seed: int

    def __add__(self, other: "Sample") -> "Sample":
        numbers = np.concatenate([self.numbers, other.numbers])
        return Sample(numbers, self.clips + other.clips, self.widths + other.widths, self.seed)

    def __getitem__(self, rows: list[int]) -> "Sample":
        clips, widths = [self.clips[i] for i in rows], [self.widths[i] for i in rows]
        return Sample(self.numbers[rows], clips, widths, self.seed)

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return Preprocessor.fit(self.clips)

    @cached_property
    def likeness(self) -> SimilarityIndex:
        return SimilarityIndex.of(
            self.preprocessor(self.clips), self.preprocessor.layout, self.seed, self.widths
        )

    @cached_property
    def key(self) -> str:
        """A hash of all that is learned from."""
        parts = [(fingerprint(c.values), c.channels, c.fps, _clock(c)) for c in self.clips]
        return digest(ascii((parts, self.widths, self.seed)).encode())


def excerpts(recording: Recording, segments: Sequence[Segment]) -> list[Recording]:
    """The clips that stand for segments: for a very long one, its middle."""
    longest = max(FEWEST_FRAMES, round(_LONGEST_SECONDS * recording.rate))
    starts = [each.start + max(0, len(each) - longest) // 2 for each in segments]
    pairs = zip(starts, segments, strict=True)
    return cut(recording, [Segment(start, min(start + longest, s.stop)) for start, s in pairs])


def window_width(recording: Recording, segments: Sequence[Segment]) -> int:
    """What a ``SimilarityIndex`` is given for a recording's clips: 0 unless they are sustained."""
    is_sustained = any(segment.repetitions for segment in segments)
    return max(FEWEST_FRAMES, round(_WINDOW_SECONDS * recording.rate)) if is_sustained else 0


def nearest_members(
    preprocessor: Preprocessor,
    likeness: SimilarityIndex,
    recording: Recording,
    segments: list[Segment],
) -> tuple[Array, Array]:
    widths = [window_width(recording, segments)] * len(segments)
    return likeness.nearest(preprocessor(excerpts(recording, segments)), widths)


def draw_sample(cuts: Cuts, least: int, seed: int) -> Sample:
    """At least ``least`` segments drawn by content, and those that they represent worst."""
    order, size = cuts.distinct, max(_DRAWN, least)
    if len(order) <= size + _ODD:
        return cuts.in_one_stance(cuts.sample(order, seed))
    # Every rig takes part, so that only joints that all of them have are used.
    rigs: dict[object, int] = {}
    codes = np.array([rigs.setdefault(r.layout.keys, len(rigs)) for r in cuts.passes.recordings])
    is_drawn = np.arange(len(order)) < size
    is_drawn[np.unique(codes[cuts.owners(order)], return_index=True)[1]] = True
    drawn = cuts.in_one_stance(plain := cuts.sample(order[is_drawn], seed))

    fits = np.zeros(len(cuts.prints))
    function = partial(nearest_members, drawn.preprocessor, drawn.likeness)
    for place, (_, some) in cuts.visit(Step("Comparing", function, drawn.key)):
        fits[cuts.starts[place] : cuts.starts[place + 1]] = some
    rest = order[~is_drawn]
    odd = rest[np.argsort(fits[rest], kind="stable")[:_CANDIDATES]]
    both = cuts.in_one_stance(plain + cuts.sample(odd, seed))
    return both[_with_least_company(both.likeness.within(), len(drawn.clips))]


def _with_least_company(similarity: Array, given: int) -> list[int]:
    """The first rows, and then one by one the row least like those so far.

    So one rare action cannot take all the places from a rarer one.
    """
    kept = list(range(given))
    closest = np.sort(similarity[:, :given], axis=1)[:, -_COMPANY:]
    rows = np.arange(len(similarity))
    for _ in range(min(_ODD, len(similarity) - given)):
        company = closest.mean(axis=1)
        company[kept] = np.inf
        kept.append(int(company.argmin()))
        weakest = closest.argmin(axis=1)
        closest[rows, weakest] = np.maximum(closest[rows, weakest], similarity[kept[-1]])
    return kept


def _cut(recording: Recording, method: str) -> tuple[list[Segment], Array, Array]:
    segments, activity = segment_with_activity(recording, method)
    clips = (recording.layout.arrange(recording.values[s.start : s.stop]) for s in segments)
    prints = np.array([int.from_bytes(fingerprint(clip)[:8]) for clip in clips], np.uint64)
    return segments, activity.astype(np.float32), prints


def _clock(clip: Recording) -> bytes | None:
    return None if clip.times is None else fingerprint(clip.times)
