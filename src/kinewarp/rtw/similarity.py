"""Similarities of Hypo subspaces, from their canonical angles."""

import numpy as np

from kinewarp.core.typing import Array

_MOST_ELEMENTS = 1 << 20  # in any temporary array


def similarities(first: Array, second: Array) -> Array:
    """k(U, V) = Σᵢⱼ (uᵢ·vⱼ)² for every pair, as ``(len(first), len(second))``.

    For unweighted subspaces of one dimension this is the mean squared cosine of the canonical
    angles (equation 5). It needs no SVD.
    """
    count, dimension, width = second.shape
    rows = second.reshape(count * dimension, width)
    if dimension == first.shape[1] == 1:
        return np.square(first[:, 0] @ rows.T)
    if len(first) == 1:
        cosines = (rows @ first[0].T).reshape(1, count, dimension * first.shape[1])
        return np.vecdot(cosines, cosines)
    result = np.empty((len(first), count), first.dtype)
    step = max(1, _MOST_ELEMENTS // (first.shape[1] * dimension * count))
    for start in range(0, len(first), step):
        block = first[start : start + step]
        cosines = rows @ block.reshape(len(block) * block.shape[1], width).T
        cosines = cosines.reshape(count, dimension, -1)
        squares = np.einsum("sdx,sdx->sx", cosines, cosines).reshape(-1, block.shape[1])
        sums = squares @ np.ones(block.shape[1], first.dtype)
        result[start : start + step] = sums.reshape(count, -1).T
    return result


def mean_squared_cosines(first: Array, second: Array, angles: int | None = None) -> Array:
    """Equation 5 for every pair of subspaces, over all canonical angles or the smallest few.

    Rows are orthonormal, or zero where a subspace has fewer dimensions than its array.
    """
    counts = np.minimum.outer(dimensions_of(first), dimensions_of(second)).clip(1, angles)
    if angles is None:
        return similarities(first, second) / counts.astype(first.dtype)
    rows = second.reshape(-1, second.shape[2])
    sums = np.empty(counts.shape, first.dtype)
    for index, subspace in enumerate(first):
        cosines = (rows @ subspace.T).reshape(*second.shape[:2], -1)
        sums[index] = np.linalg.eigvalsh(cosines.mT @ cosines)[:, -angles:].sum(axis=1)
    return sums / counts.astype(first.dtype)


def nested_similarities(first: Array, second: Array) -> Array:
    """Equation 5 for every choice of dimensions at once: ``[a, b, M - 1, N - 1]``."""
    cosines = np.tensordot(first, second, (2, 2)).transpose(0, 2, 1, 3)
    sizes = [
        np.minimum.outer(dimensions_of(side), np.arange(1, side.shape[1] + 1))
        for side in (first, second)
    ]
    counts = np.minimum(sizes[0][:, None, :, None], sizes[1][None, :, None, :]).clip(1)
    return np.square(cosines).cumsum(axis=2).cumsum(axis=3) / counts


def canonical_vectors(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The cosines of two subspaces' canonical angles, and the vectors that form them.

    Equations 4 and 6. Row i of each set of vectors belongs to cosine i, largest first.
    """
    first, second = first[first.any(axis=1)], second[second.any(axis=1)]
    left, cosines, right = np.linalg.svd(first @ second.T, full_matrices=False)
    signs = np.where(left.T @ first.sum(axis=1) < 0, -1, 1)[:, None]  # so bright stays bright
    return cosines.clip(0, 1), signs * left.T @ first, signs * right @ second


def dimensions_of(subspaces: Array) -> Array:
    """How many rows of each subspace are not zero."""
    return (np.einsum("sdw,sdw->sd", subspaces, subspaces) > 0).sum(axis=1)
