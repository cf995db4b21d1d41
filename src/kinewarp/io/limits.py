"""How much a file may claim. Each limit is far above what motion recordings need."""

from pathlib import Path

from kinewarp.core.errors import KinewarpError

MOST_FRAMES = 100_000_000  # over a day at 1,000 frames a second
MOST_JOINTS = 2_000  # a body with a face mesh and hands has 543
DEEPEST = 200
"""Levels of a hierarchy."""

_ALWAYS_ALLOWED = 128 * 2**20  # bytes, which any computer can spare
_MOST_GROWTH = 200  # times a file's size; measured motion compresses far less


def check_count(path: Path, count: float, most: int, noun: str) -> None:
    if count > most:
        raise KinewarpError(
            f"{path}: claims more than {most:,} {noun}, which is the limit. "
            "If it is not damaged, save it in smaller parts."
        )


def check_expansion(path: Path, size: float, file_size: int | None = None) -> None:
    """Refuse, before it is read, a file that would fill ``size`` bytes from far fewer."""
    if size > _ALWAYS_ALLOWED and size > _MOST_GROWTH * (file_size or path.stat().st_size):
        raise KinewarpError(
            f"{path}: would expand to more than {_MOST_GROWTH} times its size, which is the limit. "
            "If it is not damaged, save it without compression."
        )
