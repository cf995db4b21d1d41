"""What is lost when the test data is in another unit, worn another way, or of the other hand."""

from dataclasses import replace

import numpy as np
from loading import SENSOR_SETS, load_episodes, load_streams
from page import by_rows, decimals

import kinewarp as kw
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.evaluation.segment_metrics import score_segments

GAINS = {"As recorded": 1, "Acceleration × 9.81": 9.81, "Acceleration ÷ 9.81": 1 / 9.81}
# The signs of an accelerometer's axes. A gyroscope's follow from them.
WAYS = {
    "As worn": (1, 1, 1),
    "Turned": (-1, -1, 1),
    "Inside of the wrist": (1, -1, -1),
    "Other wrist": (-1, 1, 1),
}
HAND_JOINTS = 20


def scaled(recordings, factors):
    """The recordings with each channel multiplied by its factor."""
    return [each.replace(values=each.values * np.float32(factors)) for each in recordings]


def units(settings):
    """Accuracy on the first five-example episode, with the acceleration in another unit."""
    rows = {}
    for name in settings.chosen(("Epilepsy", "RacketSports", "UWaveGestureLibrary")):
        episode = next(each for each in load_episodes(settings.data, name) if each.shots == 5)
        model, rows[name] = kw.train(episode.clips, episode.labels), {}
        for title, gain in GAINS.items():
            test = scaled(episode.test, np.where(np.arange(len(model.channels)) < 3, gain, 1))
            rows[name][title] = 100 * np.mean(model.classify(test, sensitivity=1) == episode.truth)
    return {"Accuracy from 5 examples, %": decimals(by_rows(rows))}


def wearing(settings):
    """Frame F1 from all marks, with the sensor's axes reversed in the test recordings."""
    rows = {}
    for name in settings.chosen(SENSOR_SETS):
        streams = load_streams(settings.data, name)
        model, rows[name] = kw.train(*streams.train), {}
        for title, signs in WAYS.items():
            factors = np.r_[signs, np.multiply(signs, np.prod(signs))][: len(model.channels)]
            found = list(map(model.spot, scaled(streams.test.recordings, factors)))
            rows[name][title] = 100 * frame_f1(found, streams.test.segments)
    return {"Frame F1 from all marks": decimals(by_rows(rows))}


def hands(settings):
    """Segment F1 on shrec21. In the mirror, the swipes ``left`` and ``right`` change names."""
    streams = load_streams(settings.data, *settings.chosen(["shrec21"]))
    (recordings, truth), twins = streams.test, {"left": "right", "right": "left"}
    swapped = [[replace(s, label=twins.get(s.label, s.label)) for s in some] for some in truth]
    mirrored, shapes = scaled(recordings, np.tile([-1, 1, 1], HAND_JOINTS)), []
    for mirror, each in zip(mirrored, recordings, strict=True):
        shift = np.tile(each.values[:, :3] - mirror.values[:, :3], HAND_JOINTS)
        shapes.append(mirror.replace(values=mirror.values + shift))
    tests = {
        "As recorded": streams.test,
        "Mirrored": (mirrored, swapped),
        "Only the shape mirrored": (shapes, truth),
    }
    rows = {}
    for title, marks in (("All marks", [streams.train]), ("Three marks", streams.draws)):
        models, rows[title] = [kw.train(*each) for each in marks], {}
        for test, (some, right) in tests.items():
            scores = [score_segments(list(map(model.spot, some)), right) for model in models]
            rows[title][test] = 100 * np.mean([each.labelled_f1 for each in scores])
    return {"Segment F1 on shrec21": decimals(by_rows(rows))}
