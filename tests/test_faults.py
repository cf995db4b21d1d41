"""Awkward data gives a right answer or a clear error, and awkward model files are refused."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinewarp as kw

TIME = np.linspace(0, 1, 40)[:, None]
SHAPES = {"arch": np.sin(np.pi * TIME * [1, 2]), "ripple": np.sin(np.pi * TIME * [6, 1])}


def performed(change=lambda values: values, seed=0):
    random = np.random.default_rng(seed)
    return [
        kw.Recording(change(values + random.normal(0, 0.01, values.shape)), 30)
        for values in SHAPES.values()
    ]


def with_rests(clips):
    parts = [part for clip in clips for part in (clip.values[:1].repeat(30, axis=0), clip.values)]
    return kw.Recording(np.concatenate([*parts, parts[0]]), 30)


def with_infinity(values):
    values[7, 0], values[20, 1] = np.inf, -np.inf
    return values


@pytest.mark.parametrize(
    "change",
    [
        with_infinity,
        lambda values: values * 1e12,
        lambda values: values * 1e-12,
        lambda values: values + 1e4,
        lambda values: np.c_[values, np.zeros(40), np.full(40, 7.0)],
        lambda values: values[:, :1],
    ],
    ids=["infinities", "huge", "tiny", "offset", "constant channels", "one channel"],
)
def test_awkward_values_give_the_right_answer(change):
    model, clips = kw.train(performed(change), list(SHAPES)), performed(change, seed=1)
    assert model.classify(clips) == list(SHAPES)
    assert [segment.label for segment in model.spot(with_rests(clips))] == list(SHAPES)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda values: values * 1e20, "beyond"),
        (lambda values: values * 1e300, "no data"),
    ],
)
def test_unusable_values_are_named(change, cause):
    with pytest.raises(kw.KinewarpError, match=cause):
        kw.train(performed(change), list(SHAPES))


@pytest.mark.parametrize(
    ("clips", "labels"),
    [
        (performed() * 3, list(SHAPES) * 3),
        (performed()[:1] * 2, ["one", "other"]),
        (performed(lambda values: values[::20]), list(SHAPES)),
        (performed(np.ones_like), list(SHAPES)),
        (performed(np.zeros_like), list(SHAPES)),
        (performed(lambda values: values * 1e-42), list(SHAPES)),
    ],
    ids=["duplicates", "one clip twice", "two frames", "constant", "zeros", "denormal"],
)
def test_degenerate_examples_never_give_nan(clips, labels, tmp_path):
    kw.train(clips, labels).save(tmp_path / "m.kw")
    model = kw.load(tmp_path / "m.kw")
    scores = [*model.scores(clips).ravel(), *(s.score for s in model.spot(with_rests(clips)))]
    assert all(0 <= score <= 1 for score in scores)


def test_a_recording_shorter_than_any_action_has_none(model, people):
    assert model.spot(people[0][:1]) == model.spot(people[0][:5]) == []


def test_names_outside_ascii(tmp_path):
    labels = ["手を振る", "čelo 🙂"]
    clips = [each.replace(channels=["höjd", "幅"], name="запись") for each in performed()]
    kw.train(clips, labels).save(tmp_path / "模型.kw")
    assert kw.load(tmp_path / "模型.kw").classify(clips) == labels


@pytest.fixture(scope="module")
def members():
    content = kw.train(performed(), list(SHAPES)).to_bytes()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def written(folder, members):
    with zipfile.ZipFile(folder / "m.kw", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "m.kw"


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_in_a_model_file_is_run(members, tmp_path):
    trap, buffer = Trap(tmp_path / "ran"), io.BytesIO()
    np.save(buffer, np.array([trap], object))
    (tmp_path / "pickle.kw").write_bytes(pickle.dumps(trap))
    np.savez(tmp_path / "arrays.npz", a=np.ones(3))
    inner = written(tmp_path, members | {"frames.npy": buffer.getvalue()})
    for path in (inner, tmp_path / "pickle.kw", tmp_path / "arrays.npz"):
        with pytest.raises(kw.KinewarpError, match="not a Kinewarp model"):
            kw.load(path)
    assert not trap.path.exists()


def test_a_changed_byte_in_any_member_is_noticed(members, tmp_path):
    content = written(tmp_path, members).read_bytes()
    for member in members.values():
        altered = bytearray(content)
        altered[content.index(member) + len(member) - 1] ^= 1
        (tmp_path / "m.kw").write_bytes(altered)
        with pytest.raises(kw.KinewarpError, match="damaged"):
            kw.load(tmp_path / "m.kw")


@given(data=st.data(), value=st.sampled_from([None, -1, 0, 1.5, "x", [], {}, [[1]], 10**12]))
def test_an_altered_description_works_or_is_refused(members, tmp_path_factory, data, value):
    node = description = json.loads(members["model.json"])
    while True:
        key = data.draw(st.sampled_from(list(node if isinstance(node, dict) else range(len(node)))))
        if not (node[key] and isinstance(node[key], dict | list) and data.draw(st.booleans())):
            break
        node = node[key]
    node[key] = value
    path = written(
        tmp_path_factory.getbasetemp(), members | {"model.json": json.dumps(description)}
    )
    try:
        scores = kw.load(path).scores(performed())
    except kw.KinewarpError:
        return
    assert np.isfinite(scores).all()
