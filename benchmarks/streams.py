"""The public continuous recordings, with their pinned splits, segments and three-mark draws."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinewarp import Recording, Segment

LABELLING_SETS = (
    "swim",
    "ulift",
    "tug",
    "barbell",
    "cow_collar",
    "uw_iom",
    "shrec21",
    "rat_social",
    "rat_aggression",
    "precog",
    "utkinect",
)
DISCOVERY_SETS = tuple("ui_prmd" if name == "rat_aggression" else name for name in LABELLING_SETS)


@dataclass(frozen=True)
class Marked:
    """Recordings, and the segments of each. It unpacks as ``recordings, segments``."""

    recordings: list[Recording]
    segments: list[list[Segment]]

    def __iter__(self):
        return iter((self.recordings, self.segments))


@dataclass(frozen=True)
class StreamSet:
    """One set. The recordings carry no annotations, so a method cannot see the truth.

    ``train`` and ``test`` are empty where the set pins no split. Each of ``draws`` holds only the
    recordings that its marks lie in.
    """

    name: str
    whole: Marked
    train: Marked
    test: Marked
    draws: list[Marked]


def load_streams(data, name):
    """Read ``DATA/streams/NAME.npz``."""
    with np.load(Path(data) / "streams" / f"{name}.npz") as file:
        arrays = dict(file)
    channels = arrays["channels"].tolist() if "channels" in arrays else None
    subjects = arrays["subjects"].tolist()
    if set(subjects) <= {"training", "test", "testing"}:  # the people are not known
        subjects = [None] * len(subjects)
    parts = np.split(arrays["frames"], arrays["offsets"][1:-1])
    recordings = [
        Recording(values, float(arrays["fps"]), channels, name=str(title), subject=subject)
        for values, title, subject in zip(parts, arrays["names"], subjects, strict=True)
    ]

    def segments_of(prefix, rows):
        columns = [arrays[f"{prefix}_{key}"] for key in ("recording", "start", "stop", "label")]
        columns.append(arrays.get(f"{prefix}_repetitions", np.full(len(columns[0]), -1)))
        segments = [[] for _ in recordings]
        for index, *fields, count in sorted(zip(*(c[rows].tolist() for c in columns), strict=True)):
            segments[index].append(Segment(*fields, repetitions=count if count >= 0 else None))
        return segments

    def chosen(segments, wanted):
        places = np.flatnonzero(wanted)
        return Marked([recordings[i] for i in places], [segments[i] for i in places])

    truth = segments_of("seg", slice(None))
    split = arrays.get("split", np.array([""]))
    numbers = arrays.get("few_draw", np.empty(0))
    draws = [segments_of("few", numbers == draw) for draw in np.unique(numbers)]
    return StreamSet(
        name,
        Marked(recordings, truth),
        chosen(truth, split == "train"),
        chosen(truth, split == "test"),
        [chosen(marks, [bool(some) for some in marks]) for marks in draws],
    )
