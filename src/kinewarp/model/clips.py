"""Cutting clips out of recordings."""

import warnings
from collections.abc import Sequence

import numpy as np

from kinewarp.core.errors import KinewarpError, KinewarpWarning, counted, some_of
from kinewarp.core.layout import Layout
from kinewarp.core.matching import take_channels
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label, Segment
from kinewarp.preprocess.filling import bridge
from kinewarp.preprocess.gaps import gaps_of, lost_frames, may_have_gaps
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES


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


def labelled_clips(
    recordings: Sequence[Recording], segments_of_each: Sequence[Sequence[Segment]]
) -> tuple[list[Recording], list[Label], list[int]]:
    """The clips of labelled segments, their labels, and the recording that each came from."""
    if len(recordings) != len(segments_of_each):
        raise KinewarpError(
            f"Got {counted(len(recordings), 'recording')} and "
            f"{counted(len(segments_of_each), 'list')} of segments. Give one list a recording."
        )
    clips, labels, sources, left_out = [], [], [], []
    for index, (recording, segments) in enumerate(zip(recordings, segments_of_each, strict=True)):
        seen = ~lost_frames(gaps_of(recording))
        for segment, clip in zip(segments, cut(recording, segments), strict=True):
            if segment.label is None or seen[segment.start : segment.stop].sum() < FEWEST_FRAMES:
                left_out.append(clip.name)
            else:
                clips.append(clip)
                labels.append(segment.label)
                sources.append(index)
    if left_out:
        warnings.warn(
            f"Left out {counted(len(left_out), 'segment')} with no label or under two frames of "
            f"data: {some_of(left_out, 3)}.",
            KinewarpWarning,
            stacklevel=4,
        )
    return clips, labels, sources
