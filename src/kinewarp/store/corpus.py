"""Mapping a function over many recordings: spread over the workers, and cached file by file."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from kinewarp.core.errors import KinewarpError, NotARecordingError, warn
from kinewarp.core.layout import Layout
from kinewarp.core.matching import commonest_layout
from kinewarp.core.recording import Recording, as_recordings
from kinewarp.core.typing import PathLike, Progress, no_progress
from kinewarp.io.inspection import keep_matching, reading_notes
from kinewarp.io.options import ReadOptions
from kinewarp.io.pictures import read_options_for
from kinewarp.io.reading import Collection, find_sources
from kinewarp.preprocess.gaps import missing_share
from kinewarp.store.cache import Cache, read_entry, write_entry
from kinewarp.store.recordings import MEMORY_BYTES, LazyRecording, RecordingStore, metadata_of
from kinewarp.store.sources import FileSource, MemorySource
from kinewarp.store.workers import Workers

_Source: TypeAlias = FileSource | MemorySource


@dataclass(frozen=True)
class Job:
    """A function to map over recordings. Its results must be of types that a ``Cache`` keeps."""

    stage: str
    """Its name in the progress display."""
    function: Callable[..., Any]
    """It takes a recording and, in ``map_selected``, that recording's argument."""
    key: object = None
    """All else that the results depend on."""
    is_batched: bool = False
    """Whether ``function`` takes all the recordings of a file, and gives a result for each."""


READING = Job("Reading", len)
"""The job that only finds the usable recordings."""


def warn_of_skipped(note: str) -> None:
    """Give a warning for a note about a skipped file, and ignore other notes."""
    if note.startswith("Skipped"):
        warn(note)


class Corpus:
    """Recordings in files or in memory. ``Archive`` documents the arguments.

    ``map_all`` comes first: it reads every file and finds the usable ``recordings``.
    ``map_selected`` then goes back to some of those.
    """

    def __init__(
        self,
        inputs: Any,
        *,
        jobs: int = 1,
        scheduler: str | None = None,
        cache: PathLike | None = None,
        progress: Progress = no_progress,
        tell: Callable[[str], None] = warn_of_skipped,
        **read_options: Any,
    ) -> None:
        if isinstance(inputs, str | os.PathLike):
            inputs = [inputs]
        elif isinstance(inputs, Iterator):
            inputs = list(inputs)
        first = next(iter(inputs), None) if isinstance(inputs, list | tuple | set) else None
        self._paths = list(inputs) if isinstance(first, str | os.PathLike) else []
        self._held = [] if self._paths else as_recordings(inputs, "recording")
        if not self._paths and (read_options or cache):
            raise KinewarpError(
                f"{next(iter(read_options), 'cache')} is for files. Give their paths."
            )
        self._read_options, self._workers = ReadOptions(**read_options), Workers(jobs, scheduler)
        self._warned: set[str] = set()
        self._places: list[tuple[_Source, int]] = []
        self.cache = None if cache is None else Cache(Path(cache))
        self.progress, self.tell = progress, tell
        self.collection = Collection([])
        self.notes: list[str] = []

    @property
    def recordings(self) -> list[Recording]:
        """The usable recordings. Those from files read their values when asked."""
        return self.collection.recordings

    def map_all(self, job: Job, *, alike: bool = False, layout: Layout | None = None) -> list[Any]:
        """A result for each usable recording.

        Files are skipped that lack the channels of ``layout`` or, if ``alike``, of most others.
        """
        sources = self._sources(layout, MEMORY_BYTES if alike else 0)  # such jobs read files again
        found = dict(self._run(job, _visit_all, [(source, None) for source in sources]))
        places: dict[int, tuple[_Source, int]] = {}
        rows: dict[int, dict[str, Any]] = {}
        for place, source in enumerate(sources):
            outcomes = [_outcome(source, *pair) for pair in enumerate(found[place])]
            for member, outcome in enumerate(outcomes):
                places[id(outcome)], rows[id(outcome)] = (source, member), found[place][member]
            if self._paths:
                self.collection.add(self.collection.sources[place], outcomes)
        self._drop_unusable(alike, layout, rows)
        self._places = [places[id(recording)] for recording in self.recordings]
        return [rows[id(recording)]["result"] for recording in self.recordings]

    def map_selected(self, job: Job, given: Mapping[int, Any]) -> Iterator[tuple[int, Any]]:
        """A result for each place in ``recordings`` that is given an argument, as they finish."""
        by_source: dict[int, list[int]] = defaultdict(list)
        for place in sorted(given):
            by_source[id(self._places[place][0])].append(place)
        groups = list(by_source.values())
        tasks = [
            (self._places[places[0]][0], [(self._places[i][1], given[i]) for i in places])
            for places in groups
        ]
        for number, results in self._run(job, _visit_selected, tasks):
            if isinstance(source := tasks[number][0], FileSource):
                source.require_unchanged()
            yield from zip(groups[number], results, strict=True)

    def _sources(self, layout: Layout | None, memory: int) -> Sequence[_Source]:
        if not self._paths:
            if not self._held:
                raise KinewarpError("There is nothing to work on. Give at least one recording.")
            self.collection = Collection([], list(self._held))
            return [MemorySource(recording) for recording in self._held]
        self.collection = find_sources(self._paths)
        options = read_options_for(layout, self._read_options) if layout else self._read_options
        store = RecordingStore(self.cache.folder if self.cache else None, memory, videos_only=True)
        files = [FileSource.of(source, options, store) for source in self.collection.sources]
        if self.cache:
            self.cache.create()
            self.cache.keep(file.key for file in files)
        return files

    def _drop_unusable(
        self, alike: bool, layout: Layout | None, rows: dict[int, dict[str, Any]]
    ) -> None:
        """Skip the files that do not fit or that the job failed on, and report them."""
        collection = self.collection
        if not self.recordings:
            raise collection.nothing_usable()
        if self._paths and (alike or layout):
            keep_matching(collection, layout or commonest_layout(r.layout for r in self.recordings))
        failed = [each for each in self.recordings if "failure" in rows[id(each)]]
        if failed and (self._held or len(failed) == len(self.recordings)):
            raise KinewarpError(rows[id(failed[0])]["failure"])
        collection.unusable += [rows[id(each)]["failure"] for each in failed]
        collection.skipped += [each.name for each in failed]
        collection.recordings = [each for each in self.recordings if "result" in rows[id(each)]]
        if self._paths:
            missing = [rows[id(each)]["missing"] for each in self.recordings]
            self.notes = reading_notes(collection, missing)
        for note in self.notes:
            self.tell(note)

    def _run(
        self, job: Job, visit: Callable[..., Any], tasks: Sequence[tuple[_Source, Any]]
    ) -> Iterator[tuple[int, Any]]:
        for done, (place, result, messages) in enumerate(self._results(job, visit, tasks), 1):
            for message in (each for each in messages if each not in self._warned):
                self._warned.add(message)
                warn(message)
            self.progress(job.stage, done, len(tasks))
            yield place, result

    def _results(
        self, job: Job, visit: Callable[..., Any], tasks: Sequence[tuple[_Source, Any]]
    ) -> Iterable[tuple[int, Any, list[str]]]:
        """What the cache has, and then what the workers do."""
        entries = [self.cache and self.cache.entry(job.stage, job.key, task) for task in tasks]
        left = []
        for place, entry in enumerate(entries):
            if entry and (kept := read_entry(entry)):
                yield place, kept[0], kept[1]
            else:
                left.append(place)
        function = partial(visit, job.function, job.is_batched)
        for number, result, messages in self._workers.run(function, [tasks[i] for i in left]):
            source, entry = tasks[left[number]][0], entries[left[number]]
            # What kept a file from being read, such as its permissions, may pass.
            was_read = visit is _visit_selected or any("metadata" in row for row in result)
            if entry and was_read and isinstance(source, FileSource) and not source.has_changed():
                write_entry(entry, [result, messages])
            yield left[number], result, messages


def _visit_all(
    function: Callable[..., Any], is_batched: bool, task: tuple[_Source, None]
) -> list[dict[str, Any]]:
    """A row for each recording of a source."""

    def attempt(recordings: list[Recording]) -> list[dict[str, Any]]:
        try:
            results = function(recordings) if is_batched else map(function, recordings)
            return [{"result": result} for result in results]
        except KinewarpError as error:
            if len(recordings) == 1:
                return [{"failure": str(error)}]
            return [attempt([each])[0] for each in recordings]

    def row(outcome: Recording | KinewarpError) -> dict[str, Any]:
        if isinstance(outcome, KinewarpError):
            return {"unusable": str(outcome), "foreign": isinstance(outcome, NotARecordingError)}
        if isinstance(task[0], MemorySource):
            return next(attempts)
        metadata = {"metadata": metadata_of(outcome), "frames": len(outcome)}
        return metadata | {"missing": missing_share(outcome)[0]} | next(attempts)

    outcomes = task[0].read()
    usable = [each for each in outcomes if isinstance(each, Recording)]
    attempts = iter(attempt(usable) if usable else ())
    return [row(outcome) for outcome in outcomes]


def _visit_selected(
    function: Callable[..., Any], _: bool, task: tuple[_Source, list[tuple[int, Any]]]
) -> list[Any]:
    source, members = task
    return [function(source.recording(member), given) for member, given in members]


def _outcome(source: _Source, member: int, row: dict[str, Any]) -> Recording | KinewarpError:
    if isinstance(source, MemorySource):
        return source.held
    if "metadata" in row:
        return LazyRecording(
            row["metadata"], row["frames"], partial(source.recording_as_it_was, member)
        )
    return (NotARecordingError if row["foreign"] else KinewarpError)(row["unusable"])
