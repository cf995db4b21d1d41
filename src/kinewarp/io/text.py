"""Text files and the cells in their lines."""

import csv
from mmap import mmap
from pathlib import Path
from typing import TypeAlias

from charset_normalizer import from_bytes

from kinewarp.core.errors import KinewarpError
from kinewarp.core.table.numbers import NUMBER

__all__ = ["NUMBER", "SEPARATORS", "WHITESPACE", "Bytes", "decode", "read_text", "split_line"]

Bytes: TypeAlias = bytes | mmap

WHITESPACE = r"\s+"
SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), path)


def decode(data: bytes, source: object) -> str:
    # A table of numbers has too few words to guess its language by, so valid UTF-8 always wins.
    readings = from_bytes(data, threshold=1.0, cp_isolation=_ENCODINGS)
    if not readings:
        raise KinewarpError(f"{source}: is not text. Save it as CSV in UTF-8.")
    return str(max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset))


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line, without quotes or surrounding space."""
    if separator == WHITESPACE:
        line, separator = " ".join(line.split()), " "
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(separator)
    return list(map(str.strip, cells))
