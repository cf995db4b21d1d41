"""From unlabelled recordings to labelled segments and a model: cut, group, name, train."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label, Segment
from kinewarp.core.typing import Array, PathLike, Progress, no_progress
from kinewarp.discovery.actions import group_actions
from kinewarp.discovery.describing import describe
from kinewarp.discovery.labelling import Labelled
from kinewarp.discovery.mending import mend_all
from kinewarp.discovery.neighbourhood import Neighbourhood
from kinewarp.discovery.states import group_states
from kinewarp.io.options import ReadOptions
from kinewarp.model.methods import method_named
from kinewarp.model.model import Model
from kinewarp.papers.neighbour_methods import DTW, Centres
from kinewarp.store.corpus import Corpus
from kinewarp.store.cutting import Cuts, cut_all
from kinewarp.store.training import train_on

_FOR_ARCHIVE = ("jobs", "scheduler", "cache", *(field.name for field in fields(ReadOptions)))
_CLEAR = 0.45  # the groups' mean stability, on a scale from chance to 1: about half way


@dataclass(frozen=True)
class Discovery:
    """What ``discover`` found. The dictionaries go from the largest group to the smallest."""

    recordings: list[Recording]
    """Those from files read their values again when asked for them."""
    segments: list[list[Segment]]
    """The labelled segments of each recording."""
    examples: dict[str, Recording]
    """The most typical clip of each group."""
    movement: dict[str, dict[str, float]]
    """How far each joint or channel moves in each group, against the one that moves most."""
    model: Model
    """It finds the same actions in new recordings, by the same labels."""
    activity: list[Array]
    """For each recording, each frame's distance from the rest pose."""
    neighbourhood: Neighbourhood
    """Which segments are like which. Its ``map()`` places them in a plane."""
    stability: dict[str, float]
    """How well each group is recognised from the other recordings alone, from 0 to 1."""
    is_clear: bool
    """Whether the data falls into clear groups. If not, they only divide a continuum."""

    def __repr__(self) -> str:
        segments = counted(sum(map(len, self.segments)), "segment")
        return f"Discovery({segments}, groups=[{some_of(self.examples)}])"


def discover(
    recordings: Iterable[Recording | ArrayLike | PathLike] | Recording | PathLike | Corpus,
    *,
    groups: int | None = None,
    seconds: float | None = None,
    method: str = "default",
    cutting: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    **options: Any,
) -> Discovery:
    """Find the actions, activities and postures that recur in recordings, and name them.

    Args:
        recordings: Recordings, arrays, paths of files and folders, or an ``Archive``.
        groups: How many groups to make. By default it chooses.
        seconds: The rough length of the segments wanted. By default it chooses.
        method: ``jardim`` cuts by joint speed and groups by k-means; ``jardim-dtw`` groups by DTW.
            Any other method of ``train`` changes only the model that is returned.
        cutting: A ``method`` of ``segment``, whose cuts are then kept as they are.
        options: Those of the method, and of ``Archive``: ``jobs``, ``cache``, ``fps`` and so on.
    """
    if isinstance(recordings, Corpus):
        corpus = recordings
    else:
        given = {name: options.pop(name) for name in _FOR_ARCHIVE if name in options}
        corpus = Corpus(recordings, progress=progress, **given)
    if cutting in ("default", "jardim"):  # these also say how the model spots
        options["cutting"] = cutting
    chosen = method_named(method, options)
    cuts = cut_all(corpus, cutting or chosen.cutting, seconds, alike=True)
    if not any(cuts.moving()):
        raise KinewarpError(
            f"{some_of(each.name for each in corpus.recordings)}: no actions found, since nothing "
            "moves more than noise does. Check the frame rate and the channels."
        )

    are_states = cuts.cutting.method == "changes"
    if method.startswith("jardim") and isinstance(chosen, Centres | DTW):
        from kinewarp.papers.grouping import paper_groups  # slow to import

        by_paper = partial(paper_groups, method=chosen, count=groups, seed=seed)
        grouped = group_actions(cuts, groups, seed, by_paper)
    elif are_states:
        grouped = group_states(cuts, groups, seed, keeps_cuts=bool(cutting))
    else:
        grouped = group_actions(cuts, groups, seed)

    described = describe(cuts, grouped)
    names = {number: each.name for number, each in described.items()}
    labelled = _named(cuts, grouped.labelled, names)
    originals = set(cuts.originals)
    taught = [each.segments if place in originals else [] for place, each in enumerate(labelled)]
    model = train_on(corpus, taught, "background", method=method, seed=seed, **options)
    # Cuts that the user chose, or that a paper prescribes, are kept as they are.
    if not are_states and method == "default" and cutting is None:
        labelled = mend_all(corpus, model, labelled)

    of_numbers = grouped.stability[np.array(list(names))].tolist()
    stability = dict(zip(names.values(), of_numbers, strict=True))
    return Discovery(
        corpus.recordings,
        [each.segments for each in labelled],
        {each.name: each.example for each in described.values()},
        {each.name: each.movement for each in described.values()},
        model,
        [each.activity for each in cuts.surveys],
        Neighbourhood(grouped.similarity, np.concatenate([each.nearest for each in labelled])),
        stability,
        _is_clear(stability, taught),
    )


def _named(cuts: Cuts, labelled: list[Labelled], names: dict[Label | None, str]) -> list[Labelled]:
    """With names for numbers and, if those are wanted, repetitions for sets.

    A group that only a near copy shows has no name, and is left out.
    """
    named = []
    for each, parts in zip(labelled, cuts.parts([each.segments for each in labelled]), strict=True):
        kept = [(row, s) for row, some in enumerate(parts) for s in some if s.label in names]
        segments = [replace(segment, label=names[segment.label]) for _, segment in kept]
        named.append(each._replace(segments=segments, nearest=each.nearest[[i for i, _ in kept]]))
    return named


def _is_clear(stability: dict[str, float], segments: list[list[Segment]]) -> bool:
    """Whether the mean stability of a frame's group is well above what chance would give."""
    frames = dict.fromkeys(stability, 0)
    for segment in (segment for some in segments for segment in some):
        frames[str(segment.label)] += len(segment)
    shares = np.array(list(frames.values())) / sum(frames.values())
    chance = shares @ shares
    return bool(shares @ list(stability.values()) - chance > _CLEAR * (1 - chance))
