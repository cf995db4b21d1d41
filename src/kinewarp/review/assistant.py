"""The machine's side of a review: it relabels what is unconfirmed, and ranks the segments."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.typing import Array, Progress
from kinewarp.discovery import grouping
from kinewarp.review.learning import Lesson, learn
from kinewarp.review.records import CONFIRMED, Mark, State
from kinewarp.review.shelf import Shelf
from kinewarp.review.similarity import SimilarityIndex

_MOST_CLUSTERED = 500


@dataclass(frozen=True)
class Opinion:
    """A refitted state. The arrays have a row for each of its ``live`` marks."""

    state: State
    vectors: Array
    lesson: Lesson
    groups: list[int]
    """The group of each of the lesson's classes."""

    @cached_property
    def rows(self) -> dict[int, int]:
        return {mark.id: row for row, mark in enumerate(self.state.live)}

    def questions(self) -> list[Mark]:
        """The unconfirmed marks, least sure first."""
        marks, readable = self.state.live, _readable(self.vectors)
        order = np.argsort(self.lesson.sureness, kind="stable")
        return [marks[row] for row in order[readable[order]] if marks[row].is_open]

    def most_typical_first(self) -> list[Mark]:
        return [self.state.live[row] for row in np.argsort(-self.lesson.typicality, kind="stable")]

    def odd_half(self, members: list[Mark]) -> list[Mark]:
        """The unconfirmed part of the smaller, or less confirmed, of two clusters."""
        vectors = self.vectors[[self.rows[mark.id] for mark in members]]
        sample = vectors[:: len(vectors) // _MOST_CLUSTERED + 1]
        if len(sample) > 1:
            similarity = (sample @ sample.T).astype(np.float64).clip(0, 1)
            np.fill_diagonal(similarity, 1)
            sides = grouping.group(similarity, 2)[(vectors @ sample.T).argmax(axis=1)]
            halves = [[m for m, s in zip(members, sides, strict=True) if s == n] for n in (0, 1)]
            half = min(halves, key=lambda some: (sum(not m.is_open for m in some), len(some)))
            if leaving := [mark for mark in half if mark.is_open]:
                return leaving
        raise KinewarpError(
            "This group has too few unconfirmed segments to split. Relabel some of them instead."
        )

    def rival(self, mark: Mark) -> int | None:
        """The group that came second."""
        second = self.groups[self.lesson.rivals[self.rows[mark.id]]]
        return None if second == mark.group else second


class Assistant:
    """It encodes the segments when it is first asked. After that, a refit is quick."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._turn = shelf, threading.RLock()
        self._likeness: SimilarityIndex | None = None
        self.latest: Opinion | None = None

    def likeness(self, state: State, progress: Progress) -> SimilarityIndex:
        with self._turn:
            if self._likeness is None:
                self._likeness = SimilarityIndex(
                    self._shelf, state.live, state.training["seed"], progress
                )
            return self._likeness

    def opinion(self, state: State, progress: Progress) -> Opinion:
        with self._turn:
            if self.latest is None or self.latest.state is not state:
                self.latest = self._refit(state, progress)
            return self.latest

    def _refit(self, state: State, progress: Progress) -> Opinion:
        marks = state.live
        confirmed = np.array([mark.state == CONFIRMED for mark in marks], bool)
        taught = [mark.draft if mark.is_open else mark.group for mark in marks]
        groups = sorted({group for group in taught if group is not None})
        if not groups:
            raise KinewarpError("No segment has a label to learn from. Label one.")
        likeness = self.likeness(state, progress)
        vectors = likeness.vectors(marks, progress)
        classes: dict[int | None, int] = {group: place for place, group in enumerate(groups)}
        drafts = np.array([classes.get(group, -1) for group in taught])
        lesson = learn(vectors, likeness.crowding(marks), drafts, confirmed)

        changed, is_taught = {}, confirmed.any()
        scores = lesson.scores.astype(float).round(2).tolist()
        answers = zip(marks, lesson.classes.tolist(), scores, _readable(vectors), strict=True)
        for mark, place, score, readable in answers:
            moves = groups[place] != mark.group
            if mark.is_open and readable and (moves or (is_taught and score != mark.score)):
                changed[mark.id] = mark._replace(group=groups[place], score=score)
        refitted = replace(state, marks={**state.marks, **changed}) if changed else state
        return Opinion(refitted, vectors, lesson, groups)


def _readable(vectors: Array) -> Array:
    return np.asarray(vectors.any(axis=1))
