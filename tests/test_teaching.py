"""A teaching session: recording, editing, refitting and recognising."""

import socket
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pythonosc.osc_message import OscMessage
from teaching import SHAPES, shape

import kinewarp as kw
from kinewarp.io.live.source import Chunk
from kinewarp.io.options import ReadOptions
from kinewarp.io.pose import CHANNELS
from kinewarp.io.recording_writers import as_csv
from kinewarp.teaching.folder import ExampleFolder
from kinewarp.teaching.recorder import Recorder
from kinewarp.teaching.session import TeachingSession
from kinewarp.teaching.strokes import stroke_recording

HAND = np.random.default_rng(0).uniform(0.4, 0.6, (21, 3))


@pytest.fixture
def session(tmp_path):
    with TeachingSession(tmp_path / "taught") as opened:
        yield opened


def wait(session, condition):
    with session.lock:
        assert session.lock.wait_for(condition, 60)


def learned(session):
    wait(session, lambda: not session.learner.is_fitting)
    assert not session.learner.problem
    return [example.label for example in session.folder.examples]


def chunks(values, channels):
    return [Chunk(values[i : i + 10], channels, 30) for i in range(0, len(values), 10)]


def teach_shapes(session, names=SHAPES, count=2):
    session.use_source("draw")
    for name in names:
        session.record(name, count)
        for seed in range(count):
            session.push_stroke(shape(name.removesuffix(" again"), seed + len(name)), is_done=True)
    return learned(session)


def hand_frames(offsets):
    """The right hand, moved sideways; NaN hides it."""
    right = HAND + np.outer(offsets, [1, 0, 0])[:, None] + 0 * np.reshape(offsets, (-1, 1, 1))
    right += np.random.default_rng(0).normal(0, 0.002, right.shape)
    return np.c_[np.full((len(right), 63), np.nan), right.reshape(len(right), -1)]


def recorded(tmp_path, values, channels, label="a", count=3):
    """The examples of a take, and whether it ended by itself."""
    recorder = Recorder(ExampleFolder(tmp_path, ReadOptions()), label, count, 0)
    for chunk in chunks(values, channels):
        if not recorder.is_complete:
            recorder.add(chunk)
    recorder.finish()
    assert sorted(tmp_path.glob("[!.]*/*.csv")) == sorted(each.path for each in recorder.saved)
    return [each.clip for each in recorder.saved], recorder.is_complete


SWIPE = 0.3 * np.sin(np.linspace(0, np.pi, 24)) ** 2
REST, AWAY = np.zeros(45), np.full(45, np.nan)


@pytest.mark.parametrize("between", [REST, AWAY])
def test_a_hand_may_rest_in_view_or_out_of_it(tmp_path, between):
    offsets = np.concatenate([between, *[SWIPE, between] * 5])
    clips, is_complete = recorded(tmp_path, hand_frames(offsets), CHANNELS["hands"])
    assert is_complete
    assert_allclose([np.ptp(clip.values[:, 63]) for clip in clips], [0.3] * 3, atol=0.06)


@pytest.mark.parametrize("way_in", [[], AWAY, np.r_[[-0.4] * 15, np.linspace(-0.4, 0, 15)]])
def test_a_held_pose_is_one_example_without_the_way_into_it(tmp_path, way_in):
    sway = 0.015 * np.sin(np.arange(300) / 20) ** 8
    (clip,), is_complete = recorded(tmp_path, hand_frames(np.r_[way_in, sway]), CHANNELS["hands"])
    assert is_complete
    assert_allclose(clip.values[:, 63], HAND[0, 0], atol=0.03)


def test_an_empty_room_gives_no_example_and_nothing_is_kept_whole(tmp_path):
    assert recorded(tmp_path, hand_frames(np.tile(AWAY, 5)), CHANNELS["hands"]) == ([], False)
    fidgeting = hand_frames(np.tile(SWIPE, 20))
    (clip,), _ = recorded(tmp_path, fidgeting, CHANNELS["hands"], "Nothing")
    assert clip.duration == pytest.approx(10, abs=0.5)
    assert (tmp_path / "nothing").is_dir()


def test_actions_are_taught_recognised_and_sent_on(session):
    session.use_source("frames")
    for action in ("wave", "bow"):
        take = kw.generate(3, actions=[action])
        session.record(action, 3, countdown=0)
        for chunk in chunks(take.values, take.channels):
            session.recorder and session.push(chunk)
        session.stop_recording()
    assert learned(session) == ["wave"] * 3 + ["bow"] * 3
    show = kw.generate(4, actions=["wave", "bow"], seed=1)
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(10)
        session.send_osc_to(str(receiver.getsockname()[1]))
        for chunk in chunks(np.r_[show.values, show.values[[-1] * 90]], show.channels):
            session.push(chunk)
        sent = [OscMessage(receiver.recv(1024)).params[0] for _ in show.annotations]
    events = [entry for entry in session.monitor.log if entry.label != "unknown"]
    assert sent == [each.label for each in events] == [each.label for each in show.annotations]
    assert session.learner.model.classify([each.clip for each in events]) == sent


def test_the_folder_is_what_train_reads_and_opens_again(tmp_path, run):
    with TeachingSession(tmp_path / "taught") as session:
        teach_shapes(session)
        with session.editing() as folder:
            folder.delete([folder.examples[0].id])
            folder.relabel([each.id for each in folder.examples[-2:]], "../<b>")
    run("train", "taught", "-o", "again.kw")
    strokes = [stroke_recording(shape(name, 99)) for name in SHAPES]
    saved, again = kw.load("taught/model.kw"), kw.load("again.kw")
    assert saved.classify(strokes) == again.classify(strokes) == ["circle", "zigzag", "../<b>"]
    assert len(saved.examples) == len(again.examples) == 5
    with TeachingSession(tmp_path / "taught") as session:
        assert (len(learned(session)), session.folder.usual_source) == (5, "draw")
        with pytest.raises(kw.KinewarpError, match="other channels"):
            session.use_source("camera", pose="hands")


def test_every_edit_can_be_undone(session):
    def contents():
        return {(p.parent.name, p.read_bytes()) for p in session.folder.path.glob("[!.]*/*.csv")}

    teach_shapes(session, ["tick"])
    first, second = session.folder.examples
    states = [contents()]
    with session.editing() as folder:
        folder.trim(first.id, 0, 10)
    assert np.ptp(np.diff(session.folder.examples[0].clip.values[:, 0])) < 1e-6  # a straight line
    with session.editing() as folder:
        states.append(contents())
        folder.relabel([second.id], "TICK")
        assert contents() == states[-1]
        states.append(contents())
        folder.delete([each.id for each in folder.examples])
    assert (learned(session), contents()) == ([], set())
    assert not (session.folder.path / "model.kw").exists()
    for state in reversed(states):
        with session.editing() as folder:
            folder.undo()
        assert contents() == state


def test_one_click_teaches_a_missed_or_a_false_event(session):
    teach_shapes(session, ["circle", "zigzag"])
    session.push_stroke(shape("tick", 1), is_done=True)
    session.teach_missed("zigzag")
    learned(session)
    session.push_stroke(shape("tick", 2), is_done=True)
    assert [each.label for each in session.monitor.log] == ["unknown", "zigzag"]
    session.teach_entry(session.monitor.log[-1].id, "nothing")
    assert learned(session)[-2:] == ["zigzag", "nothing"]


@pytest.mark.parametrize("count", [1, 3])
def test_two_names_for_one_shape_are_pointed_out(session, count):
    teach_shapes(session, ["tick", "circle", "circle again"], count)
    wait(session, lambda: session.learner.confused)
    assert session.learner.confused == ("circle", "circle again")


def test_a_silent_source_loses_no_repetition(session):
    session.use_source("frames")
    session.record("swipe", 5, countdown=0)
    for chunk in chunks(hand_frames(np.r_[REST, SWIPE, REST, SWIPE, REST]), CHANNELS["hands"]):
        session.push(chunk)
    assert len(list(session.folder.path.glob("swipe/*.csv"))) == 2  # even if it were killed now
    session._heard = time.monotonic() - 60
    wait(session, lambda: session.recorder is None)
    assert learned(session) == ["swipe"] * 2
    assert "Saved: 2 examples" in session.message


def test_a_file_is_recorded_from_its_start(session, tmp_path):
    swipes = np.r_[REST, SWIPE, REST]
    (tmp_path / "a.csv").write_bytes(as_csv(kw.Recording(hand_frames(swipes)[::6, 63:], 30)))
    session.use_source("file", str(tmp_path / "a.csv"))
    session.record("nothing", 1, countdown=0)
    wait(session, lambda: session.recorder is None)
    assert len(session.folder.examples[0].clip) == len(swipes[::6])


def test_a_model_of_something_else_is_never_replaced(tmp_path, model):
    model.save(tmp_path / "model.kw")
    with pytest.raises(kw.KinewarpError, match="not learned from this folder"):
        TeachingSession(tmp_path)
