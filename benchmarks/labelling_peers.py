"""Peers at labelling frames: a forest, and a small temporal convolutional network.

Each has ``fit(recordings, segments, complete=True)`` and ``spot(recording)``. Without ``complete``,
unmarked time is ignored, and only segments labelled ``nothing`` teach the background. Both get
Kinewarp's own frame signals and a Viterbi decoder, so only features and learner differ.
"""

from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter1d
from sklearn.ensemble import ExtraTreesClassifier

from kinewarp import Segment
from kinewarp.core.segments import NOTHING
from kinewarp.decode.viterbi import viterbi
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.features.signals import Signals
from kinewarp.features.window_statistics import RunningSums

STEPS_A_SECOND = 10
UNMARKED = -1


class Decoder:
    """Viterbi. A change costs by the two labels' usual lengths, and more where it is rare."""

    COSTS = (0.12, 0.04, 0.3)  # for each step of usual length
    BOOSTS = (1, 1.6, 2.6)  # the most that a rare label's probability is multiplied by

    def __init__(self, targets, labels):
        lengths, changes = [[] for _ in labels], np.ones((len(labels),) * 2)
        for path in targets:
            before = UNMARKED
            for start, stop, label in runs(path):
                if label != UNMARKED:
                    lengths[label].append(stop - start)
                    changes[before, label] += before != UNMARKED
                before = label
        usual, totals = (np.array(list(map(measure, lengths))) for measure in (np.median, sum))
        self.lengths, self.rarity = np.sqrt(np.outer(usual, usual)), totals.max() / totals
        self.surprise = 0.4 * np.log(changes.max(axis=1, keepdims=True) / changes)
        self.labels, self.cost, self.boost = labels, self.COSTS[0], self.BOOSTS[0]

    def __call__(self, probabilities, hop=1):
        weighted = (probabilities * self.rarity.clip(max=self.boost)) ** 1.5
        scores = np.log(weighted / weighted.sum(axis=1, keepdims=True) + 0.02)
        costs = (self.cost * self.lengths + self.surprise) * (1 - np.eye(len(self.labels)))
        return self.segments(viterbi(scores, costs), hop)

    def segments(self, path, hop=1):
        return [
            Segment(start * hop, stop * hop, self.labels[number])
            for start, stop, number in runs(path)
            if self.labels[number] != NOTHING
        ]

    def tune(self, probabilities, targets):
        """Choose the cost and the boost that do best on held-out training recordings."""
        truth = [self.segments(path) for path in targets]

        def quality(choice):
            self.cost, self.boost = choice
            found = list(map(self, probabilities))
            return 2 * frame_f1(found, truth) + score_segments(found, truth).labelled_f1

        self.cost, self.boost = max(product(self.COSTS, self.BOOSTS), key=quality)


class FrameLabeller:
    """What the peers share. A subclass has ``features``, ``learn`` and ``probabilities``."""

    def __init__(self, seed=0):
        self.seed = seed

    def fit(self, recordings, segments, complete=True):
        first = recordings[0]
        self.rate, self.hop = first.rate, max(1, round(first.rate / STEPS_A_SECOND))
        cleaned = [interpolated(recording) for recording in recordings]
        self.signals = Signals.fit(cleaned, first.layout, self.rate)
        features = [self.features(self.signals(*each)) for each in cleaned]
        names = sorted({each.label for some in segments for each in some} | {NOTHING})
        targets = [
            step_labels(some, names, len(steps), self.hop, complete)
            for some, steps in zip(segments, features, strict=True)
        ]
        seen = np.setdiff1d(np.concatenate(targets), [UNMARKED])
        self.labels = [names[number] for number in seen]
        targets = [np.where(each == UNMARKED, each, seen.searchsorted(each)) for each in targets]
        self.decoder = Decoder(targets, self.labels)
        self.learn(features, targets)
        return self

    def spot(self, recording):
        features = self.features(self.signals(*interpolated(recording)))
        return self.decoder(self.probabilities(features), self.hop)


class Forest(FrameLabeller):
    """100 balanced extra trees on window statistics, from at most 12,000 steps."""

    WINDOW_SECONDS = (0.3, 1.2, 5)
    MOST_STEPS = 12_000

    def features(self, signals):
        """Each window's statistics, and how its mean and spread change across the step."""
        sums = RunningSums.of(signals, self.hop)
        steps, parts = np.arange(len(sums)), []
        for seconds in self.WINDOW_SECONDS:
            half = round(seconds * self.rate / self.hop) // 2
            parts.append(sums.statistics(steps - half, steps + half + 1))
            before = sums.statistics(steps - 2 * half, steps)
            parts.append((sums.statistics(steps + 1, steps + 2 * half + 1) - before)[:, :2])
        return np.concatenate(parts, axis=1).reshape(len(steps), -1)

    def learn(self, features, targets):
        """Given all marks, small forests on half the recordings each first tune the decoder."""
        if len(features) > 1 and all((each != UNMARKED).all() for each in targets):
            held_out = [None] * len(features)
            for half in (0, 1):
                self._grow(features[half::2], targets[half::2], 30, self.MOST_STEPS // 2)
                held_out[1 - half :: 2] = map(self.probabilities, features[1 - half :: 2])
            self.decoder.tune(held_out, targets)
        self._grow(features, targets, 100, self.MOST_STEPS)

    def probabilities(self, features):
        probabilities = np.zeros((len(features), len(self.labels)))
        probabilities[:, self.forest.classes_] = self.forest.predict_proba(features)
        return probabilities

    def _grow(self, features, targets, trees, steps):
        """A label's share of the sampled steps goes as the root of its share of the time."""
        features, targets = np.concatenate(features), np.concatenate(targets)
        members = [np.flatnonzero(targets == number) for number in range(len(self.labels))]
        quotas = np.sqrt([len(some) for some in members])
        quotas = np.ceil(steps * quotas / quotas.sum()).astype(int)
        random = np.random.default_rng(self.seed)
        rows = np.concatenate(
            [random.permutation(some)[:quota] for some, quota in zip(members, quotas, strict=True)]
        )
        self.forest = ExtraTreesClassifier(
            trees, min_samples_leaf=3, class_weight="balanced", random_state=self.seed
        ).fit(features[rows], targets[rows])


class TemporalConvolutions(FrameLabeller):
    """Two stages of dilated residual convolutions, after MS-TCN (Abu Farha and Gall 2019)."""

    WIDTH, LAYERS = 32, 6
    UPDATES, BATCH, CROP = 600, 8, 256
    BAND_SECONDS = (0.04, 0.12, 0.4)

    def features(self, signals):
        """Each step's value, its change over ±0.1 s, and its log amplitude in three bands."""
        rows, hop = signals.T, self.hop
        smooth = [rows, *(gaussian_filter1d(rows, s * self.rate) for s in self.BAND_SECONDS)]
        padded = np.pad(rows, ((0, 0), (hop, hop)), "edge")
        bands = np.abs(np.diff(smooth, axis=0)).reshape(-1, len(signals))
        views = np.vstack([rows, padded[:, 2 * hop :] - padded[:, : -2 * hop], bands])
        steps = views[:, : len(signals) // hop * hop].reshape(len(views), -1, hop).mean(axis=2)
        steps[-len(bands) :] = np.log(steps[-len(bands) :] + 0.01)
        return steps.T

    def learn(self, features, targets):
        import torch

        torch.manual_seed(self.seed)
        features, targets = np.concatenate(features), np.concatenate(targets)
        self.centre, self.scale = features.mean(axis=0), features.std(axis=0) + 1e-6
        inputs, truth = self._tensor(features), torch.from_numpy(targets)
        count = len(self.labels)
        self.stages = torch.nn.ModuleList([self._stage(len(inputs)), self._stage(count)])
        marked = np.flatnonzero(targets != UNMARKED)
        weights = torch.tensor(np.bincount(targets[marked]) ** -0.5, dtype=torch.float32)
        optimiser = torch.optim.AdamW(self.stages.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=self.UPDATES)
        random = np.random.default_rng(self.seed)
        for _ in range(self.UPDATES):
            starts = random.choice(marked, self.BATCH) - random.integers(0, self.CROP, self.BATCH)
            crops = torch.from_numpy((starts[:, None] + np.arange(self.CROP)) % len(targets))
            batch = torch.nn.functional.dropout1d(inputs[:, crops].transpose(0, 1), 0.2)
            loss = sum(
                torch.nn.functional.cross_entropy(
                    logits, truth[crops], weights, ignore_index=UNMARKED
                )
                + 0.15 * logits.log_softmax(1).diff().square().clamp(max=16).mean()
                for logits in self._logits(batch)
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()

    def probabilities(self, features):
        import torch

        with torch.no_grad():
            return self._logits(self._tensor(features)[None])[-1][0].softmax(0).T.numpy()

    def _tensor(self, features):
        import torch

        return torch.from_numpy(((features - self.centre) / self.scale).T.astype(np.float32))

    def _stage(self, inputs):
        from torch import nn

        width = self.WIDTH
        layers = [
            nn.Sequential(
                nn.Conv1d(width, width, 3, padding=2**depth, dilation=2**depth),
                nn.ReLU(),
                nn.Conv1d(width, width, 1),
            )
            for depth in range(self.LAYERS)
        ]
        return nn.ModuleList(
            [nn.Conv1d(inputs, width, 1), *layers, nn.Conv1d(width, len(self.labels), 1)]
        )

    def _logits(self, batch):
        """Each stage's ``(batch, labels, steps)``. A stage refines the one before it."""
        outputs = []
        for first, *layers, last in self.stages:
            hidden = first(outputs[-1].softmax(1) if outputs else batch)
            for layer in layers:
                hidden = hidden + layer(hidden)
            outputs.append(last(hidden))
        return outputs


def interpolated(recording):
    """Arranged values with every gap interpolated, and the mask of the gaps if there are any."""
    values = recording.layout.arrange(recording.values).astype(np.float32)
    missing = ~np.isfinite(values)
    for column in np.flatnonzero(missing.any(axis=0)):
        seen, gaps = np.flatnonzero(~missing[:, column]), np.flatnonzero(missing[:, column])
        values[gaps, column] = np.interp(gaps, seen, values[seen, column]) if len(seen) else 0
    return values, missing if missing.any() else None


def step_labels(segments, names, steps, hop, complete):
    """The number of the label at the middle of each step."""
    labels = np.full(steps * hop, names.index(NOTHING) if complete else UNMARKED)
    for segment in segments:
        labels[segment.start : segment.stop] = names.index(segment.label)
    return labels[hop // 2 :: hop]


def runs(path):
    """The start, stop and value of each run."""
    edges = np.flatnonzero(np.diff(path, prepend=np.inf, append=np.inf))
    return list(
        zip(edges[:-1].tolist(), edges[1:].tolist(), path[edges[:-1]].tolist(), strict=True)
    )
