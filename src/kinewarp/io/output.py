"""Atomic writes that never replace someone's work unasked.

A hidden folder beside each output keeps the checksums of what Kinewarp wrote there.
"""

import hashlib
import os
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.core.typing import PathLike

_RECEIPTS = ".kinewarp"
_STALE_SECONDS = 3600


def check_replaceable(path: PathLike, *, force: bool = False) -> None:
    """Raise unless ``path`` is new, empty, or just as Kinewarp left it."""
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
    if not _vouched_for(target):
        is_ours = _receipt(target).is_file()
        cause = "was edited since Kinewarp wrote it" if is_ours else "already exists"
        raise KinewarpError(
            f"{path}: {cause}. Choose another name, or replace it with --force (force=True)."
        )


def write_file(path: PathLike, content: bytes, *, force: bool = False) -> None:
    """Write all of ``content`` or, on any failure, leave the earlier file as it was."""
    target = Path(path).resolve()
    try:
        check_replaceable(path, force=force)
        receipt = _receipt(target)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        # Both versions are on the receipt, in case the process dies between the two writes.
        checksums = [hashlib.sha256(content).hexdigest().encode()]
        checksums += _vouched_for(target)
        _sweep(receipt.parent)
        _replace(receipt, b"\n".join(checksums), receipt.parent)
        _replace(target, content, receipt.parent)
    except OSError as error:
        raise KinewarpError(
            f"{path}: cannot be written ({error.strerror}). Free some space, or write elsewhere."
        ) from None


def cache_beside(path: PathLike) -> Path:
    """The hidden folder for the partial results that lead to an output."""
    target = Path(path).resolve()
    return target.parent / _RECEIPTS / f"{target.name}.cache"


def _receipt(target: Path) -> Path:
    return target.parent / _RECEIPTS / f"{target.name}.sha256"


def _vouched_for(target: Path) -> list[bytes]:
    """The file's checksum, if it is on the receipt."""
    if not (target.is_file() and _receipt(target).is_file()):
        return []
    with target.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest().encode()
    return [checksum] if checksum in _receipt(target).read_bytes().split() else []


def _sweep(folder: Path) -> None:
    """Delete what killed writes left behind."""
    for path in folder.glob("*.part"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _STALE_SECONDS:
                path.unlink()


def _replace(target: Path, content: bytes, folder: Path) -> None:
    temporary = folder / f"{secrets.token_hex(8)}.part"
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
