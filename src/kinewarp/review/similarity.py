"""A review's marks in the similarity index that discovery uses."""

import threading
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array, Progress
from kinewarp.discovery import grouping, neighbourhood
from kinewarp.learn.similarity import SimilarityIndex
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import NEW, Mark, State, Stretch, stratified_sample

_LANDMARKS = 512  # clips that all others are compared with, and the most that are clustered
_CHUNK = 256  # clips in memory at once
_FEWEST_DRAFTS = 6  # with fewer, they are too few to be the only landmarks
_WINDOWS, _WINDOW_SECONDS = 256, (1, 2, 4)  # the landmarks of a review without drafts


class MarkVectors:
    """Unit vectors for marks, whose products are similarities. Each stretch is encoded once."""

    def __init__(self, recordings: Recordings) -> None:
        self._recordings, self._lock = recordings, threading.RLock()
        self._index: SimilarityIndex | None = None
        self._known: dict[Stretch, Array] = {}

    def of(self, marks: Sequence[Mark], state: State, progress: Progress) -> Array:
        """``(marks, width)``. A mark that cannot be read is all zeros, and so like nothing."""
        with self._lock:
            index = self._fitted(state, progress)
            new = sorted({m.stretch: m for m in marks if m.stretch not in self._known}.items())
            for start in range(0, len(new), _CHUNK):
                progress("Comparing segments", start, len(new))
                some = self._usable([mark for _, mark in new[start : start + _CHUNK]])
                if some:
                    self._known |= zip(some, index.vectors(list(some.values())), strict=True)
            blank = np.zeros(len(next(iter(self._known.values()), [0])), np.float32)
            rows = [self._known.get(mark.stretch, blank) for mark in marks]
            return np.array(rows).reshape(len(marks), len(blank))

    def prepare(self, state: State, progress: Progress) -> None:
        """Encode the segments ahead of a search, and forget stretches that are no segment."""
        with self._lock:
            wanted = {mark.stretch for mark in state.marks.values()}
            self._known = {key: each for key, each in self._known.items() if key in wanted}
        for start in range(0, len(state.live), _CHUNK):
            self.of(state.live[start : start + _CHUNK], state, progress)

    def cleaned(self, marks: Sequence[Mark], state: State, progress: Progress) -> list[Frames]:
        """The marks' frames as the index sees them: without gaps, and with the same channels."""
        with self._lock:
            preprocessor = self._fitted(state, progress).preprocessor
        return preprocessor.clips([self._recordings.clip(mark) for mark in marks])

    def typical_first(self, marks: Sequence[Mark], state: State, progress: Progress) -> list[Mark]:
        """Marks in order of their mean similarity to all of them, highest first."""
        vectors = self.of(marks, state, progress)
        return [marks[row] for row in np.argsort(-vectors @ vectors.sum(axis=0), kind="stable")]

    def nearest_groups(self, group: int, state: State, progress: Progress) -> list[int]:
        """The other groups, in the order in which discovery would join them to this one."""
        marks = [m for m in stratified_sample(state.live, _LANDMARKS) if m.group is not None]
        vectors, groups = self.of(marks, state, progress), np.array([m.group for m in marks])
        order, sources = np.unique(groups).tolist(), np.array([m.recording for m in marks])
        close = {}
        if group in order:
            rows = grouping.closeness_of_groups(_similarity(vectors), groups, sources)
            close = dict(zip(order, rows[order.index(group)], strict=True))
        return sorted((n for n in state.groups if n != group), key=lambda n: -close.get(n, 0))

    def positions(self, marks: Sequence[Mark], state: State, progress: Progress) -> Array:
        """``(marks, 2)`` positions that keep like marks together."""
        vectors = self.of(marks, state, progress)
        sample = vectors[:: len(vectors) // _LANDMARKS + 1]
        nearest = (vectors @ sample.T).argmax(axis=1)[:, None]
        return neighbourhood.Neighbourhood(_similarity(sample), nearest).map()

    def split_off(self, members: Sequence[Mark], state: State, progress: Progress) -> list[Mark]:
        """Cluster a group in two, and return the guesses in the less confirmed or smaller one."""
        vectors = self.of(members, state, progress)
        rows = slice(None, None, len(vectors) // _LANDMARKS + 1)
        if len(sample := vectors[rows]) > 1:
            sources = np.array([mark.recording for mark in members[rows]])
            sides = grouping.group(_similarity(sample), 2, sources)
            sides = sides[(vectors @ sample.T).argmax(axis=1)]
            halves = [[m for m, s in zip(members, sides, strict=True) if s == n] for n in (0, 1)]
            half = min(halves, key=lambda some: (sum(not m.is_open for m in some), len(some)))
            if leaving := [mark for mark in half if mark.is_open]:
                return leaving
        raise KinewarpError(
            "This group has too few unconfirmed segments to split. Relabel some of them instead."
        )

    def _fitted(self, state: State, progress: Progress) -> SimilarityIndex:
        if self._index is None:
            progress("Comparing segments", 0, 1)
            clips = self._usable(_landmarks(state))
            if not clips:
                raise KinewarpError("No recording can be read, so nothing can be compared.")
            self._index = SimilarityIndex.fit(list(clips.values()), state.training["seed"])
        return self._index

    def _usable(self, marks: Sequence[Mark]) -> dict[Stretch, Recording]:
        readable = (mark for mark in marks if self._recordings.is_readable(mark.recording))
        clips = {mark.stretch: self._recordings.clip(mark) for mark in readable if mark.length > 1}
        return {key: clip for key, clip in clips.items() if np.isfinite(clip.values).any()}


def _similarity(vectors: Array) -> Array:
    similarity = (vectors @ vectors.T).astype(np.float64).clip(0, 1)
    np.fill_diagonal(similarity, 1)
    return similarity


def _landmarks(state: State) -> list[Mark]:
    """The drafts or, where those are few, windows spread over the recordings too.

    Neither changes much with the edits, so the vectors and the map are the same at each start.
    """
    marks = [mark for mark in state.marks.values() if mark.draft is not None]
    if len(marks) < _FEWEST_DRAFTS:
        ends = np.cumsum([origin.frames for origin in state.recordings])
        frames = np.linspace(0, ends[-1], _WINDOWS, endpoint=False).astype(int)
        for frame, seconds in zip(frames, cycle(_WINDOW_SECONDS)):
            origin = state.recordings[index := int(ends.searchsorted(frame, "right"))]
            length = min(origin.frames, max(4, round(origin.rate * seconds)))
            stop = min(int(frame - ends[index]) + origin.frames + length, origin.frames)
            marks.append(Mark(NEW, index, stop - length, stop))
    return sorted(marks[:: len(marks) // _LANDMARKS + 1], key=lambda mark: mark.stretch)
