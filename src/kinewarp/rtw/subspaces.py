"""Hypo subspaces: the principal directions of a clip's time-elastic features."""

from functools import cache

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.rtw.draws import selection_matrix


def hypo_subspaces(
    clips: Array,
    draw: Array,
    dimension: int | None = None,
    energy: float | None = None,
) -> Array:
    """Uncentred PCA (equation 3) of the TE features that ``draw`` takes from each clip.

    Takes ``(clips, frames, width)`` and returns ``(clips, dimension, blocks * width)``: orthonormal
    rows, strongest first. Rows are zero past the share ``energy`` of the eigenvalues' sum, and
    where a clip spans no more.

    The features are never formed: their Gram matrix follows from that of the frames.
    """
    count, frames = clips.shape[:2]
    gram = _feature_gram(clips @ clips.mT, draw)
    totals = np.trace(gram, axis1=1, axis2=2)
    values, vectors = _leading_eigenvectors(gram, min(dimension or len(draw), len(draw)))
    kept = kept_directions(values, totals, energy)
    shares = (vectors * np.sqrt(kept / np.where(kept, values, 1))[:, None]).mT
    mixing = _summed_draws(shares, draw, frames)
    return (mixing.reshape(count, -1, frames) @ clips).reshape(count, shares.shape[1], -1)


def soft_subspaces(features: Array, softness: float) -> Array:
    """Hypo subspaces without a sharp cut, from ``(clips, features, width)`` TE features.

    The rows U of each result have UᵀU ∝ A (A + ``softness`` trace(A) I)⁻¹, so a direction counts
    fully where its eigenvalue is large and fades where it is small. A Cholesky factor gives that,
    with no eigenvectors. The scale gives every subspace similarity 1 with itself.
    """
    if features.shape[1] == 1:  # one direction needs no whitening
        return features / np.sqrt(np.vecdot(features, features) + 1e-12)[..., None]
    gram = features @ features.mT
    count, rank = gram.shape[:2]
    bordered = _border(rank).repeat(count, axis=0)
    bordered[:, :rank, :rank] = gram
    diagonal = bordered.reshape(count, -1)[:, : 2 * rank * rank : 2 * rank + 1]
    diagonal += softness * diagonal.sum(axis=1, keepdims=True) + 1e-12
    mixing = np.linalg.cholesky(bordered)[:, rank:, :rank].mT.astype(gram.dtype, order="C")
    overlaps = (mixing @ gram @ mixing.mT).reshape(count, 1, -1)
    mixing *= (overlaps @ overlaps.mT + 1e-12) ** -0.25
    return mixing @ features


@cache
def _border(rank: int) -> Array:
    """The Cholesky factor of [[LLᵀ, I], [I, c I]] for a huge c holds L⁻ᵀ, with no inversion."""
    return np.kron([[0, 1], [1, 1e30]], np.eye(rank))[None]


def merged_subspace(subspaces: Array, softness: float) -> Array:
    """One soft subspace that stands for several: a step of power iteration from the first."""
    rows = subspaces.reshape(-1, subspaces.shape[2])
    return soft_subspaces(((subspaces[0] @ rows.T) @ rows)[None], softness)[0]


def kept_directions(values: Array, totals: Array, energy: float | None) -> Array:
    """Which falling eigenvalues are above rounding, and needed to reach the share ``energy``."""
    limits = np.finfo(values.dtype)
    kept = values > np.maximum(values[:, :1] * limits.eps * 1000, limits.tiny * 100)
    if energy is not None:
        kept &= values.cumsum(axis=1) - values < energy * totals[:, None]
    return kept


def _feature_gram(frame_gram: Array, draw: Array) -> Array:
    """The inner products of the TE features. Only the lower triangle is sure to be filled."""
    count, frames = frame_gram.shape[:2]
    if draw.ndim == 3:
        rows = draw.reshape(len(draw), -1).astype(frame_gram.dtype, copy=False)
        return (rows.reshape(-1, frames) @ frame_gram).reshape(count, len(draw), -1) @ rows.T
    later, earlier = np.tril_indices(len(draw))
    # With the clips on the last axis, each look-up copies a whole row.
    table = np.ascontiguousarray(frame_gram.reshape(count, -1).T)
    sums = np.zeros((len(later), count), table.dtype)
    for chosen in np.ascontiguousarray(draw.T):
        sums += table.take((chosen * frames).take(later) + chosen.take(earlier), axis=0)
    gram = np.zeros((count, len(draw), len(draw)), table.dtype)
    gram[:, later, earlier] = sums.T
    return gram


def _summed_draws(shares: Array, draw: Array, frames: int) -> Array:
    """How much of each frame goes into each block of some weighted sums of the features."""
    if draw.ndim == 3:
        return shares @ draw.reshape(len(draw), -1).astype(shares.dtype, copy=False)
    return shares.reshape(-1, len(draw)) @ selection_matrix(draw, frames, shares.dtype)


def _leading_eigenvectors(grams: Array, count: int) -> tuple[Array, Array]:
    size = grams.shape[1]
    if size < 8 * count:
        values, vectors = np.linalg.eigh(grams)
    else:  # A few of many: LAPACK can skip the rest, though not in a batch.
        from scipy.linalg import get_lapack_funcs  # slow to import, and the default needs none

        solver = get_lapack_funcs("syevx", (grams,))
        values, vectors = np.empty_like(grams[:, 0, :count]), np.empty_like(grams[:, :, :count])
        for index, gram in enumerate(grams):
            found = solver(gram, range="I", il=size - count + 1, iu=size, lower=True)
            if found[-1] or found[2] != count:  # it can fail on equal eigenvalues
                found = [side[..., -count:] for side in np.linalg.eigh(gram)]
            values[index], vectors[index] = found[0][:count], found[1]
    return values[:, ::-1][:, :count], vectors[:, :, ::-1][:, :, :count]
