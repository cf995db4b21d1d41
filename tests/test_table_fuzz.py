import random
import re

import numpy as np
import pytest
import table_samples as samples
from table_samples import JOINTS, moving, numbered, text_of

import kinewarp as kw
from kinewarp.io.tables import cells

ROUNDS = 40
POINTS = moving(4)
NAMES = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"]
THINGS = [(kind, f"Ann:{j}", "Position", "XYZ") for kind in ("Bone", "Marker") for j in JOINTS]
TABLES = {
    "plain": text_of(["frame", "t", "label", *"abc"], *numbered(moving(1), lambda n: n / 8, str)),
    "dates": text_of(["n", "time", *"abc"], *numbered(moving(1), "1/3/2026 10:00:{:02}:10".format)),
    "iso": text_of(["n", "time", *"abc"], *numbered(moving(1), "2026-03-01T10:00:{:02}".format)),
    "precog": "a;b;c\n" + "1 2 3;4 5 6.5;7 8 9;0\n" * 9,
    "bare": text_of(*numbered(moving(15))).replace(",", " "),
    "stacked": text_of(*moving(15).reshape(-1, 3)[:45]),
    "long": text_of(
        ["frame", "person", "joint", *"xyz"], *samples.long_rows({1: POINTS, 2: -POINTS})
    ),
    "bodies": text_of(
        ["frame", "body", *NAMES], *([n // 2, n % 2, *p.ravel()] for n, p in enumerate(POINTS))
    ),
    "sides": text_of(
        ["t", "hand", *NAMES], *([n // 2, "LR"[n % 2], *p.ravel()] for n, p in enumerate(POINTS))
    ),
    "sensors": text_of(
        ["t", "sensor", *"xyz"], *numbered(moving(1), lambda n: ["acc", "gyr"][n % 2])
    ),
    "hands": samples.packed_hands(samples.two_hands().round(1)),
    "deeplabcut": samples.deeplabcut({"ann": POINTS, "bo": POINTS}),
    "motive": samples.motive(THINGS, moving(8)),
    "motive markers": samples.motive(THINGS[4:], POINTS),
    "vicon": samples.vicon("Trajectories", 100, JOINTS, list("XYZ"), "mm", POINTS) * 2,
}
NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?")
JUNK = [*'\n\r",; .-#:e1x\t\0é', "", "", "inf", "1e308", "9" * 30, "nan", "0", "frame", "left"]


def damaged(text, chance):
    pieces = re.split(chance.choice([r"([,\n])", r"(\n)", r"(.)"]), text)
    for _ in range(chance.randint(1, 4)):
        place = int(len(pieces) * chance.random() ** 2)
        length = chance.choice([0, 1, 1, 1, 2, len(pieces)])
        pieces[place : place + length] = [chance.choice([*JUNK, chance.choice(pieces)])]
    return "".join(pieces)


@pytest.mark.parametrize("name", TABLES)
def test_damaged_text_gives_its_own_numbers_or_our_error(tmp_path, monkeypatch, name):
    """Whatever is read stands in the text, or lies between two readings of a merged sensor."""
    chance, path = random.Random(name), tmp_path / "take.csv"
    recordings, errors = 0, []
    for round_ in range(ROUNDS):
        monkeypatch.setattr(cells, "_PIECE", 10**6 if round_ % 4 else 300)
        path.write_bytes((text := damaged(TABLES[name], chance)).encode())
        options = chance.choice([{}, {}, {"rig": "openni"}, {"body": "1"}])
        try:
            values = kw.read(path, **options).values
        except kw.KinewarpError as error:
            errors.append(str(error))
            continue
        recordings += 1
        written = np.array(NUMBER.findall(re.sub('["\0]', "", text)), float)
        found = np.unique(values[np.isfinite(values)])
        is_written = np.isclose(found[:, None], written, rtol=1e-12, atol=0).any(axis=1)
        assert name == "sensors" or is_written.all(), text
    assert recordings or name == "stacked"
    assert all(re.match(rf"{re.escape(str(path))}\S*: .+\. \S", error, re.S) for error in errors)
