"""Grassmann discriminant analysis (equations 9 and 10)."""

import numpy as np
from scipy.linalg import solve

from kinewarp.core.typing import Array


def discriminant_directions(
    kernel: Array, classes: Array, regularisation: float, squared: Array | None = None
) -> Array:
    """The α that maximise αᵀ K (V − 11ᵀ/n) K α over αᵀ (K (I − V) K + σ I) α.

    A subspace with similarities k to the n references maps to k α. The paper gives no σ, without
    which the denominator is singular; here it is ``regularisation`` times the mean total scatter.
    ``squared`` is K K, where the caller has it. Returns ``(n, classes - 1)``, best first.
    """
    members = (classes[:, None] == np.unique(classes)).astype(float)
    sizes = members.sum(axis=0)
    sums = kernel @ members / np.sqrt(sizes)
    between = sums - np.outer(kernel.mean(axis=1), np.sqrt(sizes))
    within = (kernel @ kernel.T if squared is None else squared) - sums @ sums.T
    scatter = (within.trace() + np.square(between).sum()) / len(kernel)
    rounding = 1e-12 * (1 + np.square(sums).sum())  # for subspaces that are all alike
    within[np.diag_indices_from(within)] += max(regularisation * scatter, rounding)
    # The numerator is between @ between.T, so the problem shrinks to one of classes × classes.
    solved = solve(within, between, assume_a="pos", overwrite_a=True, check_finite=False)
    ratios, vectors = np.linalg.eigh(between.T @ solved)
    ratios, vectors = ratios[:0:-1], vectors[:, :0:-1]
    return solved @ vectors / np.sqrt(ratios.clip(1e-12))
