"""Scoring one table of segments against another, such as a model's or a second rater's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kinewarp.core.labels import with_usual_spellings
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment, is_nothing
from kinewarp.core.typing import PathLike
from kinewarp.evaluation.frame_metrics import Segmentations, frame_confusion, is_action, mean_f1
from kinewarp.evaluation.segment_metrics import SegmentScores, score_segments
from kinewarp.io.label_files.pairing import paired_segments
from kinewarp.io.label_files.rows import Row
from kinewarp.io.labels import find_labels, labels_in
from kinewarp.io.segment_table import holds_labels, read_rows
from kinewarp.store.archive import Archive
from kinewarp.store.corpus import READING


@dataclass(frozen=True)
class LabelAgreement:
    """One label on both sides. Frame F1 is None for a label that the truth lacks."""

    label: str
    frame_f1: float | None
    found_bouts: int
    true_bouts: int
    found_duration: float
    true_duration: float


@dataclass(frozen=True)
class TableScores(SegmentScores):
    """The segments' scores, and the agreement on frames, counts and durations."""

    frame_f1: float
    """The mean over the true labels."""
    by_label: list[LabelAgreement]
    duration_unit: str
    """``seconds``, or ``frames`` where no rate is known."""


_Durations = tuple[dict[str, float], dict[str, float]]


def score_table(found: PathLike, truth: PathLike, **read_options: Any) -> TableScores:
    """Score a table against another table, or against recordings labelled as for training."""
    fps, background = read_options.get("fps"), read_options.get("background")
    if holds_labels(Path(truth)):
        ours, theirs = (read_rows(path, background=background) for path in (found, truth))
        sides = paired_segments(ours, theirs, fps, (found, truth))
        unit = _seconds_a_unit([*ours, *theirs], fps)
        return _scores(*sides, (_totals(sides[0], unit), _totals(sides[1], unit)), unit is not None)
    archive = Archive(truth, **read_options)
    archive.map_all(READING)
    segments = labels_in(found, archive.collection, background)
    both = with_usual_spellings(segments + find_labels(archive.collection, None, background)[0])
    sides = both[: len(segments)], both[len(segments) :]
    if all(recording.fps for recording in archive.recordings):
        seconds = _seconds(sides[0], archive.recordings), _seconds(sides[1], archive.recordings)
        return _scores(*sides, seconds, True)
    return _scores(*sides, (_totals(sides[0], None), _totals(sides[1], None)), False)


def _scores(
    found: Segmentations, truth: Segmentations, durations: _Durations, in_seconds: bool
) -> TableScores:
    found, truth = (
        [[each for each in some if not is_nothing(each.label or "")] for some in side]
        for side in (found, truth)
    )
    confusion = frame_confusion(found, truth)
    names = {label: label for label in confusion.found}
    if set(confusion.found).isdisjoint(confusion.true):
        names |= confusion.best_mapping()
    f1 = confusion.f1_by_label(names)
    bouts = [
        Counter(str(each.label) for some in side for each in some if is_action(each))
        for side in (found, truth)
    ]
    own_name = {true: label for label, true in names.items()}
    by_label = [
        LabelAgreement(
            label,
            f1.get(label),
            bouts[0][own_name.get(label, label)],
            bouts[1][label],
            round(durations[0][own_name.get(label, label)], 3),
            round(durations[1][label], 3),
        )
        for label in dict.fromkeys([*confusion.true, *names.values()])
    ]
    return TableScores(
        **vars(score_segments(found, truth)),
        frame_f1=mean_f1(f1),
        by_label=by_label,
        duration_unit="seconds" if in_seconds else "frames",
    )


def _seconds_a_unit(rows: Sequence[Row], fps: float | None) -> float | None:
    """The length of the unit in which ``paired_segments`` counts: a frame, or a millisecond."""
    if fps:
        return 1 / fps
    spans = [(row.seconds, row.frames) for row in rows if row.seconds and row.frames]
    if not all(row.frames and row.has_unit for row in rows) and any(row.seconds for row in rows):
        return 0.001
    frames = sum(stop - start for _, (start, stop) in spans)
    return sum(stop - start for (start, stop), _ in spans) / frames if frames else None


def _totals(side: Segmentations, unit: float | None) -> dict[str, float]:
    return _summed((each, len(each) * (unit or 1)) for some in side for each in some)


def _seconds(side: Segmentations, recordings: Sequence[Recording]) -> dict[str, float]:
    return _summed(
        (each, (clock.seconds_at_stop(each.stop) or 0) - (clock.seconds_at(each.start) or 0))
        for some, clock in zip(side, recordings, strict=True)
        for each in some
    )


def _summed(lengths: Iterable[tuple[Segment, float]]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for segment, length in lengths:
        totals[str(segment.label)] += length
    return totals
