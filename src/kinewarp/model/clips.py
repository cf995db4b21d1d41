"""Cutting clips out of recordings."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.matching import take_channels
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.preprocess.filling import bridge
from kinewarp.preprocess.gaps import may_have_gaps


def conform(recording: Recording, layout: Layout) -> Recording:
    """The recording with just the channels of ``layout``, in its order, spelling and units."""
    if recording.channels == layout.channels:
        return recording
    values = take_channels(recording.values, recording.layout, layout, recording.name)
    return recording.replace(values=values[:, np.argsort(layout.order)], channels=layout.channels)


def cut(recording: Recording, segments: Sequence[Segment]) -> list[Recording]:
    """A clip for each segment. Gaps are bridged first, from frames that the clips may not hold."""
    layout = recording.layout
    values = layout.arrange(recording.values)
    if segments and may_have_gaps(values, layout):
        recording = recording.replace(values=bridge(values, layout)[:, np.argsort(layout.order)])
    return [recording[segment] for segment in segments]
