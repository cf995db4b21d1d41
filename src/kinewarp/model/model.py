"""A model: the examples of some actions, and the recogniser and spotter fitted to them."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, KinewarpWarning, some_of
from kinewarp.core.layout import Layout, layout_of
from kinewarp.core.matching import shared_layout, warn_of_sharing
from kinewarp.core.recording import ASSUMED_FPS, Recording, as_recording, as_recordings
from kinewarp.core.segments import UNKNOWN, Label, Segment, is_nothing
from kinewarp.core.typing import Array, PathLike, Progress, no_progress
from kinewarp.io.output import write_file
from kinewarp.learn.default import Default
from kinewarp.learn.movement import Movement, MovingRule
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.axes import taught_in_one_stance
from kinewarp.model.clips import conform, cut
from kinewarp.model.examples import (
    Clips,
    Context,
    Labels,
    excerpts,
    kept,
    labelled,
    order_in,
    some_of_each,
    source_of,
    within_budget,
)
from kinewarp.model.methods import method_named
from kinewarp.model.model_file import Contents, pack, unpack
from kinewarp.model.rigs import check_shared_joints
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.stream import Stream
from kinewarp.model.spotting.teaching import teach_spotter
from kinewarp.model.thresholds import USUAL_SENSITIVITY, event_thresholds, known_threshold


class Model:
    """Recognises the actions that it was shown. Make one with ``train``, ``discover`` or ``load``.

    ``sensitivity`` runs from 0 to 1 wherever it is taken. A higher one answers ``unknown`` less
    often, and finds more events.

    Attributes:
        labels: The actions that it knows, sorted.
        examples: The clips that it learned from. They are saved with it.
        example_labels: The label of each example.
        method: How it recognises, with the options in use.
    """

    _contents: Contents

    def __init__(self, contents: Contents, context: Context = ()) -> None:
        self._adopt(contents, context)

    def __repr__(self) -> str:
        return f"Model(labels=[{some_of(self.labels)}], examples={len(self.examples)})"

    @property
    def layout(self) -> Layout:
        return self.recogniser.preprocessor.layout

    @property
    def channels(self) -> tuple[str, ...]:
        """The channels that it uses. New data may have them in any order or spelling."""
        return self.layout.channels

    def classify(self, clips: Clips, *, sensitivity: float = USUAL_SENSITIVITY) -> list[Label]:
        """The label of each clip, or ``unknown``."""
        return [label for label, _ in self._answers(as_recordings(clips), sensitivity)]

    def recognise(
        self,
        clips: Clips,
        *,
        sensitivity: float = USUAL_SENSITIVITY,
        progress: Progress = no_progress,
    ) -> list[Segment]:
        """For each clip, a segment that spans it, with its label or ``unknown``, and its score."""
        recordings = as_recordings(clips)
        answers = zip(recordings, self._answers(recordings, sensitivity, progress), strict=True)
        return [Segment(0, len(clip), *answer) for clip, answer in answers]

    def scores(self, clips: Clips) -> Array:
        """``(clips, labels)`` scores from 0 to 1. All are low for a clip unlike any example."""
        return self._scored(as_recordings(clips), no_progress)[1]

    def spot(
        self, recording: Recording | ArrayLike, *, sensitivity: float = USUAL_SENSITIVITY
    ) -> list[Segment]:
        """The taught actions in a recording: the events that ``stream`` gives for its frames."""
        recording = as_recording(recording)
        model = self._for_rig(recording.layout, recording.name)
        if not isinstance(self.method, Default):
            return model._cut_and_classified(recording)
        stream = model._stream(recording.layout, recording.fps, sensitivity, recording.name)
        if recording.fps is None:
            warnings.warn(
                f"No frame rate is known, so spotting works as at {stream.fps:g} fps. "
                "Give it as fps.",
                KinewarpWarning,
                stacklevel=2,
            )
        events = stream.push(recording.values, recording.times) + stream.flush()
        return [Segment(e.start_frame, e.stop_frame, e.label, e.score) for e in events]

    def stream(
        self,
        channels: Sequence[str] | None = None,
        fps: float | None = None,
        *,
        sensitivity: float = USUAL_SENSITIVITY,
    ) -> Stream:
        """Spot live: ``push`` frames as they come, and ``flush`` at the end. Both return events.

        The source's ``channels`` and ``fps`` are by default those of the examples.
        """
        given = self.layout if channels is None else layout_of(tuple(map(str, channels)))
        if fps is not None and not 0 < fps < np.inf:
            raise KinewarpError(f"The frame rate is {fps}. Give a number above zero.")
        return self._for_rig(given, "The stream")._stream(given, fps, sensitivity, "The stream")

    def add(self, clips: Clips, labels: Labels) -> Self:
        """Learn more examples, of old labels or new. It takes what ``train`` takes."""
        examples, names, context = labelled(clips, labels)
        examples = [self._adapted(example) for example in examples]
        self._refit(self.examples + examples, self.example_labels + names, context)
        return self

    def remove(self, label: Label | None = None, *, examples: Iterable[int] = ()) -> Self:
        """Forget a whole label, or the ``examples`` at some places in ``self.examples``."""
        places = range(len(self.examples))
        gone = set(examples)
        if not gone <= set(places):
            raise KinewarpError(f"The model's examples are numbered 0 to {places[-1]}.")
        if label is not None and label not in self.labels:
            raise KinewarpError(f"The model has no label {label!r}, only {some_of(self.labels)}.")
        rest = [i for i in places if i not in gone and self.example_labels[i] != label]
        if not rest:
            raise KinewarpError("That would leave the model with no examples. Train a new one.")
        self._refit(
            [self.examples[i] for i in rest],
            [self.example_labels[i] for i in rest],
            doubted={source_of(self.examples[i]) for i in gone},
        )
        return self

    def to_bytes(self) -> bytes:
        """What ``save`` writes."""
        if isinstance(self.method, Default) and not all(map(is_nothing, self.labels)):
            self._spotter()
        return pack(self._contents)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a .kw file. Only ``force`` replaces a file that Kinewarp did not write there."""
        write_file(path, self.to_bytes(), kind="model", force=force)

    def _answers(
        self, clips: Sequence[Recording], sensitivity: float, progress: Progress = no_progress
    ) -> list[tuple[Label, float]]:
        least = known_threshold(self.recogniser, sensitivity)
        decisions, scores = self._scored(clips, progress)
        best = decisions.argmax(axis=1)
        pairs = zip(best.tolist(), scores[np.arange(len(best)), best].tolist(), strict=True)
        return [(self.labels[row] if score >= least else UNKNOWN, score) for row, score in pairs]

    def _scored(self, clips: Sequence[Recording], progress: Progress) -> Array:
        places_of: dict[Model, list[int]] = defaultdict(list)
        for place, clip in enumerate(clips):
            places_of[self._for_rig(clip.layout, clip.name)].append(place)
        scores = np.zeros((2, len(clips), len(self.labels)), np.float32)
        for model, places in places_of.items():
            scores[:, places] = model._scorer([clips[place] for place in places], progress)
        return scores

    def _cut_and_classified(self, recording: Recording) -> list[Segment]:
        from kinewarp.decode.cutting import segment  # slow to import; the default needs none

        segments = segment(conform(recording, self.layout), method=self.method.cutting)
        return relabelled(segments, self.recognise(cut(recording, segments)))

    def _stream(self, given: Layout, fps: float | None, sensitivity: float, source: str) -> Stream:
        if not isinstance(self.method, Default):  # the papers' methods cannot score a stream
            twin = Model(replace(self._contents, method=Default(), recogniser=None))
            return twin._stream(given, fps, sensitivity, source)
        rates = [example.fps for example in self.examples if example.fps]
        # Where either side has no rate, a frame of one counts as a frame of the other.
        fps = (fps or float(np.median(rates))) if rates else ASSUMED_FPS
        parts = self._spotter(), self.recogniser, self.labels, self._contents.order
        demands = event_thresholds(self.recogniser, sensitivity, bool(self._contents.context))
        return Stream(*parts, given, fps, demands, source)

    def _spotter(self) -> Spotter:
        """Fitted on first use, since classifying needs none."""
        if (spotter := (contents := self._contents).spotter) is None:
            taught = self.examples, self.example_labels, self.labels, contents.context
            spotter = teach_spotter(*taught, self.recogniser, contents.seed)
            self._contents = replace(contents, spotter=spotter)
        return spotter

    def _for_rig(self, given: Layout, source: str) -> "Model":
        """This model or, for another rig, one fitted to the joints that both have."""
        shared = shared_layout(self.layout, given)
        if shared is self.layout:
            return self
        if shared not in self._by_rig:
            check_shared_joints(self.examples, self.example_labels, shared, source)
            warn_of_sharing(f"{source} and the model have different rigs", shared)
            examples, context = (
                [conform(each, shared) for each in some]
                for some in (self.examples, self._contents.context)
            )
            contents = replace(self._contents, examples=examples, context=context, recogniser=None)
            self._by_rig[shared] = Model(contents)
        return self._by_rig[shared]

    def _adapted(self, example: Recording) -> Recording:
        """A new example in this model's channels and, if it is of another rig, in its axes."""
        if example.layout.keys == self.layout.keys or not example.joints:
            return conform(example, self.layout)
        return kept([example], self.recogniser.preprocessor)[0]

    def _refit(
        self,
        examples: list[Recording],
        labels: list[Label],
        context: Context = (),
        doubted: Iterable[str] = (),
    ) -> None:
        """``doubted`` names the recordings whose marks are no longer to be learned from."""
        trusted = [each for each in self._contents.context if source_of(each) not in doubted]
        changes: dict[str, Any] = {"examples": examples, "labels": labels, "context": trusted}
        self._adopt(replace(self._contents, recogniser=None, **changes), context)

    def _adopt(self, contents: Contents, context: Context) -> None:
        """Fit unless already fitted. Nothing changes if that fails."""
        distinct = sorted(set(contents.labels), key=lambda label: (isinstance(label, str), label))
        if (recogniser := contents.recogniser) is None:
            places = {label: place for place, label in enumerate(distinct)}
            classes = np.array([places[label] for label in contents.labels])
            recogniser = Recogniser.fit(contents.examples, classes, contents.method, contents.seed)
            contents = replace(
                contents,
                examples=kept(contents.examples, recogniser.preprocessor),
                context=within_budget(
                    contents.context + excerpts(context, recogniser.preprocessor)
                ),
                order=contents.order + order_in(context),
                method=recogniser.method,
                recogniser=recogniser,
                spotter=None,
            )
        self.labels, self.examples, self.example_labels = (
            distinct,
            contents.examples,
            contents.labels,
        )
        self.recogniser, self.method, self._contents = recogniser, recogniser.method, contents
        self._by_rig: dict[Layout, Model] = {}
        self._scorer = _wary_of_stillness(
            recogniser, some_of_each(self.examples, contents.labels), distinct
        )


def _wary_of_stillness(
    recogniser: Recogniser, members: dict[Label, list[Recording]], labels: list[Label]
) -> Recogniser:
    if not isinstance(recogniser.method, Default):
        return recogniser
    layout = recogniser.preprocessor.layout
    clips = [layout.arrange(each.values) for label in labels for each in members[label]]
    classes = np.repeat(np.arange(len(labels)), [len(members[label]) for label in labels])
    return replace(
        recogniser, rule=MovingRule(recogniser.rule, Movement.fit(clips, classes, layout))
    )


def train(
    clips: Clips,
    labels: Labels,
    *,
    context: Context = (),
    method: str = "default",
    seed: int = 0,
    **options: Any,
) -> Model:
    """Learn from clips with a label each, or from recordings with a list of segments each.

    Recordings also teach what lies between the actions, and the order of the actions. Clips
    labelled ``nothing`` show more of what to stay silent for.

    Args:
        context: Pairs of a recording and its segments that teach only those two things.
        method: The default, or a paper's: see ``docs/papers.md`` for the names and ``options``.

    >>> time = np.linspace(0, 1, 40)
    >>> train([time, 1 - time], ["rise", "fall"]).classify([time[::3] ** 1.3])
    ['rise']
    """
    examples, names, sources = labelled(clips, labels)
    context = [*sources, *context]
    examples = taught_in_one_stance(examples, context)
    return Model(Contents(examples, names, method_named(method, options), seed), context)


def load(path: PathLike) -> Model:
    """Open a .kw file."""
    return Model(unpack(path))


def relabelled(segments: Sequence[Segment], answers: Sequence[Segment]) -> list[Segment]:
    """Segments with the labels and scores that their clips got."""
    pairs = zip(segments, answers, strict=True)
    return [replace(segment, label=answer.label, score=answer.score) for segment, answer in pairs]
