"""The RTW paper's three frame features, from ``(frames, height, width)`` grey pictures."""

import numpy as np

from kinewarp.core.typing import Array

SMALL_SHAPE = (12, 16)
BOX_SHAPE = (16, 16)

_LEAST_CHANGE = 0.05  # of the pictures' range of levels
_BOX_FRAMES = 11
_BOX_TAIL = 0.02


def grey_pixels(pictures: Array) -> Array:
    """Section 6.1: the pictures at 16 × 12, as 192 values."""
    return shrunk(pictures, SMALL_SHAPE)


def motion_histograms(pictures: Array) -> Array:
    """Section 6.2: the size of each picture's change from the one before, at 16 × 12.

    The first frame has no change, so that frames keep their numbers.
    """
    return shrunk(_changes(pictures), SMALL_SHAPE)


def box_crops(pictures: Array, boxes: Array | None = None) -> Array:
    """Section 6.3: each picture's box at 16 × 16, then the box's height and width: 258 values.

    ``boxes`` has a row of left, top, width and height in pixels for each frame, or one for all.
    """
    boxes = motion_boxes(pictures) if boxes is None else np.broadcast_to(boxes, (len(pictures), 4))
    left, top, width, height = boxes.T.astype(np.float32)
    rows = _area_weights(top, height, pictures.shape[1], BOX_SHAPE[0])
    columns = _area_weights(left, width, pictures.shape[2], BOX_SHAPE[1])
    return np.column_stack(
        [(rows @ pictures @ columns.mT).reshape(len(pictures), -1), height, width]
    )


def motion_boxes(pictures: Array) -> Array:
    """A box around what changes in and near each frame. Still frames borrow from the others."""
    from scipy.ndimage import uniform_filter1d  # slow to import, and few need boxes

    count, height, width = pictures.shape
    moving = _changes(pictures) > _LEAST_CHANGE * float(np.ptp(pictures))
    active = np.flatnonzero(uniform_filter1d(moving.mean(axis=(1, 2)), _BOX_FRAMES) > 1e-3)
    if not len(active):
        return np.tile([0.0, 0, width, height], (count, 1))
    edges = []
    for profile in (moving.sum(axis=1), moving.sum(axis=2)):
        shares = uniform_filter1d(profile.astype(float), _BOX_FRAMES, axis=0)[active].cumsum(axis=1)
        shares /= shares[:, -1:]
        low, high = (shares < _BOX_TAIL).sum(axis=1), (shares < 1 - _BOX_TAIL).sum(axis=1) + 1
        edges.append([np.interp(np.arange(count), active, edge) for edge in (low, high - low)])
    return np.array(edges).transpose(2, 1, 0).reshape(count, 4)


def _changes(pictures: Array) -> Array:
    return np.abs(np.diff(pictures.astype(np.float32), axis=0, prepend=pictures[:1]))


def shrunk(pictures: Array, shape: tuple[int, int]) -> Array:
    """Each picture averaged down to ``shape``, and flattened."""
    rows, columns = (
        _area_weights(np.zeros(1, np.float32), np.full(1, size, np.float32), size, cells)[0]
        for size, cells in zip(pictures.shape[1:], shape, strict=True)
    )
    return (rows @ (pictures.astype(np.float32, copy=False) @ columns.T)).reshape(len(pictures), -1)


def _area_weights(starts: Array, sizes: Array, pixels: int, cells: int) -> Array:
    """``(spans, cells, pixels)``: how much of each equal cell of a span each pixel covers."""
    edges = starts[:, None] + sizes[:, None] * np.linspace(0, 1, cells + 1, dtype=np.float32)
    weights = np.diff((edges[..., None] - np.arange(pixels, dtype=np.float32)).clip(0, 1), axis=1)
    return weights / weights.sum(axis=2, keepdims=True).clip(1e-9)
