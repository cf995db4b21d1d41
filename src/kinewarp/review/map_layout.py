"""Where each segment lies on the studio's map. The layout is kept between edits and starts."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinewarp.core.typing import Array, Progress
from kinewarp.review.records import NEW, Mark, State, stratified_sample
from kinewarp.review.similarity import MarkVectors
from kinewarp.store.cache import read_entry, write_entry

_MOST_ANCHORS = 512  # t-SNE of so many takes about a second
_NEIGHBOURS = 3  # anchors that position a mark; more would pull it between clusters
_BLOCK = 4096  # segments that are compared with the anchors at once


def map_positions(
    entry: Path, marks: Sequence[Mark], vectors: MarkVectors, state: State, progress: Progress
) -> Array:
    """``(marks, 2)`` positions from 0 to 1 that keep like marks together.

    A sample of the marks, the anchors, is laid out once and kept in the cache file ``entry``. Any
    other mark goes among its most similar anchors. The layout is made again only when the
    recordings change, or the marks could give twice as many anchors.
    """
    if not marks:
        return np.zeros((0, 2))
    names = [origin.name for origin in state.recordings]
    kept_names, stretches, positions = read_entry(entry) or ([], np.empty((0, 3)), np.empty((0, 2)))
    if list(kept_names) != names or 2 * len(stretches) <= min(len(marks), _MOST_ANCHORS):
        sample = stratified_sample(marks, _MOST_ANCHORS)
        stretches = np.array([mark.stretch for mark in sample])
        positions = vectors.positions(sample, state, progress).astype(float)
        spans = np.ptp(positions, axis=0)
        centred = positions - positions.min(axis=0) - spans / 2
        positions = 0.5 + centred / np.where(spans, spans, 1)
        with suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
        write_entry(entry, [names, stretches, positions])
    anchors = [Mark(NEW, *stretch) for stretch in stretches.tolist()]
    own, theirs = (vectors.of(some, state, progress) for some in (marks, anchors))
    blocks = np.array_split(own, len(own) // _BLOCK + 1)
    found = np.vstack([_among_neighbours(block @ theirs.T, positions) for block in blocks])
    fixed = {anchor.stretch: at for anchor, at in zip(anchors, positions, strict=True)}
    return np.array([fixed.get(m.stretch, at) for m, at in zip(marks, found, strict=True)])


def _among_neighbours(similarity: Array, positions: Array) -> Array:
    """Inverse distance weighting of the nearest anchors, from ``(marks, anchors)`` cosines."""
    nearest = np.argsort(-similarity, axis=1)[:, :_NEIGHBOURS]
    weights = (1.001 - np.take_along_axis(similarity, nearest, axis=1).clip(0, 1)) ** -4
    return np.einsum("mn,mnd->md", weights / weights.sum(axis=1, keepdims=True), positions[nearest])
