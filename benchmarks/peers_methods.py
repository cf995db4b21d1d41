"""Kinewarp and its peers behind one interface, and the data that they are compared on.

As a script, it is the fresh process of a peer: python peers_methods.py MODEL.pickle CLIP.csv
"""

import pickle
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SETS = (
    *("precog", "utkinect", "msr_action3d", "NATOPS", "UWaveGestureLibrary", "Libras", "ERing"),
    *("Epilepsy", "RacketSports", "ArticularyWordRecognition", "Handwriting", "JapaneseVowels"),
)
OURS, MINIROCKET, HYDRA, DTW, PAPER = METHODS = (
    *("Kinewarp", "MiniRocket", "MultiRocket-Hydra", "DTW", "Paper's RTW"),
)


@dataclass
class Episode:
    shots: int
    clips: list
    labels: np.ndarray
    test: list
    truth: np.ndarray


def clips_of(data, name):
    """A set's clips, and the other arrays of its file."""
    import kinewarp as kw

    path = Path(data, "clips", f"{name}.npz")
    with np.load(path) as arrays:
        return kw.read_all(path).recordings, {k: arrays[k] for k in arrays if k != "frames"}


def episode_of(clips, labels, is_training, is_test, shots=0):
    training, test = ([clips[i] for i in np.flatnonzero(rows)] for rows in (is_training, is_test))
    return Episode(shots, training, labels[is_training], test, labels[is_test])


def episodes(data, name):
    """The pinned episodes."""
    clips, arrays = clips_of(data, name)
    return [
        episode_of(clips, arrays["labels"], roles == 1, roles == 2, shots)
        for shots, roles in zip(arrays["episode_shots"], arrays["episode_roles"], strict=True)
    ]


class NearestByDTW:
    """1-NN through dtaidistance's C routine for a block of the distance matrix."""

    def fit(self, clips, labels):
        self.clips, self.labels = clips, labels
        return self

    def predict(self, clips):
        from dtaidistance.dtw_ndim import distance_matrix_fast

        known, everything = len(self.clips), [*self.clips, *clips]
        block = (0, known), (known, len(everything))
        distances = distance_matrix_fast(everything, block=block, compact=True, parallel=False)
        return self.labels[np.reshape(distances, (known, -1)).argmin(axis=0)]


def estimator(method):
    import kinewarp as kw

    if method in (MINIROCKET, HYDRA):
        from aeon.classification import convolution_based as aeon

        kind = (
            aeon.MiniRocketClassifier if method == MINIROCKET else aeon.MultiRocketHydraClassifier
        )
        return kind(n_jobs=1, random_state=0)
    return (
        NearestByDTW()
        if method == DTW
        else (kw.RTWClassifier, kw.MotionClassifier)[method == OURS]()
    )


def inputs(method, episode):
    """The training and test clips as the method takes them. Making them is never timed.

    Kinewarp's methods take raw clips. The peers get gaps bridged and skeletons normalised, and the
    ROCKET family gets clips stretched to the median length.
    """
    from kinewarp.features.body import split_root
    from kinewarp.features.resampling import resample
    from kinewarp.preprocess.preprocessor import Preprocessor

    if method in (OURS, PAPER):
        return episode.clips, episode.test
    preprocessor, count = Preprocessor.fit(episode.clips), len(episode.clips)
    clips = preprocessor(episode.clips + episode.test)
    if preprocessor.layout.joints:
        clips = [
            np.concatenate(split_root(clip[None], preprocessor.layout), axis=2)[0] for clip in clips
        ]
    if method == DTW:
        clips = [np.ascontiguousarray(clip, float) for clip in clips]
    else:
        length = int(np.median([len(clip) for clip in episode.clips]))
        clips = np.ascontiguousarray(resample(clips, length).mT)
    return clips[:count], clips[count:]


if __name__ == "__main__":
    model = pickle.loads(Path(sys.argv[1]).read_bytes())
    clip = np.loadtxt(sys.argv[2], delimiter=",")
    print(model.predict([clip] if hasattr(model, "clips") else clip[None])[0])
