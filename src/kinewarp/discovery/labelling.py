"""A discovery's model labels every segment and, in small collections, mends the cuts."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from functools import partial

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label, Segment
from kinewarp.core.typing import Array
from kinewarp.discovery.neighbourhood import NEAREST, SimilarityIndex
from kinewarp.discovery.sampling import Cuts, Sample, excerpts, nearest_members, window_width
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.model import Model
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.store.cache import digest
from kinewarp.store.passes import Step

_SAME = 0.75
_MOST_MENDED_SECONDS = 3600  # spotting costs several times as much as all the rest

Labelled = tuple[list[Segment], Array]
"""The segments of a recording, and each one's nearest members of the sample."""


def label_all(cuts: Cuts, sample: Sample, model: Model) -> list[Labelled]:
    recogniser = model.recogniser
    function = partial(_labelled, recogniser, model.labels, sample.preprocessor, sample.likeness)
    key = sample.key, model.example_labels, model.method
    found = dict(cuts.visit(Step("Labelling", function, key)))
    nothing: Labelled = [], np.zeros((0, NEAREST), int)
    return [found.get(place, nothing) for place in range(len(cuts.segments))]


def mend_all(cuts: Cuts, sample: Sample, model: Model, labelled: list[Labelled]) -> list[Labelled]:
    """Spot the groups' actions, which finds those that were missed, merged or split."""
    recordings = cuts.passes.recordings
    if sum(len(each) / each.rate for each in recordings) > _MOST_MENDED_SECONDS:
        return labelled
    given = {
        place: segments
        for place, (segments, _) in enumerate(labelled)
        if segments and not window_width(recordings[place], segments)
    }
    if not given:
        return labelled
    model.fit_spotter()  # once for all workers
    key = sample.key, digest(model.to_bytes())
    step = Step("Mending", partial(_mended, model, sample.preprocessor, sample.likeness), key)
    found = dict(cuts.passes.revisit(step, given))
    mended = [found.get(place, before) for place, before in enumerate(labelled)]
    keeps_every_group = len({s.label for some, _ in mended for s in some}) == len(model.labels)
    return mended if keeps_every_group else labelled


def _labelled(
    recogniser: Recogniser,
    labels: list[Label],
    preprocessor: Preprocessor,
    likeness: SimilarityIndex,
    recording: Recording,
    segments: list[Segment],
) -> Labelled:
    decisions, scores = recogniser(excerpts(recording, segments))
    answers = zip(segments, decisions.argmax(axis=1), scores.tolist(), strict=True)
    return (
        [replace(segment, label=labels[best], score=row[best]) for segment, best, row in answers],
        nearest_members(preprocessor, likeness, recording, segments)[0],
    )


def _mended(
    model: Model,
    preprocessor: Preprocessor,
    likeness: SimilarityIndex,
    recording: Recording,
    cuts: list[Segment],
) -> Labelled:
    """What is spotted, and the cuts that it confirms or does not touch."""
    try:
        events = model.spot(recording.replace(fps=recording.rate))
    except KinewarpError:  # such as a sensor whose readings are far from the sample's
        events = []
    starts, stops = [each.start for each in cuts], [each.stop for each in cuts]
    segments: list[Segment] = []
    untouched = set(cuts)
    for place, event in enumerate(events):
        low = segments[-1].stop if segments else 0
        high = events[place + 1].start if place + 1 < len(events) else len(recording)
        touched = cuts[bisect_right(stops, event.start) : bisect_left(starts, event.stop)]
        untouched -= set(touched)
        main = max(touched, key=event.overlap, default=event)
        if main.overlap(event) > _SAME:  # a cut has the finer edges, as far as there is room
            segments.append(replace(main, start=max(main.start, low), stop=min(main.stop, high)))
        else:
            segments.append(replace(event, dominant=main.dominant))
    segments = sorted([*segments, *untouched], key=lambda each: each.start)
    return segments, nearest_members(preprocessor, likeness, recording, segments)[0]
