"""Untidy, damaged and outsized files in the mocap and collection formats."""

import re
import tracemalloc
import zipfile
from contextlib import suppress

import mocap_files as files
import numpy as np
import pytest
from mocap_files import TEXTS, write_text
from numpy.testing import assert_array_equal
from test_laboratory_files import ANGLES
from test_trackers import MICE, write_deeplabcut

import kinewarp as kw

ANY = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "a title": lambda text: "Take 2 of the joint study\n" + text,
    "comments": lambda text: text.replace("\n", "\n# root cause\n"),
    "upper case": lambda text: re.sub(r"(?<!\\)[a-z]", lambda match: match[0].upper(), text),
    "lower case": str.lower,
    "no last line end": str.rstrip,
    "trailing space": lambda text: text.replace("\n", " \n"),
}
SOME = [
    ("bvh", lambda text: text.replace(" ", "\t")),
    ("bvh", lambda text: re.sub(r"(?<=\d) (?=[-\d])", ",", text)),
    ("bvh", lambda text: text.replace(".", ",")),
    ("bvh", lambda text: text.replace("\n{\n", " { ").replace("\nCHANNELS", " CHANNELS")),
    ("bvh", lambda text: text.replace("Frames: 12", "Frames: 400")),
    ("bvh", lambda text: text.replace("Frames: 12", "Frames: 3")),
    ("bvh", lambda text: re.sub(r"(?m)^((?:[-.\d]+ ){9})", r"\1\n", text)),
    ("bvh", lambda text: text + "1.5 2.5 -"),
    ("amc", lambda text: text.replace(".", ",")),
    ("amc", lambda text: text.replace(" ", ", ")),
    ("amc", lambda text: text + "13\nroot 1 2 3 4 5 6\nboo"),
    ("amc", lambda text: text + "13\nroot 1 2"),
    ("trc", lambda text: text.replace("\t", ",")),
    ("trc", lambda text: text.replace("\t", ";").replace(".", ",")),
    ("trc", lambda text: text.replace("Top Head", "TopHead").replace("\t", "  ")),
    ("trc", lambda text: text.replace("Z4\n", "Z4\n\ts" + "\tmm" * 12 + "\n")),
    ("trc", lambda text: text.replace("\t12\t4", "\t652\t4")),
    ("trc", lambda text: text + "13\t0.2\t1.5\t2"),
    ("ts", lambda text: text.replace(",", ", ")),
    ("ts", lambda text: text + "1,2,3:4,5"),
    ("ts", lambda text: text + "1,2,3:4,5,6:Wa"),
    ("arff", lambda text: text.replace("'", '"')),
    ("arff", lambda text: text + "'1,2,3"),
]


def contents(path):
    return [
        (r.values.tolist(), r.fps, r.layout.keys, [s.label.lower() for s in r.annotations])
        for r in kw.read_all(path)
    ]


@pytest.mark.parametrize(("kind", "change"), [(k, c) for k in TEXTS for c in ANY.values()] + SOME)
def test_an_untidy_file_reads_as_the_clean_one(tmp_path, kind, change):
    clean = contents(write_text(tmp_path, kind))
    assert contents(write_text(tmp_path, kind, change(TEXTS[kind]()))) == clean


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", TEXTS)
def test_encodings(tmp_path, kind, encoding):
    clean = contents(write_text(tmp_path, kind))
    assert contents(write_text(tmp_path, kind, encoding=encoding)) == clean


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("bvh", f"{files.ANGLES[4, 3]} ", "", "line 33 has 17 values where 18"),
        ("bvh", f"{files.ANGLES[4, 3]} ", "oops ", "line 33 has 'oops'"),
        ("bvh", "}\nMOTION", "MOTION", "not complete"),
        ("bvh", "CHANNELS 3 Y", "CHANNELS 4 Y", "line 9 is not a count"),
        ("amc", "stick", "tail", "'tail', which take.asf lacks"),
        ("amc", "\n3\n", "\n", "twice in one frame"),
        ("trc", f"{files.POINTS[4, 1, 1]}\t", "", "line 11 has 13 values where 14"),
        ("trc", "X1\tY1", "Y1\tX1", "X, Y, Z"),
        ("ts", ":jump", ":skip", "'skip', which @classLabel does not list"),
        ("arff", ",jump\n", "\n", "1 value where 2"),
    ],
)
def test_a_fault_is_named(tmp_path, kind, old, new, cause):
    with pytest.raises(kw.KinewarpError, match=rf"take\.{kind}: .*{cause}"):
        kw.read_all(write_text(tmp_path, kind, TEXTS[kind]().replace(old, new)))


def test_a_cut_off_c3d_keeps_its_whole_frames(tmp_path):
    path = files.write_c3d(tmp_path)
    whole = kw.read(path).values
    path.write_bytes(path.read_bytes()[:-300])
    cut = kw.read(path)
    assert_array_equal(cut.values, whole[:10])
    assert "claims 12 frames" in cut.notes[0]


def deep_asf(folder):
    path = write_text(folder, "amc")
    bones = "".join(f"begin\nname b{i}\nend\n" for i in range(1500))
    links = "".join(f"b{i} b{i + 1}\n" for i in range(1499))
    (folder / "take.asf").write_text(f":bonedata\n{bones}:hierarchy\nroot b0\n{links}")
    return path


def expanding_npz(folder):
    with (
        zipfile.ZipFile(folder / "take.npz", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("values.npy", "w") as member,
    ):
        for _ in range(130):
            member.write(bytes(2**20))
    return folder / "take.npz"


def npz_of_endless_names(folder):
    np.savez(folder / "take.npz", values=np.ones((3, 2)), channels=np.empty((10**9, 0)))
    return folder / "take.npz"


def endless_sleap(folder):
    with pytest.importorskip("h5py").File(files.write_sleap(folder), "r+") as file:
        del file["tracks"]
        file.create_dataset("tracks", (2, 2, 4, 10**9), "f8", chunks=(1, 2, 4, 100))
    return folder / "take.h5"


@pytest.mark.parametrize(
    "write",
    [
        lambda f: write_text(f, "bvh", files.bvh_text().replace(": 12", ": 1000000000")),
        lambda f: write_text(f, "trc", files.trc_text().replace("\t12\t4", "\t1000000000\t4")),
        lambda f: write_text(f, "bvh", "ROOT a\n{\n" + "JOINT b\n{\n" * 5000),
        deep_asf,
        expanding_npz,
        npz_of_endless_names,
        endless_sleap,
    ],
)
def test_outsized_claims_are_refused_in_little_memory(tmp_path, write):
    path = write(tmp_path)
    tracemalloc.start()
    try:
        with pytest.raises(kw.KinewarpError, match="the limit"):
            kw.read(path)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def openpose_file(folder):
    person = {"person_id": [1], "pose_keypoints_2d": files.keypoints(files.POINTS[:, 0, :2])}
    return min(files.write_openpose(folder, {0: [person] * 2, 1: [person], 2: []}).iterdir())


WRITERS = {kind: lambda folder, kind=kind: write_text(folder, kind) for kind in TEXTS} | {
    "asf": lambda folder: write_text(folder, "amc").with_suffix(".asf"),
    "c3d": files.write_c3d,
    "h5": files.write_sleap,
    "npz": files.write_npz,
    "dlc": lambda folder: write_deeplabcut(folder / "take.h5", "table", MICE),
    "mot": lambda folder: write_text(folder, "mot", ANGLES),
    "json": openpose_file,
}
PIECES = [
    *b"\n \t , : ; { } ( ) ' \" - ? # @ 0 1e999 -1e308 nan 99999999999 \0 \xff".split(b" "),
    b" ",
]


def damaged(data, random, in_place):
    data = bytearray(data)
    for _ in range(random.integers(1, 4)):
        at = int(len(data) * random.random() ** 2)
        stop = at + int(random.choice([0, 1, 1, 8, 60]))
        if in_place:
            data[at] = random.choice([0, 1, 127, 128, 255, random.integers(256)])
        else:
            data[at:stop] = [b"", data[at:stop] * 2, PIECES[random.integers(len(PIECES))]][at % 3]
    return data[: random.integers(len(data) + 1)] if random.random() < 0.1 else data


@pytest.mark.parametrize("kind", WRITERS)
def test_damage_gives_recordings_or_our_error(tmp_path, kind):
    path = WRITERS[kind](tmp_path)
    clean, random, read = path.read_bytes(), np.random.default_rng(1), 0
    for _ in range(120):
        path.write_bytes(damaged(clean, random, kind in ("c3d", "h5", "dlc", "npz")))
        with suppress(kw.KinewarpError):
            read += bool(kw.read_all(tmp_path).recordings)
    assert 0 < read < 120 or kind == "json"
