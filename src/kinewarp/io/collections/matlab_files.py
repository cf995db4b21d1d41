"""The variables of a MATLAB file of any version, with structs flattened to dotted names."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from kinewarp.core.errors import as_user_error
from kinewarp.core.typing import Array
from kinewarp.io.arrays import DAMAGE
from kinewarp.io.hdf5 import checked, member, open_hdf5, whole
from kinewarp.io.limits import check_count, check_expansion

Variables: TypeAlias = dict[str, Array | list[Array]]
"""Arrays of numbers or text without their axes of length one, and cell arrays of those."""

_DEEPEST = 30  # levels of cells and structs; real files have under ten


def load_variables(path: Path) -> Variables:
    """Read a MAT file with SciPy or, for version 7.3, with h5py."""
    from scipy.io.matlab import MatReadError, loadmat, matfile_version

    message = f"{path}: is damaged, or not a MATLAB file. Save it again with save('-v7')."
    with as_user_error(message, *DAMAGE, MatReadError, OSError, NameError):
        if matfile_version(str(path))[0] == 2:
            with open_hdf5(path) as file:
                return dict(_flatten(_Version7(path).value(file, 0), ""))
        with warnings.catch_warnings(action="ignore"):
            loaded = loadmat(path, appendmat=False)
        return dict(_flatten({k: v for k, v in loaded.items() if not k.startswith("__")}, ""))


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


class _Version7:
    """Version 7.3 is HDF5, with the axes reversed and cells as references."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, 0

    def value(self, item: Any, depth: int) -> Any:
        """A dataset as an array, a struct as a dict, and a cell array as an array of objects."""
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
            for index, link in np.ndenumerate(values):
                cells[index] = self.value(checked(item.file[link], self.path), depth + 1)
            return cells
        if item.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array(["".join(map(chr, row)) for row in np.atleast_2d(values).tolist()])
        return values
