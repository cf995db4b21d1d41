"""A unit vector for each stretch, such that products are the similarities that discovery uses."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array, Progress
from kinewarp.discovery import neighbourhood
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES, Preprocessor
from kinewarp.review.records import Mark
from kinewarp.review.shelf import Shelf

_LANDMARKS = 512
_WIDTH = 256
_CHUNK = 256
_NEIGHBOURS = 5


class SimilarityIndex:
    """Nyström's method: a clip's similarities to a few landmark clips, whitened.

    Each stretch is encoded once, so a refit is only linear algebra on ``(marks, width)``.
    """

    def __init__(self, shelf: Shelf, marks: Sequence[Mark], seed: int, progress: Progress) -> None:
        self._shelf = shelf
        self._known: dict[tuple[int, int, int], Array] = {}
        self._crowding: dict[tuple[int, int, int], float] = {}
        self._positions: Array | None = None
        chosen, clips = sorted(spread_over_groups(marks, _LANDMARKS), key=_stretch), []
        for done, mark in enumerate(chosen):
            progress("Opening recordings", done, len(chosen))
            clips += self._readable(mark)
        if not clips:
            shelf.recording(marks[0].recording if marks else 0)  # says why, if it cannot be read
            raise KinewarpError("There are no segments to compare. Add some.")
        self.preprocessor = Preprocessor.fit(clips)
        fitted = neighbourhood.SimilarityIndex.of(
            self.preprocessor(clips), self.preprocessor.layout, seed
        )
        self._encoder, self._encoded = fitted.encoder, fitted.sample
        kernel = self._encoder.kernel(self._encoded, self._encoded).astype(np.float64)
        strengths, directions = np.linalg.eigh((kernel + kernel.T) / 2)
        kept = np.flatnonzero(strengths >= 1e-5 * strengths[-1])[-_WIDTH:]
        whitening = directions[:, kept] / np.sqrt(strengths[kept].clip(1e-12))
        self._whitening = whitening.astype(np.float32)
        self._landmarks = _unit(kernel.astype(np.float32) @ self._whitening)

    def vectors(self, marks: Sequence[Mark], progress: Progress) -> Array:
        """``(marks, width)``. A stretch that cannot be read is all zeros, and so like nothing."""
        new = sorted((mark for mark in marks if _stretch(mark) not in self._known), key=_stretch)
        for start in range(0, len(new), _CHUNK):
            progress("Comparing segments", start, len(new))
            pairs = [(m, clip) for m in new[start : start + _CHUNK] for clip in self._readable(m)]
            if pairs:
                found = self.of_clips([clip for _, clip in pairs])
                stretches = [_stretch(mark) for mark, _ in pairs]
                near = self._nearest(found, _NEIGHBOURS + 1)[1]
                others = near[
                    :, min(1, near.shape[1] - 1) :
                ]  # the nearest is often the clip itself
                self._crowding |= zip(stretches, others.mean(axis=1).tolist(), strict=True)
                self._known |= zip(stretches, found, strict=True)
        nothing = np.zeros_like(self._landmarks[0])
        rows = [self._known.get(_stretch(mark), nothing) for mark in marks]
        return np.array(rows, np.float32).reshape(len(marks), len(nothing))

    def of_clips(self, clips: Sequence[Recording]) -> Array:
        kernel = self._encoder.kernel(self._encoder(self.preprocessor(clips)), self._encoded)
        return _unit(kernel @ self._whitening)

    def between(self, clip: Recording, others: Sequence[Recording]) -> Array:
        """Exact similarities. The vectors overrate two clips that are both unlike the landmarks."""
        encoded = self._encoder(self.preprocessor([clip, *others]))
        kernel = self._encoder.kernel(encoded, encoded)
        return (kernel[0] / np.sqrt(kernel[0, 0] * kernel.diagonal()).clip(1e-12))[1:]

    def crowding(self, marks: Sequence[Mark]) -> Array:
        """After ``vectors``: how like its nearest landmarks each mark is."""
        return np.array([self._crowding.get(_stretch(mark), 0) for mark in marks], np.float32)

    def map(self, vectors: Array) -> Array:
        """``(vectors, 2)`` positions that keep like stretches together."""
        if self._positions is None:
            own = np.arange(len(self._landmarks))
            similarity = (self._landmarks @ self._landmarks.T).astype(np.float64).clip(0, 1)
            np.fill_diagonal(similarity, 1)
            self._positions = neighbourhood.Neighbourhood(similarity, own[:, None]).map()
        nearest, similarity = self._nearest(vectors, _NEIGHBOURS)
        weights = 1 / (1.001 - similarity.clip(0, 1)) ** 4
        weights /= weights.sum(axis=1, keepdims=True)
        return np.einsum("vn,vnd->vd", weights, self._positions[nearest])

    def _nearest(self, vectors: Array, count: int) -> tuple[Array, Array]:
        """The nearest landmarks, nearest first, and the similarities to them."""
        count, places, values = min(count, len(self._landmarks)), [], []
        for block in np.array_split(vectors, len(vectors) // 4096 + 1):
            similarity = block @ self._landmarks.T
            places.append(np.argpartition(-similarity, range(count), axis=1)[:, :count].copy())
            values.append(np.take_along_axis(similarity, places[-1], axis=1))
        return np.concatenate(places), np.concatenate(values)

    def _readable(self, mark: Mark) -> list[Recording]:
        try:
            return [self._shelf.clip(mark)] if mark.stop - mark.start >= FEWEST_FRAMES else []
        except KinewarpError:
            return []  # the page says so when that recording is opened


def spread_over_groups(marks: Sequence[Mark], count: int) -> list[Mark]:
    """Up to ``count`` marks: the same number of each group if it has them, evenly spaced."""
    by_group = groupby(sorted(marks, key=_group), _group)
    groups, chosen = sorted((list(some) for _, some in by_group), key=len), list[Mark]()
    for done, some in enumerate(groups):
        share = min(len(some), (count - len(chosen)) // (len(groups) - done))
        chosen += [
            some[place] for place in np.linspace(0, len(some) - 1, share).round().astype(int)
        ]
    return chosen


def _group(mark: Mark) -> int:
    return -1 if mark.group is None else mark.group


def _stretch(mark: Mark) -> tuple[int, int, int]:
    return mark.recording, mark.start, mark.stop


def _unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
