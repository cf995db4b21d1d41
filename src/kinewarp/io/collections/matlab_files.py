"""The variables of a MATLAB file of any version, with structs flattened to dotted names."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.typing import Array
from kinewarp.io.arrays import DAMAGE
from kinewarp.io.hdf5 import checked, member, open_hdf5, whole
from kinewarp.io.limits import check_count, check_expansion

Variables: TypeAlias = dict[str, Array | list[Array]]
"""Arrays of numbers or text without their axes of length one, and cell arrays of those."""

_DEEPEST = 30
_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _SPARSE, _LAST_NUMBER = 1, 2, 3, 5, 15
_COMPLEX = 0x800
_PIECE = 4096


def load_variables(path: Path) -> Variables:
    with path.open("rb") as file:
        head = file.read(128)
    if head[124:] in (b"\0\2IM", b"\2\0MI"):
        with open_hdf5(path) as file:
            return dict(_flatten(_Version7(path).value(file, 0), ""))
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        if 0 not in head[:4]:  # else version 4, which has only plain matrices
            order = "<" if head[126:] == b"IM" else ">"
            _check_variables(memoryview(path.read_bytes())[128:], order, path)
        with warnings.catch_warnings(action="ignore"):
            loaded = loadmat(path, appendmat=False)
        return dict(_flatten({k: v for k, v in loaded.items() if not k.startswith("__")}, ""))
    except KinewarpError:
        raise
    except (*DAMAGE, MatReadError, OSError, struct.error, ArithmeticError, NameError):
        raise KinewarpError(
            f"{path}: is damaged, or not a MATLAB file. Save it again with save('-v7')."
        ) from None


def _flatten(value: Any, name: str) -> Iterator[tuple[str, Array | list[Array]]]:
    if getattr(getattr(value, "dtype", None), "names", None):
        value = {key: value[key] for key in value.dtype.names}
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _flatten(each, f"{name}.{key}".lstrip("."))
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield name, np.asarray(value).squeeze()
    elif isinstance(value, np.ndarray) and value.size == 1:
        yield from _flatten(value.item(), name)
    elif isinstance(value, np.ndarray):
        columns: dict[str, list[Array]] = {}
        for cell in value.ravel("F"):
            for key, each in _flatten(cell, name):
                columns.setdefault(key, []).extend(each if isinstance(each, list) else [each])
        yield from columns.items()


def _elements(data: memoryview, order: str, *, padded: bool) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # up to four bytes, inside the tag
            yield kind & 0xFFFF, data[at + 4 :][: kind >> 16]
            size = 0
        elif at + 8 + size > len(data):
            raise ValueError
        else:
            yield kind, data[at + 8 :][:size]
        at += 8 + size + (-size % 8 if padded else 0)


def _check_variables(data: memoryview, order: str, path: Path) -> None:
    """SciPy trusts a file's types, sizes and nesting, and crashes where they are wrong."""
    expanded = 0
    for kind, body in _elements(data, order, padded=False):
        if kind == _COMPRESSED:
            unpacker = zlib.decompressobj()
            for start in range(0, len(body), _PIECE):  # measured before it is kept
                expanded += len(unpacker.decompress(body[start : start + _PIECE]))
                check_expansion(path, expanded, len(data))
            body = memoryview(zlib.decompressobj().decompress(body))
            kind, body = next(_elements(body, order, padded=False), (0, body))
        if kind != _MATRIX:
            raise ValueError
        _check_matrix(body, order, path, 1)


def _check_matrix(body: memoryview, order: str, path: Path, depth: int) -> None:
    check_count(path, depth, _DEEPEST, "levels of cells and structs")
    if not body:
        return
    (_, flags), (_, dimensions), *parts = _elements(body, order, padded=True)
    bits = struct.unpack(f"{order}II", flags)[0]
    sort, shape = bits & 0xFF, np.frombuffer(dimensions[: len(dimensions) & ~3], f"{order}u4")
    count, kinds = math.prod(shape.tolist()), [kind for kind, _ in parts[1:]]
    if sort == _CELL:
        fits = kinds == [_MATRIX] * min(count, len(body))
    elif sort in (_STRUCT, _OBJECT):
        (_, longest), (_, names), *fields = parts[sort - 1 :]
        each = len(names) // struct.unpack(f"{order}i", longest)[0]
        fits = len(fields) == count * each and count <= len(body)
    elif sort <= _LAST_NUMBER:
        expected = (3 if sort == _SPARSE else 1) + bool(bits & _COMPLEX)
        fits = len(kinds) == expected and _MATRIX not in kinds and len(shape) > 1
        fits &= sort == _SPARSE or math.prod(size or 1 for size in shape.tolist()) <= 2**20 + len(
            body
        )
    else:  # functions and objects, which end in one matrix
        fits = kinds[-1] == _MATRIX
    if not fits or not {*kinds} <= {*_NUMBER_TYPES, _MATRIX}:
        raise ValueError
    for kind, part in parts:
        if kind == _MATRIX:
            _check_matrix(part, order, path, depth + 1)


class _Version7:
    """Version 7.3 is HDF5, with the axes reversed and cells as references."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, 0

    def value(self, item: Any, depth: int) -> Any:
        check_count(self.path, depth, _DEEPEST, "levels of cells and structs")
        self.size += 4096 + 8 * (getattr(item, "size", 0) or 0)  # references can lead in circles
        check_expansion(self.path, self.size)
        if hasattr(item, "keys"):
            names = [name for name in item if not name.startswith("#")]
            return {name: self.value(member(item, name, self.path), depth + 1) for name in names}
        if not hasattr(item, "shape") or item.attrs.get("MATLAB_empty"):
            return np.empty(0)
        values = np.asarray(whole(item, self.path)).T
        if values.dtype == object:
            cells = np.empty(values.shape, object)
            for place, link in np.ndenumerate(values):
                cells[place] = self.value(checked(item.file[link], self.path), depth + 1)
            return cells
        if item.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array(["".join(map(chr, row)) for row in np.atleast_2d(values).tolist()])
        return values
