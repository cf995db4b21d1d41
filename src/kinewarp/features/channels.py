"""Standardising channels, and finding their principal axes."""

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array


def channel_scales(clips: Array, layout: Layout, jitter: float = 12) -> tuple[Array, Array]:
    """The centre and scale of each non-skeleton channel of ``(clips, frames, channels)``.

    The clips hold all arranged channels, or only those after the bodies.

    The axes of a vector share a scale, which keeps its directions. Their jitter counts ``jitter``
    times over, so a channel that holds only noise is not blown up to the size of one that moves.
    """
    parts = layout.part_index[layout.body_width :]
    values = clips[..., clips.shape[2] - len(parts) :].astype(np.float64)
    centre = values.mean(axis=(0, 1))
    variance = values.var(axis=(0, 1))
    if values.shape[1] > 2:
        variance += jitter * np.square(np.diff(values, 2, axis=1)).mean(axis=(0, 1)) / 6
    scale = np.sqrt(np.bincount(parts, variance)[parts] / np.bincount(parts)[parts])
    # A channel that is constant to rounding says nothing about the examples: leave it out.
    scale[scale <= 1e-6 * np.abs(centre)] = np.inf
    return centre.astype(clips.dtype), scale.astype(clips.dtype)


def principal_axes(rows: Array, count: int) -> Array:
    """``(width, count)``: the leading eigenvectors of centred ``(rows, width)``."""
    return np.ascontiguousarray(np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :count])
