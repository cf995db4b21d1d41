"""Users' text as a spreadsheet cell or a file name, and back."""

import re
from urllib.parse import unquote

from kinewarp.core.table.numbers import NUMBER

_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
# What some file system forbids, hides or drops, and a % that would read as an escape.
_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|%(?=[0-9a-f]{2})|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).',
    re.IGNORECASE,
)


def guarded(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    return f"'{text}" if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    """The inverse of ``guarded``."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def file_name(text: str) -> str:
    """One harmless path component, with escapes as in URLs.

    >>> file_name("../x")
    '%2E.%2Fx'
    """
    return _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", text)


def text_of(name: str) -> str:
    """The inverse of ``file_name``. A name that it cannot have made stays as it is."""
    return unquote(name) if name == file_name(unquote(name)) else name


def relative_path(recording: str) -> str:
    """A recording's name as a path that cannot leave its folder."""
    return "/".join(file_name(part) or "%" for part in recording.split("/"))
