"""From unlabelled recordings to labelled segments and a model: cut, group, name, train."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array, PathLike, Progress, no_progress
from kinewarp.discovery.actions import ActionGroups
from kinewarp.discovery.describing import describe
from kinewarp.discovery.mending import mend_all
from kinewarp.discovery.neighbourhood import NEAREST, Neighbourhood
from kinewarp.discovery.sampling import Labelled, Sample, Span, poorly_represented
from kinewarp.discovery.states import StateGroups
from kinewarp.io.options import ReadOptions
from kinewarp.model.methods import method_named
from kinewarp.model.model import Model
from kinewarp.papers.neighbour_methods import DTW, Centres
from kinewarp.store.corpus import Corpus, Job
from kinewarp.store.cutting import Cuts, cut_all
from kinewarp.store.training import train_on

_FOR_ARCHIVE = ("jobs", "scheduler", "cache", *(field.name for field in fields(ReadOptions)))
_CLEAR = 0.45  # the groups' mean stability, on a scale from chance to 1

_Groups: TypeAlias = ActionGroups | StateGroups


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

    fit: Callable[[Sample], _Groups] = partial(ActionGroups.fit, count=groups, seed=seed)
    spans = ActionGroups.draw(cuts, groups, seed)
    if method.startswith("jardim") and isinstance(chosen, Centres | DTW):
        from kinewarp.papers.grouping import paper_groups  # slow to import

        by_paper = partial(paper_groups, method=chosen, count=groups, seed=seed)
        fit = partial(ActionGroups.fit, count=groups, seed=seed, paper_grouping=by_paper)
    elif cuts.cutting.method == "changes":
        fit = partial(StateGroups.fit, cuts, count=groups, seed=seed, keeps_cuts=bool(cutting))
        spans = StateGroups.draw(cuts, seed)
    key = groups, seconds, method, chosen, cutting, seed
    grouped, labelled = _group_and_label(cuts, spans, fit, key)
    if odd := poorly_represented(cuts, labelled, spans):
        grouped, labelled = _group_and_label(cuts, spans + odd, fit, key)

    described = describe(cuts, labelled, grouped.preprocessor)
    names = {number: each.name for number, each in described.items()}
    labelled = [each.renamed(names) for each in labelled]
    labelled = list(
        map(Labelled.divided, labelled, cuts.parts([each.segments for each in labelled]))
    )
    originals = set(cuts.originals)
    taught = [each.segments if place in originals else [] for place, each in enumerate(labelled)]
    model = train_on(corpus, taught, "background", method=method, seed=seed, **options)
    if isinstance(grouped, ActionGroups) and method == "default" and cutting is None:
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


def _group_and_label(
    cuts: Cuts, spans: list[Span], fit: Callable[[Sample], _Groups], key: object
) -> tuple[_Groups, list[Labelled]]:
    """Find the groups in a sample, and then label every recording by them."""
    sample, corpus = Sample.of(cuts, spans), cuts.corpus
    corpus.progress("Grouping", 0, 1)
    grouped = fit(sample)
    corpus.progress("Grouping", 1, 1)
    job = Job("Labelling", grouped.label, corpus.cache and (sample.key(), cuts.cutting, key))
    labelled = [Labelled([], np.zeros((0, NEAREST), int), np.zeros(0))] * len(cuts.segments)
    given = {place: some for place, some in enumerate(cuts.segments) if some}
    for place, found in corpus.map_selected(job, given):
        labelled[place] = Labelled(*found)
    return grouped, labelled


def _is_clear(stability: dict[str, float], segments: list[list[Segment]]) -> bool:
    """Whether the mean stability of a frame's group is well above what chance would give."""
    frames = dict.fromkeys(stability, 0)
    for segment in (segment for some in segments for segment in some):
        frames[str(segment.label)] += len(segment)
    shares = np.array(list(frames.values())) / sum(frames.values())
    chance = shares @ shares
    return bool(shares @ list(stability.values()) - chance > _CLEAR * (1 - chance))
