"""The joints of well-known trackers, in the order that each writes them."""

from kinewarp.core.errors import KinewarpError


def _named(text: str) -> tuple[str, ...]:
    """Expand a list of joints: 'l:hip,knee' gives the left ones, and 'lr:eye' both eyes."""
    names: list[str] = []
    for word in text.split():
        sides, _, parts = word.rpartition(":")
        prefixes = [{"l": "left_", "r": "right_"}[side] for side in sides] or [""]
        names += [prefix + part for prefix in prefixes for part in parts.split(",")]
    return tuple(names)


HAND = _named(
    "wrist thumb_cmc thumb_mcp thumb_ip thumb_tip "
    + " ".join(
        f"{finger}_{part}"
        for finger in ("index_finger", "middle_finger", "ring_finger", "pinky")
        for part in ("mcp", "pip", "dip", "tip")
    )
)
"""The 21 landmarks of one hand, which MediaPipe, OpenPose and COCO-WholeBody share."""


def hand_of(side: str) -> tuple[str, ...]:
    """A hand's landmarks beside a body, which has a wrist of its own."""
    return (f"{side}_hand_base", *(f"{side}_{name}" for name in HAND[1:]))


def face_of(count: int) -> tuple[str, ...]:
    """Names for the landmarks of a face."""
    return tuple(f"face_{number}" for number in range(1, count + 1))


_LIMBS = "lr:shoulder,elbow,wrist,hand lr:hip,knee,ankle,foot"
_COCO = "nose lr:eye lr:ear lr:shoulder lr:elbow lr:wrist lr:hip lr:knee lr:ankle"
_FEET = "lr:toe,small_toe,heel"
_HALPE = _named(f"{_COCO} head neck hip_center lr:toe lr:small_toe lr:heel")
_BODY_25B = _named(f"{_COCO} neck head_top {_FEET}")

RIGS: dict[str, tuple[str, ...]] = {
    "kinect_v1": _named(f"hip_center spine shoulder_center head {_LIMBS}"),
    "msr": _named(
        "lr:shoulder shoulder_center spine lr:hip hip_center lr:elbow lr:wrist lr:hand lr:knee "
        "lr:ankle lr:foot head"
    ),
    "kinect_v2": _named(f"hip_center spine neck head {_LIMBS} shoulder_center lr:hand_tip,thumb"),
    "azure_kinect": _named(
        "hip_center spine chest neck lr:clavicle,shoulder,elbow,wrist,hand,hand_tip,thumb "
        "lr:hip,knee,ankle,foot head nose lr:eye,ear"
    ),
    "openni": _named("head neck spine lr:shoulder,elbow,hand lr:hip,knee,foot"),
    "mediapipe_pose": _named(
        "nose lr:eye_inner,eye,eye_outer lr:ear lr:mouth lr:shoulder lr:elbow lr:wrist lr:pinky "
        "lr:index lr:thumb lr:hip lr:knee lr:ankle lr:heel lr:foot"
    ),
    "mediapipe_hand": HAND,
    "coco": _named(_COCO),
    "coco_wholebody": _named(f"{_COCO} {_FEET}") + face_of(68) + hand_of("left") + hand_of("right"),
    "halpe_26": _HALPE,
    "halpe_68": _HALPE + hand_of("left") + hand_of("right"),
    "halpe_136": _HALPE + face_of(68) + hand_of("left") + hand_of("right"),
    "mpii": _named(
        "r:ankle,knee,hip l:hip,knee,ankle hip_center chest neck head r:wrist,elbow,shoulder "
        "l:shoulder,elbow,wrist"
    ),
    "openpose_body_25": _named(
        "nose neck rl:shoulder,elbow,wrist hip_center rl:hip,knee,ankle rl:eye rl:ear " + _FEET
    ),
    "openpose_body_25b": _BODY_25B,
    "openpose_body_135": _BODY_25B + hand_of("left")[1:] + hand_of("right")[1:] + face_of(70),
    "openpose_coco": _named("nose neck rl:shoulder,elbow,wrist rl:hip,knee,ankle rl:eye rl:ear"),
    "openpose_mpi": _named("head neck rl:shoulder,elbow,wrist rl:hip,knee,ankle chest"),
    "h36m": _named(
        "hip_center rl:hip,knee,ankle spine shoulder_center nose head lr:shoulder,elbow,wrist"
    ),
    "smpl": _named(
        "hip_center lr:hip spine lr:knee spine_2 lr:ankle chest lr:foot neck lr:clavicle head "
        "lr:shoulder lr:elbow lr:wrist lr:hand"
    ),
}
"""Each rig's joints, by their canonical names."""


def joints_of_rig(rig: str, source: object) -> tuple[str, ...]:
    """The joints of the rig that a user names, in any letter case."""
    try:
        return RIGS[rig.strip().lower().replace("-", "_").replace(" ", "_")]
    except KeyError:
        raise KinewarpError(
            f"{source}: there is no rig called {rig!r}. Choose from {', '.join(RIGS)}."
        ) from None
