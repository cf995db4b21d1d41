"""The default picture feature: how much moves which way in each part of the picture."""

from functools import lru_cache

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.pictures import shrunk

CELLS = 8
PLANES = 5
FLOW_SHAPE = (CELLS, CELLS * PLANES)
"""A cell's five values lie side by side, so that they keep their place in the picture."""
FLOW_SIZE = 48
"""Pictures are shrunk until their longer side is at most this."""

# These levels are in standard deviations of a picture.
_NOISE = 0.03
_FAINT_EDGE = 0.2
_CELL_WIDTH = 0.55  # the standard deviation of a cell's weights, in cells
_FLOOR = 1e-4
_SATURATION = 0.2


def flow_lag(fps: float | None) -> int:
    """How many frames back a picture is compared, so that fast video looks like 30 fps."""
    return min(max(1, round((fps or 0) / 30)), 8)


def flow_histograms(pictures: Array, lag: int = 1) -> Array:
    """``(frames, 320)``: movement left, right, up and down, and all change, in 8 × 8 soft cells.

    Each picture is standardised, so brightness and contrast do not count, and what stands still
    adds nothing, so the scene does not. Movement is the change It along the edge's normal,
    −It ∇I / |∇I|. A frame averages the two changes before it, which bears repeated pictures; the
    first frame repeats the second.
    """
    levels = _standardised(pictures)
    values = np.empty((len(levels), CELLS * CELLS * PLANES), np.float32)
    for phase in range(min(lag, len(levels))):
        values[phase::lag] = _flow(levels[phase::lag])
    return values


def _flow(levels: Array) -> Array:
    count = len(levels)
    if count == 1:
        levels = levels.repeat(2, axis=0)
    change = levels[1:] - levels[:-1]
    change -= change.clip(-_NOISE, _NOISE)
    middle = levels[1:] + levels[:-1]
    height, width = middle.shape[1:]
    across, down = _times(middle, _slopes(width)), _slopes(height).T @ middle
    steepness: Array = across * across + down * down
    along = change / np.sqrt(steepness + _FAINT_EDGE**2)

    planes = []
    for part in (across * along, down * along):
        size, signed = _pooled(np.abs(part)), _pooled(part)
        planes += [size + signed, size - signed]
    cells = np.stack([*planes, _pooled(np.abs(change))], axis=3).reshape(len(change), -1)
    cells = np.concatenate([cells[:1], cells[:1], cells]).clip(0) / 2
    cells = (cells[1:] + cells[:-1])[:count] / 2 + _FLOOR
    # The root and the saturation make the size, contrast and speed of the mover count for less.
    return np.sqrt(cells / (cells.mean(axis=1, keepdims=True) + _SATURATION**2))


def _standardised(pictures: Array) -> Array:
    shrink = max(1, max(pictures.shape[1:]) / FLOW_SIZE)
    height, width = (round(side / shrink) or 1 for side in pictures.shape[1:])
    small = shrunk(pictures, (height, width))
    mean = small.mean(axis=1, keepdims=True)
    small -= mean
    spread = np.sqrt(np.einsum("fp,fp->f", small, small) / (height * width))[:, None]
    small /= np.maximum(spread, 0.02 * np.abs(mean)) + np.float32(1e-20)  # a blank wall stays blank
    return small.reshape(-1, height, width)


def _pooled(planes: Array) -> Array:
    return _cell_weights(planes.shape[1]).T @ _times(planes, _cell_weights(planes.shape[2]))


def _times(planes: Array, matrix: Array) -> Array:
    """``planes @ matrix`` as one product."""
    return (planes.reshape(-1, planes.shape[2]) @ matrix).reshape(*planes.shape[:2], -1)


@lru_cache(maxsize=16)
def _slopes(pixels: int) -> Array:
    """Takes the sum of two pictures to the gradient of their mean."""
    identity = np.eye(pixels, dtype=np.float32)
    return np.transpose(np.gradient(identity, axis=0)) / 2 if pixels > 1 else 0 * identity


@lru_cache(maxsize=16)
def _cell_weights(pixels: int) -> Array:
    offsets = (np.arange(pixels)[:, None] + 0.5) * CELLS / pixels - (np.arange(CELLS) + 0.5)
    weights = np.exp(-0.5 * (offsets / _CELL_WIDTH) ** 2)
    weights[weights < 1e-12] = 0  # denormal numbers are slow
    return (weights / weights.sum(axis=0)).astype(np.float32)
