"""Atomic writes that never replace someone's work unasked.

A hidden folder beside each output holds its receipt: the checksum of what Kinewarp wrote, what
kind of file that was and, for an export, where it came from.
"""

import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from kinewarp.core.errors import KinewarpError
from kinewarp.core.typing import PathLike

_RECEIPTS = ".kinewarp"
_STALE_SECONDS = 3600  # no write takes this long, so an older partial file is from a killed one
_KIND_BY_SUFFIX = {".kw": "model", ".html": "report", ".png": "picture"}
_KINDS_BY_OPENING = {
    (b"time_s,", b"frame,"): ("example", "csv recording", "clips"),
    (b"recording,start_frame,",): ("segments",),
    (b"{",): ("other",),
}
_REMEDY = "Choose another name, or replace it with --force (force=True)."


class Export(NamedTuple):
    """How a file came to be written as an export of other files."""

    root: Path
    """The output that the user named: the file itself, or a folder above it."""
    source: Path | None = None
    """The file that it was made from."""


def check_replaceable(
    path: PathLike, *, kind: str = "", inputs: Iterable[PathLike] = (), force: bool = False
) -> None:
    """Raise unless ``path`` is new, empty, or a file of this kind just as Kinewarp left it.

    Args:
        kind: What is to be written, such as ``model`` or ``segments``. By default the
            suffix tells.
        inputs: The files that the result is made from. None of them is replaced.
        force: Allow any file to be replaced.
    """
    target = Path(path).resolve()
    if blocked := [folder for folder in Path(path).parents if folder.is_file()]:
        raise KinewarpError(f"{blocked[0]}: is a file, where a folder is needed. Write elsewhere.")
    folder = next(folder for folder in target.parents if folder.exists())
    if not os.access(folder, os.W_OK):
        raise KinewarpError(f"{path}: its folder is read-only. Write elsewhere.")
    if not target.exists():
        return
    if not target.is_file():
        raise KinewarpError(f"{path}: is a folder or a device. Give the name of a file.")
    if force or not target.stat().st_size:
        return
    if any(Path(each).exists() and target.samefile(each) for each in inputs):
        raise KinewarpError(f"{path}: is one of the inputs. {_REMEDY}")
    if (entry := _current_entry(target)) is None:
        is_ours = _receipt(target).is_file()
        cause = "was edited since Kinewarp wrote it" if is_ours else "already exists"
        raise KinewarpError(f"{path}: {cause}. {_REMEDY}")
    kind = kind or _kind_by_suffix(target)
    if kind not in (kinds := [entry["kind"]] if "kind" in entry else _likely_kinds(target, kind)):
        raise KinewarpError(f"{path}: is another kind of file ({kinds[0]}, not {kind}). {_REMEDY}")


def write_file(path: PathLike, content: bytes, **options: Any) -> None:
    """Write all of ``content`` or leave the earlier file whole. It takes ``writing``'s options."""
    with writing(path, **options) as partial:
        partial.write_bytes(content)


@contextmanager
def writing(
    path: PathLike,
    *,
    kind: str = "",
    inputs: Iterable[PathLike] = (),
    export: Export | None = None,
    force: bool = False,
) -> Iterator[Path]:
    """A temporary file to fill, which becomes ``path`` and gets a receipt if nothing fails.

    It checks first, as ``check_replaceable`` does. ``export`` marks a file that is not to be read
    along with its sources: see ``without_exports``.
    """
    target = Path(path).resolve()
    try:
        check_replaceable(path, kind=kind, inputs=inputs, force=force)
        receipt = _receipt(target)
        scratch = receipt.parent / "partial"
        scratch.mkdir(parents=True, exist_ok=True)
        _sweep(scratch)
        with replacing(target, scratch) as partial:
            yield partial
            entry = {"checksum": _checksum(partial), "kind": kind or _kind_by_suffix(target)}
            entry |= _origin(path, export)
            # Both versions are on the receipt, in case the process dies between the two writes.
            entries = filter(None, (entry, _current_entry(target)))
            with replacing(receipt, scratch) as new_receipt:
                new_receipt.write_text("\n".join(map(json.dumps, entries)), "ascii")
    except OSError as error:
        raise KinewarpError(
            f"{path}: cannot be written ({error.strerror}). Free some space, or write elsewhere."
        ) from None


@contextmanager
def replacing(target: Path, folder: Path | None = None) -> Iterator[Path]:
    """The atomic step alone: a temporary file in ``folder`` that is then renamed to ``target``."""
    partial = (folder or target.parent) / f"{secrets.token_hex(8)}.part"
    try:
        partial.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def without_exports(
    files: Sequence[Path], root: Path, is_data: Callable[[Path], bool] = bool
) -> list[Path]:
    """The files found in the folder ``root``, but for exports that the user did not name.

    An export counts as named if ``root`` is the output that it was written to or a folder within
    that, or if ``root`` holds no other file that ``is_data``.
    It is never read along with its own source.
    """
    exports = {path: entry for path in files if (entry := _export_entry(path.resolve()))}
    present = {path.resolve() for path in files} if exports else set()
    has_others = bool(exports) and any(is_data(path) for path in files if path not in exports)

    def is_wanted(path: Path) -> bool:
        entry = exports[path]
        if entry["source"] and (path.resolve().parent / entry["source"]).resolve() in present:
            return False
        return not has_others or len(path.relative_to(root).parts) <= entry["depth"]

    return [path for path in files if path not in exports or is_wanted(path)]


def is_exported_recording(path: Path) -> bool:
    """Whether a file's receipt says that it is a recording or a clip, made from another."""
    kinds = (entry["kind"] for entry in _entries(path.resolve()) if "depth" in entry)
    return any(kind.endswith(("recording", "clips")) for kind in kinds)


def cache_beside(path: PathLike) -> Path:
    """The hidden folder for the partial results that lead to an output."""
    target = Path(path).resolve()
    return target.parent / _RECEIPTS / f"{target.name}.cache"


def _origin(path: PathLike, export: Export | None) -> dict[str, Any]:
    """An export's depth below its root, and its source. Both still hold when the folder moves."""
    if export is None:
        return {}
    source = None
    if export.source:
        with suppress(ValueError):  # on Windows, there is no relative path to another drive
            source = os.path.relpath(export.source.resolve(), Path(path).resolve().parent)
    return {"depth": len(Path(path).relative_to(export.root).parts), "source": source}


def _receipt(target: Path) -> Path:
    return target.parent / _RECEIPTS / f"{target.name}.sha256"


def _entries(target: Path) -> list[dict[str, Any]]:
    """A line of JSON for each version on the receipt. Those of 0.2.0 are bare checksums."""
    try:
        lines = _receipt(target).read_text("ascii").splitlines()
        return [json.loads(line) if line[:1] == "{" else {"checksum": line} for line in lines]
    except (OSError, ValueError):
        return []


def _current_entry(target: Path) -> dict[str, Any] | None:
    """The receipt's entry for the file as it is now; None if it is not as Kinewarp left it."""
    entries = _entries(target) if target.is_file() else []
    checksum = _checksum(target) if entries else None
    return next((entry for entry in entries if entry.get("checksum") == checksum), None)


def _export_entry(target: Path) -> dict[str, Any] | None:
    entry = _current_entry(target) if any("depth" in each for each in _entries(target)) else None
    return entry if entry and "depth" in entry else None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _kind_by_suffix(path: Path) -> str:
    return _KIND_BY_SUFFIX.get(path.suffix.lower(), "other")


def _likely_kinds(target: Path, asked: str) -> Sequence[str]:
    """What a file of 0.2.0, whose receipt names no kind, may be: by its opening or its suffix."""
    with target.open("rb") as file:
        opening = file.read(32)
    known = (kinds for start, kinds in _KINDS_BY_OPENING.items() if opening.startswith(start))
    return next(known, [_KIND_BY_SUFFIX.get(target.suffix.lower(), asked)])


def _sweep(folder: Path) -> None:
    """Delete what killed writes left behind."""
    for path in folder.glob("*.part"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _STALE_SECONDS:
                path.unlink()
