"""From unlabelled recordings to labelled segments and a model."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array, PathLike, Progress, no_progress
from kinewarp.discovery.grouping import distinct_count, group
from kinewarp.discovery.labelling import label_all, mend_all
from kinewarp.discovery.naming import movement, name_groups
from kinewarp.discovery.neighbourhood import Neighbourhood
from kinewarp.discovery.sampling import Cuts, Sample, draw_sample, nearest_members
from kinewarp.io.options import ReadOptions
from kinewarp.learn.recogniser import Batch
from kinewarp.model.marking import Context
from kinewarp.model.methods import method_named
from kinewarp.model.model import Model, train
from kinewarp.papers.neighbour_methods import DTW, Centres
from kinewarp.store.passes import Passes
from kinewarp.store.training import fetch_context

_FOR_ARCHIVE = ("jobs", "scheduler", "cache", *(field.name for field in fields(ReadOptions)))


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
    """For each recording, the signal that it was cut by."""
    neighbourhood: Neighbourhood

    def __repr__(self) -> str:
        segments = counted(sum(map(len, self.segments)), "segment")
        return f"Discovery({segments}, groups=[{some_of(self.examples)}])"


def discover(
    recordings: Iterable[Recording | ArrayLike | PathLike] | Recording | PathLike | Passes,
    *,
    groups: int | None = None,
    method: str = "default",
    cutting: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    **options: Any,
) -> Discovery:
    """Cut recordings into actions, group those, and name each group by what moves.

    Args:
        recordings: Recordings, arrays, paths of files and folders, or an ``Archive``.
        groups: How many groups to make. By default it chooses.
        method: ``jardim`` cuts by joint speed and groups by k-means; ``jardim-dtw`` groups by DTW.
            Any other method of ``train`` changes only the model that is returned.
        cutting: A ``method`` of ``segment``, whose cuts are then kept as they are.
        options: Those of the method, and of ``Archive``: ``jobs``, ``cache``, ``fps`` and so on.
    """
    if isinstance(recordings, Passes):
        passes, progress = recordings, recordings.progress
    else:
        given = {name: options.pop(name) for name in _FOR_ARCHIVE if name in options}
        passes = Passes(recordings, progress=progress, **given)
    if cutting in ("default", "jardim"):  # these also say how the model spots
        options["cutting"] = cutting
    chosen = method_named(method, options)
    cuts = Cuts.of(passes, cutting or chosen.cutting)
    if not len(cuts.prints):
        raise KinewarpError(
            f"{some_of(each.name for each in passes.recordings)}: no actions found. An action "
            "must leave a rest pose and come back, or repeat; check the frame rate and channels."
        )
    _check_count(groups, len(cuts.distinct))
    sample = draw_sample(cuts, groups or 0, seed)
    progress("Grouping", 0, 2)
    similarity = sample.likeness.within()
    if groups:
        _check_count(groups, distinct_count(similarity))
    batch = Batch.of(sample.clips, sample.preprocessor)
    if method.startswith("jardim") and isinstance(chosen, Centres | DTW):
        from kinewarp.papers.grouping import paper_groups  # slow to import

        members = _members(paper_groups(batch, chosen, groups, seed))
    else:
        members = _members(group(similarity, groups))
    progress("Grouping", 1, 2)

    ranges = movement(batch.clips, batch.layout)
    movements = [_relative(ranges[rows].mean(axis=0), batch.layout.movers) for rows in members]
    names = name_groups(movements, batch.layout)
    named = {row: name for name, rows in zip(names, members, strict=True) for row in rows.tolist()}
    labels = [named[row] for row in range(len(named))]
    context = _context(cuts, sample, labels)
    model = train(sample.clips, labels, context=context, method=method, seed=seed, **options)
    progress("Grouping", 2, 2)

    labelled = label_all(cuts, sample, model)
    if method == "default" and cutting is None:
        labelled = mend_all(cuts, sample, model, labelled)
    typical = [rows[similarity[np.ix_(rows, rows)].sum(axis=1).argmax()] for rows in members]
    counts = Counter(segment.label for segments, _ in labelled for segment in segments)
    order = sorted(range(len(names)), key=lambda place: -counts[names[place]])
    return Discovery(
        passes.recordings,
        [segments for segments, _ in labelled],
        {names[place]: sample.clips[typical[place]] for place in order},
        {names[place]: movements[place] for place in order},
        model,
        list(cuts.activity),
        Neighbourhood(similarity, np.concatenate([nearest for _, nearest in labelled])),
    )


def _check_count(groups: int | None, distinct: int) -> None:
    if groups is not None and not 1 <= groups <= distinct:
        raise KinewarpError(
            f"Cannot make {counted(groups, 'group')} of {counted(distinct, 'segment')}, not "
            f"counting copies. Ask for 1 to {distinct}, or leave the number out."
        )


def _context(cuts: Cuts, sample: Sample, labels: list[str]) -> Context:
    """What the model learns the background and the order of the actions from."""
    context = []
    for block, segments in fetch_context(cuts.passes, cuts.segments):
        whole = [each for each in segments if each.label is not None]
        rows = nearest_members(sample.preprocessor, sample.likeness, block, whole)[0][:, 0]
        found = [replace(each, label=labels[row]) for each, row in zip(whole, rows, strict=True)]
        context.append((block, found + [each for each in segments if each.label is None]))
    return context


def _members(groups: Array) -> list[Array]:
    """The rows of each group, the largest group first."""
    members = [np.flatnonzero(groups == number) for number in np.unique(groups)]
    return sorted(members, key=lambda rows: (-len(rows), rows[0]))


def _relative(ranges: Array, parts: tuple[str, ...]) -> dict[str, float]:
    return dict(zip(parts, (ranges / max(ranges.max(), 1e-30)).tolist(), strict=True))
