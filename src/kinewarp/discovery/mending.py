"""Mending the cuts between single actions, with what a discovery's own model spots."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from functools import partial

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.discovery.labelling import Labelled
from kinewarp.model.model import Model
from kinewarp.store.cache import digest
from kinewarp.store.corpus import Corpus, Job

_SAME = 0.75  # the intersection over union from which an event confirms a cut
_MOST_SECONDS = 1800  # of recordings; beyond that, spotting would cost more than all the rest


def mend_all(corpus: Corpus, model: Model, labelled: list[Labelled]) -> list[Labelled]:
    """In a small collection, spot the groups' actions: that finds missed, merged and split ones."""
    if sum(len(each) / each.rate for each in corpus.recordings) > _MOST_SECONDS:
        return labelled
    model.fit_spotter()  # once for all workers
    job = Job("Mending", partial(_events, model), corpus.cache and digest(model.to_bytes()))
    wanted = [place for place, each in enumerate(labelled) if each.segments]
    mended = list(labelled)
    for place, events in corpus.map_selected(job, dict.fromkeys(wanted)):
        mended[place] = _mended(labelled[place], events)
    labels = {segment.label for each in mended for segment in each.segments}
    # A group that the model never spots would be lost, and its label would then name nothing.
    return mended if len(labels) == len(model.labels) else labelled


def _events(model: Model, recording: Recording, _: None) -> list[Segment]:
    return model.spot(recording.replace(fps=recording.rate))


def _mended(labelled: Labelled, events: list[Segment]) -> Labelled:
    """The events, with the edges of the cuts that they confirm, and the cuts that none touches."""
    cuts = labelled.segments
    starts, stops = [each.start for each in cuts], [each.stop for each in cuts]
    segments, untouched = list[Segment](), set(cuts)
    for event, after in zip(events, [*events[1:], None], strict=False):
        touched = cuts[bisect_right(stops, event.start) : bisect_left(starts, event.stop)]
        untouched -= set(touched)
        main = max(touched, key=event.overlap, default=event)
        if main.overlap(event) > _SAME:  # a cut has the finer edges, as far as there is room
            start = max(main.start, segments[-1].stop if segments else 0)
            stop = min(main.stop, after.start) if after else main.stop
            segments.append(replace(main, start=start, stop=stop, label=event.label))
        else:
            segments.append(replace(event, dominant=main.dominant))
    segments = sorted([*segments, *untouched], key=lambda each: each.start)
    middles = [(each.start + each.stop) / 2 for each in segments]
    rows = np.searchsorted(np.add(stops[:-1], starts[1:]) / 2, middles)
    return labelled._replace(segments=segments, nearest=labelled.nearest[rows])
