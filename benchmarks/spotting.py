"""Spotting short actions: in files and live, from isolated clips, and in noise."""

import numpy as np
import pandas as pd
from dtaidistance.subsequence.dtw import subsequence_alignment
from loading import load_clips, load_streams
from measuring import timed
from page import by_rows
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

import kinewarp as kw
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.features.body import normalise_body, vertical_axis

SETS = ("precog", "utkinect", "actrectut")
TEMPLATES = 5  # of each label, for DTW and for learning from isolated clips
DRAWS = 3
ACTRECTUT_MARKS, ACTRECTUT_FRAMES = 55, 12_000  # five rounds to learn from, and what follows
POSES = ("one", "two", "three", "four", "ok", "menu")  # shrec21's held poses


def folds(data, name):
    """Pairs of training and test recordings, which carry their true segments."""
    pairs = zip(*load_streams(data, name).whole, strict=True)
    recordings = [each.replace(annotations=segments) for each, segments in pairs]
    if name == "actrectut":
        ends = [(each, each.annotations[ACTRECTUT_MARKS - 1].stop) for each in recordings]
        return [([part(r, 0, end)], [part(r, end, end + ACTRECTUT_FRAMES)]) for r, end in ends]
    odd, even = ([each for each in recordings if int(each.subject[1:]) % 2 == n] for n in (1, 0))
    return [(odd, even)]


def part(recording, start, stop):
    """Some frames, with the segments that lie wholly inside them."""
    inside = [each for each in recording.annotations if start <= each.start and each.stop <= stop]
    shifted = [kw.Segment(each.start - start, each.stop - start, each.label) for each in inside]
    return recording[start:stop].replace(annotations=shifted)


def some_clips(recordings, count, seed):
    """``count`` random clips of each label, and their labels."""
    pairs = [(each[segment], segment.label) for each in recordings for segment in each.annotations]
    by_label = {}
    for place in np.random.default_rng(seed).permutation(len(pairs)):
        by_label.setdefault(pairs[place][1], []).append(pairs[place])
    chosen = [pair for some in by_label.values() for pair in some[:count]]
    return [clip for clip, _ in chosen], [label for _, label in chosen]


def labelled_f1(found, recordings):
    """Labelled segment F1 against the recordings' annotations, in per cent."""
    return 100 * score_segments(found, [each.annotations for each in recordings]).labelled_f1


class SubsequenceDTW:
    """The best disjoint matches of some templates, under a threshold tuned on the training data."""

    def __init__(self, recordings):
        frames = np.concatenate([each.layout.arrange(each.values) for each in recordings])
        self.vertical, self.scale = vertical_axis(frames, recordings[0].layout), frames.std(axis=0)
        clips, self.labels = some_clips(recordings, TEMPLATES, 0)
        self.templates = [self.features(clip) for clip in clips]
        # A template matches its own place perfectly, which says nothing about a threshold.
        found = [[s for s in self.matches(each) if s.score > 1e-3] for each in recordings]
        costs = np.quantile([s.score for some in found for s in some], np.linspace(0.02, 1, 50))
        self.threshold = max(
            costs, key=lambda c: labelled_f1([self.under(some, c) for some in found], recordings)
        )

    def __call__(self, recording):
        return self.under(self.matches(recording), self.threshold)

    def features(self, recording):
        layout, values = recording.layout, recording.layout.arrange(recording.values)
        if not layout.joints:
            return np.ascontiguousarray(values / self.scale, float)
        body = normalise_body(values[:, None], layout, self.vertical)[:, 0, : layout.body_width]
        return np.ascontiguousarray(body, float)

    def matches(self, recording):
        series, candidates = self.features(recording), []
        for template, label in zip(self.templates, self.labels, strict=True):
            alignment = subsequence_alignment(template, series, use_c=True)
            # The library's own search for the best few is many times slower than the alignment.
            costs = alignment.matching_function()
            ends = find_peaks(-np.r_[costs, np.inf], distance=max(1, len(template) // 2))[0]
            for end in ends[np.argsort(costs[ends])][: 3 + len(series) // 1500]:
                start, last = map(int, alignment.get_match(end).segment)
                # Against the template's own spread, so that calm templates do not match everything.
                cost = costs[end] * np.sqrt(len(template) / template.var(axis=0).sum())
                if len(template) / 2 <= last + 1 - start <= 2 * len(template):
                    candidates.append(kw.Segment(start, last + 1, label, float(cost)))
        chosen = []
        for candidate in sorted(candidates, key=lambda each: each.score):
            if all(candidate.overlap(other) < 0.1 for other in chosen):
                chosen.append(candidate)
        return chosen

    @staticmethod
    def under(segments, cost):
        return [segment for segment in segments if segment.score <= cost]


def marked(settings):
    """Models learned from marked recordings, beside subsequence DTW."""
    columns = {}
    for name in settings.chosen(SETS):
        pairs = folds(settings.data, name)
        models = [kw.train(some, [each.annotations for each in some]) for some, _ in pairs]
        tests = [each for _, test in pairs for each in test]
        fold_numbers = [number for number, (_, test) in enumerate(pairs) for _ in test]
        spotters = {"Kinewarp": [model.spot for model in models]}
        if settings.with_peers:
            spotters["Subsequence DTW"] = [SubsequenceDTW(training) for training, _ in pairs]
        column = columns[name] = {}
        for method, by_fold in spotters.items():
            for spot, (_, test) in zip(by_fold, pairs, strict=True):
                spot(test[0])
            runs = [timed(by_fold[n], each) for n, each in zip(fold_numbers, tests, strict=True)]
            found, seconds = zip(*runs, strict=True)
            column[f"{method}, segment F1"] = f"{labelled_f1(found, tests):.1f}"
            column[f"{method}, × real time"] = sum(each.duration for each in tests) / sum(seconds)
        column |= live([models[number] for number in fold_numbers], tests)
        column["Events in a still hour"] = str(len(models[0].spot(still_hour(tests[0]))))
    return {"From marked recordings": by_rows(columns).T}


def live(models, recordings):
    """Push each recording through its model's stream, a frame at a time."""
    found, delays, pushes, is_foreseen = [], [], [], []
    for model, recording in zip(models, recordings, strict=True):
        stream, events = model.stream(recording.channels, recording.fps), []
        for frame in recording.values:
            new, seconds = timed(stream.push, frame)
            events += new
            pushes.append(seconds)
        events += stream.flush()
        found.append([kw.Segment(each.start_frame, each.stop_frame, each.label) for each in events])
        for event, segment in zip(events, found[-1], strict=True):
            ends = [each.stop for each in recording.annotations if segment.overlap(each) >= 0.5]
            delays += [(event.emitted_frame + 1 - end) / recording.fps for end in ends]
            middle = (segment.start + segment.stop) / 2
            later = [each.label for each in recording.annotations if each.start > middle]
            is_foreseen += [event.next_label == label for label in later[:1]]
    return {
        "Live, segment F1": f"{labelled_f1(found, recordings):.1f}",
        "Median delay after the action's end, s": f"{np.median(delays):.2f}",
        "`push` of one frame, 99th percentile, ms": f"{1000 * np.quantile(pushes, 0.99):.1f}",
        "`next_label` right, %": f"{100 * np.mean(is_foreseen):.0f}",
    }


def still_hour(source):
    """An hour of one real resting frame, with noise of the size that the source has."""
    jitter = np.abs(np.diff(source.values, 2, axis=0)).mean(axis=0)
    noise = np.random.default_rng(0).normal(size=(round(3600 * source.fps), len(jitter)))
    return source.replace(values=source.values[5] + jitter * noise, annotations=())


def isolated(settings):
    """Models learned from random clips alone, with every label taught and with a third untaught."""
    columns = {}
    for name in settings.chosen(SETS):
        pairs, figures = folds(settings.data, name), []
        for count in (1, TEMPLATES):
            scores, fired = [], []
            for seed in range(DRAWS):
                for training, test in pairs:
                    clips, labels = some_clips(training, count, seed)
                    scores.append(labelled_f1(list(map(kw.train(clips, labels).spot, test)), test))
                    fired += untaught_with_events(clips, labels, test, seed)
            figures.append((np.mean(scores), 100 * np.mean(fired)))
        columns[name] = [f"{one:.1f}/{five:.1f}" for one, five in zip(*figures, strict=True)]
    rows = ["Segment F1", "Untaught actions that give an event, %"]
    return {"From 1/5 isolated clips a label": pd.DataFrame(columns, rows)}


def untaught_with_events(clips, labels, test, third):
    """For each action of a third of the labels, left untaught, whether an event covers it."""
    untaught = sorted(set(labels))[third::3]
    kept = [place for place, label in enumerate(labels) if label not in untaught]
    model = kw.train([clips[place] for place in kept], [labels[place] for place in kept])
    return [
        any(true.overlap(segment) > 0.2 for segment in found)
        for recording, found in zip(test, map(model.spot, test), strict=True)
        for true in recording.annotations
        if true.label in untaught
    ]


def cases(settings):
    """One pinned clip a label, held poses, and noise."""
    rows, sensors = {}, ("RacketSports", "UWaveGestureLibrary")
    for name in settings.chosen(("precog", "utkinect", "shrec21", *sensors)):
        if name in sensors:
            counts = events_in_noise(load_clips(settings.data, name)[0])
            rows[f"{name}: events in each of four noises"] = ", ".join(map(str, counts))
            continue
        streams = load_streams(settings.data, name)
        rows[f"{name}: segment F1 from one pinned clip a label"] = f"{one_clip(streams):.1f}"
        if name == "shrec21":
            delays = pose_delays(streams)
            rows[f"{name}: median time to name a held pose"] = f"{np.median(delays):.2f} s"
            rows[f"{name}: held poses named within a second"] = f"{np.mean(delays <= 1):.0%}"
    return {"Case": pd.DataFrame({"Result": rows})}


def one_clip(streams):
    """Mean segment F1 from the last of each label's three marks, as an isolated clip."""
    scores = []
    for draw in streams.draws:
        clips = {label: clip for clip, label in draw.clips() if label != "nothing"}
        found = map(kw.train(clips.values(), clips).spot, streams.test.recordings)
        scores.append(score_segments(list(found), streams.test.segments).labelled_f1)
    return 100 * np.mean(scores)


def pose_delays(streams):
    """Seconds from each held pose's start until the stream names it, from three clips a label."""
    model, delays = kw.train(*zip(*streams.draws[0].clips(), strict=True)), []
    for recording, truth in zip(*streams.test, strict=True):
        for pose in (each for each in truth if each.label in POSES):
            stream, delay = model.stream(), np.inf
            stream.push(recording.values[max(0, pose.start - 200) : pose.start])
            for frame in range(pose.start, pose.stop):
                if stream.current and stream.current.label == pose.label:
                    delay = (frame - pose.start) / recording.fps
                    break
                stream.push(recording.values[frame])
            delays.append(delay)
    return np.array(delays)


def events_in_noise(clips):
    """Events in five minutes of white or smoothed noise of the clips' mean and spread."""
    model, first = kw.train(*some_clips(clips, TEMPLATES, 0)), clips[0]
    frames = np.concatenate([each.values for each in clips])
    white = np.random.default_rng(0).normal(size=(round(300 * first.rate), frames.shape[1]))
    for sigma in (0.1, 1, 3, 10):
        values = gaussian_filter1d(white, sigma, axis=0)
        values = frames.mean(axis=0) + values * frames.std(axis=0) / values.std(axis=0)
        yield len(model.spot(first.replace(values=values, annotations=())))
