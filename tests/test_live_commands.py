"""The commands live and record."""

import contextlib
import json
import re
import signal
import socket
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from pythonosc.osc_message import OscMessage
from pythonosc.udp_client import SimpleUDPClient

import kinewarp as kw
from kinewarp.cli import main
from kinewarp.io.live import camera
from kinewarp.io.recording_writers import as_csv
from kinewarp.model.takes import repetitions

needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("live") / "model.kw")
    return path


@pytest.fixture
def start(tmp_path):
    """Starts a command in its own process."""
    processes = []

    def popen(*words):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "kinewarp", *map(str, words)]
        processes.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        return processes[-1]

    yield popen
    for process in processes:
        process.kill()
        process.wait()


def piped(data, *words, code=0):
    result = CliRunner().invoke(main, list(map(str, words)), data, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def events(text):
    return [json.loads(line) for line in text.splitlines()]


def labels_of(found):
    return [each["label"] if isinstance(each, dict) else each.label for each in found]


def test_standard_input_gives_the_events_of_the_stream(model, saved, people):
    stream = model.stream()
    expected = stream.push(people[0].values) + stream.flush()
    shuffled = people[0].replace(
        values=people[0].values[:, ::-1], channels=people[0].channels[::-1]
    )
    found = events(piped(as_csv(shuffled), "live", saved).stdout)
    assert labels_of(found) == labels_of(people[0].annotations)
    assert found == [pytest.approx(asdict(event), abs=1e-3) for event in expected]


def test_a_file_is_played_and_viewed(run, saved, people):
    Path("session.csv").write_bytes(as_csv(people[0]))
    began = time.monotonic()
    result = run("live", saved, "--source", "session.csv", "--speed", 100, "--view")
    assert time.monotonic() - began > 0.9 * people[0].duration / 100
    assert labels_of(events(result.stdout)) == labels_of(people[0].annotations)
    assert "likely next" in result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "no channel"),
        (["--source", "absent.csv"], "no such file"),
        (["--source", "osc:70000"], "no OSC port"),
        (["--source", "camera"], "--pose"),
        (["--source", "osc", "--body", "2"], "for tables"),
        (["--map", "/accel"], "for OSC"),
        (["--osc-out", "nine"], "no OSC port"),
    ],
)
def test_faults_are_named(saved, words, cause):
    assert cause in piped("a,b\n1,2\n", "live", saved, *words, code=1).stderr


@needs_signals
def test_events_come_at_once_and_ctrl_c_flushes_the_last(start, saved, people):
    process, truth = start("live", saved), people[0].annotations
    lines = as_csv(people[0]).splitlines(keepends=True)
    process.stdin.write(b"".join(lines[: truth[1].stop + 1]))
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["label"] == truth[0].label
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    assert labels_of(events(process.stdout.read())) == [truth[1].label]


def test_a_reader_that_leaves_ends_it_quietly(start, saved, people, tmp_path):
    (tmp_path / "session.csv").write_bytes(as_csv(people[0]))
    process = start("live", saved, "--source", "session.csv", "--speed", "inf")
    process.stdout.close()
    assert process.wait(30) == 0
    assert len(process.stderr.readlines()) == 1


@needs_signals
def test_osc_in_and_out_over_loopback(start, saved, people):
    with socket.socket(type=socket.SOCK_DGRAM) as inbox:
        inbox.bind(("127.0.0.1", 0))
        inbox.settimeout(30)
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        source, target = f"osc:{port}", inbox.getsockname()[1]
        words = ["--source", source, "--map", "/body=*", "--fps", 30, "--osc-out", target]
        process = start("live", saved, *words)
        assert b"Listening" in process.stderr.readline() + process.stderr.readline()
        truth, client = people[0].annotations[:3], SimpleUDPClient("127.0.0.1", port)
        for frame in people[0].values[: truth[-1].stop + 5]:
            client.send_message("/body", frame.tolist())
            time.sleep(0.002)
        heard = [OscMessage(inbox.recv(1024)) for _ in truth]  # silence settles the last
    process.terminate()
    assert process.wait(30) == 0
    assert [each.params[0] for each in heard] == labels_of(truth)
    printed = events(process.stdout.read())
    assert [each.params[2] for each in heard] == [each["start_frame"] for each in printed]


def test_record_cuts_repetitions_and_keeps_earlier_ones(run):
    take = kw.generate(3, actions=["wave"])
    piped(as_csv(take), "record", "wave", "-o", "examples")
    earlier = {path: path.read_bytes() for path in Path("examples/wave").glob("*.csv")}
    lengths = [len(kw.read(path)) for path in sorted(earlier)]
    assert lengths == [pytest.approx(len(each), rel=0.25) for each in take.annotations]
    piped(
        as_csv(kw.generate(5, actions=["wave"])), "record", "wave", "-o", "examples", "--count", 2
    )
    assert all(path.read_bytes() == content for path, content in earlier.items())
    piped(as_csv(kw.generate(1, actions=["bow"])), "record", "../bow", "-o", "examples")
    run("train", "examples", "-o", "model.kw")
    assert sorted(kw.load("model.kw").example_labels) == ["../bow"] + ["wave"] * 5


def test_nothing_is_kept_whole(run, people):
    piped(as_csv(people[0]), "record", "nothing", "-o", ".", "--seconds", 10)
    np.testing.assert_allclose(kw.read("nothing/nothing_001.csv").values, people[0].values[:300])


def test_a_take_without_repetitions_is_not_lost(run, people):
    result = piped(as_csv(people[0][:20]), "record", "wave", "-o", ".", code=1)
    assert len(kw.read(re.search(r"is in (.*)\.$", result.stderr)[1])) == 20
    assert "cannot be a label" in piped("", "record", "unknown", "-o", ".", code=1).stderr


@needs_signals
def test_ctrl_c_saves_the_take(start, tmp_path):
    process = start("record", "bow", "-o", ".")
    process.stdin.write(as_csv(kw.generate(3, actions=["bow"])))
    process.stdin.flush()
    assert any(b"3 repetitions" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    assert len(list(tmp_path.glob("bow/*.csv"))) == 3


def test_a_killed_take_can_be_cut_later(start, run):
    take = kw.generate(3, actions=["wave"])
    process = start("record", "wave", "-o", "moves")
    process.stdin.write(as_csv(take))
    process.stdin.flush()
    whole, limit = Path("moves/.takes/wave_001.csv"), time.monotonic() + 60
    while not whole.exists() or whole.read_bytes().count(b"\n") <= len(take):
        assert time.monotonic() < limit
        time.sleep(0.05)
    process.kill()
    np.testing.assert_allclose(kw.read(whole).values, take.values, atol=1e-6)
    run("record", "wave", "-o", "moves", "--source", whole)
    assert len(list(Path("moves/wave").glob("*.csv"))) == 3


def test_a_hesitation_does_not_split_a_repetition():
    gesture = np.r_[np.hanning(20), np.zeros(10), -np.hanning(20), np.zeros(90)]
    take = kw.Recording(np.r_[np.zeros(60), np.tile(gesture, 4)], 30)
    assert len(kw.segment(take)) == 8
    assert len(repetitions(take)) == 4


def test_a_camera_that_is_unplugged_still_saves(run, monkeypatch):
    take = kw.generate(3, actions=["punch"])
    pictures = [(True, frame[None, :, None]) for frame in take.values]
    device = SimpleNamespace(
        get=lambda _: 30,
        read=lambda: pictures.pop(0) if pictures else (False, None),
        isOpened=lambda: False,
        release=lambda: None,
    )

    class Tracker(contextlib.AbstractContextManager):
        channels, __call__ = take.channels, staticmethod(np.ravel)

        def __exit__(self, *_):
            pass

    opencv = SimpleNamespace(VideoCapture=lambda _: device, CAP_PROP_FPS=5)
    monkeypatch.setitem(sys.modules, "cv2", opencv)
    monkeypatch.setattr(camera, "PoseTracker", lambda *_: Tracker())
    words = ["--source", "camera", "--pose", "body", "--fps", 30]
    assert "no pictures" in run("record", "punch", "-o", ".", *words, code=1).stderr
    assert len(list(Path("punch").glob("*.csv"))) == 3


def test_a_sensor_example_is_the_gesture_without_the_rest_around_it(run):
    cycle = np.r_[np.sin(np.arange(80) / 80 * 4 * np.pi), np.zeros(200)]
    values = np.r_[np.zeros(200), np.tile(cycle, 3)][:, None] * [4, 0] + [0, 9.8]
    values += np.random.default_rng(0).normal(0, 0.02, values.shape)
    piped(as_csv(kw.Recording(values, 100, ["acc.x", "acc.y"])), "record", "shake", "-o", ".")
    lengths = [len(kw.read(path)) for path in Path("shake").glob("*.csv")]
    assert lengths == [pytest.approx(80, abs=4)] * 3


def test_recorded_examples_give_live_events(run):
    for label in "wave", "bow":
        kw.write_recordings(f"{label}.csv", [kw.generate(3, actions=[label])])
        run("record", label, "-o", "examples", "--source", f"{label}.csv")
    run("train", "examples", "-o", "model.kw")
    result = piped(as_csv(kw.generate(4, actions=["wave", "bow"])), "live", "model.kw")
    assert sorted(labels_of(events(result.stdout))) == ["bow", "bow", "wave", "wave"]
