"""A model: its training data, and the recogniser and spotter fitted to that."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout, layout_of
from kinewarp.core.matching import conform, shared_layout, warn_of_sharing
from kinewarp.core.recording import ASSUMED_FPS, Recording, as_recording, as_recordings
from kinewarp.core.scores import Scores
from kinewarp.core.segments import UNKNOWN, Label, Segment
from kinewarp.core.typing import Array, PathLike, Progress, no_progress
from kinewarp.io.output import write_file
from kinewarp.learn.recogniser import Batch, Recogniser
from kinewarp.model.gathering import Fetcher, gather, usual_fps
from kinewarp.model.marking import Clips, Context, Labels, Marked, marked_recordings
from kinewarp.model.methods import method_named, name_of
from kinewarp.model.mirroring import with_mirror_images, with_other_hands_paths
from kinewarp.model.model_file import Contents, Settings, pack, unpack
from kinewarp.model.rigs import on_shared_joints
from kinewarp.model.spotting.fitting import fit_spotter
from kinewarp.model.spotting.order import Order
from kinewarp.model.spotting.run import Run
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.stream import Stream
from kinewarp.model.thresholds import USUAL_SENSITIVITY, known_threshold
from kinewarp.model.training_data import Excerpt, canonical, examples_in, preprocessor_for, without
from kinewarp.preprocess.hands import HandCorrection


class Model:
    """Recognises the actions that it was shown. Make one with ``train``, ``discover`` or ``load``.

    ``sensitivity`` runs from 0 to 1 wherever it is taken. A higher one answers ``unknown`` less
    often, and finds more events.

    Attributes:
        labels: The actions that it knows, sorted.
        examples: The clips that it learned from, cleaned. They are saved with it.
        example_labels: The label of each example.
        method: How it recognises, with the options in use.
    """

    def __init__(
        self,
        training: list[Excerpt],
        settings: Settings,
        recogniser: Recogniser,
        spotter: Spotter | None = None,
    ) -> None:
        self.training, self.settings = training, settings
        self.recogniser, self.spotter, self.method = recogniser, spotter, settings.method
        self.example_labels = [example.label for example in examples_in(training)]
        self.labels = _distinct(self.example_labels)
        self._by_rig: dict[Layout, Model] = {}

    @classmethod
    def fit(cls, training: list[Excerpt], settings: Settings) -> "Model":
        """Fit the clip recogniser to clean training data. ``fit_spotter`` does the rest."""
        examples = examples_in(with_mirror_images(training) if settings.mirror else training)
        places = {label: i for i, label in enumerate(_distinct(each.label for each in examples))}
        classes = np.array([places[each.label] for each in examples])
        clips, preprocessor = [each.frames for each in examples], preprocessor_for(training)
        recogniser = Recogniser.fit_frames(
            preprocessor, clips, classes, settings.method, settings.seed
        )
        return cls(training, replace(settings, method=recogniser.method), recogniser)

    def fit_spotter(self) -> Self:
        """Fit what ``spot`` and ``stream`` need, unless that is done. They call it themselves.

        It takes a second or two, which a model that only classifies is spared. Call it before
        ``save``, and the saved model starts spotting at once.
        """
        if self.spotter is None and self.method.labels_frames:
            training = with_mirror_images(self.training) if self.settings.mirror else self.training
            self.spotter = fit_spotter(training, self.labels, self.recogniser, self.settings.seed)
        return self

    def __repr__(self) -> str:
        return f"Model(labels=[{some_of(self.labels)}], examples={len(self.example_labels)})"

    @cached_property
    def examples(self) -> list[Recording]:
        """The clips that it learned from."""
        return [
            frames.to_recording(self.settings.fps, f"{label}_{number}")
            for number, (frames, label, _) in enumerate(examples_in(self.training))
        ]

    @property
    def has_context(self) -> bool:
        """Whether it learned from marked recordings, and not only from isolated clips."""
        return not all(annotations.is_clip for _, annotations in self.training)

    @property
    def layout(self) -> Layout:
        """The meaning of its channels."""
        return self.recogniser.preprocessor.layout

    @property
    def channels(self) -> tuple[str, ...]:
        """The channels that it uses. New data may have them in any order or spelling."""
        return self.layout.channels

    def classify(self, clips: Clips, *, sensitivity: float = USUAL_SENSITIVITY) -> list[Label]:
        """The label of each clip, or ``unknown``."""
        return [label for label, *_ in self._answers(self._scored(clips), sensitivity)]

    def recognise(
        self,
        clips: Clips,
        *,
        sensitivity: float = USUAL_SENSITIVITY,
        progress: Progress = no_progress,
    ) -> list[Segment]:
        """For each clip, a segment that spans it, with its label or ``unknown``, and its score.

        Beside ``unknown``, the segment's ``best_guess`` is the label that came nearest.
        """
        recordings = as_recordings(clips)
        return self._segments(recordings, self._scored(recordings, progress), sensitivity)

    def scores(self, clips: Clips) -> Array:
        """``(clips, labels)`` scores from 0 to 1. All are low for a clip unlike any example."""
        return self._scored(clips)[1]

    def spot(
        self, recording: Recording | ArrayLike, *, sensitivity: float = USUAL_SENSITIVITY
    ) -> list[Segment]:
        """The taught actions in a recording: the events that ``stream`` gives for its frames."""
        recording = as_recording(recording)
        if self.method.labels_frames:
            return self.spot_with_scores(recording, sensitivity=sensitivity)[0]
        return self._for_rig(recording.layout, recording.name)._cut_and_classified(recording)

    def spot_with_scores(
        self, recording: Recording | ArrayLike, *, sensitivity: float = USUAL_SENSITIVITY
    ) -> tuple[list[Segment], Scores]:
        """What ``spot`` gives, and each label's probability at each step of the recording."""
        recording = as_recording(recording)
        model = self._for_rig(recording.layout, recording.name)
        stream = model._stream(recording.layout, recording.fps, sensitivity, recording.name)
        if recording.fps is None:
            warn(
                f"No frame rate is known, so spotting works as at {stream.fps:g} fps. "
                "Give it as fps."
            )
        events, scores = stream.whole(recording.values, recording.times)
        segments = [Segment(e.start_frame, e.stop_frame, e.label, e.score) for e in events]
        assert model.spotter is not None
        return model.spotter.with_repetitions(segments, recording), scores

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
        marked = marked_recordings(clips, labels, known=self.labels)
        training = gather(marked, self.settings.fps, self.training)
        return self._refit(training)

    def remove(self, label: Label | None = None, *, examples: Iterable[int] = ()) -> Self:
        """Forget a whole label, or the ``examples`` at some places in ``self.examples``.

        Their frames are erased from the model.
        """
        places = range(len(self.example_labels))
        gone = set(examples)
        if not gone <= set(places):
            raise KinewarpError(f"The model's examples are numbered 0 to {places[-1]}.")
        if label is not None and label not in self.labels:
            raise KinewarpError(f"The model has no label {label!r}, only {some_of(self.labels)}.")
        if all(i in gone or self.example_labels[i] == label for i in places):
            raise KinewarpError("That would leave the model with no examples. Train a new one.")
        labels = {label} - {None}
        training = without(self.training, lambda m: m.example in gone or m.label in labels)
        return self._refit(canonical(training))

    def to_bytes(self) -> bytes:
        """What ``save`` writes."""
        return pack(Contents(self.training, self.settings, self.recogniser, self.spotter))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a .kw file. Only ``force`` replaces a file that Kinewarp did not write there."""
        write_file(path, self.to_bytes(), kind="model", force=force)

    def _segments(self, clips: Sequence[Sized], scored: Array, sensitivity: float) -> list[Segment]:
        answers = zip(clips, self._answers(scored, sensitivity), strict=True)
        return [
            Segment(0, len(clip), label, score, best_guess=guess if label == UNKNOWN else None)
            for clip, (label, score, guess) in answers
        ]

    def _answers(self, scored: Array, sensitivity: float) -> list[tuple[Label, float, Label]]:
        """Each clip's label or ``unknown``, its score, and the best guess."""
        least, (decisions, scores) = known_threshold(self.recogniser, sensitivity), scored
        best = decisions.argmax(axis=1)
        guesses = [self.labels[place] for place in best.tolist()]
        pairs = zip(guesses, scores[np.arange(len(best)), best].tolist(), strict=True)
        return [(guess if score >= least else UNKNOWN, score, guess) for guess, score in pairs]

    def _scored(self, given: Clips, progress: Progress = no_progress) -> Array:
        """``(2, clips, labels)``: the recogniser's decisions and confidences."""
        clips, places_of = as_recordings(given), defaultdict[Model, list[int]](list)
        for place, clip in enumerate(clips):
            places_of[self._for_rig(clip.layout, clip.name)].append(place)
        scores = np.zeros((2, len(clips), len(self.labels)), np.float32)
        for model, places in places_of.items():
            some, preprocessor = [clips[place] for place in places], model.recogniser.preprocessor
            if any(isinstance(each, HandCorrection) for each in preprocessor.corrections):
                scores[:, places] = model._scored_frames(preprocessor.clips(some))
            else:
                scores[:, places] = model.recogniser(some, progress)
        return scores

    def _scored_frames(self, clips: Sequence[Frames]) -> Array:
        """As ``_scored``, for clean clips. Those of the other hand go to that hand's model."""
        scores = np.zeros((2, len(clips), len(self.labels)), np.float32)
        for side in {each.other_hand for each in clips}:
            places = [place for place, each in enumerate(clips) if each.other_hand == side]
            rule = (self._other_hand if side else self).recogniser.rule
            scores[:, places] = rule(Batch.of_frames([clips[place] for place in places]))
        return scores

    @cached_property
    def _other_hand(self) -> "Model":
        """A twin that also knows each path mirrored. The taught hand does better without that."""
        training = with_other_hands_paths(self.training)
        if self.settings.mirror or len(training) == len(self.training):
            return self
        return Model.fit(training, self.settings)

    def _labellers(self, other_hand: bool) -> tuple[Spotter, Recogniser]:
        model = (self._other_hand if other_hand else self).fit_spotter()
        assert model.spotter is not None
        return model.spotter, model.recogniser

    def _cut_and_classified(self, recording: Recording) -> list[Segment]:
        from kinewarp.decode.cutting import segment  # slow to import; the default needs none

        segments = segment(conform(recording, self.layout), method=self.method.cutting)
        return relabelled(segments, self.recognise([recording[each] for each in segments]))

    def _stream(self, given: Layout, fps: float | None, sensitivity: float, source: str) -> Stream:
        if not self.method.labels_frames:
            raise KinewarpError(
                f"A model of the method {name_of(self.method)!r} cuts a whole recording before it "
                "classifies, so it cannot stream. Use spot, or train with the default method."
            )
        # Where either side has no rate, a frame of one counts as a frame of the other.
        fps = (fps or self.settings.fps) if self.settings.fps else ASSUMED_FPS
        return Stream(self._labellers, self._order, given, fps, sensitivity, source)

    @cached_property
    def _order(self) -> Order:
        return Order.of(
            [mark.label for mark in marks if mark.label is not None and mark.is_action]
            for _, marks in self.training
        )

    def _for_rig(self, given: Layout, source: str) -> "Model":
        """This model or, for another rig, one fitted to the joints that both have."""
        shared = shared_layout(self.layout, given)
        if shared is self.layout:
            return self
        if shared not in self._by_rig:
            training = on_shared_joints(self.training, shared, source)
            warn_of_sharing(f"{source} and the model have different rigs", shared)
            self._by_rig[shared] = Model.fit(training, self.settings)
        return self._by_rig[shared]

    def _refit(self, training: list[Excerpt]) -> Self:
        """Become the model of other data. Nothing changes if fitting fails."""
        self.__dict__ = vars(Model.fit(training, self.settings))
        return self


def train(
    clips: Clips,
    labels: Labels,
    *,
    context: Context = (),
    unmarked: str = "auto",
    method: str = "default",
    seed: int = 0,
    mirror: bool = False,
    **options: Any,
) -> Model:
    """Learn from clips with a label each, or from recordings with a list of segments each.

    Recordings also teach what lies between the actions, and the order of the actions. Clips
    labelled ``nothing`` show more of what to stay silent for.

    Args:
        context: Pairs of a recording and its segments that teach only those two things.
        unmarked: What the time outside the segments is: ``background``, ``unknown``, or by
            default whichever the marks suggest.
        mirror: Whether either side of the body means the same action.
        method: The default, or a paper's: see ``docs/papers.md`` for the names and ``options``.

    >>> time = np.linspace(0, 1, 40)
    >>> train([time, 1 - time], ["rise", "fall"]).classify([time[::3] ** 1.3])
    ['rise']
    """
    marked = marked_recordings(clips, labels, context, unmarked)
    return train_marked(marked, method=method, seed=seed, mirror=mirror, **options)


def train_marked(
    marked: Sequence[Marked],
    fetch: Fetcher | None = None,
    *,
    method: str = "default",
    seed: int = 0,
    mirror: bool = False,
    **options: Any,
) -> Model:
    """``train`` for checked marks, on recordings that ``fetch`` may bring from their files."""
    settings = Settings(method_named(method, options), seed, usual_fps(marked), mirror)
    return Model.fit(gather(marked, settings.fps, fetch=fetch), settings)


def load(path: PathLike) -> Model:
    """Open a .kw file. One from an earlier release is fitted again from its training data."""
    contents = unpack(path)
    if contents.is_outdated:
        warn(
            f"{path}: was made by another release of Kinewarp and is fitted again, so its answers "
            "may change. Train or save it anew to keep the new fit."
        )
    if contents.recogniser is None:
        return Model.fit(contents.training, contents.settings)
    return Model(contents.training, contents.settings, contents.recogniser, contents.spotter)


def recognise_frames(model: Model, clips: Sequence[Frames], sensitivity: float) -> list[Segment]:
    """``Model.recognise`` for clips that are clean already, and in the model's channels."""
    for correction in model.recogniser.preprocessor.corrections:
        clips = correction.corrected(clips)
    return model._segments(clips, model._scored_frames(clips), sensitivity)


def spot_frames(model: Model, frames: Frames, sensitivity: float) -> list[Segment]:
    """``Model.spot`` for a run that is clean already, and in the model's channels and rate."""
    frames = model.recogniser.preprocessor.corrected_run(frames)
    spotter, recogniser = model._labellers(frames.other_hand)
    found, _ = Run(spotter, recogniser, sensitivity).push(frames, is_last=True)
    return [Segment(e.start, e.stop, spotter.actions[e.action], e.score) for e in found]


def _distinct(labels: Iterable[Label]) -> list[Label]:
    """Each label once, sorted, with numbers before text."""
    return sorted(set(labels), key=lambda label: (isinstance(label, str), label))


def relabelled(segments: Sequence[Segment], answers: Sequence[Segment]) -> list[Segment]:
    """Segments with the labels and scores that their clips got."""
    pairs = zip(segments, answers, strict=True)
    return [
        replace(segment, label=answer.label, score=answer.score, best_guess=answer.best_guess)
        for segment, answer in pairs
    ]
