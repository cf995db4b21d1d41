"""Scoring a segments table against the truth."""

from pathlib import Path

from kinewarp.core.typing import PathLike
from kinewarp.evaluation.segment_metrics import SegmentScores, score_segments
from kinewarp.io.label_files.pairing import paired_segments
from kinewarp.io.labels import find_labels
from kinewarp.io.reading import read_all
from kinewarp.io.segment_table import holds_labels, read_rows, read_segments


def score_table(found: PathLike, truth: PathLike, *, fps: float | None = None) -> SegmentScores:
    """Score a table against another table, or against recordings labelled as for training."""
    if holds_labels(Path(truth)):
        rows = read_rows(found), read_rows(truth)
        return score_segments(*paired_segments(*rows, fps, (found, truth)))
    collection = read_all(truth, fps=fps)
    segments = read_segments(found, collection.recordings, skipped=collection.skipped)
    return score_segments(segments, find_labels(collection)[0])
