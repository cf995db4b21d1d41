"""Ridge regression with sample weights and soft targets, on features or on similarities.

SciPy is imported only while fitting, so that predicting starts quickly.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kinewarp.core.typing import Array

KERNEL_PENALTY = 0.015
"""Against a similarity of 1 with itself: examples of motion are fitted almost exactly."""

_BLOCK_ROWS = 2048  # rows copied at a time, which bounds the extra memory
_ROUNDS = 8  # of majorisation; more change little
_JITTER = 1e-5  # on a diagonal of 1: above float32's rounding, so that Cholesky cannot fail


class Ridge(NamedTuple):
    """A fitted linear map: ``(features, outputs)`` coefficients and ``(outputs,)`` intercepts."""

    coefficients: Array
    intercept: Array

    def predict(self, features: Array) -> Array:
        """``(rows, features)`` to ``(rows, outputs)``."""
        return features @ self.coefficients + self.intercept


def fit_ridge(
    features: Array,
    targets: Array,
    penalty: float,
    weights: Array | None = None,
    *,
    relative: bool = False,
    gradient: Callable[[Array], Array] | None = None,
) -> Ridge:
    """Minimise ``sum(weight * |x @ W + b - target|²) + penalty * |W|²``, in float32.

    It solves the primal or the dual system, whichever is smaller. The inputs are not changed.

    Args:
        features: ``(rows, features)``.
        targets: ``(rows, outputs)``: one-hot labels, or any real values.
        weights: ``(rows,)``, not negative. All are 1 by default.
        relative: Multiply ``penalty`` by the mean diagonal of the weighted, centred ``X.T @ X``,
            so that it means the same at any scale of the features and weights.
        gradient: Gives another loss's ``(rows, outputs)`` gradient at some predictions. The fit
            then goes on towards that loss's minimum, by accelerated majorisation: each round is a
            ridge fit to moved targets, and reuses the factorisation.
    """
    from scipy.linalg import cho_solve

    features, targets = np.asarray(features, np.float32), np.asarray(targets, np.float32)
    count, width = features.shape
    weights = np.ones(count, np.float32) if weights is None else np.asarray(weights, np.float32)
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    centre, offset = shares @ features, shares @ targets
    residuals = (targets - offset) * roots

    def scaled(rows: slice) -> Array:
        block = features[rows] - centre
        block *= roots[rows]
        return block

    if is_dual := count < width:
        whole = scaled(slice(None))
        system, right_side = whole @ whole.T, residuals
    else:
        system, right_side = _normal_equations((scaled(r), residuals[r]) for r in _blocks(count))
    trace = float(system.trace())
    least = _JITTER * trace / len(system) or 1  # constant features get no coefficients
    system[np.diag_indices_from(system)] += max(penalty * (trace / width if relative else 1), least)
    factor = _cholesky(system), True

    def solved(right_side: Array, offset: Array) -> Ridge:
        solution = cho_solve(factor, right_side, check_finite=False)
        coefficients = np.ascontiguousarray(whole.T @ solution if is_dual else solution, np.float32)
        return Ridge(coefficients, offset - centre @ coefficients)

    ridge, earlier = solved(right_side, offset), targets
    for turn in range(_ROUNDS if gradient else 0):
        predictions = ridge.predict(features)
        moved = predictions - gradient(predictions)  # type: ignore[misc]
        ahead, earlier = moved + (moved - earlier) * (turn / (turn + 3)), moved
        residuals = (ahead - (offset := shares @ ahead)) * roots
        ridge = solved(residuals if is_dual else features.T @ (residuals * roots), offset)
    return ridge


def fit_kernel_ridge(
    similarities: Array, gram: Array, targets: Array, penalty: float
) -> tuple[Array, Array]:
    """Kernel ridge regression without an intercept, on a subset of regressors (Nyström).

    Where the references are the examples, this is plain kernel ridge regression. Where they are
    fewer, every example still counts, at a cost linear in their number.

    Args:
        similarities: ``(examples, references)`` kernel values.
        gram: ``(references, references)`` kernel values.
        targets: ``(examples, outputs)``.

    Returns:
        ``(references, outputs)`` coefficients, and the exact leave-one-out predictions for the
        first 2,048 examples.
    """
    from scipy.linalg import cho_solve, solve_triangular

    # Squaring a kernel matrix squares its condition number, which needs float64.
    system, right_side = _normal_equations(
        (similarities[rows].astype(np.float64), targets[rows]) for rows in _blocks(len(targets))
    )
    system += penalty * (gram + _JITTER * np.eye(len(gram)))
    factor = _cholesky(system)
    coefficients = cho_solve((factor, True), right_side, check_finite=False)
    first = similarities[:_BLOCK_ROWS].astype(np.float64)
    leverages = np.square(solve_triangular(factor, first.T, lower=True)).sum(axis=0)[:, None]
    left_out = (first @ coefficients - leverages * targets[:_BLOCK_ROWS]) / (1 - leverages)
    return np.ascontiguousarray(coefficients, np.float32), left_out


def log_evidence(gram: Array, classes: Array, penalty: float = KERNEL_PENALTY) -> float:
    """How well a kernel explains the classes: a Gaussian process's log marginal likelihood.

    The targets are centred one-hot labels, and their scale is fitted. Constants are left out.
    """
    from scipy.linalg import solve_triangular

    targets = (classes[:, None] == np.unique(classes)).astype(np.float64)
    factor = _cholesky(gram + penalty * np.eye(len(gram)))
    whitened = solve_triangular(factor, targets - targets.mean(axis=0), lower=True)
    misfit = len(gram) / 2 * np.log(np.square(whitened).sum() + _JITTER)
    return -float(np.log(factor.diagonal()).sum() + misfit)


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS))


def _normal_equations(blocks: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The lower triangle of ``X.T @ X``, and ``X.T @ Y``, summed over blocks of rows."""
    from scipy.linalg import get_blas_funcs

    system, right_side = None, np.zeros((), np.float32)
    for rows, targets in blocks:
        syrk = get_blas_funcs("syrk", [rows])
        system = syrk(1, rows.T, beta=1, c=system, lower=True, overwrite_c=True)
        right_side = right_side + rows.T @ targets
    return np.asarray(system), right_side


def _cholesky(system: Array) -> Array:
    """The lower Cholesky factor, from the lower triangle, in its place."""
    from scipy.linalg import cho_factor

    return cho_factor(system, lower=True, overwrite_a=True, check_finite=False)[0]
