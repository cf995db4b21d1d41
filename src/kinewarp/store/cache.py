"""What was worked out for each file, kept so that a later run need not do it again.

An entry is a zip of JSON and .npy arrays, named by a hash of all that it depends on. Nothing in
it is ever run. One that is damaged or cannot be written only costs the work again.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.scores import Scores
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.io.arrays import DAMAGE

_ENTRY = re.compile(r"[0-9a-f]{64}\.(entry|npy)")
_RECORDS: dict[str, Any] = {"Segment": Segment, "Scores": Scores}


class Cache:
    """Keeps lists, tuples and dictionaries of plain values, arrays, segments and scores."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._wanted: set[str] = set()

    def entry(self, *key: object) -> Path:
        """Where the result for ``key`` goes. The key's ``repr`` must show all of it."""
        name = digest(ascii((_versions(), key)).encode())
        self._wanted.add(name)
        return self.folder / f"{name}.entry"

    def keep(self, names: Iterable[str]) -> None:
        """Spare the files of these names, which a ``RecordingStore`` may put in the folder."""
        self._wanted.update(names)

    def create(self) -> None:
        """Make the folder, if that is possible."""
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)

    def tidy(self) -> None:
        """Delete the entries that this run had no use for."""
        with suppress(OSError):
            for path in list(self.folder.iterdir()):
                if _ENTRY.fullmatch(path.name) and path.stem not in self._wanted:
                    path.unlink()


def read_entry(entry: Path) -> Any:
    """What was stored, or None. The zip's checksums show any damage."""
    try:
        with entry.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if arrays.zip.testzip() is not None:
                return None
            text = arrays["tree"].tobytes()
            return json.loads(text, object_hook=lambda tagged: _restored(tagged, arrays))
    except (*DAMAGE, OSError, RuntimeError):
        return None


def write_entry(entry: Path, value: Any) -> None:
    """Keep a value, if the folder can be written."""
    arrays: dict[str, Any] = {}
    text = json.dumps(_tagged(value, arrays)).encode()
    try:
        with entry.open("wb") as file:
            np.savez(file, tree=np.frombuffer(text, np.uint8), **arrays)
    except OSError:
        with suppress(OSError):
            entry.unlink()


def digest(content: bytes) -> str:
    """The SHA-256 hash, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


@cache
def code_version() -> str:
    """A hash of Kinewarp's source, since installs from git can share a version number."""
    root = Path(__file__).parents[1]
    paths = sorted(root.rglob("*.py"), key=Path.as_posix)
    return digest("".join(path.read_text("utf-8") for path in paths).encode())


@cache
def _versions() -> str:
    found = [code_version(), sys.version]
    with suppress(PackageNotFoundError):
        for name in sorted({re.split(r"[^\w.-]", each)[0] for each in requires("kinewarp") or ()}):
            with suppress(PackageNotFoundError):
                found.append(f"{name} {version(name)}")
    return digest(ascii(found).encode())


def _tagged(value: Any, arrays: dict[str, Array]) -> Any:
    """JSON in which every object has one key, naming the type that it stands for."""
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, Segment | Scores):
        parts = [_tagged(getattr(value, field.name), arrays) for field in fields(value)]
        return {type(value).__name__: parts}
    if isinstance(value, dict):
        return {"dict": [[key, _tagged(each, arrays)] for key, each in value.items()]}
    if isinstance(value, list | tuple):
        items = [each if type(each) is str else _tagged(each, arrays) for each in value]
        return items if isinstance(value, list) else {"tuple": items}
    return value.item() if isinstance(value, np.generic) else value


def _restored(tagged: dict[str, Any], arrays: Any) -> Any:
    ((kind, content),) = tagged.items()
    if kind == "array":
        return arrays[content]
    if kind in _RECORDS:
        return _RECORDS[kind](*content)
    return {"dict": dict, "tuple": tuple}[kind](content)
