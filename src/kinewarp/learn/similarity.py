"""The similarity of unlabelled clips, for discovery and for the studio."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.learn.embeddings import SubspaceSettings
from kinewarp.learn.encoder import Encoder
from kinewarp.learn.recogniser import Batch
from kinewarp.preprocess.preprocessor import Preprocessor

# The pose view is left out: it groups by person.
_SETTINGS = (
    SubspaceSettings(
        views={"shape": 0.5, "direction": 1},
        frequencies=128,
        bandwidth=0.95,
        blocks=5,
        rank=5,
        slack=3,
        softness=0.03,
    ),
    SubspaceSettings(
        views={"energy": 1},
        frequencies=64,
        bandwidth=0.7,
        blocks=4,
        rank=3,
        centring=0.7,
        taper=0.5,
        softness=0.04,
        share=0.3,
        sustained_gain=4.3,
    ),
)
_LONGEST_SECONDS = 12  # a longer clip is a sustained activity, with no set length or phase
_WINDOWS, _WINDOW_SECONDS = 5, 3  # that stand for such a clip
_CHUNK_CLIPS = 512  # encoded at a time, which bounds memory
_VECTOR_WIDTH = 256  # eigenvectors; the rest hold little of the similarity


@dataclass(frozen=True)
class SimilarityIndex:
    """Compares clips of any length with some *landmark* clips, by the RTW kernel."""

    preprocessor: Preprocessor
    encoder: Encoder
    landmarks: list[Array]
    """The subspaces of the landmarks' windows."""
    counts: Array
    """How many windows each landmark has."""

    @classmethod
    def fit(cls, clips: Sequence[Recording], seed: int = 0) -> "SimilarityIndex":
        """An index with these clips as its landmarks."""
        return cls.of_frames(*Preprocessor.fit_clips(clips), seed)

    @classmethod
    def of_frames(
        cls, preprocessor: Preprocessor, clips: Sequence[Frames], seed: int
    ) -> "SimilarityIndex":
        """The same, for clips that ``preprocessor`` has cleaned."""
        windows, counts = _windows(clips)
        fitted = Encoder.fit(windows, preprocessor.layout, _SETTINGS, np.random.default_rng(seed))
        return cls(preprocessor, *fitted, counts)

    @cached_property
    def gram(self) -> Array:
        """``(landmarks, landmarks)``: their ``kernel`` with each other."""
        gram = self._pooled(self.landmarks, self.counts).astype(np.float64)
        return (gram + gram.T) / 2

    def similarity(self) -> Array:
        """``gram`` scaled to have ones on its diagonal."""
        norms = np.sqrt(self.gram.diagonal()).clip(1e-6)
        similarity = (self.gram / norms / norms[:, None]).clip(0, 1)
        np.fill_diagonal(similarity, 1)
        return similarity

    def with_landmarks(self, clips: Sequence[Frames]) -> "SimilarityIndex":
        """The same encoder, with some clean clips as further landmarks."""
        windows, counts = _windows(clips)
        pairs = zip(self.landmarks, self.encoder(windows), strict=True)
        landmarks = list(map(np.concatenate, pairs))
        return replace(self, landmarks=landmarks, counts=np.append(self.counts, counts))

    def kernel(self, clips: Sequence[Frames]) -> Array:
        """``(clips, landmarks)`` similarities of clean clips, from 0 to 1."""
        rows = []
        for start in range(0, len(clips), _CHUNK_CLIPS):
            windows, counts = _windows(clips[start : start + _CHUNK_CLIPS])
            rows.append(self._pooled(self.encoder(windows), counts))
        return np.concatenate(rows)

    def vectors(self, clips: Sequence[Recording]) -> Array:
        """``(clips, width)`` unit vectors whose products are similarities: Nyström's method."""
        return unit_rows(self.kernel(self.preprocessor.clips(clips)) @ self._whitening)

    @cached_property
    def _whitening(self) -> Array:
        strengths, directions = np.linalg.eigh(self.gram)
        kept = np.flatnonzero(strengths >= 1e-5 * strengths[-1])[-_VECTOR_WIDTH:]
        return (directions[:, kept] / np.sqrt(strengths[kept].clip(1e-12))).astype(np.float32)

    def _pooled(self, encoded: list[Array], counts: Array) -> Array:
        """``(clips, landmarks)``: the mean kernel over the pairs of their windows."""
        sums = self.encoder.kernel(encoded, self.landmarks)
        for axis, sizes in enumerate((counts, self.counts)):
            if sizes.max() > 1:
                sums = np.add.reduceat(sums, np.cumsum(sizes) - sizes, axis=axis)
        return sums / np.outer(counts, self.counts).astype(np.float32)


def unit_rows(rows: Array) -> Array:
    """Each row over its length. A row of zeros stays so."""
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def _windows(clips: Sequence[Frames]) -> tuple[list[Array], Array]:
    """The windows of all the clips, and how many each has. A long clip's ends are left out."""
    windows, counts = [], []
    for clip in clips:
        width = max(2, round(_WINDOW_SECONDS * clip.rate))
        if len(clip) > max(_LONGEST_SECONDS * clip.rate, width):
            starts = ((len(clip) - width) * np.linspace(0.1, 0.9, _WINDOWS)).astype(int)
            parts = [clip[start : start + width] for start in starts]
        else:
            parts = [clip]
        windows += parts
        counts.append(len(parts))
    return Batch.of_frames(windows).clips, np.array(counts)
