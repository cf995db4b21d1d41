"""Clips in the compact form that the viewer plays."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from kinewarp.core.layout import Layout
from kinewarp.core.matching import take_channels
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.features.body import normalise_body, trunk_direction, vertical_axis
from kinewarp.features.channels import channel_scales
from kinewarp.features.flow import PLANES
from kinewarp.features.resampling import stretch
from kinewarp.model.model import Model
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.report.bones import find_bones

_MOST_CURVES = 9
_STAGE_FRAMES = 2000
_FOLLOW_SECONDS = (1.5, 20.0, 0.3)  # a person sideways, a person up and down, anything else


class Figures:
    """Packs clips like a model's, or like some examples: as stick figures, pictures or curves."""

    def __init__(self, source: Model | Sequence[Recording]) -> None:
        examples = source.examples if isinstance(source, Model) else source
        examples = examples[:: len(examples) // 60 + 1]
        preprocessor = (
            source.recogniser.preprocessor
            if isinstance(source, Model)
            else Preprocessor.fit(examples)
        )
        self._intake = replace(preprocessor, levels=None)  # a clip of any scale can be shown
        self._layout = layout = self._intake.layout
        sample = self._stretched(examples, 16)
        self._vertical = vertical_axis(sample.reshape(-1, sample.shape[2]), layout)
        self._scale = channel_scales(sample, layout)[1]
        self.rig: dict[str, Any]
        if layout.joints:
            self._axes = self._screen_axes(sample.reshape(-1, sample.shape[2]))
            points = self._points(sample)
            self._shown = np.arange(3 * len(layout.joints))
            self.rig = {
                "joints": layout.joints,
                "bones": find_bones(points.reshape(-1, *points.shape[2:]), layout),
                "flat": layout.dimensions == 2,
            }
        elif layout.picture:
            self._shown, (rows, columns) = layout.picture
            if layout.pixel_kind == "flow":  # the last of a cell's values is all its change
                self._shown, columns = self._shown[PLANES - 1 :: PLANES], columns // PLANES
            self.rig = {"grid": [rows, columns]}
        else:
            activity = (sample / self._scale).std(axis=1).mean(axis=0)
            self._shown = np.sort(np.argsort(-activity, kind="stable")[:_MOST_CURVES])
            self.rig = {"curves": [layout.channels[layout.order[index]] for index in self._shown]}

    @property
    def width(self) -> int:
        return len(self._shown)

    def pack(self, clips: Sequence[Recording], frames: int) -> list[dict[str, Any]]:
        """Each clip as signed bytes, the size of a step of them, and its length in seconds."""
        values = self._stretched(clips, frames)
        if self._layout.joints:
            values = self._points(values)
        elif self._layout.picture:
            values = values[..., self._shown] - values[..., self._shown].min((1, 2), keepdims=True)
        else:
            values = ((values - values.mean(axis=1, keepdims=True)) / self._scale)[..., self._shown]
        values = values.reshape(len(clips), -1)
        steps = np.abs(values).max(axis=1).clip(1e-9) / 127
        return [
            {
                "bytes": as_bytes(row / step),
                "step": float(f"{step:.3g}"),
                "seconds": round(len(clip) / clip.rate, 2),
            }
            for row, step, clip in zip(values, steps, clips, strict=True)
        ]

    def stage(self, recording: Recording) -> "Stage":
        """One steady view for a whole recording, so that its windows fit end to end."""
        sample = recording[:: len(recording) // _STAGE_FRAMES + 1].replace(times=None)
        layout = self._layout
        values = take_channels(sample.values, sample.layout, layout, sample.name)
        if not layout.joints:
            values = np.nan_to_num(values[:, self._shown])
            centre = np.median(values, axis=0)
            reach = np.quantile(np.abs(values - centre), 0.98, axis=0)
            # The axes of a vector share a scale.
            parts = layout.part_index[self._shown]
            reach = np.array([reach[parts == part].max() for part in parts]).clip(1e-30)
            return Stage(layout, self._shown, centre, np.diag(1 / reach), {})
        given = values[:, : layout.body_width].reshape(len(values), -1, layout.dimensions)
        given = np.nan_to_num(given - (layout.root @ np.nan_to_num(given))[:, None])
        shown = self._points(self._intake([sample])[0][None])[0]
        shown -= (layout.root @ shown)[:, None]
        # Whatever turned and scaled the sample is found again as one matrix.
        matrix = np.linalg.lstsq(given.reshape(-1, layout.dimensions), shown.reshape(-1, 3))[0]
        heights, reaches = shown[..., 1], np.hypot(shown[..., 0], shown[..., 2])
        bounds = {
            "low": float(np.quantile(heights.min(axis=1), 0.05)),
            "high": float(np.quantile(heights.max(axis=1), 0.99)),
            "reach": float(np.quantile(reaches.max(axis=1), 0.99)),
            "floor": float(np.median(heights.min(axis=1))),
        }
        return Stage(layout, np.arange(layout.body_width), np.zeros(1), matrix, bounds)

    def _stretched(self, clips: Sequence[Recording], frames: int) -> Array:
        return stretch(self._intake(clips), frames)

    def _points(self, clips: Array) -> Array:
        """``(clips, frames, joints, 3)`` with x across the screen, y up it and z in depth."""
        body = normalise_body(clips, self._layout, self._vertical)
        points = body.reshape(*body.shape[:2], -1, self._layout.dimensions)
        path = points[:, :, -1:]
        return (points[:, :, :-1] + path - path.mean(axis=1, keepdims=True)) @ self._axes

    def _screen_axes(self, frames: Array) -> Array:
        trunk, vertical = trunk_direction(frames, self._layout), self._vertical
        if trunk is None or vertical is None:
            # In pictures y grows downward, unless a body shows otherwise.
            flat = self._layout.dimensions == 2
            down = flat if trunk is None else trunk[1] < 0
            return np.diag([1, -1 if down else 1, 1])[: self._layout.dimensions]
        across, depth = (axis for axis in range(3) if axis != vertical)
        axes = np.zeros((3, 3))
        # The body faces the viewer, so its right is on the left.
        axes[across, 0], axes[vertical, 1], axes[depth, 2] = -1, np.sign(trunk[vertical]), 1
        return axes


@dataclass(frozen=True)
class Stage:
    """Puts any part of one recording into the viewer's coordinates."""

    layout: Layout
    columns: Array
    centre: Array
    matrix: Array
    bounds: dict[str, float]

    def window(self, recording: Recording, start: int, stop: int, step: int) -> Array:
        """``(frames, width)``: every ``step``-th frame. The view follows a body, with a lag."""
        sizes = [int(seconds * recording.rate / step) | 1 for seconds in _FOLLOW_SECONDS]
        before = min(start // step, max(sizes) // 2)
        values = recording.values[start - before * step : stop + max(sizes) // 2 * step : step]
        values = take_channels(values, recording.layout, self.layout, recording.name)
        values = np.nan_to_num(values[:, self.columns] - self.centre)
        if self.layout.joints:
            points = values.reshape(len(values), -1, self.layout.dimensions) @ self.matrix
            path = (self.layout.root @ points).T
            is_upright = self.layout.dimensions == 3 and self.layout.hips is not None
            lags = [sizes[0], sizes[1], sizes[0]] if is_upright else [sizes[2]] * 3
            points -= np.transpose(list(map(uniform_filter1d, path, lags)))[:, None]
            values = points.reshape(len(points), -1)
        else:
            values = values @ self.matrix
        return values[before:][: len(range(start, stop, step))].astype("<f4")


def as_bytes(values: Array) -> str:
    return b64encode(values.round().astype(np.int8).tobytes()).decode()
