"""The classifiers of clips that are compared, and the input that each one takes."""

import numpy as np

import kinewarp as kw
from kinewarp.features.body import split_root
from kinewarp.features.resampling import resample
from kinewarp.preprocess.preprocessor import Preprocessor

OURS, MINIROCKET, HYDRA, DTW, PAPER = (
    *("Kinewarp", "MiniRocket", "MultiRocket-Hydra", "DTW", "Paper's RTW"),
)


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
    """A method's classifier, with its own defaults."""
    if method in (MINIROCKET, HYDRA):
        from aeon.classification import convolution_based as aeon

        kinds = {MINIROCKET: aeon.MiniRocketClassifier, HYDRA: aeon.MultiRocketHydraClassifier}
        return kinds[method](n_jobs=1, random_state=0)
    return {OURS: kw.MotionClassifier, PAPER: kw.RTWClassifier, DTW: NearestByDTW}[method]()


def prepared(method, episode):
    """The episode with its clips as the method takes them. Preparing them is never timed.

    Kinewarp's methods take raw clips. The peers get gaps bridged and skeletons normalised, and the
    ROCKET family gets clips stretched to the median length.
    """
    if method in (OURS, PAPER):
        return episode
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
    return episode._replace(clips=clips[:count], test=clips[count:])
