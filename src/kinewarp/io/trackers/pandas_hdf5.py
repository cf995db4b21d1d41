"""Data frames of numbers that pandas saved in HDF5, read with h5py.

``pandas.read_hdf`` unpickles attributes, which can run any code. Here the pickled column names are
only parsed, and anything in them but lists, tuples and strings is refused.
"""

import pickletools
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from kinewarp.core.errors import KinewarpError, NotARecordingError
from kinewarp.core.typing import Array
from kinewarp.io.hdf5 import groups_in, member, texts_of, whole

Name: TypeAlias = tuple[str, ...]
"""A column's name on each level."""
_Block: TypeAlias = tuple[list[Name], Array]


def find_frame(file: Any) -> Any:
    """The first group that holds a data frame, or None."""
    frames = (each for each in groups_in(file) if "pandas_type" in each.attrs)
    return next(frames, None)


def read_frame(group: Any, path: Path) -> tuple[Array | None, list[Name], Array]:
    """The index if it is numeric, the columns' names and the ``(rows, columns)`` values."""
    read = _table_layout if "table" in group else _fixed_layout
    index, order, blocks = read(group, path)
    if not blocks:
        raise NotARecordingError(f"{path}: holds no columns of numbers. Save it as CSV.")
    indices = {name: column for column, name in enumerate(n for names, _ in blocks for n in names)}
    names = [name for name in order if name in indices]
    values = np.column_stack([values for _, values in blocks])[:, [indices[n] for n in names]]
    return (index if index.dtype.kind in "iuf" else None), names, values.astype(float, copy=False)


def _table_layout(group: Any, path: Path) -> tuple[Array, list[Name], list[_Block]]:
    """One dataset of records, with a field for each block of columns that share a type."""
    table = member(group, "table", path)
    records = whole(table, path)
    fields = [name for name in records.dtype.names[1:] if records[name].dtype.kind in "iuf"]
    blocks = [
        (_as_names(parse_pickle(table.attrs[f"{field}_kind"], path)), records[field])
        for field in fields
    ]
    ((_, order),) = parse_pickle(group.attrs["non_index_axes"], path)
    return records["index"], _as_names(order), blocks


def _fixed_layout(group: Any, path: Path) -> tuple[Array, list[Name], list[_Block]]:
    """A dataset for each block. Blocks of objects are pickled, and are passed over."""

    def names_of(axis: str) -> list[Name]:
        if f"{axis}_nlevels" not in group.attrs:
            return _as_names(texts_of(member(group, axis, path), path))
        levels = []
        for level in range(group.attrs[f"{axis}_nlevels"]):
            texts = texts_of(member(group, f"{axis}_level{level}", path), path)
            levels.append(
                [texts[i] for i in whole(member(group, f"{axis}_label{level}", path), path)]
            )
        return list(zip(*levels, strict=True))

    blocks = [
        (names_of(f"block{number}_items"), whole(dataset, path))
        for number in range(group.attrs["nblocks"])
        if (dataset := member(group, f"block{number}_values", path)).dtype.kind in "iuf"
    ]
    index = member(group, "axis1", path)  # absent where the index has several levels
    return np.array([""]) if index is None else whole(index, path), names_of("axis0"), blocks


def _as_names(items: list[Any]) -> list[Name]:
    return [tuple(map(str, item)) if isinstance(item, tuple) else (str(item),) for item in items]


def parse_pickle(data: bytes, path: Path) -> Any:
    """The lists, tuples, strings and integers in a pickle of protocol 0, as PyTables writes it.

    >>> parse_pickle(b"(lp0\\n(Vnose\\np1\\nI7\\ntp2\\nag1\\na.", Path("tracks.h5"))
    [('nose', 7), 'nose']
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(bytes(data)):
        match opcode.name:
            case "UNICODE" | "STRING" | "INT" | "LONG" | "NONE":
                stack.append(argument)
            case "MARK":
                marks.append(len(stack))
            case "LIST" | "TUPLE":
                items = stack[(start := marks.pop()) :]
                stack[start:] = [items if opcode.name == "LIST" else tuple(items)]
            case "APPEND" if isinstance(stack[-2], list):
                stack[-2].append(stack.pop())
            case "PUT":
                memo[argument] = stack[-1]
            case "GET":
                stack.append(memo[argument])
            case "STOP":
                break
            case _:
                raise KinewarpError(
                    f"{path}: its column names hold pickled objects, which Kinewarp never runs. "
                    "If you trust the file, save it as CSV."
                )
    return stack.pop()
