"""Opening untrusted HDF5 files: nothing outside the file is read, and nothing is unpickled."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import MALFORMED, KinewarpError
from kinewarp.core.extras import load_extra
from kinewarp.io.limits import check_expansion


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Open a file for reading. Any damage met inside the block becomes an error that names it."""
    h5py = load_extra("h5py", "hdf5", path)
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (KinewarpError, PermissionError):
        raise
    except (*MALFORMED, AssertionError, OSError):
        raise KinewarpError(f"{path}: is damaged, or not HDF5. Export it again.") from None


def member(group: Any, name: str, path: Path) -> Any:
    """A group's dataset or subgroup; None if it has none of that name."""
    link = group.get(name, getlink=True)
    if link is None:
        return None
    item = None if type(link).__name__ == "ExternalLink" else group[name]
    return checked(item if item is not None and item.file == group.file else None, path)


def checked(item: Any, path: Path) -> Any:
    """The item, unless its data lie in another file."""
    if item is None or getattr(item, "is_virtual", False) or getattr(item, "external", None):
        raise KinewarpError(f"{path}: points to data elsewhere. Export it again as one file.")
    return item


def whole(dataset: Any, path: Path) -> Any:
    """All of a dataset, unless it would expand past the limit."""
    check_expansion(path, dataset.size * max(dataset.dtype.itemsize, 8))
    return dataset[()]


def texts_of(dataset: Any, path: Path) -> list[str]:
    """A dataset's values as strings; none if it is absent."""
    values = np.ravel(whole(dataset, path)).tolist() if hasattr(dataset, "shape") else []
    return list(map(_text, values))


def attribute_text(item: Any, name: str) -> str:
    """An attribute as a string; empty if it is absent."""
    return _text(item.attrs.get(name, ""))


def groups_in(file: Any) -> list[Any]:
    """Every group in a file, at any depth. No link is followed."""
    items: list[Any] = []
    file.visititems(lambda _, item: items.append(item))
    return [item for item in items if hasattr(item, "keys")]


def check_whole_file(file: Any, path: Path) -> None:
    """Check every member as ``member`` and ``whole`` would, before a library reads the file."""
    names: list[str] = []
    file.visit_links(names.append)
    sizes = [getattr(member(file, name, path), "nbytes", 0) for name in names]
    check_expansion(path, sum(sizes))


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
