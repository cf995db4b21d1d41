"""Kernel ridge regression on one-hot labels: regularised GDA in least-squares form."""

from typing import NamedTuple

import numpy as np

from kinewarp.core.typing import Array

_RIDGE = 0.015
_JITTER = 1e-5  # above the rounding of float32 similarities
_BLOCK_ROWS = 2048


class Ridge(NamedTuple):
    weights: Array
    """``similarities @ weights`` is near 1 for a clip's class, and 0 for a clip like nothing."""
    priors: Array
    """The classes' shares in what a clip's scores lack of summing to 1: the intercept."""
    left_out: Array
    """The scores of the first examples, each as if it had not been among the examples."""


def fit_ridge(similarities: Array, gram: Array, classes: Array) -> Ridge:
    """Regress on ``(examples, references)`` similarities; ``gram`` holds the references' own.

    Where the references are the examples, this is plain kernel ridge regression. Where they are
    fewer, every example still counts, at a cost linear in their number.
    """
    identity, count = np.eye(len(gram)), int(classes.max()) + 1
    normal = _RIDGE * (gram + _JITTER * identity)
    moments = np.zeros((len(gram), count))
    for start in range(0, len(classes), _BLOCK_ROWS):
        block = similarities[start : start + _BLOCK_ROWS].astype(np.float64)
        normal += block.T @ block
        moments += block.T @ (classes[start : start + _BLOCK_ROWS, None] == np.arange(count))
    inverse = np.linalg.inv(normal)
    weights = inverse @ moments
    lacking = np.bincount(classes) - moments.T @ weights.sum(axis=1)

    first = similarities[:_BLOCK_ROWS].astype(np.float64)
    leverages = np.einsum("er,er->e", first @ inverse, first)[:, None]
    targets = classes[:_BLOCK_ROWS, None] == np.arange(count)
    left_out = (first @ weights - leverages * targets) / (1 - leverages)
    return Ridge(weights.astype(np.float32), (lacking / lacking.sum()).astype(np.float32), left_out)
