"""A model's training data: a list of clean excerpts with their marks, all at one rate."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinewarp.core.annotations import Annotations, Mark
from kinewarp.core.frames import Frames, none_missing
from kinewarp.core.segments import Label
from kinewarp.preprocess.preprocessor import Preprocessor, fingerprint


class Excerpt(NamedTuple):
    """Some of a recording and what is marked in it. An isolated clip is covered by one mark."""

    frames: Frames
    annotations: Annotations

    def cut(self, start: int, stop: int) -> "Excerpt":
        """Rows ``start`` to ``stop``."""
        return Excerpt(self.frames[start:stop], self.annotations[start:stop])


class Example(NamedTuple):
    """A mark that the clip recogniser learns from."""

    frames: Frames
    label: Label
    source: int
    """The number of the recording that it lies in."""


def examples_in(training: Iterable[Excerpt]) -> list[Example]:
    """The examples in the order of their numbers, as slices of the excerpts."""
    found = {
        mark.example: Example(frames[mark.start : mark.stop], mark.label, annotations.source.number)
        for frames, annotations in training
        for mark in annotations
        if mark.example is not None and mark.label is not None
    }
    return [found[number] for number in sorted(found)]


def preprocessor_for(training: Sequence[Excerpt]) -> Preprocessor:
    """What makes new data like the training data."""
    examples = examples_in(training)
    wholes = by_source(each for each in training if not each.annotations.is_clip)
    recordings = [[each.frames for each in some] for some in wholes.values()]
    return Preprocessor.of([e.frames for e in examples], [e.label for e in examples], recordings)


def by_source(training: Iterable[Excerpt]) -> dict[int, list[Excerpt]]:
    """The excerpts of each recording."""
    groups = defaultdict(list)
    for excerpt in training:
        groups[excerpt.annotations.source.number].append(excerpt)
    return dict(groups)


def canonical(training: Iterable[Excerpt]) -> list[Excerpt]:
    """In an order fixed by content, and with recordings, subjects and examples numbered from 0.

    A mark whose label has no example becomes unsure. Rows are counted from each excerpt's start,
    and own their memory.
    """
    groups = sorted(by_source(training).values(), key=lambda some: _content(some[0]))
    examples = [
        m for some in groups for each in some for m in each.annotations if m.example is not None
    ]
    ranks = {number: rank for rank, number in enumerate(sorted(m.example or 0 for m in examples))}
    labels = {mark.label for mark in examples}

    def renumbered(mark: Mark) -> Mark:
        label = None if mark.is_action and mark.label not in labels else mark.label
        example = None if mark.example is None else ranks[mark.example]
        return Mark(mark.start, mark.stop, label, mark.before, mark.after, example)

    subjects: dict[int | None, int | None] = {None: None}
    result = []
    for number, group in enumerate(groups):
        source = group[0].annotations.source
        subject = subjects.setdefault(source.subject, len(subjects) - 1)
        source = replace(source, number=number, subject=subject)
        for frames, annotations in group:
            marks = tuple(map(renumbered, annotations))
            result.append(Excerpt(_detached(frames), Annotations(marks, len(frames), source)))
    return result


def numbered_after(earlier: Sequence[Excerpt], later: Iterable[Excerpt]) -> list[Excerpt]:
    """``later`` with recordings, subjects and examples that follow those of canonical data."""
    sources, examples = len(by_source(earlier)), len(examples_in(earlier))

    def shifted(mark: Mark) -> Mark:
        return mark if mark.example is None else replace(mark, example=mark.example + examples)

    result = []
    for frames, annotations in later:
        source = annotations.source
        subject = None if source.subject is None else source.subject + sources
        source = replace(source, number=source.number + sources, subject=subject)
        marks = tuple(map(shifted, annotations))
        result.append(Excerpt(frames, Annotations(marks, len(frames), source)))
    return result


def without(training: Iterable[Excerpt], is_gone: Callable[[Mark], bool]) -> list[Excerpt]:
    """The data with the rows of some marks erased, and any recording left without a mark."""
    pieces = []
    for excerpt in training:
        gone = [(mark.start, mark.stop) for mark in excerpt.annotations if is_gone(mark)]
        edges = np.r_[0, np.ravel(gone), len(excerpt.frames)].astype(int).reshape(-1, 2).tolist()
        pieces += [excerpt.cut(start, stop) for start, stop in edges if start < stop]
    marked = {piece.annotations.source.number for piece in pieces if piece.annotations.marks}
    return [piece for piece in pieces if piece.annotations.source.number in marked]


def _content(excerpt: Excerpt) -> tuple[bytes, str]:
    values, marks = excerpt.frames.values, excerpt.annotations
    spans = [(mark.start, mark.stop, mark.label) for mark in marks]
    return fingerprint(values[:: len(values) // 16 + 1]), ascii(spans)


def _detached(frames: Frames) -> Frames:
    values = frames.values.copy()
    missing = frames.missing.copy() if frames.has_gaps else none_missing(values.shape)
    return Frames(values, missing, frames.rate, frames.layout, np.arange(len(values) + 1))
