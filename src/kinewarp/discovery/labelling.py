"""Giving every recording the groups that were found in a sample."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.discovery.shared_frames import SharedFrames
from kinewarp.store.corpus import Job
from kinewarp.store.cutting import Cuts

_NEAREST = 3  # landmarks, whose mean places a segment on the map
_COMPANY = 5  # like landmarks, with which a cut is represented well enough to form a group


class Labelled(NamedTuple):
    """A recording's segments, each with its group as its label."""

    segments: list[Segment]
    nearest: Array
    """``(segments, 3)``: the nearest *landmarks*, which are cuts of the sample."""
    represented: Array
    """``(cuts,)``: the ``representation`` of each of the recording's cuts."""


@dataclass(frozen=True)
class Grouped:
    """The result of grouping a collection. Its groups are numbered."""

    frames: SharedFrames
    labelled: list[Labelled]
    similarity: Array
    """``(landmarks, landmarks)``, with ones on the diagonal."""
    stability: Array
    """``(groups,)``, from 0 to 1."""


def label_all(cuts: Cuts, label: Callable[..., Labelled], key: object) -> list[Labelled]:
    """Call ``label`` with each recording and its cuts. ``key`` is for the cache."""
    labelled = [Labelled([], np.zeros((0, _NEAREST), int), np.zeros(0))] * len(cuts.segments)
    given = {place: some for place, some in enumerate(cuts.segments) if some}
    for place, fields in cuts.corpus.map_selected(Job("Labelling", label, key), given):
        labelled[place] = Labelled(*fields)
    return labelled


def nearest_landmarks(similarities: Array) -> Array:
    """``(segments, 3)`` numbers of landmarks, from ``(segments, landmarks)`` similarities."""
    ranks = np.arange(_NEAREST).clip(max=similarities.shape[1] - 1)
    return np.argpartition(-similarities, ranks, axis=1)[:, ranks].astype(np.int32)


def representation(similarities: Array) -> Array:
    """From ``(cuts, landmarks)``: each cut's similarity to its fifth nearest landmark."""
    rank = min(_COMPANY, similarities.shape[1] // 10 + 1)  # among few, no group has five
    return np.partition(similarities, -rank, axis=1)[:, -rank].astype(np.float32)


def check_count(count: int | None, segments: int) -> None:
    """Refuse to make more groups than there are distinct segments."""
    if count is not None and not 1 <= count <= segments:
        raise KinewarpError(
            f"Cannot make {counted(count, 'group')} of {counted(segments, 'segment')}, not "
            f"counting copies. Ask for 1 to {segments}, or leave the number out."
        )
