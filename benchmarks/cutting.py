"""Cutting without labels, beside ruptures and ClaSP."""

from functools import partial
from itertools import pairwise

import pandas as pd
from loading import load_streams
from measuring import timed
from page import by_rows
from sklearn.decomposition import PCA

import kinewarp as kw
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.features.body import normalise_body, vertical_axis

PEER_FPS = 30
PENALTIES = (2, 3, 5, 7, 10, 14, 20, 30, 45)
CLASP_SETTINGS = ((0, 0), *((s, threshold) for s in (0.3, 0.6) for threshold in (0.6, 0.75, 0.9)))


def between(edges):
    """The segments between consecutive edges."""
    return [kw.Segment(start, stop) for start, stop in pairwise(edges) if start < stop]


def by_peer(find, setting, recording):
    """Peers get about 30 fps, and for a skeleton six components of the body facing forward."""
    step, layout = max(1, round(recording.rate / PEER_FPS)), recording.layout
    values = layout.arrange(recording.values)[::step].astype(float)
    if layout.joints:
        body = normalise_body(values[:, None], layout, vertical_axis(values, layout))[:, 0]
        values = PCA(6).fit_transform(body)
    else:
        values = (values - values.mean(axis=0)) / values.std(axis=0)
    cuts = find(values, recording.rate / step, setting)
    return between([0, *(int(cut) * step for cut in cuts), len(recording)])


def by_ruptures(values, rate, penalty):
    """Kernel change points."""
    from ruptures import KernelCPD

    return KernelCPD("rbf", min_size=round(1.5 * rate)).fit_predict(values, pen=penalty)[:-1]


def by_clasp(values, rate, setting):
    """ClaSP's change points. A window of no seconds stands for its defaults."""
    from claspy.segmentation import BinaryClaSPSegmentation

    seconds, threshold = setting
    options = {"window_size": round(seconds * rate), "validation": "score_threshold"}
    options = options | {"threshold": threshold} if seconds else {}
    return sorted(BinaryClaSPSegmentation(n_jobs=1, **options).fit_predict(values))


def scored(cut, marked):
    """The scores of cutting each recording alone, and the processor time that it takes."""
    found, seconds = timed(lambda: [cut(recording) for recording in marked.recordings])
    return score_segments(found, marked.segments), seconds


def sustained(settings):
    """Activities with no rests between. Each peer gets its best setting, judged by the truth."""
    methods, rows = {"Kinewarp": [kw.segment]}, {}
    if settings.with_peers:
        methods["ruptures"] = [partial(by_peer, by_ruptures, each) for each in PENALTIES]
        methods["ClaSP"] = [partial(by_peer, by_clasp, each) for each in CLASP_SETTINGS]
    for name in settings.chosen(("cmu86_4d", "cmu86")):
        marked, rows[name] = load_streams(settings.data, name).whole, {}
        for method, cuts in methods.items():
            cuts[0](marked.recordings[0])  # imports and compiles
            results = [scored(cut, marked) for cut in cuts]
            scores, seconds = max(results, key=lambda result: result[0].covering)
            rows[name][method] = f"{100 * scores.covering:.1f} ({seconds:.2f})"
    return {"Covering, % (seconds)": by_rows(rows)}


def cases(settings):
    """Single actions, and sets of repetitions."""
    rows = {}
    for name in settings.chosen(("precog", "actrectut", "utkinect", "ui_prmd")):
        marked = load_streams(settings.data, name).whole
        if name != "ui_prmd":
            rows[f"{name}: segment F1"] = scored(kw.segment, marked)[0].segment_f1
            continue
        archive, count = kw.Archive(marked.recordings), len(marked.recordings)
        counts = [some[0].repetitions or 0 for some in archive.segment() if len(some) == 1]
        for title, numbers in (
            ("one segment, counted as 9 to 11 repetitions", counts),
            ("9 to 11 segments with `--seconds 2`", map(len, archive.segment(seconds=2))),
        ):
            rows[f"{name}: {title}"] = sum(abs(number - 10) <= 1 for number in numbers) / count
    return {"Case": pd.DataFrame({"%": {title: f"{100 * v:.1f}" for title, v in rows.items()}})}
