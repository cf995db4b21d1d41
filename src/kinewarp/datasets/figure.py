"""The generated figure and what it can do. It faces +z with y up, so its left is +x."""

from dataclasses import dataclass, field, replace

Triple = tuple[float, float, float]

# Each joint's parent, and its offset from that parent in metres.
BONES: dict[str, tuple[str, Triple]] = {
    "hip_center": ("", (0, 0, 0)),
    "spine": ("hip_center", (0, 0.12, 0)),
    "neck": ("spine", (0, 0.40, 0)),
    "head": ("neck", (0, 0.19, 0.02)),
} | {
    f"{side}_{part}": (parent.format(side), (sign * x, y, z))
    for side, sign in (("left", 1), ("right", -1))
    for part, parent, (x, y, z) in (
        ("shoulder", "neck", (0.19, -0.04, 0)),
        ("elbow", "{}_shoulder", (0.04, -0.29, 0)),
        ("wrist", "{}_elbow", (0.01, -0.26, 0.04)),
        ("hip", "hip_center", (0.10, -0.05, 0)),
        ("knee", "{}_hip", (0.01, -0.43, 0.01)),
        ("ankle", "{}_knee", (0, -0.42, -0.02)),
    )
}


@dataclass(frozen=True)
class Action:
    """A pose that is reached and left again. Angles are rotation vectors in degrees."""

    seconds: float
    pose: dict[str, Triple]
    ramp: float = 0.5
    """The share of the time spent reaching the pose."""
    swings: int = 0
    swing: dict[str, Triple] = field(default_factory=dict)


ACTIONS = {
    "wave": Action(
        2.2,
        {"right_shoulder": (0, 0, -95), "right_elbow": (0, 0, -70)},
        ramp=0.25,
        swings=4,
        swing={"right_elbow": (0, 0, 28)},
    ),
    "punch": Action(
        0.9, {"left_shoulder": (-88, 0, -8), "left_elbow": (-5, 0, 0), "spine": (0, -22, 0)}
    ),
    "kick": Action(1.2, {"right_hip": (-78, 0, 0), "right_knee": (12, 0, 0), "spine": (-10, 0, 0)}),
    "squat": Action(
        2.0,
        {"spine": (22, 0, 0)}
        | {
            f"{side}_{part}": (angle, 0, 0)
            for side in ("left", "right")
            for part, angle in (("hip", -75), ("knee", 105), ("shoulder", -65))
        },
        ramp=0.42,
    ),
    "bow": Action(1.8, {"spine": (62, 0, 0), "neck": (15, 0, 0)}, ramp=0.4),
    "jumping_jack": Action(
        1.3,
        {
            f"{side}_{part}": (0, 0, sign * angle)
            for side, sign in (("left", 1), ("right", -1))
            for part, angle in (("shoulder", 150), ("hip", 20))
        },
    ),
}
POSTURES = {"arms_up": replace(ACTIONS["jumping_jack"], seconds=6.0, ramp=0.06, swing={})}
