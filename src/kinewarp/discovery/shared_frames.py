"""The clean frames of a collection, in the channels and at the rate that its recordings share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.frames import Frames, none_missing
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.activity import working_rate
from kinewarp.discovery.sampling import Span, all_cuts, by_place, draw, fetch_recordings, middle_of
from kinewarp.preprocess.axes import AxisCorrection
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES, Preprocessor, fingerprint
from kinewarp.store.corpus import Corpus, Job
from kinewarp.store.cutting import CleanRuns, Cuts

_CUTS, _SECONDS = 32, 20  # how many cuts, and how much of each, show which channels are tracked


@dataclass(frozen=True)
class SharedFrames:
    """Gives the frames that were cut. Only a recording of another rig or rate is cleaned anew."""

    runs_of: CleanRuns
    preprocessor: Preprocessor
    rate: float
    axes: AxisCorrection | None = None
    """Turns ``clips`` upright, if the collection mixes up axes."""

    @classmethod
    def of(cls, cuts: Cuts) -> "SharedFrames":
        """For the channels that all rigs have, and the median rate."""
        recordings, spans = cuts.corpus.recordings, all_cuts(cuts)
        spans = draw(cuts, spans, [1 / _CUTS] * len(spans), seed=0)
        clips = fetch_recordings(cuts, "Matching", [middle_of(cuts, s, _SECONDS) for s in spans])
        rate = working_rate(float(np.median([recordings[i].rate for i in cuts.originals])))
        return cls(cuts.runs_of, Preprocessor.for_channels(clips), rate)

    @property
    def key(self) -> object:
        """All that the frames depend on, for a cache."""
        template, axes = self.preprocessor.template, self.axes and fingerprint(self.axes.postures)
        return template.layout.channels, fingerprint(template.samples), self.rate, axes

    def runs(self, recording: Recording) -> list[Frames]:
        """A recording's unbroken runs."""
        layout = self.preprocessor.layout
        if (recording.layout.keys, working_rate(recording.rate)) == (layout.keys, self.rate):
            return [replace(run, layout=layout) for run in self.runs_of(recording)]
        return self.preprocessor.runs(recording, self.rate, horizon=np.inf)

    def clips(self, recording: Recording, spans: Sequence[Segment]) -> list[Frames]:
        """A clip for each span, with long losses closed up."""
        parts, edges = [list[Frames]() for _ in spans], [(s.start, s.stop) for s in spans]
        for run in self.runs(recording):
            starts, stops = run.rows_at(edges).T
            for place in np.flatnonzero(stops - starts >= FEWEST_FRAMES):
                parts[place].append(run[starts[place] : stops[place]])
        clips = [  # a span that is too brief for the shared rate keeps its own frames
            Frames.join(some or self.preprocessor.clips([recording[span]]))
            for span, some in zip(spans, parts, strict=True)
        ]
        return self.axes.corrected(clips, [recording] * len(clips)) if self.axes else clips

    def fetch(self, corpus: Corpus, stage: str, spans: Sequence[Span]) -> list[Frames]:
        """Bring the ``clips`` of some spans into memory."""
        layout, clips = self.preprocessor.layout, {}
        job = Job(stage, self._packed, self.key)
        for place, (values, missing, edges, lengths) in corpus.map_selected(job, by_place(spans)):
            stops = np.cumsum(lengths)
            missing = none_missing(values.shape) if missing is None else missing
            arrays = np.split(values, stops), np.split(missing, stops)
            parts = zip(*arrays, np.split(edges, np.cumsum(lengths + 1)), strict=True)
            clips[place] = iter([Frames(v, m, self.rate, layout, e) for v, m, e in parts])
        return [next(clips[place]) for place, _ in spans]

    def _packed(self, recording: Recording, spans: list[Segment]) -> tuple[Array | None, ...]:
        """Copies end to end, which a cache can keep and which hold no whole run in memory."""
        clips = self.clips(recording, spans)
        arrays = zip(*((clip.values, clip.missing, clip.edges) for clip in clips), strict=True)
        values, missing, edges = map(np.concatenate, arrays)
        return values, missing if missing.any() else None, edges, np.array(list(map(len, clips)))
