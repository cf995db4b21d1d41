"""The errors and the warning that Kinewarp raises, and the wording they share."""

from collections.abc import Iterable


class KinewarpError(ValueError):
    """A fault in the user's input. The message names the source, the cause and the remedy."""


class NotARecordingError(KinewarpError):
    """A file that holds something else, such as a licence. Folders pass over these."""


class KinewarpWarning(UserWarning):
    """Work went on under an assumption that the user should know of."""


def some_of(names: Iterable[object], most: int = 6) -> str:
    """List the first few names, and count the rest."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    """'1 clip', '2 clips'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
