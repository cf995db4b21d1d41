"""Drawing a recording's points and labels on the pictures of its video."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from kinewarp.core.typing import Array
from kinewarp.io.label_files.ethogram import label_colours
from kinewarp.io.label_files.timeline import Timeline
from kinewarp.report.scene import Scene

# Bright colours, unlike the labels', that show on dark fur and on a pale floor.
_BODY_COLOURS = ("#00e5ff", "#ffea00", "#ff5ce1", "#76ff03", "#ff9100", "#b388ff")
_SHADE = (16, 18, 22, 190)  # RGBA: dark, and a little transparent
_OVERSAMPLING = 3  # Pillow does not smooth lines, so they are drawn larger and then shrunk
_LINES_IN_A_PICTURE = 34  # which sets the size of the text
_SMALLEST_TEXT = 9  # pixels
_MOST_LANES = 6  # of overlapping bouts in the strip, so that it hides little


class Overlay:
    """Draws the bodies, the labels of the moment, the time, and a timeline along the bottom.

    Args:
        scene: The recording's scene for a picture of ``size``.
        size: The picture's width and height in pixels.
    """

    def __init__(self, timeline: Timeline, scene: Scene, size: tuple[int, int]) -> None:
        self._recording, segments = timeline.with_recording()
        self._scene, self._size = scene, size
        self._values = self._recording.values if scene.description.get("overlay") else None
        self._labels = [str(segment.label or "") for segment in segments]
        self._spans = np.array([(each.start, each.stop) for each in segments]).reshape(-1, 2)
        self._colours = label_colours(timeline.labels)
        self._text = max(_SMALLEST_TEXT, round(min(size) / _LINES_IN_A_PICTURE))
        self._strip = self._timeline_strip() if segments else None

    def draw(self, picture: Image.Image, frame: int | None, seconds: float) -> None:
        """Draw one frame of the recording. ``frame`` is None where the recording has none."""
        width, height = self._size
        margin = self._text // 2
        if frame is not None and self._values is not None:
            points = self._scene.frames(self._values[frame : frame + 1]).reshape(-1, 3)[:, :2]
            self._draw_points(picture, points)
        pen = ImageDraw.Draw(picture, "RGBA")
        clock = f"{int(seconds // 60)}:{seconds % 60:05.2f}"
        if frame is not None and width > 24 * self._text:
            clock += f" · frame {frame}"
        self._chip(pen, (width - margin, margin), clock, _SHADE, round(0.75 * self._text), "ra")
        if self._strip:
            picture.paste(self._strip, (0, height - self._strip.height), self._strip)
        if frame is None:
            return
        now = np.flatnonzero((self._spans[:, 0] <= frame) & (frame < self._spans[:, 1]))
        top = margin
        for label in sorted({self._labels[index] for index in now}):
            colour = self._colours[label]
            top = self._chip(pen, (margin, top), label or "no label", colour, self._text) + 3
        if self._strip:
            x = (frame + 0.5) / len(self._recording) * width
            ends = (x, height - self._strip.height), (x, height)
            pen.line(ends, "white", max(1, self._text // 9))

    def _chip(
        self,
        pen: ImageDraw.ImageDraw,
        corner: tuple[float, float],
        text: str,
        colour: str | tuple[int, ...],
        size: int,
        anchor: str = "la",
    ) -> int:
        """White text on a rounded patch of colour. Returns the patch's lower edge."""
        font, text, pad = _font(max(size, _SMALLEST_TEXT)), " ".join(text.split()), 0.4 * size
        length = font.getlength(text) + 2 * pad
        left, top = corner[0] - length * (anchor == "ra"), corner[1]
        bottom = round(top + 1.55 * font.size)
        pen.rounded_rectangle((left, top, left + length, bottom), 0.7 * pad, colour)
        pen.text((left + pad, (top + bottom) / 2), text, "white", font, anchor="lm")
        return bottom

    def _draw_points(self, picture: Image.Image, points: Array) -> None:
        """Each body's bones and points in its own colour, and the arena's points in white."""
        described = self._scene.description
        largest = self._text / 4.5
        for count, body in enumerate(described["bodies"]):
            own, colour = points[body["points"]], _BODY_COLOURS[count % len(_BODY_COLOURS)]
            radii = np.full(len(own), np.clip(body["size"] / 40, largest / 2, largest))
            radii[body["mesh"]] /= 3
            _draw_figure(picture, own, radii, body["bones"], colour)
            if len(described["bodies"]) > 1 and np.isfinite(own).any():
                font = _font(max(_SMALLEST_TEXT, round(0.6 * self._text)))
                above = float(np.nanmean(own[:, 0])), float(np.nanmin(own[:, 1]) - 2 * largest)
                ImageDraw.Draw(picture).text(
                    above, body["name"], colour, font, "md", stroke_width=1, stroke_fill="black"
                )
        for _, position in described["arena"]:
            _draw_figure(picture, np.array([position[:2]]), np.array([0.7 * largest]), (), "white")

    def _timeline_strip(self) -> Image.Image:
        """The whole recording's bouts, with overlapping ones in lanes of their own."""
        ends: list[int] = []
        lanes = {}
        for index in np.argsort(self._spans[:, 0], kind="stable").tolist():
            start, stop = self._spans[index]
            free = next((lane for lane, end in enumerate(ends) if end <= start), len(ends))
            lanes[index] = lane = min(free, _MOST_LANES - 1)
            ends[lane : lane + 1] = [stop]
        edge, lane_height = (
            max(1, self._text // 6),
            max(3, round(self._text / (1 + len(ends)) * 1.2)),
        )
        strip = Image.new("RGBA", (self._size[0], len(ends) * lane_height + 2 * edge), _SHADE)
        pen = ImageDraw.Draw(strip)
        for index, lane in lanes.items():
            left, right = self._spans[index] / len(self._recording) * strip.width
            top = edge + lane * lane_height
            box = (left, top, max(left, right - 1), top + lane_height - 1)
            pen.rectangle(box, self._colours[self._labels[index]])
        return strip


def _draw_figure(
    picture: Image.Image,
    points: Array,
    radii: Array,
    bones: Sequence[Sequence[int]],
    colour: str,
) -> None:
    """Smooth discs at ``(points, 2)`` pixels, joined by bones, with a dark rim for contrast."""
    is_shown = ((points > -np.array(picture.size)) & (points < 2 * np.array(picture.size))).all(1)
    if not is_shown.any():
        return
    reach = radii.max() + 3
    low = np.maximum(points[is_shown].min(axis=0) - reach, 0).astype(int)
    high = np.minimum(points[is_shown].max(axis=0) + reach, picture.size).astype(int)
    if (high <= low).any():
        return
    layer = Image.new("RGBA", tuple((_OVERSAMPLING * (high - low)).tolist()))
    pen = ImageDraw.Draw(layer)
    pixels, sizes = (_OVERSAMPLING * (points - low + 0.5)).tolist(), _OVERSAMPLING * radii
    for fill, rim in (("#000000b0", _OVERSAMPLING), (colour, 0)):
        for first, second in bones:
            if is_shown[first] and is_shown[second]:
                thickness = round(0.6 * sizes.max()) + 2 * rim
                pen.line((*pixels[first], *pixels[second]), fill, thickness)
        for point in np.flatnonzero(is_shown):
            (x, y), radius = pixels[point], sizes[point] + rim
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill)
    layer = layer.reduce(_OVERSAMPLING)
    picture.paste(layer, tuple(low.tolist()), layer)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's own font, which has accents and is the same on every system."""
    return ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans-Bold.ttf"), size)
