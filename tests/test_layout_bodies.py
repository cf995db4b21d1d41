"""Several bodies in one layout."""

import pytest

from kinewarp import KinewarpError, KinewarpWarning
from kinewarp.core.layout import layout_of
from kinewarp.core.matching import match_channels

JOINTS = ("spine", "shoulder_left", "shoulder_right", "hip_left", "hip_right")


def layout(*bodies, joints=JOINTS, extra=()):
    points = [f"{body}/{joint}".lstrip("/") for body in bodies for joint in joints]
    return layout_of((*extra, *(f"{point}.{axis}" for point in points for axis in "xy")))


def matched_bodies(wanted, given):
    names = [given.channels[column] for column in match_channels(wanted, given, "file")]
    return list(dict.fromkeys(name.partition("/")[0] for name in names))


def test_each_body_has_its_own_columns_and_plain_joints():
    pair = layout("resident", "intruder", extra=("light",))
    assert [body.name for body in pair.bodies] == ["intruder", "resident"]
    assert pair.body_width == 20
    assert not pair.interchangeable
    for body in pair.bodies:
        assert body.layout.keys == layout("").keys
        assert body.layout.is_arranged
        assert body.layout.hips is not None
        assert all(pair.channels[c].startswith(body.name) for c in pair.order[body.columns])


def test_an_ordinary_skeleton_is_one_unnamed_body():
    (body,) = layout("", extra=("light",)).bodies
    assert (body.name, body.columns, len(body.layout.order)) == ("", slice(0, 10), 10)


@pytest.mark.parametrize(
    "names",
    [
        ("acc.x (m/s^2)", "acc.y (m/s^2)", "gyro_x_deg/s", "gyro_y_deg/s"),
        ("watch/acc.x", "watch/acc.y", "phone/acc.x", "phone/acc.y"),
        ("acc/watch.x", "acc/watch.y", "acc/phone.x", "acc/phone.y"),
    ],
)
def test_sensors_are_no_bodies(names):
    assert layout_of(names).bodies == ()


def test_a_joint_before_a_slash_is_no_body():
    for rest in ("/", "/position."):
        names = tuple(f"{joint}{rest}{axis}" for joint in JOINTS for axis in "xy")
        assert layout_of(names).keys == layout("").keys
    assert len(layout("", joints=("nose", "butt/tail", "ear")).bodies) == 1


@pytest.mark.parametrize("names", [("track_2", "track_10"), ("a", "b"), ("mouseA", "mouseB")])
@pytest.mark.parametrize("joints", [JOINTS, ("centre",)])
def test_numbered_bodies_match_whatever_their_numbers_and_stems(names, joints):
    wanted = layout("individual1", "individual2", joints=joints)
    given = layout(*reversed(names), joints=joints)
    assert given.interchangeable
    assert given.keys == wanted.keys
    assert matched_bodies(wanted, given) == list(names)


def test_roles_match_by_name_and_cannot_be_guessed():
    roles, numbers = layout("resident", "intruder"), layout("rat1", "rat2")
    assert matched_bodies(roles, layout("Intruder", "Resident")) == ["Intruder", "Resident"]
    assert matched_bodies(numbers, roles) == ["intruder", "resident"]
    with pytest.raises(KinewarpError, match="intruder/"):
        match_channels(roles, numbers, "file")


def test_a_model_of_one_body_follows_one_of_several():
    assert layout("ann").keys == layout("").keys
    with pytest.warns(KinewarpWarning, match="cat1 is followed"):
        assert matched_bodies(layout(""), layout("cat2", "cat1")) == ["cat1"]
