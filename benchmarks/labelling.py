"""Labelling every frame, beside its peers: python benchmarks/labelling.py DATA [METHOD ...].

METHOD is kinewarp, forest or tcn; by default all three. Times are processor time on one thread.
"""

import sys
import time
import warnings

import numpy as np
from streams import LABELLING_SETS, Marked, load_streams
from threadpoolctl import threadpool_limits

import kinewarp as kw
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.evaluation.segment_metrics import score_segments


def fitted(method, marked, *, complete):
    """Kinewarp is not told whether all is marked; the peers are."""
    if method == "kinewarp":
        return kw.train(*marked).fit_spotter()
    from labelling_peers import Forest, TemporalConvolutions

    peer = {"forest": Forest, "tcn": TemporalConvolutions}[method]
    return peer().fit(*marked, complete=complete)


def scored(model, test):
    """Frame F1 and segment F1 in per cent, the times real time, and the segments."""
    model.spot(test.recordings[0])
    start = time.process_time()
    found = [model.spot(recording) for recording in test.recordings]
    speed = sum(each.duration for each in test.recordings) / (time.process_time() - start)
    scores = frame_f1(found, test.segments), score_segments(found, test.segments).labelled_f1
    return 100 * scores[0], 100 * scores[1], speed, found


def measure(method, data):
    start = time.process_time()
    model = fitted(method, data.train, complete=True)
    seconds = time.process_time() - start
    *whole, speed, _ = scored(model, data.test)
    few = [scored(fitted(method, draw, complete=False), data.test)[:2] for draw in data.draws]
    return [*whole, *np.mean(few, axis=0), seconds, speed]


def table(folder, methods):
    print("| Set | Method | All marks | Three marks | Fit | × real time |\n" + "|---" * 6 + "|")
    line = "| {} | {} | {:.1f} / {:.1f} | {:.1f} / {:.1f} | {:.1f} s | {:,.0f} |".format
    results = {method: [] for method in methods}
    for name in LABELLING_SETS:
        data = load_streams(folder, name)
        for method, rows in results.items():
            rows.append(measure(method, data))
            print(line(name, method, *rows[-1]), flush=True)
    for method, rows in results.items():
        speed = np.exp(np.log(np.array(rows)[:, -1]).mean())
        print(line("**Mean**", method, *np.mean(rows, axis=0)[:-1], speed))


def animals(folder):
    """Turning the tracks, or listing the other rat first, must change nothing."""
    data = load_streams(folder, "rat_social")
    model = fitted("kinewarp", data.train, complete=True)
    changes = {
        "as recorded": lambda points: points,
        "turned by 90°": lambda points: points[..., ::-1] * (1, -1),
        "rats swapped": lambda points: points[:, ::-1],
    }
    for title, change in changes.items():
        recordings = [
            each.replace(
                values=change(each.values.reshape(len(each), 2, -1, 2)).reshape(len(each), -1)
            )
            for each in data.test.recordings
        ]
        scores = scored(model, Marked(recordings, data.test.segments))
        print("rat_social, {}: {:.1f} / {:.1f}".format(title, *scores[:2]))
    data = load_streams(folder, "zebrafish_pair")
    model = fitted("kinewarp", data.train, complete=False)
    right = []
    for recording, truth in zip(*data.test, strict=True):
        labels = np.full(len(recording), None)
        for each in model.spot(recording):
            labels[each.start : each.stop] = each.label
        right += [(labels[each.start : each.stop] == each.label).mean() for each in truth]
    print(f"zebrafish_pair, the marked frames: {np.mean(right):.0%} right")


def repetitions(folder):
    data = load_streams(folder, "ulift")
    found = scored(fitted("kinewarp", data.train, complete=True), data.test)[3]
    close = [
        abs((each.repetitions or 0) - true.repetitions) <= 1
        for some, truth in zip(found, data.test.segments, strict=True)
        for true in truth
        for each in some
        if true.repetitions is not None and each.overlap(true) >= 0.5
    ]
    print(f"ulift: {np.mean(close):.0%} of the {len(close)} sets found are counted within one")
    data = load_streams(folder, "ui_prmd")
    scores = scored(fitted("kinewarp", data.train, complete=True), data.test)
    print("ui_prmd, each repetition a segment: {:.1f} / {:.1f}".format(*scores[:2]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", kw.KinewarpWarning)
    chosen = sys.argv[2:] or ["kinewarp", "forest", "tcn"]
    with threadpool_limits(1):
        table(sys.argv[1], chosen)
        if "kinewarp" in chosen:
            animals(sys.argv[1])
            repetitions(sys.argv[1])
