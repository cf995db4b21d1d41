"""A bounded number of subspaces that stand for any number of examples."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.learn.encoder import Encoder
from kinewarp.rtw.subspaces import merged_subspace

_FOR_EACH_CLASS, _SPARE, _MOST = 8, 20, 1024
_MEMBERS = 8  # examples merged into one reference, on average at most


def reference_counts(sizes: Array) -> Array:
    """How many references classes of these sizes get: one an example while they are few."""
    budget = max(min(_FOR_EACH_CLASS * len(sizes) + _SPARE, _MOST), 2 * len(sizes))
    if sizes.sum() <= budget:
        return sizes
    # A large class, such as a spotter's background, varies more, but not in proportion.
    claims = np.concatenate([np.arange(size) / np.sqrt(size) for size in sizes])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.bincount(owners[np.argsort(claims, kind="stable")[:budget]], minlength=len(sizes))


def merged_references(encoder: Encoder, clips: Sequence[Array], count: int) -> list[Array]:
    """``count`` references for one class's clips, which come in no meaningful order.

    The first clips are the seeds, and each of the others is merged into the seed most like it.
    """
    subspaces = encoder(clips[: count * _MEMBERS])
    nearest = encoder.kernel(subspaces, [part[:count] for part in subspaces]).argmax(axis=1)
    nearest[:count] = np.arange(count)
    return [
        np.array([merged_subspace(part[nearest == n], each.softness) for n in range(count)])
        for part, each in zip(subspaces, encoder.embeddings, strict=True)
    ]
