"""Two clips side by side: their canonical vectors, and which of their frames correspond."""

from dataclasses import dataclass

import numpy as np
from dtaidistance import dtw_ndim
from numpy.typing import ArrayLike

from kinewarp.core.layout import Layout
from kinewarp.core.recording import Recording, as_recording
from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Batch
from kinewarp.papers.subspace_method import RTW
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.rtw.similarity import canonical_vectors


@dataclass(frozen=True)
class Comparison:
    """The canonical angles of two clips' Hypo subspaces, and what follows from them."""

    cosines: Array
    """Of the canonical angles, largest first (equation 4)."""
    first_patterns: Array
    second_patterns: Array
    """``(angles, blocks, channels)`` canonical vectors: the pseudo-warped patterns (equation 6)."""
    path: Array
    """``(steps, 2)`` pairs of corresponding frames, from the first pair to the last."""
    layout: Layout

    @property
    def similarity(self) -> float:
        """Equation 5."""
        return float(np.square(self.cosines).mean()) if len(self.cosines) else 0.0


def compare(
    first: Recording | ArrayLike,
    second: Recording | ArrayLike,
    *,
    blocks: int = 10,
    dimension: int = 10,
    samples: int | None = None,
    seed: int = 0,
) -> Comparison:
    """Compare two clips by RTW.

    Each block of a canonical vector is a pattern that both clips show at about the same stage.
    Frames correspond when they answer alike to those patterns, so the path is the cheapest
    monotone one through the frames' responses. What only one clip shows has little say in it.

    >>> time = np.linspace(0, 1, 50)
    >>> path = compare(np.c_[time, time**2], np.c_[time**2, time**4]).path
    >>> path[path[:, 1] == 25].tolist()
    [[13, 25]]
    """
    recordings = [as_recording(first, "first clip"), as_recording(second, "second clip")]
    batch = Batch.of(recordings, Preprocessor.fit(recordings))
    clips = batch.frames(batch.vertical())
    method = RTW(blocks, samples, input_dimension=dimension)
    subspaces = method.inputs(clips, seed).astype(np.float64)
    cosines, *vectors = canonical_vectors(subspaces[0], subspaces[1])
    patterns = [side.reshape(len(cosines), blocks, clips[0].shape[1]) for side in vectors]
    shared = ((patterns[0] + patterns[1]) * cosines[:, None, None] ** 2).reshape(
        -1, clips[0].shape[1]
    )
    probes = np.linalg.qr(shared).R if len(shared) else np.zeros((1, shared.shape[1]))
    probes = np.vstack([probes, np.zeros_like(probes[:1])])  # dtaidistance fails on one column
    path = dtw_ndim.warping_path(
        *(np.ascontiguousarray(clip @ probes.T) for clip in clips), use_c=True
    )
    return Comparison(cosines, patterns[0], patterns[1], np.array(path), batch.layout)
