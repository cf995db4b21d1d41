"""A bounded number of references that stand for any number of examples."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.learn.encoder import Encoder

# The budget of references, which sets the cost of a prediction: 8 a class and 20 more, to 1,024.
_FOR_EACH_CLASS, _SPARE, _MOST = 8, 20, 1024
_MEMBERS = 8  # examples merged into one reference, on average at most


def reference_counts(sizes: Array) -> Array:
    """How many references classes of these sizes get: one an example while they are few."""
    budget = max(min(_FOR_EACH_CLASS * len(sizes) + _SPARE, _MOST), 2 * len(sizes))
    if sizes.sum() <= budget:
        return sizes
    # A large class, such as the background, varies more, but not in proportion to its size.
    claims = np.concatenate([np.arange(size) / np.sqrt(size) for size in sizes])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.bincount(owners[np.argsort(claims, kind="stable")[:budget]], minlength=len(sizes))


def merged_references(
    encoder: Encoder, clips: Sequence[Array], classes: Array, counts: Array
) -> list[Array]:
    """For each embedding, ``counts[c]`` references for each class c, from clips in random order.

    A class's first clips are the seeds, and each of the others joins the seed most like it.
    """
    references: list[list[Array]] = [[] for _ in encoder.embeddings]
    for number in np.flatnonzero(counts):
        count = counts[number]
        encoded = encoder([clips[i] for i in np.flatnonzero(classes == number)[: count * _MEMBERS]])
        nearest = encoder.kernel(encoded, [part[:count] for part in encoded]).argmax(axis=1)
        nearest[:count] = np.arange(count)
        for own, embedding, part in zip(references, encoder.embeddings, encoded, strict=True):
            own += [embedding.merged(part[nearest == seed]) for seed in range(count)]
    return [np.array(own) for own in references]
