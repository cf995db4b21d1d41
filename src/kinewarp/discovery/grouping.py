"""Groups of clips from their similarities, and the steps up and down their hierarchy."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.discovery.hierarchy import join_closest, one_hot, renumbered, ward_parts

_FEW = 15  # up to this many clips, a neighbour graph says nothing
_MANY = 115  # from this many on, it counts in full
_PARTS = 0.9, 1.1, 1.3, 1.6, 2  # times the root of the number of clips: one trial for each
_NEIGHBOURS = 0.8  # the same
_MOST_NEIGHBOURS = 12
_SAME_RECORDING = 0.5  # a factor on the similarity, when neighbours are chosen
_LINK_WEIGHT = 0.7  # of the share of links between two groups, beside their similarity
_JOIN_FEW, _JOIN_MANY = 0.66, 0.6  # the closeness from which two groups are one action
_COPY = 0.999


@dataclass(frozen=True)
class _Graph:
    """Clips' similarities, and links to their nearest neighbours, mostly in other recordings."""

    similarity: Array
    """With a zero diagonal."""
    links: Array
    nearness: Array
    """Each clip's mean similarity to its very nearest."""
    trust: float
    """From 0 for few clips to 1 for many."""

    @classmethod
    def of(cls, similarity: Array, recordings: Array) -> "_Graph":
        """From similarities with ones on the diagonal, and each clip's recording."""
        items, root = len(similarity), np.sqrt(len(similarity))
        others = similarity - np.eye(items)
        apart = others * np.where(recordings[:, None] == recordings, _SAME_RECORDING, 1)
        count = min(_MOST_NEIGHBOURS, round(_NEIGHBOURS * root))
        links = np.zeros_like(others)
        np.put_along_axis(links, np.argsort(-apart, axis=1, kind="stable")[:, :count], 1, axis=1)
        nearness = np.sort(others, axis=1)[:, -max(1, round(0.3 * root)) :].mean(axis=1)
        # Among very few clips there may be no repeats, so the nearest one proves little.
        least = 0.24 + 0.05 * max(0, 9 - items) if items <= _FEW else 0.02
        trust = float(np.sqrt(np.clip((items - _FEW) / (_MANY - _FEW), 0, 1)))
        return cls(others, (links + links.T) * others, nearness.clip(least), trust)

    def partitions(self, fewest: int) -> list[Array]:
        """Spectral clustering, several times over, into more parts than there are actions."""
        items = len(self.links)
        # Faint links between all pairs order the eigenvectors of a graph that falls apart.
        links = self.links + 0.25 / items * self.similarity.clip(1e-6)
        degrees = np.sqrt(links.sum(axis=1))
        directions = np.linalg.eigh(links / degrees / degrees[:, None])[1]
        counts = sorted({max(fewest, round(factor * np.sqrt(items))) for factor in _PARTS})
        return [ward_parts(directions[:, -count:], count) for count in counts]

    def pooled(self, members: Array) -> "_Pooled":
        """The sums over the parts that ``(clips, parts)`` memberships give."""
        return _Pooled(
            members.sum(axis=0),
            members.T @ self.similarity @ members,
            members.T @ self.links @ members,
            self.nearness @ members,
            self.trust,
        )


@dataclass(frozen=True)
class _Pooled:
    """A graph's sums over parts."""

    sizes: Array
    similarity: Array
    links: Array
    nearness: Array
    trust: float

    def closeness(self, members: Array) -> Array:
        """How like each other groups are, against how like themselves, plus their shared links."""
        sizes, sums = self.sizes @ members, members.T @ self.similarity @ members
        # Cohesion falls as groups are joined, which invites more joins; nearness does not.
        nearness = self.nearness @ members / sizes
        cohesion = (sums.diagonal() + 2 * nearness) / (sizes * (sizes - 1) + 2)
        scale = sizes * (cohesion * nearness) ** 0.25
        links = members.T @ self.links @ members
        volumes = links.sum(axis=0).clip(1e-12)
        shared = links / np.minimum.outer(volumes, volumes)
        return sums / np.outer(scale, scale) + _LINK_WEIGHT * self.trust * shared


def group(similarity: Array, count: int | None = None, recordings: Array | None = None) -> Array:
    """A group number for each clip: ``count`` groups, or by default the best level.

    Of several trials, the one that agrees best with the rest is kept.

    Args:
        similarity: ``(clips, clips)``, with ones on the diagonal. Copies share a group.
        recordings: A number for the recording of each clip. By default all differ.
    """
    kept = distinct(similarity)
    within, items = similarity[np.ix_(kept, kept)], len(kept)
    graph = _Graph.of(within, kept if recordings is None else recordings[kept])
    least = -np.inf if count else _JOIN_FEW + graph.trust * (_JOIN_MANY - _JOIN_FEW)
    trials = [
        join_closest(parts.max() + 1, graph.pooled(one_hot(parts)).closeness, least, count or 1)[
            parts
        ]
        for parts in (graph.partitions(count or 0) if items > _FEW else [np.arange(items)])
    ]
    together = np.array([each[:, None] == each for each in trials])
    groups = trials[np.square(together - together.mean(axis=0)).sum(axis=(1, 2)).argmin()]
    return groups[similarity[:, kept].argmax(axis=1)]


def closeness_of_groups(similarity: Array, groups: Array, recordings: Array) -> Array:
    """``(groups, groups)``, in the order of their numbers: ``group`` joins the highest first."""
    members = one_hot(renumbered(groups))
    return _Graph.of(similarity, recordings).pooled(members).closeness(np.eye(members.shape[1]))


def stability_of_groups(similarity: Array, groups: Array, recordings: Array) -> Array:
    """For each group, the share of its clips whose nearest in another recording is in it too.

    With one recording, the nearest other clip counts.
    """
    owners = recordings if len(set(recordings.tolist())) > 1 else np.arange(len(groups))
    elsewhere = np.where(owners[:, None] == owners, -1, similarity)
    agrees = (groups[elsewhere.argmax(axis=1)] == groups) & (elsewhere.max(axis=1) >= 0)
    return np.bincount(groups, agrees) / np.bincount(groups)


def distinct(similarity: Array) -> Array:
    """The clips that are not copies of an earlier one, perhaps moved or in other units."""
    return np.flatnonzero(~np.tril(similarity > _COPY, -1).any(axis=1))
