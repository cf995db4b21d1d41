"""Describing what was read, for ``inspect`` and for the notes of other commands."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.layout import Layout
from kinewarp.core.matching import match_channels, shared_layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import true_runs
from kinewarp.core.vocabulary import split_unit
from kinewarp.io.formats import reader_of
from kinewarp.io.label_files.rows import Row
from kinewarp.io.options import ReadOptions
from kinewarp.io.output import is_exported_recording
from kinewarp.io.reading import Collection, find_sources, name_of, read_file, read_source
from kinewarp.preprocess.clock import is_uneven
from kinewarp.preprocess.gaps import gaps_of, lost_frames


def first_file_of(path: Path, read_options: ReadOptions) -> tuple[list[Recording], int]:
    """The recordings of a file, or of a folder's first usable one; and how many files there are."""
    if not path.is_dir() or reader_of(path):
        return read_file(path, name_of(path), read_options), 1
    collection = find_sources(path)
    for source in collection.sources:
        collection.add(source, read_source(source, read_options))
        if collection.recordings:
            return collection.recordings, len(collection.sources)
    raise collection.nothing_usable()


def describe(recordings: Sequence[Recording]) -> dict[str, Any]:
    """What was understood of a file's first recording, and the labels of all, as plain values."""
    recording = recordings[0]
    layout, times, notes = recording.layout, recording.times, recording.notes
    gaps = gaps_of(recording)
    lost = lost_frames(gaps)
    shares = np.bincount(layout.part_index, gaps.mean(axis=0)) / np.bincount(layout.part_index)
    units = Counter(split_unit(channel)[1] for channel in recording.channels)
    uneven = times is not None and is_uneven(times)
    return {
        "name": recording.name,
        "recordings": len(recordings),
        "frames": len(recording),
        "fps": recording.fps,
        "seconds": recording.duration,
        "longest_step_s": float(np.diff(np.asarray(times)).max()) if uneven else None,
        "channels": list(recording.channels),
        "joints": list(recording.joints),
        "dimensions": layout.dimensions or None,
        "pixels": layout.pixel_kind,
        "units": {unit: count for unit, count in units.items() if unit},
        "missing_share": float(gaps.mean()),
        "lost_frames": int(lost.sum()),
        "longest_gap_frames": max((stop - start for start, stop in true_runs(lost)), default=0),
        "gaps": {
            layout.part_names[part]: float(shares[part])
            for part in np.argsort(-shares, kind="stable")
            if shares[part]
        },
        "labels": dict(Counter(str(s.label) for each in recordings for s in each.annotations)),
        "set_aside": [note for note in notes if note.startswith("set aside")],
        "bodies": [note for note in notes if "--body" in note],
        "notes": notes,
    }


def describe_labels(rows: Sequence[Row]) -> dict[str, Any]:
    """How many segments a label file has for each recording, label, and rater or tier."""
    rows = [row for row in rows if not row.is_copy]
    return {
        "segments": len(rows),
        "recordings": dict(Counter(row.recording for row in rows)),
        "labels": dict(Counter(row.label for row in rows if row.label)),
        "parts": dict(Counter(name for row in rows for name in (row.rater, *row.parts) if name)),
    }


def keep_matching(collection: Collection, layout: Layout) -> None:
    """Move recordings to ``unusable`` if their channels cannot be matched to ``layout``'s."""
    kept, reasons = [], []
    for recording in collection.recordings:
        try:
            source = str(collection.paths[recording.name])
            match_channels(shared_layout(layout, recording.layout), recording.layout, source)
            kept.append(recording)
        except KinewarpError as error:
            reasons.append(str(error))
            collection.skipped.append(recording.name)
    if not kept:
        raise KinewarpError(reasons[0])
    collection.recordings = kept
    collection.unusable += reasons


def reading_notes(collection: Collection, missing: Sequence[float]) -> list[str]:
    """What was skipped, set aside, assumed and missing. Files with the same note share a line."""
    recordings = collection.recordings
    # The notes go into reports, which are shared: keep the user's folders out of them.
    folders = (root if root.is_dir() else root.parent for root in collection.roots)
    above = "|".join(re.escape(f"{folder}{os.sep}") for folder in folders)
    notes = [f"Skipped {re.sub(f'^({above})', '', reason)}" for reason in collection.unusable]
    reasons = defaultdict(list)
    for path in collection.passed_over:
        is_export = is_exported_recording(path)
        reason = "exports, which are read only when named" if is_export else "not recordings"
        reasons[reason].append(path.name)
    notes += [f"Passed over, as {reason}: {some_of(some, 4)}" for reason, some in reasons.items()]
    for note, count in Counter(note for each in recordings for note in each.notes).items():
        first = next(each.name for each in recordings if note in each.notes)
        notes.append(f"{first if count == 1 else counted(count, 'recording')}: {note}")
    shares = sorted(zip(missing, (each.name for each in recordings), strict=True), reverse=True)
    gapped = [f"{name} {percent(share)}" for share, name in shares if share]
    if gapped:
        notes.append(f"Missing values, bridged where short: {some_of(gapped)}")
    return notes


def percent(share: float) -> str:
    """A share as a percentage that is never rounded down to zero."""
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"
