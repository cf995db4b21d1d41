"""Scoring a segments table against the truth."""

import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from kinewarp.core.errors import KinewarpError, KinewarpWarning, some_of
from kinewarp.core.segments import Segment
from kinewarp.core.typing import PathLike
from kinewarp.evaluation.segment_metrics import SegmentScores, score_segments
from kinewarp.io.label_files.rows import Row, match_names
from kinewarp.io.labels import find_labels
from kinewarp.io.reading import read_all
from kinewarp.io.segment_table import holds_labels, read_rows, read_segments


def score_table(found: PathLike, truth: PathLike, *, fps: float | None = None) -> SegmentScores:
    """Score a table against another table, or against recordings labelled as for training."""
    if holds_labels(Path(truth)):
        return _score_rows(read_rows(found), read_rows(truth), fps, f"{found} and {truth}")
    collection = read_all(truth, fps=fps)
    segments = read_segments(found, collection.recordings, skipped=collection.skipped)
    return score_segments(segments, find_labels(collection)[0])


def _score_rows(found: list[Row], truth: list[Row], fps: float | None, both: str) -> SegmentScores:
    truth = _renamed(truth, found)
    names = list(dict.fromkeys(row.recording for row in truth))
    places = match_names(found, names)
    strangers = sorted({row.recording for row in found} - set(places))
    if strangers and not places:
        raise KinewarpError(
            f"{both}: name no recording in common ({some_of(strangers, 2)} against "
            f"{some_of(names, 2)}). Use the same names in both."
        )
    if strangers:
        message = f"The truth has no rows for {some_of(strangers)}; their segments count as false."
        warnings.warn(message, KinewarpWarning, stacklevel=3)
    rows = found + truth
    in_frames = all(row.frames or fps for row in rows)
    if not in_frames and not all(row.seconds for row in rows):
        raise KinewarpError(f"{both}: one has only frames and the other only seconds. Give --fps.")

    def by_recording(side: list[Row]) -> list[list[Segment]]:
        segments = defaultdict(list)
        for row in side:
            timed = [(fps or 1000) * edge for edge in row.seconds or ()]  # else in milliseconds
            name = names[places[row.recording]] if row.recording in places else row.recording
            segments[name].append(row.segment(*(row.frames if in_frames and row.frames else timed)))
        return [segments[name] for name in names + strangers]

    return score_segments(by_recording(found), by_recording(truth))


def _renamed(rows: list[Row], others: list[Row]) -> list[Row]:
    """Rows that only hint at their recording take its name from the other side."""
    names = list(dict.fromkeys(row.recording for row in others))
    places = match_names([row for row in rows if row.hints], names)
    return [
        replace(row, recording=names[places[row.recording]]) if row.recording in places else row
        for row in rows
    ]
