import json
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import kinewarp as kw
from kinewarp.cli import options, reproduce
from kinewarp.features.pictures import motion_boxes
from kinewarp.io.video import open_video, upright_pictures
from kinewarp.model.methods import METHODS
from kinewarp.papers import datasets as published
from kinewarp.papers.reproductions.reproduce import EXPERIMENTS


def film(kind, frames=20, light=40):
    """A bright square that crosses a 48 × 64 picture rightward, leftward or downward."""
    pictures = np.full((frames, 48, 64), light, np.uint8)
    for picture, step in zip(pictures, np.linspace(0, 32, frames).astype(int), strict=True):
        top, left = [(16, step), (16, 48 - step), (step, 24)][kind]
        picture[top : top + 16, left : left + 16] = 220
    return pictures


def write_video(path, pictures):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", Fraction(25), width=64, height=48, pix_fmt="gray")
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode())


def write_folder(folder, pictures, pattern="frame-{:04}.jpg"):
    folder.mkdir(parents=True)
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / pattern.format(number))


def test_the_three_frame_features():
    pictures = film(0, 300)
    blocks = pictures.reshape(300, 12, 4, 16, 4).astype(float)
    np.testing.assert_allclose(
        kw.from_pictures(pictures, pixels="grey").values,
        blocks.mean((2, 4)).reshape(300, 192),
        atol=1e-3,
    )
    changes = np.abs(np.diff(blocks, axis=0, prepend=blocks[:1])).mean((2, 4)).reshape(300, 192)
    np.testing.assert_allclose(
        kw.from_pictures(pictures, pixels="motion").values, changes, atol=1e-3
    )
    boxes = [(left, 8, 16, 32) for left in np.linspace(0, 32, 300).astype(int)]
    crops = kw.from_pictures(pictures, pixels="box", boxes=boxes).values
    np.testing.assert_allclose(
        crops, [[40] * 64 + [220] * 128 + [40] * 64 + [32, 16]] * 300, atol=1e-3
    )
    with pytest.raises(kw.KinewarpError, match="one box"):
        kw.from_pictures(pictures, pixels="box", boxes=boxes[:5])


def test_boxes_from_the_motion_follow_the_mover():
    left, top, width, height = motion_boxes(film(0, 33))[16]
    assert (top, height) == (16, 16)
    np.testing.assert_array_equal(motion_boxes(film(0, 33) / 255)[16], (left, top, width, height))
    assert 8 <= left <= 16
    assert 32 <= left + width <= 40
    assert motion_boxes(np.zeros((3, 5, 7))).tolist() == [[0, 0, 7, 5]] * 3


def test_a_video_and_its_frames_in_a_folder_read_alike(tmp_path):
    write_video(tmp_path / "clip.avi", film(2))
    write_folder(tmp_path / "frames", film(2), "{}.png")
    video, folder = kw.read_all(tmp_path)
    assert (video.name, video.fps, folder.name, folder.fps) == ("clip", 25, "frames", None)
    for recording in (video, folder):
        np.testing.assert_allclose(recording.values, kw.from_pictures(film(2)).values, atol=1e-3)


def test_damaged_videos_and_pictures_are_named(tmp_path):
    write_folder(tmp_path / "frames", film(0, 3))
    for name in ("clip.mp4", "frames/frame-0001.jpg"):
        (tmp_path / name).write_text("not a picture")
        with pytest.raises(kw.KinewarpError, match=name.split("/")[-1]):
            kw.read(tmp_path / name.split("/")[0])


def test_a_model_brings_its_frame_feature_and_options_to_new_videos(run, tmp_path):
    for kind, label in enumerate(("right", "left", "down")):
        write_folder(tmp_path / "examples" / label / "take", film(kind))
        write_video(tmp_path / "new" / f"{label}.avi", film(kind, 31, light=90))
    run(
        "train",
        "examples",
        "-o",
        "m.kw",
        "--pixels",
        "motion",
        "--method",
        "rtw",
        "--set",
        "blocks=4",
        "--set",
        "samples=none",
    )
    assert (kw.load("m.kw").method.blocks, kw.load("m.kw").method.samples) == (4, None)
    rows = [line.split(",") for line in run("classify", "m.kw", "new").stdout.splitlines()[1:]]
    assert [row[0] for row in rows] == [row[5] for row in rows] == ["down", "left", "right"]
    assert (
        len(
            json.loads(run("inspect", "new/left.avi", "--pixels", "box", "--json").stdout)[
                "channels"
            ]
        )
        == 258
    )


def here(output, start):
    return next(line for line in output.splitlines() if line.startswith(start)).split()[-1]


def test_reproduce_with_no_data(run, tmp_path):
    rows = [line.split() for line in run("reproduce", "rtw", "-o", "out").stdout.splitlines()[3:14]]
    similarity = np.array(rows, float)[:, 1:]
    assert (similarity[:, 0] - similarity[:, 1] > similarity[:, 2] - similarity[:, 3]).all()
    assert len(list(tmp_path.glob("out/rtw_figure_0[3-6].png"))) == 4
    run("reproduce", "kth", "-o", "out", code=2)
    assert (
        "Set1/0000/0000" in run("reproduce", "cambridge", "--data", ".", "-o", "out", code=1).stderr
    )


def test_reproduce_cambridge_on_a_generated_folder(run, tmp_path):
    for lighting, kind, take in np.ndindex(5, 2, 2):
        pictures = film(kind, 21 + take + lighting, light=30 + 4 * lighting)
        write_folder(tmp_path / f"data/Set{lighting + 1}/{kind:04}/{take:04}", pictures)
    task = published.load_cambridge(tmp_path / "data")
    assert (len(task.training), len(task.test), len(task.training[0])) == (4, 16, 25)
    lines = run("reproduce", "cambridge", "--data", "data", "-o", "out").stdout.splitlines()
    assert [line.split()[-1] for line in lines if line.startswith("RTW  ")] == ["93.6", "100.0"]
    assert len(list(tmp_path.glob("out/*.png"))) == 6


def test_reproduce_chalearn_on_a_generated_folder(run, tmp_path):
    batch = tmp_path / "data/devel01"
    for number, kinds in enumerate([[0], [1], [1, 0], [0, 1]], 1):
        write_video(batch / f"K_{number}.avi", np.concatenate([film(kind) for kind in kinds]))
    (batch / "devel01_train.csv").write_text("devel01_1,1\ndevel01_2,2\n")
    ranges = [[[1, 20]], [[1, 20]], [[1, 20], [22, 40]], [[1, 20], [30, 40]], []]
    cells = {"saved_annotation": ranges, "truth_labels": [[1], [2], [2, 1], [1, 2, 1], [1]]}
    savemat(
        tmp_path / "data/devel01.mat",
        {k: np.fromiter(map(np.array, v), object) for k, v in cells.items()},
    )
    task = published.load_chalearn(tmp_path / "data")
    assert [clip.name for clip in task.test] == ["K_3[0:20]", "K_3[21:40]", "K_4[0:20]"]
    assert list(map(published.label_of, task.test)) == ["devel01_2", "devel01_1", "devel01_1"]
    assert (
        here(run("reproduce", "chalearn", "--data", "data", "-o", "out").stdout, "RTW+GDA3")
        == "100.0"
    )


def test_reproduce_kth_on_a_generated_folder(run, tmp_path):
    lines = ["A list of ranges.", "person02_boxing_d3\t*missing*"]
    for kind, action in ((0, "walking"), (2, "boxing")):
        write_video(
            tmp_path / f"data/{action}/person01_{action}_d1_uncomp.avi",
            np.tile(film(kind), (3, 1, 1)),
        )
        lines.append(f"person01_{action}_d1  \t\tframes\t1-20, 21-40, 42-61")
    (tmp_path / "data/00sequences.txt").write_text("\r\n".join(lines))
    assert list(map(len, published.load_kth(tmp_path / "data"))) == [20, 20, 19] * 2
    assert (
        here(run("reproduce", "kth", "--data", "data", "-o", "out").stdout, "RTW+GDA") == "100.00"
    )


def test_reproduce_a_stand_in_on_generated_episodes(run, tmp_path):
    clips = [film(index % 2, 16 + index) for index in range(6)]
    np.savez(
        tmp_path / "msr_depth.npz",
        frames=np.concatenate(clips).reshape(-1, 48 * 64),
        frame_shape=(48, 64),
        offsets=np.cumsum([0, *map(len, clips)]),
        labels=list("ababab"),
        episode_shots=[1, 2],
        episode_roles=[[1, 1, 2, 2, 2, 2], [1, 1, 1, 1, 2, 2]],
    )
    assert (
        here(run("reproduce", "msr_depth", "--data", ".", "-o", "out").stdout, "Hankel+GDA")
        == "100.0"
    )
    assert len(list(tmp_path.glob("out/*.png"))) == 8


def test_the_commands_offer_every_method_and_experiment():
    assert (tuple(METHODS), tuple(EXPERIMENTS)) == (options.METHODS, reproduce.NAMES)


def test_a_second_series_of_pictures_is_left_out_with_a_note(tmp_path):
    write_folder(tmp_path / "take", film(0), "cam0_{}.png")
    for path in list((tmp_path / "take").iterdir()):
        path.with_name(path.name.replace("cam0", "cam1")).write_bytes(path.read_bytes())
    recording = kw.read(tmp_path / "take")
    assert len(recording) == 20
    assert "cam0_0.png to cam0_19.png" in recording.notes[0]


def test_movement_in_pictures_is_named_by_its_region():
    pictures = np.zeros((200, 48, 64))
    for picture, shift in zip(pictures, np.arange(-80, 120).clip(0, 20) / 2, strict=True):
        picture[2:12] = 200 * np.exp(-np.square((np.arange(64) - 50 - shift) / 3))
    assert list(kw.discover(kw.from_pictures(pictures, fps=25)).examples) == ["top_right"]


def flow_directions(recording):
    """How much moves left, right, up and down."""
    return np.square(recording.values).reshape(-1, 5).sum(axis=0)[:4]


def test_flow_tells_the_direction_whatever_the_light():
    for kind, direction in enumerate((1, 0, 3)):
        for pictures in (film(kind), 255 - film(kind)):
            assert flow_directions(kw.from_pictures(pictures)).argmax() == direction
    gains, offsets = np.random.default_rng(0).uniform(0.3, 3, (2, 300, 1, 1))
    pictures = film(0, 300)
    flickering = kw.from_pictures(pictures * gains + 20 * offsets).values
    np.testing.assert_allclose(flickering, kw.from_pictures(pictures).values, atol=1e-3)
    np.testing.assert_allclose(
        flickering[252:], kw.from_pictures(pictures[250:]).values[2:], atol=1e-3
    )


def test_flow_at_60_fps_is_that_at_30():
    fast, slow = kw.from_pictures(film(0, 600), fps=60), kw.from_pictures(film(0, 600)[::2], fps=30)
    np.testing.assert_allclose(fast.values[::2], slow.values, atol=1e-4)


def test_a_still_scene_has_no_flow():
    for picture in (film(0)[0], np.zeros((1, 9)), np.full((5, 5), 7)):
        values = kw.from_pictures([picture] * 3).values
        assert 0 < values.min() == values.max() < 0.06


def write_phone_video(path, pictures, *, degrees=0, ticks=None, form="yuv420p"):
    """Stored as the sensor saw it, with a note that tells players how to turn it."""
    stored = np.rot90(pictures.repeat(8, 1).repeat(8, 2), -degrees // 90, (1, 2))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast", "qp": "0"})
        stream.height, stream.width, stream.pix_fmt = *stored.shape[1:], form
        stream.set_display_rotation(degrees)
        for tick, picture in zip(ticks or range(len(stored)), stored, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "gray")
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


@pytest.mark.parametrize(
    ("degrees", "form"), [(90, "yuv420p"), (-90, "yuv420p10le"), (180, "yuv444p")]
)
def test_a_phones_video_is_turned_upright(tmp_path, degrees, form):
    write_phone_video(tmp_path / "a.mp4", film(0, 9), degrees=degrees, form=form)
    for pixels, tolerance in (("flow", 0.02), ("grey", 2)):
        read, expected = (
            kw.read(tmp_path / "a.mp4", pixels=pixels),
            kw.from_pictures(film(0, 9), pixels=pixels),
        )
        np.testing.assert_allclose(read.values, expected.values, atol=tolerance)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_each_display_matrix_puts_a_mark_where_ffmpeg_defines(tmp_path, degrees, mirrored):
    stored = np.zeros((32, 48), np.uint8)
    stored[4:8, 8:12] = 255
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, {"qp": "0"}, width=48, height=32)
        stream.set_display_rotation(degrees, hflip=mirrored)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(stored, "gray")) + stream.encode())
    with open_video(tmp_path / "a.mp4") as stream:
        (shown,) = upright_pictures(stream.container.decode(stream), colour=False)
    turned = np.rot90(stored, degrees // 90)  # anticlockwise, and then mirrored
    np.testing.assert_array_equal(shown > 128, (turned[:, ::-1] if mirrored else turned) > 128)


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("a.MTS", "mpegts", "libx264"),
        ("a.ts", "mpegts", "libx264"),
        ("a.mpg", "mpeg", "mpeg2video"),
        ("a.wmv", "asf", "wmv2"),
        ("a.h264", "h264", "libx264"),
        ("a.flv", "flv", "flv"),
        ("a.asf", "asf", "wmv2"),
        ("a.unheard", "matroska", "mpeg4"),
    ],
)
def test_any_container_is_read_at_its_rate(tmp_path, name, container, codec):
    with av.open(tmp_path / name, "w", container) as file:
        stream = file.add_stream(codec, 50, width=64, height=48)
        for level in range(20):
            picture = np.full((48, 64), 10 * level, np.uint8)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        file.mux(stream.encode())
    recording = kw.read(tmp_path / name)
    assert (len(recording), recording.fps) == (20, 50)


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    write_phone_video(tmp_path / "a.mp4", film(0, 6), ticks=[0, 1, 2, 5, 6, 12])
    np.testing.assert_allclose(kw.read(tmp_path / "a.mp4").times, [0, 0.04, 0.08, 0.2, 0.24, 0.48])
