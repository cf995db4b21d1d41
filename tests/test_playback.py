"""Scenes, clips and video, as the viewer receives them."""

import io
import json
from base64 import b64decode
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

import kinewarp as kw
from kinewarp.report.clips import pack_clip
from kinewarp.report.playback import ClipSize, Playback, video_beside
from kinewarp.report.scene import scene_of
from kinewarp.studio.media import clock_knots

MOUSE = {"tail_tip": (-60, 0), "nose": (30, 0), "left_ear": (20, 7), "right_ear": (20, -7)}
MOUSE |= {"centre": (0, 0), "tail_base": (-25, 0), "tail_mid": (-42, 0)}
CORNERS = {"tl": (20, 20), "tr": (300, 20), "bl": (20, 220), "br": (300, 220)}


def mouse(frames=200, owners=("",), arena=CORNERS):
    """Mice that walk a circle in a picture of 320 × 240."""
    points, names = [], []
    for number, owner in enumerate(owners):
        turn = np.exp(1j * (np.arange(frames) / 30 + 2 * number))
        for name, at in MOUSE.items():
            points.append(160 + 120j + turn * (70 + 1j * complex(*at)))
            names.append(owner + name)
    points += [np.full(frames, complex(*at)) for at in arena.values()]
    values = np.stack([np.real(points).T, np.imag(points).T], axis=2)
    return kw.Recording(values, 25, [*names, *arena], name="mouse")


def write_numbered(path, count=200, stamps=None, size=(64, 48)):
    """A video whose pictures have their number in binary, as eight stripes."""
    stripes = 255 * np.unpackbits(np.arange(count, dtype="u1")[:, None], axis=1)
    pictures = np.broadcast_to(
        stripes.repeat(size[0] // 8, axis=1)[:, None, :, None], (count, *size[::-1], 3)
    )
    if not path.suffix:
        path.mkdir()
        for number, picture in enumerate(pictures):
            Image.fromarray(picture).save(path / f"frame{number}.png")
        return path
    av = pytest.importorskip("av")
    with av.open(str(path), "w") as container:
        codec = "mpeg4" if path.suffix == ".avi" else "libx264"
        stream = container.add_stream(codec, 25, {"g": "30"})
        stream.width, stream.height = size
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = (stamps or range(count))[number], Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbers_on(sheet):
    image = np.asarray(Image.open(io.BytesIO(b64decode(sheet["jpeg"]))).convert("L"))
    rows, stripe = -(-sheet["count"] // 8), image.shape[1] // 64
    bits = image[len(image) // rows // 2 :: len(image) // rows, stripe // 2 :: stripe] > 128
    return np.packbits(bits.ravel()).tolist()[: sheet["count"]]


def unpacked(clip):
    levels = np.frombuffer(b64decode(clip["levels"]), "<u2").reshape(-1, len(clip["low"]))
    values = np.where(levels == 65_535, np.nan, clip["low"] + levels * np.array(clip["step"]))
    return values.reshape(clip["count"], -1)


def test_an_animal_has_a_head_and_a_tail_and_is_not_wired_to_its_arena():
    scene = scene_of(mouse()).description
    [body], names = scene["bodies"], scene["names"]
    assert {name: tuple(at[:2]) for name, at in scene["arena"]} == CORNERS
    assert (body["kind"], names[body["head"]], set(names)) == ("animal", "nose", set(MOUSE))
    assert [names[point] for point in body["tail"]] == ["tail_base", "tail_mid", "tail_tip"]


def test_a_body_at_rest_is_no_arena_and_its_corners_still_are():
    person = kw.generate(3, actions=["wave"])
    assert scene_of(person[person.annotations[0]]).description["arena"] == []
    assert len(scene_of(mouse(3)).description["arena"]) == 4
    pair = mouse(owners=("a/", "b/"))
    pair.values[:, :14] = pair.values[0, :14]
    assert [len(body["points"]) for body in scene_of(pair).description["bodies"]] == [7, 7]


def test_each_body_is_drawn_apart_and_an_unnamed_head_is_opposite_the_tail():
    pair = mouse(owners=("resident/", "intruder/"))
    pair = pair.replace(channels=[name.replace("nose", "top") for name in pair.channels])
    scene = scene_of(pair).description
    heads = [scene["names"][body["points"][body["head"]]] for body in scene["bodies"]]
    assert heads == ["intruder/top", "resident/top"]
    assert len(scene["arena"]) == 4


@pytest.mark.parametrize("axes", [np.eye(3), np.eye(3)[[1, 2, 0]], -np.eye(3)[[2, 0, 1]]])
def test_a_person_stands_upright_and_faces_the_viewer_on_any_axes(people, axes):
    values = people[0].values.reshape(len(people[0]), -1, 3) @ axes
    person = people[0].replace(values=values.reshape(len(values), -1))
    scene = scene_of(person)
    pose = scene.frames(person.values[:1]).reshape(-1, 3)
    at, turn = dict(zip(scene.description["names"], pose, strict=True)), scene.description["turn"]
    assert at["head"][1] < at["hip_center"][1] < at["left_ankle"][1]
    across = at["left_shoulder"] - at["right_shoulder"]
    assert across @ [np.cos(turn), 0, np.sin(turn)] > 0.95 * np.linalg.norm(across)


def test_a_face_is_dots_and_a_pen_is_a_point():
    values = np.random.default_rng(0).random((10, 468, 3))
    [face] = scene_of(kw.Recording(values, 30)).description["bodies"]
    assert (len(face["mesh"]), face["bones"]) == (468, [])
    pen = scene_of(kw.Recording(values[:, 0, :2], 30, ["x", "y"]))
    assert (pen.description["names"], pen.is_settled) == (["point"], False)


@pytest.mark.parametrize("channels", [mouse().channels, ("x", "y"), ("acc_x", "acc_y", "acc_z")])
def test_a_scene_can_be_made_before_anything_is_seen(channels):
    scene = scene_of(kw.Recording.from_channels(np.full((1, len(channels)), np.nan), 30, channels))
    json.dumps(scene.description, allow_nan=False)
    assert not scene.is_settled
    assert np.isfinite(scene.frames(np.ones((2, len(channels))))).all()


def test_curves_have_names_units_and_scales():
    values = np.linspace(-1, 1, 1001)[:, None] * [70, 1, 2, 3]
    channels = ["Pulse (bpm)", "acc_x (g)", "acc_y (g)", "acc_z (g)"]
    lanes = scene_of(kw.Recording.from_channels(values, 50, channels)).description["lanes"]
    assert [(lane["name"], lane["unit"], round(lane["high"]), lane["axes"]) for lane in lanes] == [
        ("acc", "g", 3, ["x", "y", "z"]),
        ("Pulse", "bpm", 70, [""]),
    ]


def test_a_clip_keeps_missing_points_and_pauses_missing():
    recording = mouse(arena={})
    recording.values[10, :2], recording.values[11, :2] = np.nan, 0
    scene = scene_of(recording)
    shown = unpacked(pack_clip(scene, recording, 5, 45))
    assert np.argwhere(np.isnan(shown[:, ::3])).tolist() == [
        [row, scene.description["names"].index("tail_tip")] for row in (5, 6)
    ]
    np.testing.assert_allclose(shown, scene.frames(recording.values[5:45]), atol=0.02)
    paused = recording.replace(times=np.arange(200) / 25 + 2 * (np.arange(200) >= 100))
    clip = pack_clip(scene, paused, 75, 125)
    assert (clip["seconds"], np.isnan(unpacked(clip)).all(axis=1).sum()) == (4, 50)


@pytest.mark.parametrize("name", ["take.mp4", "take.avi", "take.ts", "take"])
def test_a_video_gives_the_very_pictures_asked_for_in_any_order(tmp_path, name):
    recording = kw.read(write_numbered(tmp_path / name), fps=25)
    playback = Playback(recording, video_beside(recording))
    for first in (101, 125, 0, 178, 59):
        frames = np.arange(first, first + 22, 3)
        assert numbers_on(playback.pictures(frames, 64)) == frames.tolist()


def test_a_variable_rate_video_keeps_its_pace(tmp_path):
    stamps = [*range(20), *range(20, 100, 4)]
    recording = kw.read(write_numbered(tmp_path / "take.mp4", 40, stamps))
    knots = clock_knots(recording)
    clock = np.interp(range(40), knots, [recording.seconds_at(knot) for knot in knots])
    assert clock == pytest.approx(np.array(stamps) / 25, abs=0.002)
    clip = Playback(recording, tmp_path / "take.mp4").clip(0, 40, ClipSize(10, 24, 64))
    assert sum(number < 20 for number in numbers_on(clip["pictures"])) == 5  # a fifth of the time


@pytest.mark.parametrize(("unit", "is_over"), [((1, 1), True), ((320, 240), True), (20, False)])
def test_tracks_lie_over_their_video_if_they_are_in_its_coordinates(tmp_path, unit, is_over):
    video = write_numbered(tmp_path / "mouse1.mp4", 60, size=(320, 240))
    pixels = mouse(50)
    tracks = pixels.replace(
        values=pixels.values.reshape(50, -1, 2) / unit,
        path=str(tmp_path / "mouse1DLC_resnet50_fieldJan1shuffle1_100000.csv"),
    )
    assert video_beside(tracks) == video
    playback = Playback(tracks, video)
    assert playback.description()["overlay"] == is_over
    if is_over:
        expected = scene_of(pixels).frames(pixels.values)
        assert playback.scene.frames(tracks.values) == pytest.approx(expected, abs=1e-3)
        assert numbers_on(playback.pictures(np.array([7, 40]), 320)) == [7, 40]


def test_a_sensors_video_goes_by_the_clock_and_the_offset(tmp_path):
    video = write_numbered(tmp_path / "watch.mp4")
    watch = kw.Recording(np.random.default_rng(0).random((2000, 3)), 100)
    sheet = Playback(watch, video, -2).pictures(np.array([0, 200, 300, 999, 1000]), 64)
    assert (numbers_on(sheet)[1:4], sheet["absent"]) == ([0, 25, 199], [0, 4])


def test_a_damaged_video_leaves_the_tracks_to_be_shown(tmp_path):
    pytest.importorskip("av")
    (tmp_path / "mouse.mp4").write_bytes(b"no video")
    scene = Playback(mouse(), tmp_path / "mouse.mp4").description()
    assert (scene["kind"], scene["video"]) == ("points", None)
    assert "mouse.mp4: cannot be decoded" in scene["problem"]
