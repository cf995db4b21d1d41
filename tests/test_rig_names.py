"""Each rig's nodes become the same joints, and each rig gets its bones."""

import numpy as np
import pytest

from kinewarp.core.layout import coordinate_channels, layout_of
from kinewarp.core.vocabulary import joint_name, joints_of_bones, words_of
from kinewarp.io.mocap.hierarchy import name_joints
from kinewarp.io.rigs import RIGS
from kinewarp.report.anatomy import find_bones

# The trunk, the arm and the leg. '^' marks the hips, '<' where the arms start and '>' the legs;
# '*' marks the shoulder, elbow and wrist, or hip, knee and ankle; '.' is an end site.
TREES = {
    "mixamo": (
        "rig:Hips^> rig:Spine rig:Spine1 rig:Spine2< rig:Neck rig:Head .",
        "rig:{Side}Shoulder rig:{Side}Arm* rig:{Side}ForeArm* rig:{Side}Hand* .",
        "rig:{Side}UpLeg* rig:{Side}Leg* rig:{Side}Foot* rig:{Side}ToeBase .",
    ),
    "cmu": (
        "Hips^> LowerBack Spine Spine1< Neck Neck1 Head .",
        "{Side}Shoulder {Side}Arm* {Side}ForeArm* {Side}Hand* {Side}FingerBase {Side}HandIndex1 .",
        "{S}HipJoint {Side}UpLeg* {Side}Leg* {Side}Foot* {Side}ToeBase .",
    ),
    "xsens": (
        "Hips^> Chest Chest2 Chest3 Chest4< Neck Head .",
        "{Side}Collar {Side}Shoulder* {Side}Elbow* {Side}Wrist* .",
        "{Side}Hip* {Side}Knee* {Side}Ankle* {Side}Toe .",
    ),
    "motionbuilder with rolls": (
        "Reference Hips^> Spine< Neck Head .",
        "{Side}Shoulder {Side}Arm* {Side}ArmRoll {Side}ForeArm* {Side}ForeArmRoll {Side}Hand* .",
        "{Side}UpLeg* {Side}UpLegRoll {Side}Leg* {Side}LegRoll {Side}Foot* .",
    ),
    "rokoko": (
        "Root Hips^> Spine1 Spine2 Chest< Neck Head",
        "{Side}Shoulder {Side}Arm* {Side}ForeArm* {Side}Hand*",
        "{Side}Thigh* {Side}Shin* {Side}Foot* {Side}Toe {Side}ToeTip",
    ),
    "rigify": (
        "spine^> spine.001 spine.002 spine.003< neck head .",
        "shoulder.{S} upper_arm.{S}* upper_arm.{S}.001 forearm.{S}* forearm.{S}.001 hand.{S}* .",
        "thigh.{S}* shin.{S}* foot.{S}* toe.{S} .",
    ),
    "unreal": (
        "root pelvis^> spine_01 spine_02 spine_03< neck_01 head .",
        "clavicle_{s} upperarm_{s}* lowerarm_{s}* hand_{s}* .",
        "thigh_{s}* calf_{s}* foot_{s}* ball_{s} .",
    ),
    "daz": (
        "hip^> abdomen chest< neck head .",
        "{s}Collar {s}ShldrBend* {s}ShldrTwist {s}ForearmBend* {s}ForearmTwist {s}Hand* .",
        "{s}Buttock {s}Thigh* {s}Shin* {s}Foot* .",
    ),
    "biped": (
        "Bip01 Bip01_Pelvis^ Bip01_Spine> Bip01_Spine1 Bip01_Neck< Bip01_Head .",
        "Bip01_{S}_Clavicle Bip01_{S}_UpperArm* Bip01_{S}_Forearm* Bip01_{S}_Hand* .",
        "Bip01_{S}_Thigh* Bip01_{S}_Calf* Bip01_{S}_Foot* Bip01_{S}_Toe0 .",
    ),
    "motive": (
        "Armin_Hip^> Armin_Ab Armin_Chest< Armin_Neck Armin_Head .",
        "Armin_{S}Shoulder Armin_{S}UArm* Armin_{S}FArm* Armin_{S}Hand* .",
        "Armin_{S}Thigh* Armin_{S}Shin* Armin_{S}Foot* Armin_{S}Toe .",
    ),
    "acclaim": (
        "root^> lowerback upperback thorax< lowerneck upperneck head .",
        "{s}clavicle {s}humerus* {s}radius* {s}wrist* {s}hand {s}fingers .",
        "{s}hipjoint {s}femur* {s}tibia* {s}foot* {s}toes .",
    ),
    "no hands or feet": (
        "Hips^> Chest< Head .",
        "{Side}UpArm* {Side}LowArm* .*",
        "{Side}UpLeg* {Side}LowLeg* .*",
    ),
}


def grow(trunk, arm, leg):
    """The names, the parents, and the joint that each marked node is."""
    trunk = trunk.split()
    names, parents = list(trunk), list(range(-1, len(trunk) - 1))
    wanted = {next(i for i, name in enumerate(trunk) if "^" in name): "hip_center"}
    for side in ("left", "right"):
        for limb, mark, parts in ((arm, "<", "shoulder elbow wrist"), (leg, ">", "hip knee ankle")):
            parent, joints = next(i for i, n in enumerate(trunk) if mark in n), iter(parts.split())
            for name in limb.format(Side=side.title(), S=side[0].upper(), s=side[0]).split():
                if "*" in name:
                    wanted[len(names)] = f"{side}_{next(joints)}"
                parents.append(parent)
                parent = len(names)
                names.append(name)
    return [name.strip("^<>*.") for name in names], parents, wanted


@pytest.mark.parametrize("rig", TREES)
def test_the_hierarchy_tells_the_joints(rig):
    names, parents, wanted = grow(*TREES[rig])
    joints = name_joints(names, parents)
    assert {node: joints[node] for node in wanted} == wanted
    assert not any(joints[: min(wanted)])
    body = joints[min(wanted) :]
    assert {"head", "spine"} <= set(body)
    assert list(layout_of(coordinate_channels(body, 3)).joints) == sorted(
        body, key=lambda name: name.replace("_", "") + "."
    )


@pytest.mark.parametrize("rig", ["cmu", "xsens", "rokoko", "unreal"])
def test_a_table_of_the_same_nodes_gives_the_same_limbs(rig):
    names, _, wanted = grow(*TREES[rig])
    joints = joints_of_bones([joint_name(words_of(name)) for name in names])
    assert {node: joints[node] for node in wanted} == wanted
    assert joints_of_bones(joints) == joints


@pytest.mark.parametrize("rig", RIGS)
def test_trackers_keep_their_joints_and_get_anatomical_bones(rig):
    assert joints_of_bones(RIGS[rig]) == list(RIGS[rig])
    layout = layout_of(coordinate_channels(RIGS[rig], 3))
    frames = np.random.default_rng(0).normal(size=(5, len(layout.joints), 3))
    found = find_bones(frames, layout.joints)
    bones = {frozenset(layout.joints[end] for end in bone) for bone in found}
    assert set().union(*bones) == {name for name in layout.joints if "face" not in name}
    known = ["left_shoulder left_elbow", "right_hip right_knee", "thumb_ip thumb_tip"]
    known += ["wrist pinky_mcp", "left_pinky_mcp left_pinky_pip", "left_ankle left_heel"]
    present = {frozenset(pair.split()) for pair in known if {*pair.split()} <= {*layout.joints}}
    assert present
    assert present <= bones


def test_four_legs_keep_their_names():
    legs = [f"{end}{part}.{s}" for end in "FH" for s in "LR" for part in ("Thigh", "Shin", "Foot")]
    parents = [-1, *(0 if node % 3 == 1 else node - 1 for node in range(1, 13))]
    assert name_joints(["Body", *legs], parents)[1:4] == [
        "left_f_thigh",
        "left_f_shin",
        "left_f_foot",
    ]
