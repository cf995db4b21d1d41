"""Dealing examples to folds, so that subjects, recordings and copies stay on one side."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.typing import Array
from kinewarp.evaluation.copies import copy_pairs, joined_groups
from kinewarp.model.training_data import Excerpt, examples_in


class Groups(NamedTuple):
    """For each example, a group that must not be split, and what the groups are."""

    numbers: Array
    kind: str
    """``groups`` (subjects), ``recordings``, or ``segments`` if recordings must be shared."""
    has_copies: bool
    """Whether some groups were joined because they hold copies."""


def groups_in(training: Sequence[Excerpt]) -> Groups:
    """The widest groups that leave most labels in two or more: subjects, recordings or segments."""
    examples = examples_in(training)
    subject_of = {marks.source.number: marks.source.subject for _, marks in training}
    labels = np.array([str(each.label) for each in examples])
    subjects = [subject_of[each.source] for each in examples]
    choices = {"recordings": [each.source for each in examples], "segments": range(len(examples))}
    pairs = copy_pairs(examples)
    for kind, given in (choices if None in subjects else {"groups": subjects} | choices).items():
        numbers = joined_groups(np.array(given), pairs)
        groups = Groups(numbers, kind, len(set(numbers)) < len(set(given)))
        homes = [len(np.unique(numbers[labels == label])) for label in np.unique(labels)]
        if np.mean(np.array(homes) > 1) > 0.5:
            break
    return groups


def stratified_folds(groups: Array, classes: Array, count: int, seed: int) -> Array:
    """A fold for each example. Each group goes whole to the fold that has least of its labels."""
    table = np.zeros((groups.max() + 1, classes.max() + 1))
    np.add.at(table, (groups, classes), 1)
    table /= table.sum(axis=0).clip(1)
    order = np.random.default_rng(seed).permutation(len(table))
    loads, folds = np.zeros((count, table.shape[1])), np.zeros(len(table), int)
    for group in order[np.argsort(-table[order].max(axis=1), kind="stable")]:
        folds[group] = np.lexsort((loads.sum(axis=1), loads @ table[group]))[0]
        loads[folds[group]] += table[group]
    return folds[groups]


def groups_by_name(names: Sequence[str], pattern: str) -> list[str]:
    """What a regular expression, or its last bracketed group, finds in each name."""
    try:
        matches = [re.search(pattern, name) for name in names]
    except re.error as error:
        raise KinewarpError(f"{pattern!r} is not a regular expression: {error}.") from None
    if unmatched := [name for name, match in zip(names, matches, strict=True) if not match]:
        raise KinewarpError(
            f"{some_of(dict.fromkeys(unmatched))}: {pattern!r} finds no group in the name. "
            "Give a pattern that fits every recording."
        )
    groups = [match[match.lastindex or 0] for match in matches if match]
    if len(set(groups)) < 2:
        raise KinewarpError(f"{pattern!r} finds one group only. Give a pattern that finds more.")
    return groups
