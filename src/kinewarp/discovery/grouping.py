"""Groups of clips from their similarities: spectral clustering into parts, which are joined."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.discovery.hierarchy import join_closest, one_hot, renumbered, ward_parts

# These three are times the root of the number of clips, which is about the number of actions.
_PARTS = 0.9, 1.1, 1.3, 1.6, 2  # one trial for each
_NEIGHBOURS, _SCALE_NEIGHBOURS = 0.8, 0.3  # that a clip is linked to, and that set its local scale
_MOST_NEIGHBOURS = 12  # more would link a rare action to others
_FEW = 50  # up to this many clips, neighbours are often of other actions, and links are not used
_SAME_RECORDING = 0.5  # a factor on the similarity when links are chosen, lest they follow a person
_LEAST_SCALE = 2.5  # over the number of clips: among very few, the nearest may be no repeat
_JOIN = 0.6  # the closeness from which two groups are one action
_COPY = 0.999  # a similarity that two performances of an action do not reach


@dataclass(frozen=True)
class _Graph:
    """The similarities and nearest-neighbour links of clips, or their sums over parts."""

    sizes: Array
    similarity: Array
    links: Array
    scales: Array
    """A clip's local scale is its mean similarity to its very nearest."""

    @classmethod
    def of(cls, similarity: Array, recordings: Array) -> "_Graph":
        """From similarities with ones on the diagonal, and each clip's recording."""
        clips, root = len(similarity), np.sqrt(len(similarity))
        others = similarity - np.eye(clips)
        apart = others * np.where(recordings[:, None] == recordings, _SAME_RECORDING, 1)
        count = min(_MOST_NEIGHBOURS, round(_NEIGHBOURS * root)) if clips > _FEW else 0
        links = np.zeros_like(others)
        np.put_along_axis(links, np.argsort(-apart, axis=1, kind="stable")[:, :count], 1, axis=1)
        nearest = np.sort(others, axis=1)[:, -max(1, round(_SCALE_NEIGHBOURS * root)) :]
        scales = nearest.mean(axis=1).clip(_LEAST_SCALE / clips)
        return cls(np.ones(clips), others, (links + links.T) * others, scales)

    def partitions(self, fewest: int) -> list[Array]:
        """Spectral clustering, several times over, into more parts than there are actions."""
        if (clips := len(self.sizes)) <= _FEW:
            return [np.arange(clips)]
        links = self.links + 1e-9  # so that every clip has a degree
        degrees = np.sqrt(links.sum(axis=1))
        directions = np.linalg.eigh(links / degrees / degrees[:, None])[1]
        counts = sorted({max(fewest, round(factor * np.sqrt(clips))) for factor in _PARTS})
        return [ward_parts(directions[:, -count:], count) for count in counts]

    def pooled(self, members: Array) -> "_Graph":
        """The sums over the groups that ``(items, groups)`` memberships give."""
        similarity, links = (members.T @ each @ members for each in (self.similarity, self.links))
        return _Graph(self.sizes @ members, similarity, links, self.scales @ members)

    def closeness(self, members: Array) -> Array:
        """``(groups, groups)``: mean similarity over local scale, plus the share of links."""
        groups = self.pooled(members)
        scales, volumes = np.sqrt(groups.sizes * groups.scales), groups.links.sum(axis=0)
        shared = groups.links / np.minimum.outer(volumes, volumes).clip(1e-12)
        return groups.similarity / np.outer(scales, scales) + shared


def group(similarity: Array, count: int | None = None, recordings: Array | None = None) -> Array:
    """A group number for each clip: ``count`` groups or, by default, as many as can be told apart.

    Of several trials, the one that agrees best with the rest is kept.

    Args:
        similarity: ``(clips, clips)``, with ones on the diagonal. Copies share a group.
        recordings: A number for the recording of each clip. By default all differ.
    """
    kept, trials = distinct(similarity), []
    owners = kept if recordings is None else recordings[kept]
    graph = _Graph.of(similarity[np.ix_(kept, kept)], owners)
    for parts in graph.partitions(count or 0):
        closeness, least = graph.pooled(one_hot(parts)).closeness, -np.inf if count else _JOIN
        trials.append(join_closest(parts.max() + 1, closeness, least, count or 1)[parts])
    together = np.array([each[:, None] == each for each in trials])
    groups = trials[np.square(together - together.mean(axis=0)).sum(axis=(1, 2)).argmin()]
    return groups[similarity[:, kept].argmax(axis=1)]


def closeness_of_groups(similarity: Array, groups: Array, recordings: Array) -> Array:
    """``(groups, groups)``, in the order of their numbers: ``group`` joins the highest first."""
    return _Graph.of(similarity, recordings).closeness(one_hot(renumbered(groups)))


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
