"""The same bytes give the same recording from a file, a data frame and standard input."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from table_samples import deeplabcut, moving
from test_other_producers import AT_50_HZ, XYZ, table

import kinewarp as kw
from kinewarp.core.table.numbers import parse_number
from kinewarp.io.live.lines import read_lines
from kinewarp.io.live.source import joined
from kinewarp.io.options import ReadOptions

POINTS = ",".join(f"{part}_{axis}" for part in ("nose", "tail") for axis in ("x", "y", "score"))
LAYOUTS = AT_50_HZ | {
    "Xsens at 60": table(f"SampleTimeFine,{XYZ}", lambda n, v: f"{round(n * 1e4 / 60)},{v}"),
    "timecodes": table(f"timecode,{XYZ}", lambda n, v: f"01:00:{n // 25:02}:{n % 25:02},{v}"),
    "late timecodes": table(f"time,{XYZ}", lambda n, v: f"01:00:{n // 60 + 1:02};{n % 60:02},{v}"),
    "a stated rate": table(f"// Update Rate: 40.0Hz\n{XYZ}", lambda _, v: v),
    "units": table(f"time,{XYZ}\nms,m/s²,m/s²,m/s²", lambda n, v: f"{20 * n},{v}"),
    "ids and flags": table(f"t,unit,{XYZ},rear", lambda n, v: f"{n / 50},17,{v},{n // 70}"),
    "skipped frames": table(
        f"frame,{POINTS}", lambda n, _: f"{n + 4 + n // 30},1,2,{n % 2},3,{n},1"
    ),
    "two animals": deeplabcut({"ann": moving(4), "bo": moving(4, seed=1)}),
}


class LineByLine(io.BytesIO):
    def read(self, _):
        return self.readline()


@pytest.mark.parametrize(
    ("file", "encoding"), [(io.BytesIO, "cp1252"), (io.BytesIO, "utf-16"), (LineByLine, "utf-8")]
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_standard_input_gives_what_the_file_gives(tmp_path, layout, file, encoding):
    (tmp_path / "take.csv").write_bytes(data := LAYOUTS[layout].encode(encoding))
    recording = kw.read(tmp_path / "take.csv")
    chunk = joined(list(read_lines(file(data), ReadOptions())))
    assert chunk.channels == recording.channels
    assert chunk.fps == (recording.fps and pytest.approx(recording.fps, rel=1e-3))
    assert_allclose(chunk.values, recording.values)
    if chunk.times is not None:
        assert_allclose(chunk.times, recording.times, atol=1e-4)


@pytest.mark.parametrize(("layout", "fps"), [("Xsens at 60", 60), ("timecodes", 25)])
def test_the_rates_that_both_give_are_the_true_ones(layout, fps):
    chunk = next(read_lines(LineByLine(LAYOUTS[layout].encode()), ReadOptions()))
    assert chunk.fps == pytest.approx(fps, rel=1e-3)


@pytest.mark.parametrize("layout", ["timecodes", "ids and flags", "skipped frames", "ROS"])
def test_a_data_frame_and_parquet_give_what_the_file_gives(tmp_path, layout):
    pytest.importorskip("pyarrow")
    (tmp_path / "take.csv").write_text(LAYOUTS[layout])
    frame, expected = pd.read_csv(tmp_path / "take.csv"), kw.read(tmp_path / "take.csv")
    frame.to_parquet(tmp_path / "take.parquet")
    for recording in (kw.from_table(frame), kw.read(tmp_path / "take.parquet")):
        assert (recording.channels, recording.fps) == (expected.channels, expected.fps)
        assert recording.annotations == expected.annotations
        assert_allclose(recording.values, expected.values)


def test_standard_input_takes_the_reading_options():
    text = table("n,u,v,w", lambda n, v: f"{1000 * n},{v}")
    chunk = joined(list(read_lines(io.BytesIO(text.encode()), ReadOptions(time_column="n:us"))))
    assert (chunk.channels, chunk.fps) == (("u", "v", "w"), 1000)


def test_standard_input_refuses_a_row_a_joint():
    text = table("frame,joint,x,y,z", lambda n, v: f"{n // 3},{('head', 'neck', 'hip')[n % 3]},{v}")
    with pytest.raises(kw.KinewarpError, match="one row a frame"):
        next(read_lines(io.BytesIO(text.encode()), ReadOptions()))


def test_one_parser_reads_every_spelling_of_a_number():
    cells = ["1.5", " 1,5 ", '"15e-1"', "−1.5", "", "N/A", "-1.#IND", "-nan(ind)"]
    np.testing.assert_equal(list(map(parse_number, cells)), [1.5, 1.5, 1.5, -1.5] + [np.nan] * 4)
    for cell, decimal in [("1_5", None), ("1,5", "."), ("1.5", ","), ("fast", None)]:
        with pytest.raises(ValueError, match="convert"):
            parse_number(cell, decimal)


def test_a_faulty_line_that_arrives_alone_is_a_lost_frame():
    text = table(f"time,{XYZ}", lambda n, v: f"{n / 50},{v if n != 60 else 1}")
    with pytest.warns(kw.KinewarpWarning, match="does not fit"):
        chunk = joined(list(read_lines(LineByLine(text.encode()), ReadOptions())))
    assert np.flatnonzero(np.isnan(chunk.values[:, 0])).tolist() == [60]
    assert_allclose(chunk.times, np.arange(120) / 50, atol=1e-9)


def test_unsigned_columns_do_not_wrap_round():
    counts = np.arange(120, dtype=np.uint32)
    frame = pd.DataFrame({"time_ms": 20 * counts, "a": counts * 7 % 13, "n": counts // 3})
    recording = kw.from_table(frame)
    assert (recording.channels, recording.fps) == (("a",), 50)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_short_and_long_tables_are_parsed_alike(tmp_path, monkeypatch, separator):
    values = np.random.default_rng(0).normal(size=(40, 2)).round(5)
    values[7, 0] = np.nan
    lines = [("frame", "time_ms", "a", "b"), *((n, 20 * n, *v) for n, v in enumerate(values))]
    path = tmp_path / "table.csv"
    path.write_text("".join(separator.join(map(str, line)) + "\n" for line in lines))
    short = kw.read(path)
    monkeypatch.setattr("kinewarp.io.tables.rows._MOST_PLAIN", 0)
    long = kw.read(path)
    assert (short.fps, short.channels, short.notes) == (50, long.channels, long.notes)
    np.testing.assert_allclose([short.values, long.values], [values, values])
