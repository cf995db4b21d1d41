"""Naming the keypoints of OpenPose, AlphaPose and their like, whose files give only the order."""

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import unnamed_joints
from kinewarp.core.typing import Array
from kinewarp.io.options import ReadOptions
from kinewarp.io.rigs import RIGS, joints_of_rig

LEAST_CONFIDENCE = 0.1
"""Heat-map scores run low, so only the faintest peaks are gaps."""

_MODELS = (
    "openpose_body_25 openpose_coco openpose_mpi openpose_body_135 coco coco_wholebody mpii "
    "halpe_26 halpe_68 halpe_136 mediapipe_pose mediapipe_hand"
)
_RIG_OF = {len(RIGS[name]): name for name in _MODELS.split()}
_OFF_CENTRE = 0.35  # in widths of the shoulders or hips


def body_joints(points: Array, read_options: ReadOptions, source: str) -> tuple[str, ...]:
    """The joints of ``(instances, joints, dimensions)``, by ``--rig`` or else by their number."""
    count = points.shape[1]
    rig = read_options.rig or ("openpose_body_25b" if _is_body_25b(points) else _RIG_OF.get(count))
    joints = joints_of_rig(rig, source) if rig else unnamed_joints(count)
    if len(joints) != count:
        raise KinewarpError(
            f"{source}: has {count} keypoints, and {rig} has {len(joints)}. Give another --rig."
        )
    return joints


def _is_body_25b(points: Array) -> bool:
    """Two models have 25 points. Only in BODY_25 are 1 and 8 midway between shoulders and hips."""
    if points.shape[1] != 25:
        return False
    middle, right, left = (points[:, each] for each in ([1, 8], [2, 9], [5, 12]))
    with np.errstate(all="ignore"):
        off = np.abs(middle - (right + left) / 2).sum(axis=2) / np.abs(right - left).sum(axis=2)
    return bool((off > _OFF_CENTRE).sum() > (off <= _OFF_CENTRE).sum())
