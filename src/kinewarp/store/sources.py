"""What a worker is given to read: a file, or a recording that is in memory already."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.io.options import ReadOptions
from kinewarp.io.reading import Outcomes, Source
from kinewarp.store.recordings import RecordingStore, Stamp, stamp_of


@dataclass(frozen=True)
class FileSource:
    """A file, and all that decides what is read from it. Its ``repr`` is a cache key."""

    source: Source
    """With an absolute path, which is the same for every worker."""
    read_options: ReadOptions
    stamp: Stamp
    typed: Path = field(repr=False)
    """The path as the user gave it, for messages."""
    store: RecordingStore = field(repr=False)

    @classmethod
    def of(cls, source: Source, read_options: ReadOptions, store: RecordingStore) -> Self:
        """The file as it is now."""
        path = source.path.absolute()
        return cls(Source(path, source.name), read_options, stamp_of(path), source.path, store)

    @property
    def key(self) -> str:
        """Its name in the store."""
        return self.store.key(self.source, self.read_options, self.stamp)

    def read(self) -> Outcomes:
        """Each recording in the file, or the error that it gave."""
        path = self.source.path
        if self.stamp and not path.exists() and self.key not in self.store:
            raise KinewarpError(
                f"{path}: is gone, or a worker cannot see it. All workers need the files at this "
                "same path."
            )
        return [
            each
            if isinstance(each, Recording)
            else type(each)(str(each).replace(str(path), str(self.typed)))
            for each in self.store.read(self.source, self.read_options, self.stamp)
        ]

    def has_changed(self) -> bool:
        """Whether the file differs from its ``stamp``."""
        return stamp_of(self.source.path) != self.stamp

    def require_unchanged(self) -> None:
        """Raise if it has changed."""
        if self.has_changed():
            raise KinewarpError(f"{self.typed}: has changed since it was read. Run this again.")

    def recording(self, member: int) -> Recording:
        """The recording at a place in the file."""
        outcomes = self.read()
        if isinstance(outcome := outcomes[min(member, len(outcomes) - 1)], KinewarpError):
            raise outcome
        return outcome

    def recording_as_it_was(self, member: int) -> Recording:
        """``recording``, or an error if the file has changed and is no longer in memory."""
        if self.key not in self.store:
            self.require_unchanged()
        return self.recording(member)


@dataclass(frozen=True)
class MemorySource:
    """A recording in memory, in the place of a file."""

    held: Recording

    def read(self) -> Outcomes:
        """The one recording."""
        return [self.held]

    def recording(self, member: int) -> Recording:
        """The one recording."""
        return self.held
