"""Data frames, and arrays with named columns, as tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.roles import Role, role_by_name
from kinewarp.core.table.columns import Column, Table, named_columns
from kinewarp.core.table.numbers import with_numbers
from kinewarp.core.typing import Array

_DEEPLABCUT_ROLES = dict.fromkeys("xyz", Role.CHANNEL) | {"likelihood": Role.CONFIDENCE}


def is_frame(source: object) -> bool:
    return hasattr(source, "columns") and hasattr(source, "iloc")


def table_of_frame(frame: Any, source: str, names: Sequence[str] | None = None) -> Table:
    """A pandas frame, with its index as columns where that is named or holds times."""
    if not frame.size:
        raise KinewarpError(f"{source}: the data frame is empty. Give a row for each frame.")
    arrays = [_array(series) for _, series in frame.items()]
    columns = named_columns(names or _names(frame.columns), arrays)
    for level, name in enumerate(frame.index.names):
        values = _array(frame.index.get_level_values(level))
        if name is not None or values.dtype.kind in "mM":
            role = role_by_name(str(name))
            role = Role.IDENTIFIER if role == Role.CHANNEL else role
            columns.append(Column(str(name or "index"), values, role))
    # Dates are times, whatever their column is called.
    columns = [replace(c, role=Role.TIME) if c.values.dtype.kind in "mM" else c for c in columns]
    return _with_numbers(source, columns)


def deeplabcut_columns(keys: Sequence[tuple[str, str, str]]) -> list[Column]:
    """Empty columns for the frame number, then for each (individual, body part, coordinate).

    DeepLabCut gives the points that belong to no animal to an individual called "single".
    """
    animals = {animal for animal, _, _ in keys} - {"single"}
    columns = [Column("frame_idx", np.empty(0), Role.FRAME, 1)]
    for number, (animal, part, coordinate) in enumerate(keys, 2):
        prefix = f"{animal}/" if len(animals) > 1 and animal in animals else ""
        role = _DEEPLABCUT_ROLES.get(coordinate.lower(), Role.UNUSED)
        columns.append(Column(f"{prefix}{part}.{coordinate}", np.empty(0), role, number))
    return columns


def table_of_array(values: Array, source: str, names: Sequence[str]) -> Table:
    arrays = list((values.astype(object) if values.dtype.kind in "US" else values).T)
    return _with_numbers(source, named_columns(names, arrays))


def _with_numbers(source: str, columns: list[Column]) -> Table:
    """A channel may be true or false, as a foot's contact is."""
    table = Table(source, columns)
    flags = (column for column in table.having(Role.CHANNEL) if column.values.dtype.kind == "b")
    return with_numbers(table.swap({c: replace(c, values=c.values.astype(float)) for c in flags}))


def _array(series: Any) -> Array:
    if getattr(series.dtype, "tz", None) is not None:
        return series.array.tz_convert(None).to_numpy()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return series.to_numpy()
    if series.dtype.kind in "iuf":
        return series.to_numpy(float, na_value=np.nan)
    return series.astype(object).to_numpy(object, na_value=None)


def _names(header: Any) -> list[str]:
    """Levels are joined, as DeepLabCut's are. Numbers that only count the columns are no names."""
    if list(header) == list(range(len(header))):
        return [""] * len(header)
    levels = [level for level, name in enumerate(header.names) if name != "scorer"]
    if header.nlevels == 1:
        return list(map(str, header))
    marks = [":" if header.names[level] == "individuals" else "." for level in levels]
    return [
        "".join(
            f"{key[level]}{mark}"
            for level, mark in zip(levels, marks, strict=True)
            if key[level] != "" and not str(key[level]).startswith("Unnamed: ")
        )[:-1]
        for key in header
    ]
