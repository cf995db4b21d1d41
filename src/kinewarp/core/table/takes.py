"""Splitting a table into *takes*: subjects, trials or clips whose rows follow one another."""

import re
from dataclasses import replace

import numpy as np

from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import words_of

_TAKE = re.compile(
    "(trial|session|take|recording|rep|repetition|clip|seq|sequence|series|segment|sample|video"
    "|file)(id|no|nr|num|number|idx|index|name)?"
)
_SHORTEST = 5  # rows of a take, on average; an id that changes faster names no takes
_MOST_TAKES = 100_000  # with more, the column does not name takes


def take_starts(table: Table) -> Array:
    """The first row of each take."""
    return np.unique(np.concatenate([[0], *(c.starts() for c in _naming_columns(table))]))


def takes_of(table: Table) -> list[Table]:
    """A table for each take, called ``source#0`` and so on; the table itself if it is one."""
    others = table.having(Role.LABEL, Role.TEXT, Role.IDENTIFIER, Role.CODE, Role.FLAG)
    restarts = (rows for column in others for rows in _restarts(column, table))
    starts = np.unique(np.concatenate([take_starts(table), *restarts]))
    if not 1 < len(starts) <= _MOST_TAKES:
        return [table]
    stops = [*starts[1:], len(table)]
    takes = (table.take(np.arange(*rows)) for rows in zip(starts, stops, strict=True))
    return [replace(take, source=f"{table.source}#{n}") for n, take in enumerate(takes)]


def _naming_columns(table: Table) -> list[Column]:
    return [
        column
        for column in table.having(Role.SUBJECT, Role.IDENTIFIER, Role.FRAME, Role.TEXT)
        if column.role == Role.SUBJECT or _names_takes(column)
        if _SHORTEST * len(column.head.starts()) <= len(column.head.values)
        if column.is_stated().all()
    ]


def _names_takes(column: Column) -> bool:
    name = "".join(words_of(column.name))
    return name == "id" or bool(_TAKE.fullmatch(name))


def _restarts(column: Column, table: Table) -> list[Array]:
    """For each clock, the rows at which a column changes and the time falls."""
    starts = column.starts()[1:]
    if _SHORTEST * len(starts) > len(table):
        return []
    clocks = (clock.values for clock in table.having(Role.TIME) if clock.is_numeric)
    return [starts[ticks[starts] < ticks[starts - 1]] for ticks in clocks]
