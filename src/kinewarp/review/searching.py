"""Finding stretches like a chosen one, among the segments and between them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nsmallest
from itertools import islice

import numpy as np
from scipy.ndimage import minimum_filter1d

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array, Progress
from kinewarp.features.body import split_root
from kinewarp.features.channels import channel_scales
from kinewarp.features.resampling import stretch
from kinewarp.review.assistant import Opinion
from kinewarp.review.records import Mark
from kinewarp.review.shelf import Shelf
from kinewarp.review.similarity import SimilarityIndex

_STEPS = (9, 12, 16)  # the lengths tried, where the query has the middle one
_CANDIDATES = 300
_BLOCK_STEPS = 4096
_SAME = 0.5  # the overlap at which a stretch is an existing segment
_RECUTTING = 0.2  # taken off a match that would cut into other segments


@dataclass(frozen=True)
class Match:
    recording: int
    start: int
    stop: int
    similarity: float
    segment: int | None
    """The id of the segment, where the stretch already is one."""


def find_like(
    query: Mark,
    opinion: Opinion,
    likeness: SimilarityIndex,
    shelf: Shelf,
    count: int,
    progress: Progress,
) -> list[Match]:
    """A coarse sweep proposes stretches. They and all the segments are then ranked alike."""
    clip, marks = shelf.clip(query), opinion.state.live
    rough = opinion.vectors @ likeness.of_clips([clip])[0]
    candidates = {marks[row]: 1.0 for row in np.argsort(-rough)[: 4 * count] if rough[row]}
    beside = defaultdict(list)
    for mark in marks:
        beside[mark.recording].append(mark)
    proposed = nsmallest(10 * _CANDIDATES, _sweep(query, likeness, shelf, progress))
    weighed = ((mark, _standing(mark, beside[mark.recording])) for _, mark in proposed)
    candidates |= islice((pair for pair in weighed if pair[1]), _CANDIDATES)
    ordered = sorted(candidates, key=lambda mark: mark.recording)
    similarity = likeness.between(clip, [shelf.clip(mark) for mark in ordered]).tolist()
    matches = [
        Match(m.recording, m.start, m.stop, value * candidates[m], m.id if m.id >= 0 else None)
        for m, value in zip(ordered, similarity, strict=True)
    ]

    kept: list[Match] = []
    taken = [query]
    for match in sorted(matches, key=lambda match: -match.similarity):
        near = (mark for mark in taken if mark.recording == match.recording)
        if len(kept) < count and not any(m.shared_frames(match.start, match.stop) for m in near):
            kept.append(match)
            taken.append(Mark(-1, match.recording, match.start, match.stop))
    return kept


def _standing(stretch: Mark, marks: list[Mark]) -> float:
    """0 for a stretch that is an existing segment or in a confirmed one's way, 1 for a free one."""
    covered = 0
    for mark in marks[bisect_right(marks, stretch.start, key=lambda mark: mark.stop) :]:
        if not (shared := mark.shared_frames(stretch.start, stretch.stop)):
            break
        both = max(mark.stop, stretch.stop) - min(mark.start, stretch.start)
        if not mark.is_open or shared >= _SAME * both:
            return 0
        covered += shared
    return 1 - _RECUTTING * covered / (stretch.stop - stretch.start)


def _sweep(
    query: Mark, likeness: SimilarityIndex, shelf: Shelf, progress: Progress
) -> Iterator[tuple[float, Mark]]:
    """The local minima of a sliding distance, in blocks of bounded size."""
    clip, layout = shelf.clip(query), likeness.preprocessor.layout
    values = likeness.preprocessor([clip])[0]
    scale = channel_scales(values[None], layout)[1]
    seconds = len(clip) / clip.rate / _STEPS[1]
    patterns = [_outline(stretch([values], steps)[0], layout, scale) for steps in _STEPS]
    for place in range(len(shelf.origins)):
        progress("Searching", place, len(shelf.origins))
        try:
            recording = shelf.recording(place)
            likeness.preprocessor([recording[:2]])  # refuses one that never shows most of the body
        except KinewarpError:
            continue
        step = max(1.0, seconds * recording.rate)
        for first in range(0, len(recording), int(step * (_BLOCK_STEPS - _STEPS[-1]))):
            block = recording[first : first + int(step * _BLOCK_STEPS)]
            if (steps := int(len(block) / step)) < _STEPS[0]:
                continue
            series = _outline(stretch(likeness.preprocessor([block]), steps)[0], layout, scale)
            pace = len(block) / steps
            for pattern in (each for each in patterns if len(each) <= steps):
                distances = sliding_distances(series, pattern)
                lowest = np.flatnonzero(distances == minimum_filter1d(distances, len(pattern)))
                for at in lowest[np.argsort(distances[lowest])[:_CANDIDATES]].tolist():
                    start, stop = (first + int(pace * edge) for edge in (at, at + len(pattern)))
                    yield float(distances[at]), Mark(-1, place, start, stop)


def _outline(values: Array, layout: Layout, scale: Array) -> Array:
    """Features that hold wherever a body stands and faces: its joints' distances from a few."""
    if not layout.joints:
        return values / scale
    points = split_root(values[None], layout)[0].reshape(len(values), -1, layout.dimensions)
    anchors = points[:, :: len(layout.joints) // 4 + 1]
    return np.linalg.norm(points[:, :, None] - anchors[:, None], axis=3).reshape(len(values), -1)


def sliding_distances(series: Array, pattern: Array) -> Array:
    """The mean squared distance of ``pattern`` from each window, both less their own means."""
    length, series = len(pattern), (series - series.mean(axis=0)).astype(np.float64)
    pattern = pattern - pattern.mean(axis=0)
    windows = len(series) - length + 1
    products = series @ pattern.T
    agreement = sum(products[step : step + windows, step] for step in range(length))
    sums, squares = (np.cumsum(np.pad(v, ((1, 0), (0, 0))), axis=0) for v in (series, series**2))
    spread = squares[length:] - squares[:-length] - (sums[length:] - sums[:-length]) ** 2 / length
    return (spread.sum(axis=1) - 2 * agreement + np.square(pattern).sum()) / length
