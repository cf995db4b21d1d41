"""Finding copies and near copies among examples, so that a fold never splits them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kinewarp.core.typing import Array
from kinewarp.learn.encoder import Encoder
from kinewarp.learn.recogniser import Batch
from kinewarp.learn.ridge_rtw import PATH
from kinewarp.model.training_data import Example

_PATH = replace(PATH, rank=6, components=None)  # no detail is dropped, and little jitter is kept
# Distances are 1 less the RTW similarity, which ignores units, offsets, rate and small cuts.
_EXACT = 1e-3  # rounding
_NEAR = 0.15  # a copy with added noise or trimmed ends lies within this
_NEAR_SHARE = 0.25  # of the usual distance in a label: one person's repetitions lie farther apart
_BLOCK = 256  # rows of distances held at a time


def copy_pairs(examples: Sequence[Example]) -> Array:
    """``(pairs, 2)``: the places of the examples that are copies or near copies of each other."""
    batch, count = Batch.of_frames([each.frames for each in examples]), len(examples)
    encoder, encoded = Encoder.fit(batch.clips, batch.layout, [_PATH], np.random.default_rng(0))
    labels = np.array([str(each.label) for each in examples])
    pairs = []
    for start in range(0, count, _BLOCK):
        rows = 1 - encoder.kernel([part[start : start + _BLOCK] for part in encoded], encoded)
        for place, distances in enumerate(rows, start):
            # The upper quartile stays that of other takes even where most of a label are copies.
            usual = np.quantile(distances[labels == labels[place]], 0.75)
            reach = np.clip(_NEAR_SHARE * usual, _EXACT, _NEAR)
            pairs += [(place, other) for other in np.flatnonzero(distances <= reach)]
    return np.array([pair for pair in pairs if pair[0] != pair[1]], int).reshape(-1, 2)


def joined_groups(groups: Array, pairs: Array) -> Array:
    """Each example's group, numbered from 0, after groups that hold copies are joined.

    Two groups are joined where half the examples of one have copies in the other.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    copied = np.unique(np.c_[pairs[:, 0], groups[pairs[:, 1]]], axis=0)
    links, counts = np.unique(np.c_[groups[copied[:, 0]], copied[:, 1]], axis=0, return_counts=True)
    links = links[2 * counts >= sizes[links[:, 0]]]
    graph = coo_array((np.ones(len(links)), links.T), (len(sizes), len(sizes)))
    return connected_components(graph, directed=False)[1][groups]
