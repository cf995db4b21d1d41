"""The files of pose trackers, and frames that a file leaves out."""

import json
import pickle

import h5py
import mocap_files as files
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import kinewarp as kw
from kinewarp.io.recording_writers import as_csv
from kinewarp.io.rigs import RIGS

NODES = ["nose", "neck", "tail"]
MICE = ["resident", "intruder"]
TRACKS = np.random.default_rng(0).uniform(10, 500, (8, 2, 3, 2)).round()
"""Frames, mice, nodes, x and y."""
SCORES = np.full((8, 2, 3), 0.9)
SCORES[4, 0, 1] = 0.15
SHOWN = [2, 3, 4, 6, 7]


def assert_mice(path, mice=MICE, **options):
    """Frames that are left out and the doubtful point are gaps, unless the cut-off is lowered."""
    expected = np.full(TRACKS.shape, np.nan)[:, : len(mice)]
    expected[SHOWN] = TRACKS[SHOWN, : len(mice)]
    prefixes = [f"{mouse}/" for mouse in mice] if len(mice) > 1 else [""]
    channels = [f"{p}{node}.{axis}" for p in prefixes for node in NODES for axis in "xy"]
    for confidence in (0.1, None):
        recording = kw.read(path, confidence=confidence, **options)
        assert sorted(recording.channels) == sorted(channels)
        values = recording.values[:, [recording.channels.index(name) for name in channels]]
        assert_allclose(values, expected.reshape(8, -1))
        expected[4, 0, 1] = np.nan
    return recording


def write_deeplabcut(path, layout, mice):
    """What pandas.to_hdf writes through PyTables."""
    keys = [
        ("DLC_resnet50", *[mouse] * (len(mice) > 1), node, part)
        for mouse in mice
        for node in NODES
        for part in ("x", "y", "likelihood")
    ]
    values = np.concatenate([TRACKS, SCORES[..., None]], 3)[SHOWN, : len(mice)].reshape(5, -1)
    with h5py.File(path, "w") as file:
        group = file.create_group("df_with_missing")
        group.attrs["pandas_type"] = np.bytes_("frame_table" if layout == "table" else "frame")
        if layout == "table":
            records = np.zeros(5, [("index", "i8"), ("values_block_0", "f8", len(keys))])
            records["index"], records["values_block_0"] = SHOWN, values
            group["table"] = records
            group.attrs["non_index_axes"] = np.bytes_(pickle.dumps([(1, keys)], 0))
            group["table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(keys, 0))
            return path
        group["axis1"], group["block0_values"], group.attrs["nblocks"] = SHOWN, values, 1
        for axis in ("axis0", "block0_items"):
            group.attrs[f"{axis}_nlevels"] = len(keys[0])
            for level, names in enumerate(zip(*keys, strict=True)):
                texts, codes = np.unique(np.array(names, "S"), return_inverse=True)
                group[f"{axis}_level{level}"], group[f"{axis}_label{level}"] = texts, codes
    return path


@pytest.mark.parametrize("layout", ["table", "fixed"])
@pytest.mark.parametrize("mice", [MICE, MICE[:1]])
def test_deeplabcut_hdf5(tmp_path, layout, mice):
    assert_mice(write_deeplabcut(tmp_path / "a.h5", layout, mice), mice)


def test_tracks_that_were_saved_twice_are_read_once(tmp_path):
    for name in ("a", "b", "c"):
        write_deeplabcut(tmp_path / f"{name}.h5", "table", MICE)
    (tmp_path / "a.csv").write_bytes(as_csv(kw.read(tmp_path / "a.h5")))
    (tmp_path / "b.csv").write_text("start_frame,stop_frame,label\n2,4,groom\n")
    files.write_sleap(tmp_path).rename(tmp_path / "labels.v001.000_d.analysis.h5")
    (tmp_path / "labels.v001.slp").write_bytes(b"never opened")
    found = kw.read_all(tmp_path)
    names = ["a.csv", "b.h5", "c.h5", "labels.v001.000_d.analysis.h5"]
    assert ([path.name for path in found.paths.values()], found.unusable) == (names, [])


def test_a_pickle_in_the_column_names_is_never_run(tmp_path):
    path, mark = write_deeplabcut(tmp_path / "a.h5", "table", MICE), tmp_path / "ran"
    with h5py.File(path, "r+") as file:
        file["df_with_missing"].attrs["non_index_axes"] = np.bytes_(f"cos\nmkdir\n(V{mark}\ntR.")
    with pytest.raises(kw.KinewarpError, match="never runs"):
        kw.read(path)
    assert not mark.exists()


@pytest.fixture
def labels():
    sio = pytest.importorskip("sleap_io")
    skeleton, tracks = sio.Skeleton(list(NODES)), list(map(sio.Track, MICE))
    video = sio.Video("cage.mp4", open_backend=False)

    def instance(frame, mouse):
        return sio.PredictedInstance.from_numpy(
            TRACKS[frame, mouse], skeleton, SCORES[frame, mouse], score=1, track=tracks[mouse]
        )

    frames = [sio.LabeledFrame(video, f, [instance(f, 1), instance(f, 0)]) for f in SHOWN]
    return sio.Labels(frames, tracks=tracks)


def test_slp_prefers_a_persons_correction(tmp_path, labels):
    import sleap_io as sio

    wrong = labels[0].instances[0]
    labels[0].instances.append(sio.Instance.from_numpy(wrong.numpy(), wrong.skeleton, wrong.track))
    wrong.points["xy"] += 50
    labels.save(str(tmp_path / "a.slp"))
    assert assert_mice(tmp_path / "a.slp").channels[0] == "resident/nose.x"
    assert_mice(tmp_path / "a.slp", MICE[:1], body="1")


def test_each_video_of_an_slp_is_a_recording(tmp_path, labels):
    import sleap_io as sio

    other = sio.Video(r"D:\videos\arena.avi", open_backend=False)
    labels.extend([sio.LabeledFrame(other, f, labels[0].instances) for f in (0, 1)])
    labels.save(str(tmp_path / "a.slp"))
    assert [(r.name, len(r)) for r in kw.read_all(tmp_path)] == [("a#cage", 8), ("a#arena", 2)]


@pytest.mark.parametrize("fps", [None, 25])
def test_nwb_whose_series_leave_out_frames(tmp_path, fps):
    with h5py.File(tmp_path / "a.nwb", "w") as file:
        for (mouse, node), _ in np.ndenumerate(SCORES[0]):
            group = file.require_group(f"processing/SLEAP_VIDEO_000_cage/track={MICE[mouse]}")
            if not node:
                group["source_software"] = "SLEAP"
            series = group.create_group(NODES[node])
            series.attrs["neurodata_type"] = "PoseEstimationSeries"
            series["data"] = TRACKS[SHOWN, mouse, node] / 2
            series["data"].attrs["conversion"] = 2.0
            series["confidence"] = SCORES[SHOWN, mouse, node]
            if node:
                series["timestamps"] = h5py.SoftLink(f"{group.name}/nose/timestamps")
            else:
                series["timestamps"] = np.divide(SHOWN, fps or 1)
    assert assert_mice(tmp_path / "a.nwb").fps == fps


def test_jabs_stores_y_before_x_and_its_mice_in_any_order(tmp_path):
    pytest.importorskip("sleap_io")
    points = np.random.default_rng(0).integers(1, 800, (6, 2, 12, 2), np.uint16)
    with h5py.File(tmp_path / "a_pose_est_v4.h5", "w") as file:
        group = file.create_group("poseest")
        group.attrs["version"] = [4, 0]
        group["points"], group["confidence"] = points, np.ones((6, 2, 12), np.float32)
        group["instance_embed_id"] = [[1, 2], [2, 1], [1, 2], [1, 2], [1, 2], [0, 0]]
    recording = kw.read(tmp_path / "a_pose_est_v4.h5", body="2")
    assert (len(recording), recording.joints[0]) == (6, "nose")
    assert_allclose(recording.values[:2, :2], [points[0, 1, 0, ::-1], points[1, 0, 0, ::-1]])


@pytest.mark.parametrize("layout", ["coco", "cmu", "open"])
def test_alphapose(tmp_path, layout):
    body = np.random.default_rng(0).uniform(100, 400, (17 + (layout != "coco"), 2))
    people = {f"{frame}.jpg": files.keypoints(body + frame) for frame in (10, 2, 3)}
    content = {
        "coco": [{"image_id": n, "keypoints": k, "idx": [0.0]} for n, k in people.items()],
        "cmu": {name: {"bodies": [{"joints": k}]} for name, k in people.items()},
        "open": {name: {"people": [{"pose_keypoints_2d": k}]} for name, k in people.items()},
    }
    (tmp_path / "results.json").write_text(json.dumps(content[layout]))
    (tmp_path / "settings.json").write_text('{"fps": 30}')
    found = kw.read_all(tmp_path)
    (recording,) = found.recordings
    assert recording.joints == RIGS["coco" if layout == "coco" else "openpose_coco"]
    assert np.flatnonzero(np.isfinite(recording.values[:, 0])).tolist() == [2, 3, 10]
    assert_allclose(recording.values[10], (body + 10).ravel())
    assert not found.unusable


def openpose_from_frame_2(folder):
    person = {"pose_keypoints_2d": files.keypoints(files.POINTS[0, :, :2])}
    return files.write_openpose(folder, dict.fromkeys(SHOWN, (person,)))


def trc_from_frame_3(folder):
    lines = files.trc_text().splitlines(keepends=True)
    return files.write_text(folder, "trc", "".join(lines[:6] + [lines[6 + i] for i in SHOWN]))


def amc_from_frame_3(folder):
    lines = files.amc_text().splitlines(keepends=True)
    kept = [line for frame in SHOWN for line in lines[2 + 4 * frame :][:4]]
    return files.write_text(folder, "amc", "".join(lines[:2] + kept))


def pictures_from_frame_3(folder):
    for frame in SHOWN:
        Image.new("L", (32, 24), 20 * frame).save(folder / f"frame{frame + 1:04}.png")
    return folder


@pytest.mark.parametrize(
    "write", [openpose_from_frame_2, trc_from_frame_3, amc_from_frame_3, pictures_from_frame_3]
)
def test_frames_that_are_left_out_are_gaps(tmp_path, write):
    recording = kw.read(write(tmp_path))
    assert np.flatnonzero(np.isfinite(recording.values).any(axis=1)).tolist() == SHOWN


def test_real_files_of_the_same_tracks_agree(shared):
    folder = shared / "formats"
    for first, second in (
        ("sleap/*.slp", "sleap/*.h5"),
        ("deeplabcut/*.h5", "nwb/sample.nwb"),
    ):
        one, other = (kw.read(next(folder.glob(name))) for name in (first, second))
        assert (one.layout.keys, one.fps) == (other.layout.keys, other.fps)
        assert_allclose(one.layout.arrange(one.values), other.layout.arrange(other.values))
