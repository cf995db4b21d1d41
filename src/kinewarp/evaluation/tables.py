"""Scoring a segments table against the truth."""

from pathlib import Path
from typing import Any

from kinewarp.core.labels import with_usual_spellings
from kinewarp.core.typing import PathLike
from kinewarp.evaluation.segment_metrics import SegmentScores, score_segments
from kinewarp.io.label_files.pairing import paired_segments
from kinewarp.io.labels import find_labels, labels_in
from kinewarp.io.reading import read_all
from kinewarp.io.segment_table import holds_labels, read_rows


def score_table(found: PathLike, truth: PathLike, **read_options: Any) -> SegmentScores:
    """Score a table against another table, or against recordings labelled as for training."""
    fps, background = read_options.get("fps"), read_options.get("background")
    if holds_labels(Path(truth)):
        rows = read_rows(found, background=background), read_rows(truth, background=background)
        return score_segments(*paired_segments(*rows, fps, (found, truth)))
    collection = read_all(truth, **read_options)
    segments = labels_in(found, collection, background)
    both = with_usual_spellings(segments + find_labels(collection, None, background)[0])
    return score_segments(both[: len(segments)], both[len(segments) :])
