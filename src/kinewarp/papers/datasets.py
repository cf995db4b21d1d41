"""The papers' data sets, laid out as their publishers give them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Progress, no_progress
from kinewarp.io.image_folder import in_number_order
from kinewarp.io.reading import read, read_all
from kinewarp.io.text import read_text

PRECOG_ACTIONS = (
    "right punch",
    "left punch",
    "front right kick",
    "front left kick",
    "side right kick",
    "side left kick",
    "back fist",
    "elbow strike",
)

_SHORTEST_CHALEARN = 15  # frames; shorter gestures are left out


@dataclass(frozen=True)
class Task:
    """Clips to train on and clips to test on. Each clip's one annotation holds its label."""

    training: list[Recording]
    test: list[Recording]


def label_of(clip: Recording) -> str:
    """The label in a clip's one annotation."""
    return str(clip.annotations[0].label)


def load_precog(folder: Path, progress: Progress = no_progress) -> list[Recording]:
    """``Seq<sequence>_<subject>.csv``, with the actions named and one-frame slips dropped."""
    paths = _found(folder, "Seq*_*.csv", "PRECOG's files, such as Seq1_1.csv")
    recordings = read_all(paths, fps=30, progress=progress).recordings
    names = {str(number): name for number, name in enumerate(PRECOG_ACTIONS, 1)}
    for recording in recordings:
        recording.annotations = [
            Segment(each.start, each.stop, names[str(each.label)])
            for each in recording.annotations
            if len(each) > 1 and each.label in names
        ]
    if not all(recording.annotations for recording in recordings):
        raise KinewarpError(f"{folder}: some files have no label column. Give the original files.")
    return recordings


def load_cambridge(folder: Path, progress: Progress = no_progress) -> Task:
    """``Set<1 to 5>/<class>/<sequence>/frame-0000.jpg``. Set 5 trains; ``subject`` is the set."""
    paths = _found(folder, "Set[1-5]/[0-9]*/[0-9]*", "folders such as Set1/0000/0000")
    task = Task([], [])
    for done, path in enumerate(paths, 1):
        lighting, label = path.parts[-3:-1]
        clip = _labelled(read(path, pixels="grey"), label).replace(subject=lighting)
        (task.training if lighting == "Set5" else task.test).append(clip)
        progress("Reading", done, len(paths))
    if not task.test or not set(map(label_of, task.test)) <= set(map(label_of, task.training)):
        raise KinewarpError(f"{folder}: needs all of Set5, and another set to test. Unpack them.")
    return task


def load_kth(folder: Path, progress: Progress = no_progress) -> list[Recording]:
    """``person01_boxing_d1_uncomp.avi`` and the like, cut at the ranges in ``00sequences.txt``."""
    listing = _found(folder, "00sequences.txt", "00sequences.txt, the list of frame ranges")[0]
    ranges = dict(re.findall(r"^(person\w+)[ \t]+frames(.*)$", read_text(listing), re.MULTILINE))
    paths = _found(folder, "person*_d[1-4]*.avi", "videos such as person01_boxing_d1_uncomp.avi")
    clips = []
    for done, path in enumerate(paths, 1):
        video = read(path, pixels="box")
        person, action = path.stem.split("_")[:2]
        for first, last in re.findall(
            r"(\d+)-(\d+)", ranges.get(path.stem.removesuffix("_uncomp"), "")
        ):
            if int(first) < len(video):  # ranges count from 1, and include their end
                clips.append(
                    _labelled(video[int(first) - 1 : int(last)], action).replace(subject=person)
                )
        progress("Reading", done, len(paths))
    return clips


def load_chalearn(folder: Path, progress: Progress = no_progress) -> Task:
    """``develNN/K_<i>.avi`` with ``develNN_train.csv``, cut as ``develNN.mat`` says.

    The batches are merged, so a class is a batch and a label.
    """
    cuts = _found(folder, "devel[0-9][0-9].mat", "the temporal segmentation, such as devel01.mat")
    listings = {
        path.stem: path for path in _found(folder, "devel*_train.csv", "batches such as devel01")
    }
    task = Task([], [])
    for done, path in enumerate(cuts, 1):
        if listing := listings.get(f"{path.stem}_train"):
            rows = csv.reader(read_text(listing).splitlines())
            taught = {row[0].rpartition("_")[2] for row in rows if row}
            for number, clip in _chalearn_clips(path, listing.parent):
                (task.training if str(number) in taught else task.test).append(clip)
        progress("Reading", done, len(cuts))
    known = set(map(label_of, task.training))
    task = Task(task.training, [clip for clip in task.test if label_of(clip) in known])
    if not task.test:
        raise KinewarpError(f"{folder}: no batch has both videos and a segmentation. Unpack both.")
    return task


def load_episodes(folder: Path, name: str, pixels: str | None = None) -> Iterator[tuple[int, Task]]:
    """The shots and the task of each pinned episode in ``<name>.npz``."""
    file = f"{name}.npz"
    path = folder if folder.name == file else _found(folder, file, file)[0]
    clips = read_all(path, pixels=pixels).recordings
    with np.load(path) as arrays:
        if "episode_roles" not in arrays or arrays["episode_roles"].shape[1] != len(clips):
            raise KinewarpError(f"{path}: has no episode_roles for its clips. See docs/papers.md.")
        episodes = zip(arrays["episode_shots"].tolist(), arrays["episode_roles"], strict=True)
    for shots, roles in episodes:
        yield shots, Task(*([clips[i] for i in np.flatnonzero(roles == role)] for role in (1, 2)))


def _chalearn_clips(cuts: Path, batch: Path) -> Iterator[tuple[int, Recording]]:
    try:
        cells = loadmat(cuts)
        videos = list(
            zip(cells["saved_annotation"].ravel(), cells["truth_labels"].ravel(), strict=True)
        )
    except (KeyError, MatReadError, OSError, ValueError):
        raise KinewarpError(
            f"{cuts}: has no saved_annotation and truth_labels. Copy it again."
        ) from None
    for number, (ranges, labels) in enumerate(videos, 1):
        if ranges.size:
            video = read(batch / f"K_{number}.avi", pixels="motion")
            # A person may have left gestures out, so there can be more labels than ranges.
            for (first, last), label in zip(ranges.astype(int), labels.ravel(), strict=False):
                if min(last, len(video)) - first + 1 >= _SHORTEST_CHALEARN:
                    yield (
                        number,
                        _labelled(video[max(first - 1, 0) : last], f"{cuts.stem}_{int(label)}"),
                    )


def _labelled(clip: Recording, label: str) -> Recording:
    return clip.replace(annotations=[Segment(0, len(clip), label)])


def _found(folder: Path, pattern: str, wanted: str) -> list[Path]:
    paths = in_number_order(folder.rglob(pattern))
    if not paths:
        raise KinewarpError(
            f"{folder}: does not hold {wanted}. Give the data set's folder as --data."
        )
    return paths
