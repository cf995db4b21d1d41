"""Counting repetitions: autocorrelation gives the period, and template matching finds each one."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.decode.peaks import prominent_peaks
from kinewarp.features.channels import channel_scales, principal_axes

_FEWEST_CYCLES = 3  # anything may happen twice
_SAMPLES_A_SECOND = 20  # enough for five cycles a second
_SMOOTHING_SECONDS = 0.06  # removes impacts and jitter, which differ from cycle to cycle
_DRIFT_SECONDS = 4  # slower changes are mostly posture
_TEMPO_SECONDS = 60  # one period and one template serve this long
_COMPONENTS, _JOINT_PAIRS = 6, 64  # at most; they bound the cost
_TEMPLATES = 12  # candidate cycles, evenly spaced, so that one is a clean cycle
_LEAST_CORRELATION = 0.3  # of one cycle with another; real cycles vary this much
_NEARLY_AS_HIGH = 0.75  # of the autocorrelation's highest peak, which may be at twice the period
_SHORTEST_CYCLE = 0.6  # of the period, so that half a stride is no cycle
_PAUSE = 0.6  # of the median window's size; smaller windows are not scaled up to match
_LEAST_EVIDENCE = 1.5  # Fisher's z of successive cycles, times the root of their number


def count_repetitions(values: Array, rate: float, layout: Layout) -> int | None:
    """How many cycles ``(frames, arranged channels)`` hold, or None if the motion does not repeat.

    A repetition is a whole cycle, such as a stride of two steps. Pauses, a changing tempo and a
    few seconds of other motion at either end do not count. Time is linear in the frames.
    """
    if not (repeating := _centres_by_piece(values, rate, layout)):
        return None
    # Each piece has its own template, so a part of a cycle lies between two pieces.
    between = [
        min((after[0] - before[-1]) / np.median(np.diff(before)), 2)
        for before, after in pairwise(repeating)
    ]
    first, last = repeating[0], repeating[-1]
    ends = first[0] / (first[1] - first[0]), (len(values) - last[-1]) / (last[-1] - last[-2])
    within = sum(len(centres) - 1 for centres in repeating)
    return round(within + sum(between) + np.minimum(ends, _SHORTEST_CYCLE).sum())


def cycle_edges(values: Array, rate: float, layout: Layout) -> list[int]:
    """The frames between the repetitions, and both ends. Empty if the motion does not repeat.

    Every cycle is cut at the phase whose pose is most like the first and last frames.
    """
    if not (repeating := _centres_by_piece(values, rate, layout)):
        return []
    centres = np.concatenate(repeating)
    period = int(np.median(np.diff(centres)))
    moments = (centres[:, None] + np.arange(period)).clip(0, len(values) - 1)
    distances = np.square(values - (values[0] + values[-1]) / 2).sum(axis=1)
    edges = np.append(centres[0] - period, centres) + distances[moments].mean(axis=0).argmin()
    is_inside = (edges > _SHORTEST_CYCLE * period) & (
        edges < len(values) - _SHORTEST_CYCLE * period
    )
    return [0, *np.unique(edges[is_inside]).tolist(), len(values)]


def _centres_by_piece(values: Array, rate: float, layout: Layout) -> list[Array]:
    """The ``_cycle_centres``, in frames, of the pieces that repeat; none unless most do."""
    step = max(1, round(rate / _SAMPLES_A_SECOND))
    if len(values) < 4 * _FEWEST_CYCLES * step:
        return []
    pieces = max(1, round(len(values) / rate / _TEMPO_SECONDS))
    bounds = np.linspace(0, len(values), min(pieces, len(values) // (12 * step)) + 1).astype(int)
    found = [
        start + step * _cycle_centres(_oscillation(values[start:stop], rate, step, layout))
        for start, stop in pairwise(bounds.tolist())
    ]
    repeating = [centres for centres in found if len(centres)]
    return repeating if 2 * len(repeating) > len(found) else []


def _oscillation(values: Array, rate: float, step: int, layout: Layout) -> Array:
    """``(samples, components)``: band-passed principal components, with outliers compressed."""
    values = values[: len(values) // step * step].reshape(-1, step, values.shape[1]).mean(axis=1)
    rate /= step
    if layout.joints:
        values = _joint_distances(values, layout)
    is_seen = np.isfinite(values)
    values = np.where(is_seen, values, 0).astype(np.float64)
    values = (values - values.sum(axis=0) / is_seen.sum(axis=0).clip(1)) * is_seen
    if not layout.joints:
        values /= channel_scales(values[None], layout, jitter=0)[1]
    if values.shape[1] > len(values):  # pictures
        values = values @ np.linalg.qr(values.T)[0]
    if values.shape[1] > _COMPONENTS:
        values = values @ principal_axes(values, _COMPONENTS)
    values = gaussian_filter1d(values, _SMOOTHING_SECONDS * rate, axis=0, mode="nearest")
    values -= uniform_filter1d(values, max(9, round(_DRIFT_SECONDS * rate)), axis=0)
    sizes = np.linalg.norm(values, axis=1, keepdims=True)
    values /= np.hypot(sizes, 1.5 * sizes.mean()).clip(1e-9)
    return values - values.mean(axis=0)


def _joint_distances(values: Array, layout: Layout) -> Array:
    """Distances between joints, which do not change when the body travels or turns."""
    points = values[:, : layout.body_width].reshape(len(values), -1, layout.dimensions)
    first, second = np.triu_indices(points.shape[1], 1)
    some = np.linspace(0, len(first) - 1, min(len(first), _JOINT_PAIRS)).astype(int)
    return np.linalg.norm(points[:, first[some]] - points[:, second[some]], axis=2)


def _cycle_centres(signal: Array) -> Array:
    """The sample at the same phase of each cycle. Empty if the signal does not repeat."""
    nothing = np.zeros(0, int)
    if not (period := _period(signal)):
        return nothing
    padded = np.pad(signal, ((period // 2, (period - 1) // 2), (0, 0)))
    windows = sliding_window_view(padded.astype(np.float32), period, axis=0)
    windows = (windows - windows.mean(axis=2, keepdims=True)).reshape(len(signal), -1)
    sizes = np.linalg.norm(windows, axis=1)
    windows /= np.maximum(sizes, _PAUSE * np.median(sizes)).clip(1e-9)[:, None]
    candidates = np.linspace(period // 2, len(signal) - period // 2 - 1, _TEMPLATES).astype(int)
    correlations = windows[candidates] @ windows.T
    is_match = _matches(correlations, period, _LEAST_CORRELATION)
    best = is_match[(is_match * correlations**4).sum(axis=1).argmax()]  # few close beat many loose
    if best.sum() < _FEWEST_CYCLES:
        return nothing
    correlation = windows @ windows[best].mean(axis=0)  # their mean is a cleaner template
    centres = np.flatnonzero(_matches(correlation, period, np.median(correlation[best]) / 2))
    if len(centres) < _FEWEST_CYCLES:
        return nothing
    alike = np.median((windows[centres[1:]] * windows[centres[:-1]]).sum(axis=1))
    evidence = np.arctanh(np.clip(alike, 0, 0.99)) * np.sqrt(len(centres) - 1)
    return centres if evidence >= _LEAST_EVIDENCE else nothing


def _matches(correlations: Array, period: int, least: float) -> Array:
    """Non-maximum suppression along the last axis: where a template fits best for a cycle."""
    highest = maximum_filter1d(correlations, 2 * int(_SHORTEST_CYCLE * period) + 1, mode="nearest")
    return (correlations == highest) & (correlations >= least)


def _period(signal: Array) -> int:
    """The lag of the first strong peak of the autocorrelation, in samples; 0 if there is none."""
    size = next_fast_len(2 * len(signal), real=True)
    power = np.square(np.abs(rfft(signal, size, axis=0))).sum(axis=1)
    products = irfft(power, size)[: int(len(signal) / (_FEWEST_CYCLES - 0.8)) + 2]
    correlation = products / max(products[0], 1e-30)
    lags = prominent_peaks(correlation, _LEAST_CORRELATION)[0]
    lags = lags[correlation[lags] >= 0.8 * _LEAST_CORRELATION]  # the ends do not overlap
    if not len(lags):
        return 0
    return int(lags[correlation[lags] >= _NEARLY_AS_HIGH * correlation[lags].max()][0])
