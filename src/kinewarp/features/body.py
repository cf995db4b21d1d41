"""Normalising a skeleton for place, size and facing, and weighting its dense parts."""

from functools import lru_cache

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array

_SPARSE_POINTS = 40  # a skeleton of up to this many points has no dense part
_PART_RADIUS = 0.2  # of the body's diameter: a head or a hand fits within it, and a limb does not
_LIMB_POINTS = 4  # a dense part weighs as much as this many joints
_PART_POINTS = 24  # kept of one dense part: enough for every joint of a hand
_MOST_POINTS = 96  # kept in all, which bounds the cost
_SAMPLED_FRAMES = 128  # enough to tell which points stay together


def point_weights(points: Array) -> Array:
    """A factor for each point's coordinates, so that a dense part weighs as much as one limb.

    Takes ``(frames, points, dimensions)`` without gaps. A face mesh or a hand is found from
    which points stay close together, whatever their names. Farthest-point sampling thins it, and
    the points left out get 0: drop them to save time. An ordinary skeleton gets all ones.
    """
    count = points.shape[1]
    if count <= _SPARSE_POINTS:
        return np.ones(count, np.float32)
    sample = points[:: -(-len(points) // _SAMPLED_FRAMES)].astype(np.float64)
    tracks = (sample - sample.mean(axis=1, keepdims=True)).transpose(1, 0, 2).reshape(count, -1)
    products = tracks @ tracks.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    is_near = squares <= _PART_RADIUS**2 * squares.max()
    neighbours, is_kept = np.zeros(count), np.zeros(count, bool)
    from_kept = squares.max() + products.diagonal()  # so the outermost point comes first
    for _ in range(_MOST_POINTS):
        is_open = ~is_kept & (neighbours < _PART_POINTS)
        if not is_open.any():
            break
        point = np.where(is_open, from_kept, -np.inf).argmax()
        is_kept[point] = True
        neighbours += is_near[point]
        from_kept = np.minimum(from_kept, squares[point])
    return (is_kept * np.sqrt(_LIMB_POINTS / neighbours.clip(_LIMB_POINTS))).astype(np.float32)


def split_root(clips: Array, layout: Layout) -> tuple[Array, Array]:
    """The joints relative to the root, and the root's own path, both in body sizes.

    Takes ``(clips, frames, channels)``. Body size is the median over a clip's frames of the
    joints' RMS distance from the root.
    """
    coordinates = clips[..., : layout.body_width]
    root = coordinates @ _body_matrices(layout)[0]
    relative = coordinates - root @ _body_matrices(layout)[2]
    squares = np.einsum("bfc,bfc->bf", relative, relative) / len(layout.joints)
    squares.sort(axis=1)  # several times faster than np.median on short rows
    middle = squares.shape[1] // 2
    size = np.sqrt((squares[:, middle] + squares[:, ~middle]) / 2)[:, None, None]
    size[size == 0] = 1
    relative /= size
    return relative, (root - root[:, :1]) / size


def normalise_body(clips: Array, layout: Layout, vertical: int | None) -> Array:
    """Root-relative joints and then the root's displacement, turned to face one way.

    Only a whole 3-D body is turned, and only about the ``vertical`` axis.
    """
    relative, path = split_root(clips, layout)
    body = np.concatenate([relative, path], axis=2)
    across = _body_matrices(layout)[1]
    if vertical is None or across is None:
        return body
    first, second = (axis for axis in range(3) if axis != vertical)
    rightward = (relative @ across).sum(axis=1)
    angle = np.arctan2(rightward[:, second], rightward[:, first])
    turn = np.zeros((len(clips), 3, 3), body.dtype)
    turn[:, vertical, vertical] = 1
    turn[:, first, first] = turn[:, second, second] = np.cos(angle)
    turn[:, second, first] = np.sin(angle)
    turn[:, first, second] = -np.sin(angle)
    return (body.reshape(len(clips), -1, 3) @ turn).reshape(body.shape)


def trunk_direction(frames: Array, layout: Layout) -> Array | None:
    """The mean direction from hips to shoulders; None where the rig has no trunk."""
    if layout.top is None or layout.hips is None:
        return None
    points = frames[:, : layout.body_width].reshape(len(frames), -1, layout.dimensions)
    trunks = (layout.top - layout.hips) @ points
    return (trunks / np.linalg.norm(trunks, axis=1, keepdims=True).clip(1e-30)).mean(axis=0)


def vertical_axis(frames: Array, layout: Layout) -> int | None:
    """The coordinate axis nearest the trunk, for a 3-D body."""
    trunk = trunk_direction(frames, layout)
    return None if trunk is None or len(trunk) < 3 else int(np.abs(trunk).argmax())


@lru_cache(maxsize=64)
def _body_matrices(layout: Layout) -> tuple[Array, Array | None, Array]:
    """Matrices that take a frame's coordinates to its root and to its left-to-right vector, and
    one that repeats a point for every joint.
    """
    identity = np.eye(layout.dimensions, dtype=np.float32)
    across = np.zeros(len(layout.joints), np.float32)
    for part in ("hip", "shoulder"):
        left, right = layout.mean_of((f"left_{part}",)), layout.mean_of((f"right_{part}",))
        if left is not None and right is not None:
            across += right - left
    root = np.kron(layout.root[:, None], identity)
    return (
        root,
        np.kron(across[:, None], identity) if across.any() else None,
        np.tile(identity, len(across)),
    )
