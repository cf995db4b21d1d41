"""Zip files, opened within limits."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinewarp.core.errors import MALFORMED, KinewarpError, as_user_error
from kinewarp.io.limits import check_count, check_expansion

MOST_MEMBERS = 10_000  # files; a sensor app's export has about twenty

_DAMAGE = (*MALFORMED, zipfile.BadZipFile, zlib.error)


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip file, after checking how many members it has and how far they expand."""
    message = f"{path}: is damaged, or needs a password. Save it again."
    with as_user_error(message, *_DAMAGE), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        check_count(path, len(members), MOST_MEMBERS, "files")
        check_expansion(path, sum(member.file_size for member in members))
        if {m.compress_type for m in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise KinewarpError(f"{path}: is packed in an unusual way. Unpack it first.")
        yield archive


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A member's bytes, up to the size that it claims and that ``opened_zip`` checked."""
    with archive.open(member) as file:
        return file.read(member.file_size + 1)
