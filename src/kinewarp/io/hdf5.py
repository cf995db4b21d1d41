"""Opening HDF5 files from strangers: nothing outside the file is read, and nothing is unpickled."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError
from kinewarp.core.extras import load_extra
from kinewarp.core.typing import Array
from kinewarp.io.limits import check_expansion

_DAMAGE = (OSError, LookupError, RuntimeError, TypeError, ValueError, OverflowError, MemoryError)


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    h5py = load_extra("h5py", "hdf5", path)
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (KinewarpError, PermissionError):
        raise
    except _DAMAGE:
        raise KinewarpError(f"{path}: is damaged, or not HDF5. Export it again.") from None


def member(group: Any, name: str, path: Path) -> Any:
    """A group's own dataset or group; None if it has none of that name."""
    link = group.get(name, getlink=True)
    if link is None:
        return None
    return checked(group[name] if type(link).__name__ == "HardLink" else None, path)


def checked(item: Any, path: Path) -> Any:
    if item is None or getattr(item, "is_virtual", False) or getattr(item, "external", None):
        raise KinewarpError(f"{path}: points to data elsewhere. Export it again as one file.")
    return item


def whole(dataset: Any, path: Path) -> Array:
    check_expansion(path, dataset.size * max(dataset.dtype.itemsize, 8))
    return dataset[()]
