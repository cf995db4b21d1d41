"""Self-training: a first spotter guesses at the unmarked time, and the next one learns from that.

The guesses are whole segments that the clip recogniser has verified, so they carry more than the
frame scorer knew.
"""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.annotations import UNMARKED, UNSURE, Annotations, Mark
from kinewarp.core.frames import Frames
from kinewarp.decode.online_viterbi import OnlineViterbi
from kinewarp.learn.frame_scorer import Scene
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.spotting.scenes import SceneMaker
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.thresholds import USUAL_SENSITIVITY, known_threshold

_MOST_STEPS, _MOST_STEPS_EACH = 8000, 2500  # guessed at in all, and in one recording, to bound time
_GUESS_WEIGHT = 0.3  # against a marked step's 1, since many guesses are wrong
_LEAST_CONFIDENCE = 0.55  # of the threshold for ``unknown``; a weaker segment is background


def guessed_scenes(
    spotter: Spotter,
    maker: SceneMaker,
    recordings: Sequence[tuple[Frames, Scene]],
    recogniser: Recogniser,
) -> list[Scene]:
    """Scenes in which only the steps that were unmarked have a class."""
    threshold = _LEAST_CONFIDENCE * known_threshold(recogniser, USUAL_SENSITIVITY)
    guessed, room, hop = [], _MOST_STEPS, maker.grid.hop
    for frames, scene in recordings:
        is_open = scene.classes == UNMARKED
        is_open[_MOST_STEPS_EACH:] = False
        if room <= 0 or not is_open.any():
            continue
        scores = spotter.scorer(scene.features, 0, min(len(is_open), _MOST_STEPS_EACH))
        room -= len(scores)
        decoder = OnlineViterbi(spotter.chains)
        spans = decoder.advance(*spotter.chains.emissions(scores)) + decoder.finish()
        marks, stop = [], 0
        for span, confidence in spotter.verifier.rescored(spans, frames, 0, recogniser):
            if confidence >= threshold:
                start, stop = max(span.start * hop, stop), min(span.stop * hop, len(frames))
                marks.append(Mark(start, stop, spotter.actions[span.action]))
        found = Annotations(tuple(marks), len(frames))
        guess = maker.marked(scene.features, found, is_complete=True)
        classes = np.where(is_open, guess.classes, UNSURE)
        guessed.append(guess._replace(classes=classes, weight=_GUESS_WEIGHT))
    return guessed
