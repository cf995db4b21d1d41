"""The public data: clips with their episodes, and continuous recordings with their marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from kinewarp import Recording, Segment, read_all

CLIP_SETS = (
    *("precog", "utkinect", "msr_action3d", "NATOPS", "UWaveGestureLibrary", "Libras", "ERing"),
    *("Epilepsy", "RacketSports", "ArticularyWordRecognition", "Handwriting", "JapaneseVowels"),
)
VIDEO_SETS = ("msr_depth", "weizmann")
SENSOR_SETS = ("swim", "ulift", "tug", "barbell", "cow_collar")
LABELLING_SETS = (
    *SENSOR_SETS,
    *("uw_iom", "shrec21", "rat_social", "rat_aggression", "precog", "utkinect"),
)
DISCOVERY_SETS = tuple("ui_prmd" if name == "rat_aggression" else name for name in LABELLING_SETS)


class NoSetChosen(Exception):
    """A measure uses none of the sets that were asked for."""


@dataclass(frozen=True)
class Settings:
    """What every measure is given: the data's folder, and how much to measure."""

    data: Path
    sets: Sequence[str] = ()
    with_peers: bool = True
    is_full: bool = False
    writes_page: bool = False

    def chosen(self, names):
        """Those of a measure's sets that were asked for."""
        if not (names := [name for name in names if not self.sets or name in self.sets]):
            raise NoSetChosen
        return names


def recorded_scores(data, name):
    """Other methods' scores from ``DATA/NAME.csv``, indexed by method and set."""
    return pd.read_csv(Path(data, f"{name}.csv"), index_col=["method", "set"])


class Episode(NamedTuple):
    """Clips to learn from, ``shots`` a label, and clips to test on."""

    shots: int
    clips: list[Recording]
    labels: np.ndarray
    test: list[Recording]
    truth: np.ndarray

    @classmethod
    def of(cls, clips, labels, is_training, is_test, shots=0):
        training, test = ([clips[i] for i in np.flatnonzero(m)] for m in (is_training, is_test))
        return cls(shots, training, labels[is_training], test, labels[is_test])

    def accuracy(self, estimator):
        """The percentage of the test clips that an estimator names rightly, once it is fitted."""
        answers = estimator.fit(self.clips, self.labels).predict(self.test)
        return 100 * np.mean(answers == self.truth)


def load_clips(data, name, pixels=None):
    """The clips in ``DATA/clips/NAME.npz``, and the file's other arrays."""
    with np.load(path := Path(data, "clips", f"{name}.npz")) as file:
        arrays = {key: file[key] for key in file if key != "frames"}
    return read_all(path, pixels=pixels).recordings, arrays


def load_episodes(data, name, pixels=None):
    """A set's pinned episodes."""
    clips, arrays = load_clips(data, name, pixels)
    return [
        Episode.of(clips, arrays["labels"], roles == 1, roles == 2, int(shots))
        for shots, roles in zip(arrays["episode_shots"], arrays["episode_roles"], strict=True)
    ]


def few_shot_accuracy(episodes, estimator):
    """The mean accuracy over the episodes with one example a label and with five, as text."""
    means = (np.mean([e.accuracy(estimator) for e in episodes if e.shots == n]) for n in (1, 5))
    return "{:.1f}/{:.1f}".format(*means)


class Marked(NamedTuple):
    """Recordings, and the segments of each."""

    recordings: list[Recording]
    segments: list[list[Segment]]

    def clips(self):
        """Each segment's clip, with its label."""
        return [(each[mark], mark.label) for each, some in zip(*self, strict=True) for mark in some]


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
