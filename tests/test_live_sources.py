"""Lines of text and OSC messages become frames."""

import io
import socket
import struct
from threading import Event

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

import kinewarp as kw
from kinewarp.io.live.lines import read_lines
from kinewarp.io.live.osc import Message, _messages, listen
from kinewarp.io.live.osc_frames import osc_frames
from kinewarp.io.live.source import Chunk, follow, joined
from kinewarp.io.options import ReadOptions

ROWS = [(f"{n * 0.02:.2f}", f"{n}.5", f"-{n}.25") for n in range(12)]
VALUES = np.array(ROWS, float)[:, 1:]


class Trickle(io.BytesIO):
    def read(self, _):
        return super().read(3)


def parsed(text, file=io.BytesIO, **options):
    return joined(list(read_lines(file(text.encode()), ReadOptions(**options))))


def csv(header="time,a,b", row="{},{},{}", end="\n"):
    return end.join([header, *(row.format(*cells) for cells in ROWS)])


@pytest.mark.parametrize("file", [io.BytesIO, Trickle])
@pytest.mark.parametrize(
    "text",
    [
        csv(),
        csv(end="\r\n") + "\r\n\r\n",
        csv(end="\r"),
        "\ufeff" + csv('"time","a","b"', '"{}","{}","{}"'),
        "Session 3\n# made today\n\n" + csv(),
        csv("time;a;b", "{};{};{}").replace(".", ","),
        csv("time\ta\tb", "{}\t{}\t{}"),
        csv("time  a  b", " {} {}   {}"),
        csv("time,a,b,", "{},{},{},"),
        csv("label,time,a,confidence,b,note", "wave,{},{},0.9,{},fine day"),
        csv("Timestamp,a,b", "2026-01-02T10:00:0{},{},{}"),
        csv("time (ms),a,b", "{}e3,{},{}"),
    ],
)
def test_a_table_as_people_write_it(text, file):
    chunk = parsed(text, file)
    assert chunk.channels == ("a", "b")
    assert_array_equal(chunk.values, VALUES)
    assert_allclose(chunk.times, np.arange(12) / 50, atol=1e-5)
    assert chunk.fps == pytest.approx(50, rel=1e-3)


def test_a_given_rate_overrides_the_time_column():
    with pytest.warns(kw.KinewarpWarning, match="contradicts .* 50 fps"):
        chunk = parsed(csv(), fps=10)
    assert (chunk.fps, chunk.times, chunk.channels) == (10, None, ("a", "b"))


def test_points_in_cells_and_a_nameless_label():
    chunk = parsed(csv("Head; Hand", "{1} {2} 1;{2} {1} 2;0"))
    assert chunk.channels == ("Head.x", "Head.y", "Head.z", "Hand.x", "Hand.y", "Hand.z")
    assert_array_equal(chunk.values[:, :2], VALUES)


def test_no_header():
    assert parsed(csv("", "{0},{1},{2}")).channels == ("channel_1", "channel_2")


def test_a_faulty_row_is_a_lost_frame_and_other_text_is_none():
    lines = csv().splitlines()
    lines[2], lines[4], lines[6], lines[7] = "0.02,1.", "0.06,x,3", "0.10,,inf", "0.12,1,2,3"
    lines[9:9] = ["battery low", "time,a,b", '"\0']
    with pytest.warns(kw.KinewarpWarning) as told:
        chunk = parsed("\n".join(lines))
    assert "6 lines" in str(told[-1].message)
    assert np.flatnonzero(np.isnan(chunk.values).all(axis=1)).tolist() == [1, 3, 5, 6]
    assert_allclose(chunk.times, np.arange(12) / 50)


def test_a_clock_that_starts_again_goes_on():
    assert_allclose(parsed(csv() + csv("")).times, np.arange(24) / 50)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no row"), ("a,b\n", "no row"), (csv("a,b,c,d"), "header"), ("time\n1\n2", "no column")],
)
def test_what_is_no_table_is_refused(text, cause):
    with pytest.raises(kw.KinewarpError, match=cause):
        parsed(text)


def phone(seconds=3, start=0):
    """A sensor at 100 a second and one at 25, whose first values are the time."""
    for tick in range(100 * start, 100 * (start + seconds)):
        yield Message(tick / 100, "/device7/accel", (tick / 100, 1, 2))
        if tick % 4 == 0:
            yield Message(tick / 100, "/device7/gyro", (tick / 100, 3, 4))


def assembled(messages, *maps, fps=None):
    return joined(list(osc_frames(iter(messages), maps, fps)))


def test_sensors_at_their_own_rates_share_frames():
    chunk = assembled(phone())
    assert chunk.channels == ("accel.x", "accel.y", "accel.z", "gyro.x", "gyro.y", "gyro.z")
    assert chunk.fps == 100
    assert_allclose(chunk.values[:, 0], np.arange(300) / 100)
    assert_allclose(chunk.values[:, 3], chunk.values[:, 0], atol=0.031)
    assert_allclose(chunk.times, chunk.values[:, 0], atol=0.01)


@pytest.mark.parametrize(
    ("maps", "channels"),
    [
        (["*/gyro"], ("gyro.x", "gyro.y", "gyro.z")),
        (["/device7/accel=acc"], ("acc.x", "acc.y", "acc.z")),
        (["*/accel=up,,side", "*/gyro=,turn"], ("up", "side", "turn")),
        (["*/accel=time,a,b"], ("a", "b")),
        (["*/accel=*"], ("channel_1", "channel_2", "channel_3")),
    ],
)
def test_a_map_names_the_channels(maps, channels):
    assert assembled(phone(), *maps).channels == channels


def test_addresses_of_single_axes_and_of_two_devices():
    addresses = ["/p/acc/x", "/p/acc/y", "/left/gyro", "/right/gyro"]
    messages = [Message(t / 30, address, (t,)) for t in range(60) for address in addresses]
    chunk = assembled(messages)
    assert set(chunk.channels) == {"acc.x", "acc.y", "left_gyro", "right_gyro"}
    assert_array_equal(chunk.values.T, [np.arange(60)] * 4)


@pytest.mark.parametrize(
    ("text", "cause"), [("/mag", "/device7/accel"), ("accel", "slash"), ("*/gyro=a,b,c,d", "3 num")]
)
def test_a_wrong_map_is_refused(text, cause):
    with pytest.raises(kw.KinewarpError, match=cause):
        assembled(phone(), text)


def test_bursts_are_evened_out():
    bunched = [each._replace(arrival=np.ceil(each.arrival * 10) / 10) for each in phone(6)]
    steps = np.diff(assembled(bunched, "*/accel").times)[200:]
    assert_allclose(steps, 0.01, atol=0.004)


@pytest.mark.parametrize("fps", [None, 100])
def test_silence_becomes_lost_frames(fps):
    quiet = [Message(2 + tick / 20) for tick in range(60)]
    chunk = assembled([*phone(2), *quiet, *phone(2, start=5)], fps=fps)
    assert np.isnan(chunk.values[:, 0]).sum() == pytest.approx(300, abs=2)
    assert np.isfinite(chunk.values[:, 0]).sum() == 400


def test_a_sensor_that_stops_is_missing():
    chunk = assembled(m for m in phone(4) if m.arrival < 2 or "gyro" in m.address)
    assert np.isnan(chunk.values[-1]).tolist() == [True] * 3 + [False] * 3


def avatar(frames=90):
    """What a sender of the Virtual Motion Capture protocol sends."""
    for frame in range(frames):
        yield Message(frame / 30, "/VMC/Ext/OK", (1,))
        for place, bone in enumerate(("Head", "LeftHand", "RightHand")):
            yield Message(frame / 30, "/VMC/Ext/Bone/Pos", (place, frame, 0, 0, 0, 0, 1), bone)
        yield Message(frame / 30, "/VMC/Ext/Blend/Val", (0.5,), "Blink")
        yield Message(frame / 30, "/VMC/Ext/Blend/Val", (0.1,), "Joy")


def test_parts_named_by_a_string_get_their_own_channels():
    chunk = assembled(avatar())
    columns = dict(zip(chunk.channels, chunk.values.T, strict=True))
    assert (len(columns), chunk.fps) == (23, 30)
    assert_array_equal(columns["LeftHand.y"], np.arange(90))
    assert {name: columns[name][9] for name in ("Head.x", "RightHand.x", "Head.qw", "Joy")} == {
        "Head.x": 0,
        "RightHand.x": 2,
        "Head.qw": 1,
        "Joy": 0.1,
    }
    assert assembled(avatar(), "/VMC/Ext/Bone/Pos=,up").channels[0] == "Head.up"
    assert assembled(avatar(), "/VMC/Ext/Bone/Pos/Head=a,b").channels == ("a", "b")


@pytest.mark.parametrize(
    "strings", [lambda t: ("phone", ""), lambda t: (f"12:00:{t}", ""), lambda t: ("", str(t > 0.5))]
)
def test_a_device_a_date_or_a_status_names_no_part(strings):
    chunk = assembled(Message(*each[:3], *strings(each.arrival)) for each in phone())
    assert chunk.channels == assembled(phone()).channels
    assert_array_equal(chunk.values, assembled(phone()).values)


def test_a_part_that_appears_later_is_not_merged():
    left = [Message(t / 30, "/hand", (1,), "left") for t in range(90)]
    right = [Message(t / 30, "/hand", (2,), "right") for t in range(60, 90)]
    assert_array_equal(assembled(sorted(left + right)).values, np.ones((90, 1)))


def test_numbers_after_a_symbol_a_character_or_an_impulse():
    packet = b"/a\0\0,SfcIf\0\0Head\0\0\0\0" + struct.pack(">fif", 1.5, ord("k"), 2.5)
    assert _messages(packet, 0) == [Message(0, "/a", (1.5, 2.5), "Head")]


def test_packets_over_loopback():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        place = probe.getsockname()
        with pytest.raises(kw.KinewarpError, match="cannot listen"):
            next(listen(*place, Event(), print))
    messages = listen(*place, Event(), print)
    assert not next(messages).address
    bundle = OscBundleBuilder(IMMEDIATELY)
    bundle.add_content(build_msg("/a", [1, "text", 2.5]))
    bundle.add_content(build_msg("/b", [[3, 4]]))
    endless = b"#bundle\0" + bytes(8) + struct.pack(">i", -4)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for packet in (b"", b"\xff\xfe", b"/a\0\0,ff\0", endless, bundle.build().dgram):
            sender.sendto(packet, place)
    with pytest.warns(kw.KinewarpWarning, match="not OSC"):
        heard = [each[1:3] for each, _ in zip(messages, range(8), strict=False) if each.address]
    messages.close()
    assert heard == [("/a", (1, 2.5)), ("/b", (3, 4))]


def test_a_stuck_source_can_be_left_and_a_failing_one_loses_nothing():
    release, stop = Event(), Event()

    def source(_):
        yield Chunk(np.ones((2, 1)), ("a",))
        release.wait()
        raise kw.KinewarpError("unplugged")

    chunks = follow(source, stop)
    assert len(next(chunks).values) == 2
    stop.set()
    assert list(chunks) == []
    release.set()
    chunks = follow(source, Event())
    assert len(next(chunks).values) == 2
    with pytest.raises(kw.KinewarpError, match="unplugged"):
        next(chunks)


@pytest.mark.parametrize("file", [io.BytesIO, Trickle])
@pytest.mark.parametrize(
    ("kind", "sure", "unsure"),
    [("visibility", 0.9, 0.3), ("confidence", 80, 5), ("tracking_state", "Tracked", "NotTracked")],
)
def test_low_confidence_is_a_gap_as_in_files(kind, sure, unsure, file, tmp_path):
    joints = ("head", "left_wrist", "right_wrist", "left_hip", "right_hip")
    doubted = np.random.default_rng(0).random((30, len(joints))) < 0.2
    rows = [[f"{joint}_{end}" for joint in joints for end in ("x", "y", kind)]]
    rows += [[f"0.5,1.5,{unsure if each else sure}" for each in row] for row in doubted]
    (path := tmp_path / "pose.csv").write_text(text := "\n".join(map(",".join, rows)))
    assert_array_equal(np.isnan(parsed(text, file).values), doubted.repeat(2, axis=1))
    assert_array_equal(parsed(text, file).values, kw.read(path).values)


def test_low_confidence_over_osc():
    messages = [Message(n / 30, "/nose", (1, 2, 0.9 - 0.8 * (n == 40))) for n in range(50)]
    chunk = assembled(messages, "/nose=nose_x,nose_y,nose_visibility")
    assert np.argwhere(np.isnan(chunk.values)).tolist() == [[40, 0], [40, 1]]
