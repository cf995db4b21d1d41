"""The errors and the warning that Kinewarp raises, and the wording they share."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MALFORMED = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)
"""What a parser, or code that expects a format's structure, raises on a damaged file."""


class KinewarpError(ValueError):
    """A fault in the user's input. The message names the source, the cause and the remedy."""


class NotARecordingError(KinewarpError):
    """A file that holds something else, such as a licence. Folders pass over these."""


class KinewarpWarning(UserWarning):
    """Work went on under an assumption that the user should know of."""


def warn(message: str) -> None:
    """Tell the user of an assumption, as a ``KinewarpWarning``."""
    warnings.warn(message, KinewarpWarning, stacklevel=3)


@contextmanager
def as_user_error(message: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn ``errors`` into a ``KinewarpError``, with their own text in place of ``<cause>``."""
    try:
        yield
    except KinewarpError:
        raise
    except errors as error:
        raise KinewarpError(message.replace("<cause>", str(error).strip())) from None


def some_of(names: Iterable[object], most: int = 6) -> str:
    """List the first few names, and count the rest."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    """'1 clip', '2 clips'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
