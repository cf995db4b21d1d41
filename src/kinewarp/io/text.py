"""Decoding text files, and splitting a line into cells."""

import csv
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from kinewarp.core.errors import KinewarpError

COMMENTS = ("#", "//", "%")
"""What a comment line starts with."""
WHITESPACE = r"\s+"
SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)


def read_text(path: Path) -> str:
    """A file's text, in UTF-8, UTF-16 or Windows-1252."""
    return decode(path.read_bytes(), path)


def decode(data: bytes, source: object) -> str:
    """Bytes as text. ``source`` names them in an error."""
    return str(detect(data, source))


def detect(data: bytes, source: object) -> CharsetMatch:
    """The first encoding in which the bytes are valid. Numbers have no language to guess by."""
    found = from_bytes(data, steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"])
    if (best := found.best()) is None:
        raise KinewarpError(f"{source}: is not text. Save it as CSV in UTF-8.")
    return best


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line, without quotes or surrounding space."""
    if separator == WHITESPACE:
        line, separator = " ".join(line.split()), " "
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(separator)
    return list(map(str.strip, cells))
