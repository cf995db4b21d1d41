"""Labelling every frame, from all marks and from three a label, beside a forest and a network."""

import numpy as np
import pandas as pd
from labelling_peers import Forest, TemporalConvolutions
from loading import LABELLING_SETS, load_streams, recorded_scores
from measuring import timed
from page import by_rows, paired, with_geometric_mean, with_mean

import kinewarp as kw
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.evaluation.segment_metrics import score_segments

PEERS = {"Forest": Forest, "Network": TemporalConvolutions}


def fitted(marked, method="Kinewarp", *, complete=True):
    """A method's model. Only the peers are told whether everything is marked."""
    if method in PEERS:
        return PEERS[method]().fit(*marked, complete=complete)
    return kw.train(*marked).fit_spotter()


def spotted(model, marked):
    """The segments that a model finds in each recording."""
    return [model.spot(recording) for recording in marked.recordings]


def f1_scores(found, truth):
    """Frame F1 and labelled segment F1, in per cent."""
    return 100 * frame_f1(found, truth), 100 * score_segments(found, truth).labelled_f1


def trial(method, streams):
    """One method's figures on one set, named as in the data's frame_scores.csv."""
    test = streams.test
    model, fit_seconds = timed(fitted, streams.train, method)
    model.spot(test.recordings[0])
    found, seconds = timed(spotted, model, test)
    few = [
        f1_scores(spotted(fitted(draw, method, complete=False), test), test.segments)
        for draw in streams.draws
    ]
    scores = *f1_scores(found, test.segments), *np.mean(few, axis=0)
    columns = "frame_f1", "segment_f1", "few_frame_f1", "few_segment_f1"
    return dict(zip(columns, scores, strict=True)) | {
        "fit_seconds": fit_seconds,
        "times_real_time": sum(each.duration for each in test.recordings) / seconds,
    }


def marks(settings):
    """Accuracy and speed on each set's test recordings."""
    names = settings.chosen(LABELLING_SETS)
    peers = ["Forest", *["Network"] * settings.is_full] * settings.with_peers
    rows = {method: {} for method in ("Kinewarp", *peers)}
    for name in names:
        streams = load_streams(settings.data, name)
        for method in rows:
            rows[method][name] = trial(method, streams)
    results = {method: by_rows(each) for method, each in rows.items()}
    if settings.with_peers and not settings.is_full:
        recorded = recorded_scores(settings.data, "frame_scores")
        results["Network (quoted)"] = recorded.loc["tcn"].loc[names].rename_axis(None)

    def by_method(column, methods=results):
        return pd.DataFrame({method: results[method][column] for method in methods})

    def accuracy(prefix):
        return paired(*(with_mean(by_method(prefix + key)) for key in ("frame_f1", "segment_f1")))

    fit, speed = by_method("fit_seconds", rows), by_method("times_real_time", rows)
    times = fit.add_suffix(" fits in, s").join(speed.add_suffix(" labels at, × real time"))
    if settings.with_peers:
        times["Kinewarp's speed ÷ forest's"] = speed["Kinewarp"] / speed["Forest"]
    return {
        "All marks, frame/segment F1": accuracy(""),
        "Three marks a label, frame/segment F1": accuracy("few_"),
        "Speed with all marks": with_geometric_mean(times),
    }


def cases(settings):
    """Animals and repetitions, from all the marks of the training recordings."""
    measures = {
        "rat_social": turned_and_swapped,
        "zebrafish_pair": marked_frames,
        "ulift": counted_sets,
        "ui_prmd": single_repetitions,
    }
    rows = {}
    for name in settings.chosen(measures):
        streams = load_streams(settings.data, name)
        for title, value in measures[name](fitted(streams.train), streams.test):
            rows[f"{name}: {title}"] = {"%": f"{value:.1f}"}
    return {"Case": by_rows(rows)}


def turned_and_swapped(model, test):
    """Frame F1 with the tracks turned, and with the other rat listed first."""
    changes = {
        "frame F1, tracks turned by 90°": lambda points: points[..., ::-1] * (1, -1),
        "frame F1, rats swapped": lambda points: points[:, ::-1],
    }
    for title, change in changes.items():
        recordings = [
            each.replace(
                values=change(each.values.reshape(len(each), 2, -1, 2)).reshape(len(each), -1)
            )
            for each in test.recordings
        ]
        yield title, 100 * frame_f1(list(map(model.spot, recordings)), test.segments)


def marked_frames(model, test):
    """The share of each mark's frames that get its label, where only samples are marked."""
    right = []
    for recording, truth in zip(*test, strict=True):
        labels = np.full(len(recording), None)
        for each in model.spot(recording):
            labels[each.start : each.stop] = each.label
        right += [(labels[each.start : each.stop] == each.label).mean() for each in truth]
    yield "marked frames right, from scattered marks", 100 * np.mean(right)


def counted_sets(model, test):
    """Of the sets of exercises that are found, the share whose count is right within one."""
    is_close = [
        abs((each.repetitions or 0) - true.repetitions) <= 1
        for found, truth in zip(spotted(model, test), test.segments, strict=True)
        for true in truth
        for each in found
        if true.repetitions is not None and each.overlap(true) >= 0.5
    ]
    yield "found sets counted within one repetition", 100 * np.mean(is_close)


def single_repetitions(model, test):
    """Segment F1 where each repetition is a segment."""
    yield "segment F1, each repetition marked", f1_scores(spotted(model, test), test.segments)[1]
