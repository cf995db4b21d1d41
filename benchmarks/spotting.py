"""Spotting, live events and unknowns on the public data: python benchmarks/spotting.py DATA."""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from dtaidistance.subsequence.dtw import subsequence_alignment
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks
from streams import load_streams
from threadpoolctl import threadpool_limits

import kinewarp as kw
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.features.body import normalise_body, vertical_axis

TEMPLATES = 5  # of each class, for DTW and for learning from isolated clips
DRAWS = 3
POSES = ("one", "two", "three", "four", "ok", "menu")


def part(recording, start, stop):
    inside = [each for each in recording.annotations if start <= each.start and each.stop <= stop]
    shifted = [kw.Segment(each.start - start, each.stop - start, each.label) for each in inside]
    return recording[start:stop].replace(annotations=shifted)


def folds(data, name):
    """Pairs of training and test recordings."""
    recordings = kw.read_all(data / "streams" / f"{name}.npz").recordings
    if name == "actrectut":
        ends = [(each, each.annotations[54].stop) for each in recordings]
        return [([part(each, 0, end)], [part(each, end, end + 12_000)]) for each, end in ends]
    odd, even = ([each for each in recordings if int(each.subject[1:]) % 2 == n] for n in (1, 0))
    return [(odd, even)]


def some_clips(recordings, count, seed):
    pairs = [(each[segment], segment.label) for each in recordings for segment in each.annotations]
    by_label = {}
    for place in np.random.default_rng(seed).permutation(len(pairs)):
        by_label.setdefault(pairs[place][1], []).append(pairs[place])
    chosen = [pair for some in by_label.values() for pair in some[:count]]
    return [clip for clip, _ in chosen], [label for _, label in chosen]


def labelled_f1(found, recordings):
    return score_segments(found, [each.annotations for each in recordings]).labelled_f1


def timed_spotting(spot, recordings):
    start = time.process_time()
    found = [spot(recording) for recording in recordings]
    return found, time.process_time() - start


def frame_by_frame(model, recording):
    """The segments, each event's delay after the true end, and the seconds of each push."""
    stream, events, seconds = model.stream(recording.channels, recording.fps), [], []
    for frame in recording.values:
        start = time.process_time()
        events += stream.push(frame)
        seconds.append(time.process_time() - start)
    events += stream.flush()
    segments = [kw.Segment(each.start_frame, each.stop_frame, each.label) for each in events]
    delays = [
        (event.emitted_frame + 1 - true.stop) / recording.fps
        for event, segment in zip(events, segments, strict=True)
        for true in recording.annotations
        if segment.overlap(true) >= 0.5
    ]
    return segments, delays, seconds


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


def annotated(data, with_peer):
    print("| Set | F1 | Live F1 | Median delay | × real time | Push, 99th percentile ", end="")
    print("| DTW's F1 | DTW's × real time |\n" + "|---" * 8 + "|")
    for name in ("precog", "utkinect", "actrectut"):
        tests, found, live, peer, seconds = [], [], [], [], np.zeros(2)
        for training, test in folds(data, name):
            model = kw.train(training, [each.annotations for each in training])
            model.spot(test[0])
            spotters = [model.spot, SubsequenceDTW(training)] if with_peer else [model.spot]
            for place, spot in enumerate(spotters):
                segments, taken = timed_spotting(spot, test)
                (found, peer)[place].extend(segments)
                seconds[place] += taken
            live += [frame_by_frame(model, recording) for recording in test]
            tests += test
        segments, delays, pushes = zip(*live, strict=True)
        speeds = sum(each.duration for each in tests) / seconds.clip(1e-9)
        print(
            f"| {name} | {labelled_f1(found, tests):.3f} | {labelled_f1(segments, tests):.3f} "
            f"| {np.median(np.concatenate(delays)):.2f} s | {speeds[0]:.0f} "
            f"| {1000 * np.quantile(np.concatenate(pushes), 0.99):.1f} ms |",
            f"{labelled_f1(peer, tests):.3f} | {speeds[1]:.0f} |" if with_peer else "| |",
        )


def isolated(data):
    """The mean over draws. With a third of the classes untaught, how many of those fire."""
    print("\n| Set | Clips a class | F1 | Untaught actions with an event |\n" + "|---" * 4 + "|")
    for name in ("precog", "utkinect", "actrectut"):
        for count in (1, TEMPLATES):
            scores, fired = [], []
            for seed in range(DRAWS):
                for training, test in folds(data, name):
                    clips, labels = some_clips(training, count, seed)
                    scores.append(labelled_f1(list(map(kw.train(clips, labels).spot, test)), test))
                    fired += untaught_with_events(clips, labels, test, seed)
            print(f"| {name} | {count} | {np.mean(scores):.3f} | {np.mean(fired):.0%} |")


def untaught_with_events(clips, labels, test, seed):
    untaught = sorted(set(labels))[seed::3]
    kept = [place for place, label in enumerate(labels) if label not in untaught]
    model = kw.train([clips[place] for place in kept], [labels[place] for place in kept])
    return [
        any(true.overlap(segment) > 0.2 for segment in found)
        for recording, found in zip(test, map(model.spot, test), strict=True)
        for true in recording.annotations
        if true.label in untaught
    ]


def one_clip(data):
    """The last of each label's three marks, as an isolated clip."""
    print()
    for name in ("shrec21", "precog", "utkinect"):
        streams, scores = load_streams(data, name), []
        for draw in streams.draws:
            marks = [(each, mark) for each, some in zip(*draw, strict=True) for mark in some]
            clips = {mark.label: each[mark] for each, mark in marks if mark.label != "nothing"}
            found = map(kw.train(clips.values(), clips).spot, streams.test.recordings)
            scores.append(score_segments(list(found), streams.test.segments).labelled_f1)
        print(f"One clip a label, {name}: F1 {np.mean(scores):.3f}")


def held_poses(data):
    """How long after a static hand pose begins the stream names it, from three clips a label."""
    streams, delays = load_streams(data, "shrec21"), []
    marks = [(each, mark) for each, some in zip(*streams.draws[0], strict=True) for mark in some]
    model = kw.train([each[mark] for each, mark in marks], [mark.label for _, mark in marks])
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
    print(f"Held poses: named after {np.median(delays):.2f} s (median),", end=" ")
    print(f"{np.mean(np.array(delays) <= 1):.0%} of {len(delays)} within a second")


def noise(data):
    """Five minutes of white or smoothed noise at the signal's size, after five clips a class."""
    print()
    for name in ("RacketSports", "UWaveGestureLibrary"):
        recordings = kw.read_all(data / "clips" / f"{name}.npz").recordings
        model, frames = (
            kw.train(*some_clips(recordings, TEMPLATES, 0)),
            np.concatenate([each.values for each in recordings]),
        )
        counts = []
        for sigma in (0.1, 1, 3, 10):
            values = np.random.default_rng(0).normal(
                size=(round(300 * recordings[0].rate), frames.shape[1])
            )
            values = gaussian_filter1d(values, sigma, axis=0)
            values = frames.mean(axis=0) + values * frames.std(axis=0) / values.std(axis=0)
            counts.append(len(model.spot(recordings[0].replace(values=values, annotations=()))))
        print(f"Events in noise, {name}, smoothed over 0, 1, 3 and 10 frames: {counts}")


def stillness(data):
    """An hour of one real resting frame, with noise of the size that the source has."""
    print()
    for name in ("precog", "actrectut"):
        training, test = folds(data, name)[0]
        model, source = kw.train(training, [each.annotations for each in training]), test[0]
        jitter = np.abs(np.diff(source.values, 2, axis=0)).mean(axis=0)
        noise = np.random.default_rng(0).normal(size=(round(3600 * source.fps), len(jitter)))
        still = source.replace(values=source.values[5] + jitter * noise, annotations=())
        (found,), seconds = timed_spotting(model.spot, [still])
        print(f"An hour of stillness, {name}: {len(found)} events in {seconds:.1f} s")


def next_actions(data):
    for name in ("precog", "utkinect", "actrectut"):
        right = []
        for training, test in folds(data, name):
            model = kw.train(training, [each.annotations for each in training])
            for recording in test:
                stream = model.stream()
                for event in stream.push(recording.values) + stream.flush():
                    middle = (event.start_frame + event.stop_frame) / 2
                    later = [each.label for each in recording.annotations if each.start > middle]
                    right += [event.next_label == label for label in later[:1]]
        print(f"The next action, {name}: {np.mean(right):.0%} right")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kw.KinewarpWarning)
    folder = Path(sys.argv[1])
    with threadpool_limits(1):
        annotated(folder, with_peer="--no-peer" not in sys.argv)
        isolated(folder)
        one_clip(folder)
        held_poses(folder)
        noise(folder)
        stillness(folder)
        next_actions(folder)
