"""The options that every reader takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from kinewarp.core.recording import Recording
from kinewarp.core.roles import label_text


@dataclass(frozen=True)
class ReadOptions:
    """The options of ``read`` and ``read_all``.

    Attributes:
        fps: The frame rate. It overrides the file's own rate and timestamps.
        channels: The channels or joints to keep; ``*`` and ``?`` are wildcards.
        pixels: The features of video and pictures.
        rig: The skeleton of a table that has no header, such as ``kinect_v1``.
        body: The one person or animal to keep, by name or by number from 1. By default every
            named, lasting individual is kept; ``all`` keeps those seen only briefly too.
        pose: ``body`` or ``hands``, to turn video into landmarks.
        confidence: The confidence, from 0 to 1, below which a tracked point is a gap. By default
            it is the tracker's own cut-off.
        label_column: A table's column of labels, by name or by number from 1.
        time_column: A table's column of times, by name or number, with its unit after a colon
            where the file does not state it: ``time:ms``.
        subject_column: A table's column that says who moves, by name or number.
        background: The label, or labels, that mean no action, such as ``0``.
        keep: Columns of a table that are channels even where they look like flags or codes.
            Commands that use a model give its channels.
    """

    fps: float | None = None
    channels: Sequence[str] | None = None
    pixels: str | None = None
    rig: str | None = None
    body: str | None = None
    pose: str | None = None
    confidence: float | None = None
    label_column: str | int | None = None
    time_column: str | int | None = None
    subject_column: str | int | None = None
    background: str | int | Sequence[str | int] | None = None
    keep: Sequence[str] | None = None

    @property
    def named_channels(self) -> frozenset[str]:
        """The lower-case names of the columns that are never set aside."""
        return frozenset(name.lower() for name in (*(self.channels or ()), *(self.keep or ())))

    def is_background(self, label: object) -> bool:
        """Whether ``background`` names a label, in any letter case and with 0.0 as 0."""
        given = [self.background] if isinstance(self.background, str | int) else self.background
        return label_text(label).casefold() in {label_text(each).casefold() for each in given or ()}


def with_choices(recording: Recording, read_options: ReadOptions) -> Recording:
    """A recording with only the channels asked for, and without the labels of the background."""
    if read_options.channels:
        recording = recording.select(read_options.channels)
    if read_options.background is not None:
        marks = recording.annotations
        blank = set(filter(read_options.is_background, {each.label for each in marks}))
        recording = recording.replace(annotations=[s for s in marks if s.label not in blank])
    return recording
