"""What the tests and the benchmark of the teach page share: shapes to draw, and a drawn hand."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

_TURN = np.linspace(0, 2 * np.pi, 17)
SHAPES = {
    "circle": np.c_[np.sin(_TURN), -np.cos(_TURN)],
    "zigzag": np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)]),
    "tick": np.array([(-1, 0), (-0.3, 1), (1, -1)]),
}
_FINGERS = [(205, 165, 180, 100), (228, 155, 218, 68), (251, 155, 253, 55), (273, 160, 288, 70)]


def shape(name, seed):
    """A shape's corners in pixels, at some place and size, and a little out of true."""
    random = np.random.default_rng(seed)
    corners = SHAPES[name] + random.normal(0, 0.05, SHAPES[name].shape)
    return corners * random.uniform(50, 110) + random.uniform((200, 150), (500, 220))


def draw(page, corners):
    """With real pointer events."""
    pad = page.locator("#pad").bounding_box()
    first, *rest = (corners + np.array([pad["x"], pad["y"]])).tolist()
    page.mouse.move(*first)
    page.mouse.down()
    for corner in rest:
        page.mouse.move(*corner, steps=1 + 6 // len(rest))
    page.mouse.up()


def drawn_palm(right=0, down=0):
    """A right hand with its palm to the camera, so that its thumb is on the picture's right."""
    picture = Image.new("RGB", (480, 320), (60, 70, 90))
    pen, skin = ImageDraw.Draw(picture), (224, 172, 140)
    pen.rounded_rectangle((195, 145, 285, 255), 30, skin)
    pen.rectangle((210, 240, 268, 320), skin)
    for line in [*_FINGERS, (272, 230, 330, 175)]:
        pen.line(line, skin, 22)
        pen.circle(line[2:], 11, skin)
    picture = picture.rotate(0, translate=(right, down), fillcolor=(60, 70, 90))
    return np.asarray(picture.filter(ImageFilter.GaussianBlur(1.5)))


def write_camera_film(path, pictures):
    """Motion JPEG, which Chromium's fake camera plays in a loop at 30 fps."""
    with path.open("wb") as file:
        for picture in pictures:
            Image.fromarray(picture).save(file, "JPEG", quality=90)
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={path}"]
