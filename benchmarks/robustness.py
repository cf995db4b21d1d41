"""What is lost when the test data is in another unit, worn another way, or of the other hand.

Run: python benchmarks/robustness.py DATA [units] [wearing] [hands]
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from streams import load_streams

import kinewarp as kw
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.evaluation.segment_metrics import score_segments

# The signs of an accelerometer's axes. A gyroscope's follow from them.
WAYS = {
    "as worn": (1, 1, 1),
    "turned": (-1, -1, 1),
    "inside": (1, -1, -1),
    "other wrist": (-1, 1, 1),
}


def times(recordings, factors):
    return [each.replace(values=each.values * np.float32(factors)) for each in recordings]


def units(data):
    """Accuracy on the first five-example episode, with the acceleration times g or over it."""
    for name in ("Epilepsy", "RacketSports", "UWaveGestureLibrary"):
        path = Path(data) / "clips" / f"{name}.npz"
        with np.load(path) as arrays:
            roles, labels = (
                arrays["episode_roles"][arrays["episode_shots"] == 5][0],
                arrays["labels"],
            )
        clips = kw.read_all(path).recordings
        taught, tried = ([clips[i] for i in np.flatnonzero(roles == role)] for role in (1, 2))
        model, cells = kw.train(taught, labels[roles == 1]), []
        for gain in (1, 9.81, 1 / 9.81):
            factors = np.where(np.arange(len(model.channels)) < 3, gain, 1)
            right = np.equal(
                model.classify(times(tried, factors), sensitivity=1), labels[roles == 2]
            )
            cells.append(f"x {gain:.3g}: {100 * right.mean():.1f}")
        print(name, *cells, sep="  ")


def wearing(data):
    """Frame F1 of ``spot``. 'uncorrected' is the data as worn, with the corrections taken out."""
    for name in ("ulift", "swim", "tug", "barbell", "cow_collar"):
        streams = load_streams(data, name)
        recordings, truth = streams.test
        for title, marks in (("all marks", [streams.train]), ("three marks", streams.draws)):
            rows = []
            for model in (kw.train(*each) for each in marks):
                row = []
                for signs in map(np.array, WAYS.values()):
                    factors = np.r_[signs, signs * signs.prod()][: len(model.channels)]
                    row.append(frame_f1(list(map(model.spot, times(recordings, factors))), truth))
                plain = replace(model.recogniser.preprocessor, corrections=())
                model.recogniser = replace(model.recogniser, preprocessor=plain)
                rows.append([*row, frame_f1(list(map(model.spot, recordings)), truth)])
            cells = zip([*WAYS, "uncorrected"], 100 * np.mean(rows, axis=0), strict=True)
            print(name, title, *(f"{way}: {score:.1f}" for way, score in cells), sep="  ")


def hands(data):
    """Segment F1 on shrec21. In the mirror, the swipes ``left`` and ``right`` change names."""
    streams, twins = load_streams(data, "shrec21"), {"left": "right", "right": "left"}
    recordings, truth = streams.test
    swapped = [[replace(s, label=twins.get(s.label, s.label)) for s in some] for some in truth]
    mirrored, shapes = times(recordings, np.tile([-1, 1, 1], 20)), []
    for mirror, each in zip(mirrored, recordings, strict=True):
        shift = np.tile(each.values[:, :3] - mirror.values[:, :3], 20)
        shapes.append(mirror.replace(values=mirror.values + shift))
    tests = {
        "as recorded": streams.test,
        "mirrored": (mirrored, swapped),
        "shape only": (shapes, truth),
    }
    for title, marks in (("all marks", [streams.train]), ("three marks", streams.draws)):
        rows = [
            [
                score_segments(list(map(model.spot, some)), right).labelled_f1
                for some, right in tests.values()
            ]
            for model in (kw.train(*each) for each in marks)
        ]
        cells = zip(tests, 100 * np.mean(rows, axis=0), strict=True)
        print("shrec21", title, *(f"{test}: {score:.1f}" for test, score in cells), sep="  ")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kw.KinewarpWarning)
    for measure in (units, wearing, hands):
        if measure.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            measure(sys.argv[1])
