"""Draws: which frames go into the time-elastic features, at random or in expectation."""

from functools import lru_cache
from math import comb
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from kinewarp.core.typing import Array


def selection_moments(frames: int, blocks: int) -> Array:
    """The chance ``P[j, a, k, b]`` that block j takes frame a and block k takes frame b.

    A TE feature is n = ``blocks`` of L = ``frames`` frames, drawn without replacement and kept
    in order. Counting from 0, for j < k,

        P[j, a, k, b] = C(a, j) C(b - a - 1, k - j - 1) C(L - 1 - b, n - 1 - k) / C(L, n)

    and for j = k it is the paper's equation 1 on the diagonal.
    """
    if not 1 <= blocks <= frames:
        raise ValueError(f"Cannot draw {blocks} of {frames} frames.")
    ways = np.array([[comb(pool, k) for pool in range(frames)] for k in range(blocks)], float)
    between = np.arange(frames) - np.arange(frames)[:, None] - 1
    moments = np.zeros((blocks, frames, blocks, frames))
    for later in range(blocks):
        after = ways[blocks - 1 - later, ::-1]
        moments[later, :, later] = np.diag(ways[later] * after)
        for earlier in range(later):
            middle = np.where(between >= 0, ways[later - earlier - 1, between], 0)
            moments[earlier, :, later] = ways[earlier, :, None] * middle * after
            moments[later, :, earlier] = moments[earlier, :, later].T
    return moments / float(comb(frames, blocks))


@lru_cache(maxsize=64)
def lenient_draw(
    frames: int, blocks: int, rank: int, slack: int, taper: float, mixes: int | None = None
) -> Array:
    """An exact draw, in float32, for clips whose ends are uncertain.

    The features of the clip without its first, and without its last, ``slack`` frames join those
    of the whole clip. Frames are weighted by a half sine to the power ``taper``. Neighbouring
    blocks are much alike, so their strongest ``mixes`` can stand for them in narrower features.
    """
    moments, trimmed = selection_moments(frames, blocks), selection_moments(frames - slack, blocks)
    for kept in (slice(slack, None), slice(frames - slack)):
        moments[:, kept, :, kept] += trimmed
    weights = np.sin(np.pi * (np.arange(frames) + 0.5) / frames) ** taper
    draw = exact_draw(moments, rank) * weights
    if mixes is not None:
        draw = np.linalg.eigh((draw @ draw.mT).sum(axis=0))[1][:, -mixes:].T @ draw
    return draw.astype(np.float32)


def exact_draw(moments: Array, rank: int | None = None) -> Array:
    """The draw that stands for all the TE features with these selection moments at once.

    Its rows are their eigenvectors, scaled by the roots of their eigenvalues, so the features s it
    gives satisfy Σ s sᵀ = A (equation 3 as R → ∞). A ``rank`` keeps the leading rows only, which
    drops fast jitter.
    """
    blocks, frames = moments.shape[:2]
    values, vectors = np.linalg.eigh(moments.reshape(blocks * frames, -1))
    rows = (vectors * np.sqrt(values.clip(0))).T[::-1][:rank]
    return np.ascontiguousarray(rows.reshape(-1, blocks, frames))


def time_elastic_features(clips: Array, draw: Array) -> Array:
    """``(clips, frames, width)`` to ``(clips, features, blocks * width)``."""
    if draw.ndim == 2:
        return clips[:, draw].reshape(len(clips), len(draw), -1)
    features, blocks, frames = draw.shape
    mixing = draw.reshape(features * blocks, frames).astype(clips.dtype, copy=False)
    return (mixing @ clips).reshape(len(clips), features, -1)


def random_draw(frames: int, blocks: int, samples: int, generator: np.random.Generator) -> Array:
    """``(samples, blocks)`` frame numbers: each row is drawn without replacement, then sorted."""
    keys = generator.random((samples, frames))
    return np.sort(np.argpartition(keys, blocks - 1, axis=1)[:, :blocks], axis=1)


def hankel_draw(frames: int, blocks: int) -> Array:
    """Every run of ``blocks`` consecutive frames: the columns of a Hankel matrix (equation 7)."""
    return np.arange(frames - blocks + 1)[:, None] + np.arange(blocks)


def selection_matrix(draw: Array, frames: int, dtype: DTypeLike) -> Any:
    """Frame numbers as a sparse ``(features, blocks * frames)`` matrix of ones."""
    from scipy.sparse import csr_array  # slow to import, and the default needs none

    count, blocks = draw.shape
    columns = (draw + frames * np.arange(blocks)).ravel()
    starts = blocks * np.arange(count + 1)
    return csr_array((np.ones(draw.size, dtype), columns, starts), (count, blocks * frames))


def position_probabilities(frames: int, blocks: int) -> Array:
    """Equation 1: ``[j, k]`` is the chance that block j takes frame k, both counted from 0."""
    block, frame = np.arange(blocks)[:, None], np.arange(frames)
    ways = _log_choose(frame, block) + _log_choose(frames - 1 - frame, blocks - 1 - block)
    return np.exp(ways - _log_choose(frames, blocks))


def range_probabilities(frames: int, blocks: int) -> Array:
    """Equation 2: ``[r]`` is the chance that a feature's last frame lies r after its first."""
    ranges = np.arange(frames)
    if blocks == 1:
        return (ranges == 0).astype(float)
    ways = _log_choose(ranges - 1, blocks - 2) - _log_choose(frames, blocks)
    return (frames - ranges) * np.exp(ways)


def _log_choose(pool: Array | int, taken: Array | int) -> Array:
    log_factorials = np.cumsum(np.log(np.arange(np.max(pool) + 1).clip(1)))
    places = (pool, taken, np.subtract(pool, taken))
    whole, chosen, left = (log_factorials.take(place, mode="clip") for place in places)
    return np.where(np.less_equal(taken, pool), whole - chosen - left, -np.inf)
