"""The columns that the user names: labels, times, subjects and channels."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.roles import SECONDS_IN, Role
from kinewarp.core.table.columns import Column
from kinewarp.core.vocabulary import split_unit
from kinewarp.io.options import ReadOptions

_FRAMES = ("frame", "frames")


def with_declared_roles(
    columns: Sequence[Column], read_options: ReadOptions, source: str
) -> list[Column]:
    """The columns with the roles that the options give. Other columns lose those roles."""
    asked = read_options.named_channels
    declared = {c: replace(c, role=Role.CHANNEL) for c in columns if c.name.lower() in asked}
    taken = []
    if read_options.label_column is not None:
        found, are_flags = _label_columns(columns, str(read_options.label_column), source)
        role = Role.BEHAVIOUR if are_flags else Role.LABEL
        declared |= {column: replace(column, role=role) for column in found}
        taken.append(Role.LABEL)
    if read_options.subject_column is not None:
        column = _column(columns, str(read_options.subject_column), "--subject-column", source)
        declared[column] = replace(column, role=Role.SUBJECT)
        taken.append(Role.SUBJECT)
    if read_options.time_column is not None:
        column, timed = _time_column(columns, str(read_options.time_column), source)
        declared[column] = timed
        taken += [Role.TIME, timed.role]
    return [
        declared.get(column)
        or (replace(column, role=Role.UNUSED) if column.role in taken else column)
        for column in columns
    ]


def _label_columns(
    columns: Sequence[Column], wanted: str, source: str
) -> tuple[list[Column], bool]:
    """One column of labels or, for a list or a pattern, a 0/1 column for each behaviour."""
    if _named(columns, wanted) or not {",", "*"} & set(wanted):
        return [_column(columns, wanted, "--label-column", source)], False
    found = []
    for name in filter(None, map(str.strip, wanted.split(","))):
        pattern = re.compile(".*".join(map(re.escape, name.split("*"))), re.IGNORECASE)
        fitting = [column for column in columns if pattern.fullmatch(column.name)]
        found += fitting or [_column(columns, name, "--label-column", source)]
    return found, True


def _time_column(columns: Sequence[Column], wanted: str, source: str) -> tuple[Column, Column]:
    """The column in 'NAME' or 'NAME:UNIT', and the same with its role and its unit."""
    name, colon, unit = wanted.rpartition(":")
    if not colon or _named(columns, wanted):
        name, unit = wanted, ""
    column, unit = _column(columns, name, "--time-column", source), unit.strip().lower()
    if unit in _FRAMES:
        return column, replace(column, name="frame", role=Role.FRAME)
    if unit and unit not in SECONDS_IN:
        raise KinewarpError(
            f"{source}: {unit!r} is no unit of time. Give --time-column {name}:UNIT with "
            "hours, min, s, ms, us, ns or frames."
        )
    name = f"{split_unit(column.title)[0]} ({unit})" if unit else column.name
    return column, replace(column, name=name, role=Role.TIME)


def _column(columns: Sequence[Column], wanted: str, option: str, source: str) -> Column:
    numbered = [column for column in columns if str(column.number) == wanted.strip()]
    if found := _named(columns, wanted) or numbered:
        return found[0]
    names = some_of((column.name for column in columns if column.name), 30)
    raise KinewarpError(
        f"{source}: has no column {wanted!r}. Give {option} a number from 1 to {len(columns)}"
        + (f", or one of {names}." if names else ".")
    )


def _named(columns: Sequence[Column], name: str) -> list[Column]:
    """The columns with a name, in any letter case, with or without their unit."""
    name = name.strip().casefold()
    whole = [column for column in columns if name and column.name.casefold() == name]
    return whole or [c for c in columns if name and split_unit(c.name)[0].casefold() == name]
