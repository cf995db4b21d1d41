"""Cutting a whole collection in one way, for ``segment`` and ``discover`` alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.decode.activity import working_runs
from kinewarp.decode.changes import cut_changes, split_sets
from kinewarp.decode.copies import originals
from kinewarp.decode.cutting import Survey, check_cutting, choose, survey, without_stillness
from kinewarp.decode.evidence import Cutting
from kinewarp.store.corpus import Corpus, Job


@dataclass(frozen=True)
class Cuts:
    """The segments of each of ``corpus.recordings``. Still ones have no label."""

    corpus: Corpus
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
            given = {place: some for place, some in enumerate(segments) if some}
            for place, found in self.corpus.map_selected(Job("Splitting sets", _split), given):
                parts[place] = found
        return parts


def cut_all(corpus: Corpus, method: str, seconds: float | None, *, alike: bool = False) -> Cuts:
    """Survey every recording, choose how to cut them, and go back to them if that is by changes."""
    check_cutting(method, seconds)
    job = Job("Cutting", partial(survey, method=method), method)
    surveys = [Survey(*fields) for fields in corpus.map_all(job, alike=alike)]
    lengths = [len(each) / each.rate for each in corpus.recordings]
    kept = originals([each.sketch for each in surveys], lengths)
    cutting = choose([surveys[place] for place in kept], method, seconds)
    segments = [each.segments for each in surveys]
    if cutting.method == "changes":
        scales = dict.fromkeys(range(len(surveys)), cutting.scale)
        for place, found in corpus.map_selected(Job("Finding changes", _changes), scales):
            segments[place] = found
    return Cuts(corpus, cutting, segments, surveys, kept)


def _split(recording: Recording, segments: list[Segment]) -> list[list[Segment]]:
    return split_sets(working_runs(recording), segments)


def _changes(recording: Recording, scale: float) -> list[Segment]:
    return cut_changes(working_runs(recording), scale)
