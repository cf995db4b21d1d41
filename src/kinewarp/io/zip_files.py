"""Zip files, opened within limits."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.io.limits import check_count, check_expansion

MOST_MEMBERS = 10_000

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, OverflowError)


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            check_count(path, len(members), MOST_MEMBERS, "files")
            check_expansion(path, sum(member.file_size for member in members))
            if {m.compress_type for m in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise KinewarpError(f"{path}: is packed in an unusual way. Unpack it first.")
            yield archive
    except KinewarpError:
        raise
    except (*_DAMAGE, ValueError):
        raise KinewarpError(f"{path}: is damaged, or needs a password. Save it again.") from None


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the size that it claims, which is what ``opened_zip`` checked."""
    with archive.open(member) as file:
        return file.read(member.file_size + 1)
