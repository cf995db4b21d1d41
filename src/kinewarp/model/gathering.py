"""Marked recordings become training data: choose spans, clean each once and correct units."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import median_low
from typing import TypeAlias

import numpy as np

from kinewarp.core.annotations import Annotations, Mark
from kinewarp.core.errors import KinewarpError, counted, some_of, warn
from kinewarp.core.frames import Frames
from kinewarp.core.matching import commonest_layout
from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.core.segments import Segment
from kinewarp.core.vocabulary import is_body_part
from kinewarp.features.body import point_weights
from kinewarp.model.axes import sources_on_other_axes
from kinewarp.model.budget import MARGIN_SECONDS, MOST_POINTS, choose_spans
from kinewarp.model.marking import Marked
from kinewarp.model.training_data import (
    Excerpt,
    by_source,
    canonical,
    examples_in,
    numbered_after,
    preprocessor_for,
)
from kinewarp.preprocess.clips import JoinedClips
from kinewarp.preprocess.filling import bridge
from kinewarp.preprocess.preprocessor import Preprocessor

Fetcher: TypeAlias = Callable[[Mapping[int, Sequence[Segment]]], Mapping[int, Sequence[Recording]]]
"""Gives the clips of some spans, for some places among the marked recordings."""

_SAME_RATE = 0.02  # rates this near, such as 29.97 and 30, are not worth the blur of resampling


def usual_fps(marked: Iterable[Marked]) -> float | None:
    """The median of the rates that are known."""
    rates = [each.recording.fps for each in marked if each.recording.fps]
    return median_low(rates) if rates else None


def gather(
    marked: Sequence[Marked],
    fps: float | None,
    earlier: Sequence[Excerpt] = (),
    fetch: Fetcher | None = None,
) -> list[Excerpt]:
    """Training data at ``fps``, joined to a model's ``earlier`` data and in its channels.

    Args:
        fps: If None, a frame of any recording counts as a frame of every other.
        fetch: For recordings that are not in memory.
    """
    if all(mark.example is None for each in marked for mark in each.annotations):
        raise KinewarpError("No segment has a label, so there is nothing to learn. Label some.")
    rate, pieces = fps or ASSUMED_FPS, _pieces(marked, fps, fetch)
    if earlier:
        plain = Preprocessor(preprocessor_for(earlier).template)
        rig = plain.layout.keys
    else:
        plain = _thinned(Preprocessor.for_channels([piece.recording for piece in pieces]))
        rig = commonest_layout(piece.recording.layout for piece in pieces).keys
    excerpts = _one_piece_each(_cleaned(pieces, plain, rate))
    _report_lost(pieces, excerpts)
    excerpts, first = numbered_after(earlier, excerpts), len(by_source(earlier))
    recordings = {first + piece.annotations.source.number: piece.recording for piece in pieces}

    # The recordings of the commonest rig and up axis set the standard for units and axes.
    foreign = {number for number, each in recordings.items() if each.layout.keys != rig}
    usual = [e for e in [*earlier, *excerpts] if e.annotations.source.number not in foreign]
    foreign |= sources_on_other_axes(usual) & recordings.keys()
    usual = [each for each in usual if each.annotations.source.number not in foreign]
    if examples_in(usual):
        excerpts = _corrected(excerpts, preprocessor_for(usual), recordings, foreign)
    return canonical([*earlier, *excerpts])


def _pieces(marked: Sequence[Marked], usual: float | None, fetch: Fetcher | None) -> list[Marked]:
    """The spans that fit the budget, each in memory as a recording with a known rate."""
    rate = usual or ASSUMED_FPS
    spans = choose_spans(marked, rate)
    fetched = fetch(spans) if fetch else {}
    pieces = []
    for place, some in spans.items():
        whole, annotations = marked[place]
        fps = whole.fps if usual and whole.fps and abs(whole.fps / rate - 1) > _SAME_RATE else rate
        for index, span in enumerate(some):
            is_whole = len(span) == len(whole)
            clip = fetched[place][index] if fetch else whole if is_whole else whole[span]
            if (clip.fps, clip.name) != (fps, whole.name):
                clip = clip.replace(fps=fps, name=whole.name)
            inside = annotations[span.start : span.stop]
            # A bout that only reaches into a margin is no example.
            marks = [
                mark
                if len(mark) >= min(mark.length, 2 * MARGIN_SECONDS * fps)
                else replace(mark, example=None)
                for mark in inside
            ]
            pieces.append(Marked(clip, Annotations(tuple(marks), inside.length, inside.source)))
    return pieces


def _thinned(preprocessor: Preprocessor) -> Preprocessor:
    """Without those points of a dense part, such as a face mesh, that would get no weight."""
    template, layout = preprocessor.template, preprocessor.layout
    dropped = np.zeros(len(layout.order), bool)
    for body in layout.bodies:
        if len(joints := body.layout.joints) > MOST_POINTS and layout.named:
            poses = bridge(template.samples[:, body.columns], body.layout)
            weights = point_weights(poses.reshape(len(poses), len(joints), -1))
            is_spare = (weights == 0) & ~np.array([is_body_part(joint) for joint in joints])
            dropped[body.columns] = is_spare.repeat(layout.dimensions)
    return Preprocessor(template.without(dropped))


def _cleaned(pieces: Sequence[Marked], preprocessor: Preprocessor, rate: float) -> list[Excerpt]:
    """Clips are cleaned as ``classify`` cleans them, and longer recordings as ``spot`` does."""
    clips = [piece for piece in pieces if piece.annotations.is_clip]
    cleaned = preprocessor.clips([clip.recording for clip in clips], rate) if clips else []
    excerpts = [
        Excerpt(frames, _on_rows(clip.annotations, frames))
        for clip, frames in zip(clips, cleaned, strict=True)
    ]
    for recording, annotations in pieces:
        if not annotations.is_clip:
            runs = preprocessor.runs(recording, rate)
            excerpts += [Excerpt(run, _on_rows(annotations, run)) for run in runs]
    return excerpts


def _on_rows(annotations: Annotations, frames: Frames) -> Annotations:
    """The marks that touch ``frames``, counted in its rows. Each gets at least one row."""
    first, last = int(frames.edges[0]), int(frames.edges[-1])
    if annotations.is_clip and not (mark := annotations.marks[0]).before + mark.after:
        whole = Mark(0, len(frames), mark.label, example=mark.example)
        return Annotations((whole,), len(frames), annotations.source)
    inside, scale = annotations[first:last], len(frames) / max(last - first, 1)
    rows = frames.rows_at(first + np.array([(m.start, m.stop) for m in inside]).reshape(-1, 2))
    marks: list[Mark] = []
    for mark, (start, stop) in zip(inside, rows.tolist(), strict=True):
        start = max(min(start, len(frames) - 1), marks[-1].stop if marks else 0)
        if start < len(frames):
            cut_off = round(mark.before * scale), round(mark.after * scale)
            marks.append(Mark(start, max(stop, start + 1), mark.label, *cut_off, mark.example))
    return Annotations(tuple(marks), len(frames), annotations.source)


def _one_piece_each(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Of a mark that was cut in pieces, only the longest piece with any data is the example."""
    longest: dict[int | None, Mark] = {}
    for frames, annotations in excerpts:
        for mark in annotations:
            is_longer = len(mark) > len(longest.get(mark.example, ()))
            if is_longer and not frames.missing[mark.start : mark.stop].all():
                longest[mark.example] = mark
    result = []
    for frames, annotations in excerpts:
        marks = [
            m if longest.get(m.example) is m else replace(m, example=None) for m in annotations
        ]
        result.append(Excerpt(frames, Annotations(tuple(marks), len(frames), annotations.source)))
    return result


def _report_lost(pieces: Sequence[Marked], excerpts: Sequence[Excerpt]) -> None:
    kept = {mark.example for each in excerpts for mark in each.annotations} | {None}
    lost = {
        mark.example: f"{mark.label!r} in {recording.name}"
        for recording, annotations in pieces
        for mark in annotations
        if mark.example not in kept
    }
    if kept == {None}:
        raise KinewarpError(
            f"There is no data in any marked segment: {some_of(lost.values(), 3)}. "
            "Check that the labels belong to these recordings."
        )
    if lost:
        warn(f"Left out {counted(len(lost), 'segment')} with no data: {some_of(lost.values(), 3)}.")


def _corrected(
    excerpts: Sequence[Excerpt],
    standard: Preprocessor,
    recordings: Mapping[int, Recording],
    foreign: set[int],
) -> list[Excerpt]:
    """Each recording in the standard's units and axes, as most of its examples suggest."""
    excerpts = list(excerpts)
    for correction in (each for each in standard.corrections if each.corrects_examples):
        examples, noted = examples_in(excerpts), set[str]()
        are_foreign = [each.source in foreign for each in examples]
        choices = correction.choose(JoinedClips.of([each.frames for each in examples]), are_foreign)
        votes = Counter(zip((each.source for each in examples), choices.tolist(), strict=True))
        chosen = dict(sorted(votes, key=lambda vote: (votes[vote], -vote[1])))
        for place, (frames, annotations) in enumerate(excerpts):
            if choice := chosen.get(number := annotations.source.number):
                values = correction.undo(frames.values, choice, recordings[number].name, noted)
                excerpts[place] = Excerpt(frames.with_values(values), annotations)
    return excerpts
