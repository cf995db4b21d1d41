"""A model's examples and context become what its spotter is fitted to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinewarp.core.annotations import Annotations
from kinewarp.core.errors import KinewarpError
from kinewarp.core.frames import Frames
from kinewarp.core.segments import NOTHING, Label, is_nothing
from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Batch, Recogniser
from kinewarp.model.spotting.scenes import Scene, resized
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.windows import overlaps
from kinewarp.model.thresholds import known_threshold
from kinewarp.model.training_data import Excerpt, examples_in
from kinewarp.preprocess.preprocessor import fingerprint

_MOST_SAMPLES = 160  # in a usual action; faster sources are averaged down
_MOST_NOTHING = 300  # in lengths of a usual action
_UNMARKED_SENSITIVITY = 0.2
_PARTLY_MARKED = 0.6  # look-alikes for each mark


def teach_spotter(
    training: Sequence[Excerpt], labels: Sequence[Label], recogniser: Recogniser, seed: int
) -> Spotter:
    """``labels`` are the recogniser's classes; all but ``NOTHING`` are actions."""
    actions = [label for label in labels if not is_nothing(label)]
    if not actions:
        raise KinewarpError(f"The model knows only {NOTHING!r}. Add an example of an action.")
    members: dict[Label, list[Frames]] = {label: [] for label in labels}
    for frames, label, _ in sorted(examples_in(training), key=lambda e: fingerprint(e[0].values)):
        members[label].append(frames)
    chosen = [members[label][:60] for label in actions]
    classes = np.repeat(np.arange(len(actions)), [len(some) for some in chosen])
    performances = [example for some in chosen for example in some]
    rate = float(np.quantile([each.rate for each in performances], 0.5, method="lower"))
    usual = np.median([len(each) * rate / each.rate for each in performances])
    step = np.ceil(usual / _MOST_SAMPLES)
    rate, usual = rate / step, usual / step

    def samples(recording: Frames) -> Array:
        return resized(recording.values, rate / recording.rate)

    clips = [samples(example) for example in performances]
    sizes = np.array([len(clip) for clip in clips])
    lengths = sorted({int(np.median(sizes[classes == number])) for number in range(len(actions))})
    scenes = [
        _scene(marks, samples(each), actions)
        for each, marks in training
        if not marks.is_clip and len(each) > 2
    ]
    unmarked = [_unmarked(scene, lengths, recogniser, rate) for scene in scenes]
    # A few look-alikes among many marks are just what the background must teach.
    if sum(map(_disjoint_count, unmarked)) > _PARTLY_MARKED * sum(len(s.actions) for s in scenes):
        pairs = zip(scenes, unmarked, strict=True)
        scenes = [replace(s, unsure=np.concatenate([s.unsure, spans])) for s, spans in pairs]
    idle = [each for label in labels if is_nothing(label) for each in members[label][:60]]
    room = int(_MOST_NOTHING * usual / max(1, len(idle))) + 4 * lengths[-1]
    scenes += [Scene(samples(each)[:room], np.zeros((0, 3), int)) for each in idle]
    places = np.array([labels.index(label) for label in actions])
    return Spotter.fit(clips, classes, places, scenes, recogniser.preprocessor, rate, seed)


def _scene(excerpt: Annotations, values: Array, actions: Sequence[Label]) -> Scene:
    """A segment without a label is unsure. One whose label was removed is background."""
    factor = len(values) / excerpt.length
    marked, unsure = [], []
    for segment in excerpt:
        start = min(round(segment.start * factor), len(values) - 2)
        span = start, max(start + 2, round(segment.stop * factor))
        if segment.label is None:
            unsure.append(span)
        elif segment.label in actions:
            marked.append((*span, actions.index(segment.label)))
    return Scene(values, np.array(marked, int).reshape(-1, 3), np.array(unsure, int).reshape(-1, 2))


def _unmarked(scene: Scene, lengths: list[int], recogniser: Recogniser, rate: float) -> Array:
    """Spans that look like an action and have no mark. People often mark only a few."""
    sizes = np.unique(np.quantile(lengths, [0, 0.5, 1], method="nearest")).astype(int).tolist()
    spans = [
        (start, start + size)
        for size in sizes
        for start in range(0, len(scene.values) - size + 1, max(1, size // 3))
    ]
    tried = np.array(spans, int).reshape(-1, 2)
    tried = tried[overlaps(tried[:, 0], tried[:, 1], scene.actions).max(axis=1, initial=0) < 0.05]
    if not len(tried):
        return tried
    clips = [scene.values[start:stop] for start, stop in tried]
    scores = recogniser.rule(Batch(clips, [rate] * len(clips), recogniser.preprocessor.layout))[1]
    alike = scores.max(axis=1) >= known_threshold(recogniser, _UNMARKED_SENSITIVITY)
    return tried[alike]


def _disjoint_count(spans: Array) -> int:
    count = end = 0
    for start, stop in sorted(spans.tolist(), key=lambda span: span[1]):
        if start >= end:
            count, end = count + 1, stop
    return count
