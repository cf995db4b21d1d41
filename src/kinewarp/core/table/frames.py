"""Data frames, and arrays with named columns, as tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.roles import Role, role_by_name
from kinewarp.core.table.columns import Column, Table, filled_columns, named_columns
from kinewarp.core.typing import Array

_LEVELS = ["individuals", "bodyparts", "coords"]
_DEEPLABCUT_ROLES = dict.fromkeys("xyz", Role.CHANNEL) | {"likelihood": Role.CONFIDENCE}


def is_frame(source: object) -> bool:
    """Whether something is a pandas data frame, without importing pandas."""
    return hasattr(source, "columns") and hasattr(source, "iloc")


def table_of_frame(frame: Any, source: str, names: Sequence[str] | None = None) -> Table:
    """A data frame's cells, with its index as columns where that is named or holds times."""
    if not frame.size:
        raise KinewarpError(f"{source}: the data frame is empty. Give a row for each frame.")
    arrays = [_array(series) for _, series in frame.items()]
    if names is None and {"bodyparts", "coords"} <= set(frame.columns.names):
        levels = frame.columns.to_frame().astype(str).reindex(columns=_LEVELS, fill_value="")
        header = deeplabcut_columns(list(levels.itertuples(index=False)))
        return Table(source, filled_columns(header, [np.asarray(frame.index), *arrays]))
    columns = named_columns(names or _names(frame.columns), arrays)
    for level, name in enumerate(frame.index.names):
        values = _array(frame.index.get_level_values(level))
        if name is not None or values.dtype.kind in "mM":
            role = role_by_name(str(name))
            role = Role.IDENTIFIER if role == Role.CHANNEL else role
            columns.append(Column(str(name or "index"), values, role))
    # Dates are times, whatever their column is called.
    table = Table(source, columns)
    return table.with_role([c for c in columns if c.values.dtype.kind in "mM"], Role.TIME)


def deeplabcut_columns(keys: Sequence[tuple[str, str, str]]) -> list[Column]:
    """Empty columns for the frame number, then for each (individual, body part, coordinate).

    DeepLabCut gives the points that belong to no animal to an individual called "single".
    """
    animals = {animal for animal, _, _ in keys} - {"single"}
    columns = [Column("frame_idx", np.empty(0), Role.FRAME, 1)]
    for number, (animal, part, coordinate) in enumerate(keys, 2):
        prefix = f"{animal}/" if len(animals) > 1 and animal in animals else ""
        name = f"{prefix}{part.replace('/', ' ')}.{coordinate}"
        role = _DEEPLABCUT_ROLES.get(coordinate.lower(), Role.UNUSED)
        columns.append(Column(name, np.empty(0), role, number))
    return columns


def table_of_array(values: Array, source: str, names: Sequence[str]) -> Table:
    """The cells of a ``(rows, columns)`` array."""
    arrays = list((values.astype(object) if values.dtype.kind in "US" else values).T)
    return Table(source, named_columns(names, arrays))


def _array(series: Any) -> Array:
    if getattr(series.dtype, "tz", None) is not None:
        return series.array.tz_convert(None).to_numpy()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return series.to_numpy()
    if series.dtype.kind in "iuf":
        return series.to_numpy(float, na_value=np.nan)
    cells = series.astype(object).to_numpy(object, na_value=None)
    nested = (list, tuple, dict, np.ndarray)  # such as a point in one cell
    if any(isinstance(cell, nested) for cell in cells[:: len(cells) // 100 + 1]):
        texts = (cell if cell is None else str(np.asarray(cell).tolist()) for cell in cells)
        return np.fromiter(texts, object)
    return cells


def _names(header: Any) -> list[str]:
    """The levels of a header are joined. Numbers that only count the columns are no names."""
    if list(map(str, header)) == list(map(str, range(len(header)))):
        return [""] * len(header)
    if header.nlevels == 1:
        return list(map(str, header))
    parts = ([str(part) for part in key if part != ""] for key in header)
    return [".".join(part for part in key if not part.startswith("Unnamed: ")) for key in parts]
