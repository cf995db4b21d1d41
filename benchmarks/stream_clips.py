"""Few-shot episodes of clips cut from the continuous recordings, with people kept apart."""

import numpy as np
from streams import load_streams

ACTIVITY_SETS = ("ulift", "swim", "cow_collar", "barbell", "tug")
MIDDLE_SECONDS = 6
MOST_TESTED = 300


def middle_clips(data, name):
    """The middle 6 s of each segment (all of a shorter one), with its label and its person."""
    clips, labels, people = [], [], []
    for recording, segments in zip(*load_streams(data, name).whole, strict=True):
        frames = round(MIDDLE_SECONDS * recording.fps)
        for segment in segments:
            start = segment.start + max(len(segment) - frames, 0) // 2
            clip = recording[start : min(start + frames, segment.stop)]
            if np.isfinite(clip.values).any(axis=1).sum() >= 4:
                clips.append(clip)
                labels.append(segment.label)
                people.append(recording.subject or recording.name)
    return clips, np.array(labels), np.array(people)


def random_episode(labels, people, shots, seed):
    """Rows to train on, up to ``shots`` a label from half the people, and rows of the others."""
    random, distinct = np.random.default_rng(seed), np.unique(people)
    is_teacher = np.isin(people, random.permutation(distinct)[: (len(distinct) + 1) // 2])
    members = [np.flatnonzero(is_teacher & (labels == label)) for label in np.unique(labels)]
    training = np.concatenate([random.permutation(rows)[:shots] for rows in members])
    test = np.flatnonzero(~is_teacher & np.isin(labels, labels[training]))
    return training, np.sort(random.permutation(test)[:MOST_TESTED])
