"""Files that are packed with gzip, such as ``take.csv.gz``."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from kinewarp.core.errors import KinewarpError, NotARecordingError
from kinewarp.core.recording import Recording
from kinewarp.io.formats import SUFFIXES, reader_of
from kinewarp.io.limits import check_expansion
from kinewarp.io.options import ReadOptions

_BLOCK = 1 << 20  # bytes
_MAGIC = b"\x1f\x8b"


def read_gzip(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Unpack a file, and read it by the suffix before ``.gz``; as CSV if it has none."""
    suffix = Path(path.stem).suffix.lower()
    if suffix == ".gz" or (suffix[1:].isalpha() and suffix not in SUFFIXES):
        raise NotARecordingError(f"{path}: does not hold a table. Unpack it first.")
    with unpacked(path, path.stem if suffix in SUFFIXES else f"{path.stem}.csv") as inner:
        if (reader := reader_of(inner)) is None:
            raise NotARecordingError(f"{path}: does not hold a recording. Unpack it first.")
        recordings = reader(inner, read_options)
    return [each.replace(name=each.name.replace(str(inner), str(path))) for each in recordings]


@contextmanager
def unpacked(path: Path, name: str) -> Iterator[Path]:
    """A temporary unpacked copy of this name. Errors about it name the packed file."""
    with TemporaryDirectory() as folder:
        _unpack(path, inner := Path(folder, name))
        try:
            yield inner
        except KinewarpError as error:
            raise type(error)(str(error).replace(str(inner), str(path))) from None


def _unpack(path: Path, target: Path) -> None:
    """A browser may have unpacked the file already, and Parquet's own packing is within it."""
    with path.open("rb") as file, target.open("wb") as output:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_MAGIC) else file
        try:
            while block := source.read(_BLOCK):
                output.write(block)
                check_expansion(path, output.tell())
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise KinewarpError(f"{path}: is damaged or cut off. Copy it again.") from None
