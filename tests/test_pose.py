import sys
from importlib.util import find_spec
from types import ModuleType

import av
import numpy as np
import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image
from teaching import drawn_palm

import kinewarp as kw
from kinewarp.core.layout import layout_of
from kinewarp.io.pose import CHANNELS, HandSides, PoseTracker, pose_of

needs_mediapipe = pytest.mark.skipif(
    find_spec("mediapipe") is None, reason="needs the pose extra: run make test-pose"
)


def portrait_at(left, top=40):
    """Matplotlib's sample photograph, which shows a head and shoulders, on a wide picture."""
    picture = Image.new("RGB", (640, 320), "grey")
    with get_sample_data("grace_hopper.jpg") as file:
        picture.paste(Image.open(file).resize((205, 240)), (round(left), round(top)))
    return np.asarray(picture)


def write_video(path, pictures):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 25, width=640, height=320, bit_rate=4_000_000)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def test_a_hand_keeps_its_side_through_a_wrong_guess():
    hand, sides = np.random.default_rng(0).random((21, 3)) / 10, HandSides()
    for rightness in (0.4, 0.4, -0.3, 0.4):
        left, right = sides.arrange([hand], [rightness])
        assert np.isnan(left).all()
    left, right = sides.arrange([hand, hand + 0.5], [0.1, 0.2])
    np.testing.assert_allclose([left, right], [hand + 0.5, hand], atol=1e-6)


def test_a_models_channels_tell_its_pose():
    assert pose_of(layout_of(CHANNELS["hands"][63:])) == "hands"
    assert pose_of(layout_of(CHANNELS["body"])) == "body"
    assert pose_of(kw.generate(1).layout) is None


def test_without_mediapipe_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    with pytest.raises(kw.KinewarpError, match=r"\[pose\]"):
        PoseTracker("body")


def test_another_mediapipe_gets_a_message(monkeypatch):
    monkeypatch.setitem(sys.modules, "mediapipe", ModuleType("mediapipe"))
    with pytest.raises(kw.KinewarpError, match=r"MediaPipe.*pip install"):
        PoseTracker("hands")


@needs_mediapipe
def test_landmarks_keep_proportions_and_what_is_unseen_is_a_gap(capfd):
    noses = []
    for picture in (portrait_at(100, 80), portrait_at(260, 80)):
        with PoseTracker("body") as tracker:
            values = dict(zip(tracker.channels, tracker(picture), strict=True))
            noses.append([values["nose.x"], values["nose.y"]])
        assert values["left_shoulder.x"] > values["right_shoulder.x"]
        assert np.isnan(values["left_ankle.x"])
    np.testing.assert_allclose(np.diff(noses, axis=0), [[160 / 320, 0]], atol=0.03)
    assert capfd.readouterr() == ("", "")


@needs_mediapipe
def test_hands_are_named_as_their_owner_would():
    for picture, side in ((drawn_palm(), 1), (drawn_palm()[:, ::-1], 0)):
        with PoseTracker("hands") as tracker:
            hands = tracker(picture).reshape(2, 21, 3)
        assert np.isnan(hands[1 - side]).all()
        np.testing.assert_allclose(hands[side, 12, :2] * 320, [227 + 26 * side, 55], atol=15)


@needs_mediapipe
def test_an_empty_room_is_an_error(tmp_path):
    write_video(tmp_path / "room.mp4", np.full((3, 320, 640, 3), 90, np.uint8))
    with pytest.raises(kw.KinewarpError, match=r"room\.mp4: no body"):
        kw.read(tmp_path / "room.mp4", pose="body")


@needs_mediapipe
def test_a_model_brings_its_pose_to_new_videos(run, tmp_path):
    paths = {"left": (300, 40, 200, 40), "right": (200, 40, 300, 40), "down": (250, 0, 250, 80)}
    for label, ends in paths.items():
        for name, frames, shift in ((f"examples/{label}/a", 16, 0), (f"new/{label}", 21, 60)):
            places = np.linspace(ends[:2], ends[2:], frames)
            write_video(tmp_path / f"{name}.mp4", [portrait_at(x + shift, y) for x, y in places])
    run("train", "examples", "--pose", "body", "-o", "m.kw")
    rows = [line.split(",") for line in run("classify", "m.kw", "new").stdout.splitlines()[1:]]
    assert [row[0] for row in rows] == [row[5] for row in rows] == ["down", "left", "right"]


@needs_mediapipe
def test_one_example_of_each_kth_action_names_the_others(shared):
    ranges = {
        "handclapping": [(0, 108), (108, 200), (200, 260)],
        "handwaving": [(0, 122), (122, 242), (242, 402)],
        "running": [(0, 35), (179, 210)],
    }
    clips = {}
    for action, spans in ranges.items():
        video = kw.read(shared / f"formats/video/person10_{action}_d1_uncomp.avi", pose="body")
        clips[action] = [video[start:stop] for start, stop in spans]
    model = kw.MotionClassifier().fit([some[0] for some in clips.values()], list(clips))
    for action, some in clips.items():
        assert set(model.predict(some[1:])) == {action}
