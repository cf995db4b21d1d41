"""Cutting a whole collection in one way, for ``segment`` and ``discover`` alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.decode.activity import working_runs
from kinewarp.decode.changes import cut_changes, split_sets
from kinewarp.decode.copies import originals
from kinewarp.decode.cutting import Survey, check_cutting, choose, survey, without_stillness
from kinewarp.decode.evidence import Cutting
from kinewarp.store.corpus import Corpus, Job

_MOST_BYTES = 128 << 20  # of clean frames that are kept: five hours of a skeleton


class CleanRuns:
    """``working_runs``, remembered for as long as each recording is in this process's memory.

    A collection too large for that is cleaned again at each pass, as it is read again.
    """

    def __init__(self) -> None:
        self._runs, self._bytes = WeakKeyDictionary[Recording, list[Frames]](), 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return CleanRuns, ()  # a worker gets an empty one

    def __call__(self, recording: Recording) -> list[Frames]:
        """The recording's unbroken runs."""
        if (runs := self._runs.get(recording)) is None:
            runs = self._runs[recording] = working_runs(recording)
            self._bytes += sum(run.values.nbytes for run in runs)
            if self._bytes > _MOST_BYTES:
                self._runs.clear()
        return runs


@dataclass(frozen=True)
class Cuts:
    """The segments of each of ``corpus.recordings``. Still ones have no label."""

    corpus: Corpus
    runs_of: CleanRuns
    cutting: Cutting
    segments: list[list[Segment]]
    surveys: list[Survey]
    originals: list[int]
    """The places of the recordings that are no near copies, in an order fixed by content."""

    def moving(self) -> list[list[Segment]]:
        """The segments of each recording, without stillness and noise."""
        if self.cutting.method != "changes":
            return self.segments
        return list(map(without_stillness, self.segments, (each.moves for each in self.surveys)))

    def parts(self, segments: Sequence[list[Segment]]) -> list[list[list[Segment]]]:
        """For each segment of each recording: itself or, if those are wanted, its repetitions."""
        parts = [[[each] for each in some] for some in segments]
        if self.cutting.splits_sets:
            job = Job("Splitting sets", partial(_split, self.runs_of))
            given = {place: some for place, some in enumerate(segments) if some}
            for place, found in self.corpus.map_selected(job, given):
                parts[place] = found
        return parts


def cut_all(corpus: Corpus, method: str, seconds: float | None, *, alike: bool = False) -> Cuts:
    """Survey every recording, choose how to cut them, and go back to them if that is by changes."""
    check_cutting(method, seconds)
    runs_of = CleanRuns()
    job = Job("Cutting", partial(_survey, runs_of, method), method)
    surveys = [Survey(*fields) for fields in corpus.map_all(job, alike=alike)]
    lengths = [len(each) / each.rate for each in corpus.recordings]
    kept = originals([each.sketch for each in surveys], lengths)
    cutting = choose([surveys[place] for place in kept], method, seconds)
    segments = [each.segments for each in surveys]
    if cutting.method == "changes":
        job = Job("Finding changes", partial(_changes, runs_of))
        scales = dict.fromkeys(range(len(surveys)), cutting.scale)
        for place, found in corpus.map_selected(job, scales):
            segments[place] = found
    return Cuts(corpus, runs_of, cutting, segments, surveys, kept)


def _survey(runs_of: CleanRuns, method: str, recording: Recording) -> Survey:
    return survey(recording, method, runs_of(recording))


def _changes(runs_of: CleanRuns, recording: Recording, scale: float) -> list[Segment]:
    return cut_changes(runs_of(recording), scale)


def _split(runs_of: CleanRuns, recording: Recording, sets: list[Segment]) -> list[list[Segment]]:
    return split_sets(runs_of(recording), sets)
