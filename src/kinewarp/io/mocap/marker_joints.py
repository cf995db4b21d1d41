"""The joints that the usual marker sets mark, so that they can meet other rigs.

Plug-in Gait, Helen Hayes, CAST, CMU's, Motive's and OpenSim's names are known. A joint is its
computed centre where the file has one, else the middle of the markers on its two sides, else the
one marker on the skin over it.
"""

import re
from collections.abc import Sequence

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import joint_name, words_of

# In order of preference. '+' joins the markers to average.
_PAIRED = {
    "shoulder": "sjc shouldercenter hup sho acr acromion acromium sae shouldertop",
    "elbow": "ejc elbowcenter huo lel+mel hle+hme elb+melb elbowlat+elbowmed elbowout+elbowin "
    "elb lel hle elbowlat elbowout outerelbow",
    "wrist": "wjc wristcenter rao wra+wrb rsp+usp faradius+faulna radius+ulna wristlat+wristmed "
    "wristout+wristin iwr+owr wri wristout",
    "hand": "fin hm2 handout",
    "hip": "hjc hipcenter fep",
    "knee": "kjc kneecenter feo lfc+mfc fle+fme kne+mkne kne+knm kneelat+kneemed kneeout+kneein "
    "kne lfc fle kneelat kneeout outerknee",
    "ankle": "ajc anklecenter tio lmal+mmal fal+tam ank+med ank+mank anklelat+anklemed "
    "ankleout+anklein ank lmal fal anklelat ankleout",
    "heel": "hee cal fcc heelback",
    "foot": "toe fm2 fm1+fm5 toein+toeout toelat+toemed toetip forefoot2",
}
_CENTRAL = {
    "head": "lfhd+rfhd+lbhd+rbhd lfhd+rfhd lhead+rhead headl+headr headtop tophead",
    "shoulder_center": "c7+clav cv7+sjn",
}
_PELVIS_FRONT = "asi asis ias fwt waistfront frontwaist"
_PELVIS_BACK = "psi psis ips bwt waistback backwaist"
_SACRUM = "sacr sacrum sacral vsacral waistback"


def joints_from_markers(points: Array, names: Sequence[str]) -> dict[str, Array]:
    """The track of each joint that the markers mark, but that none of them is named as."""
    present = {joint_name(words_of(name)) for name in names}
    tracks = {_plain(name): points[:, index] for index, name in enumerate(names)}
    left, right = (_on_side(tracks, names, side) for side in ("left", "right"))
    hips = _hips(left, right, tracks)
    joints = {name: _first(choices, tracks) for name, choices in _CENTRAL.items()}
    for side, mine, hip in zip(("left", "right"), (left, right), hips, strict=True):
        joints |= {f"{side}_{part}": _first(choices, mine) for part, choices in _PAIRED.items()}
        if joints[f"{side}_hip"] is None:
            joints[f"{side}_hip"] = hip
    # A toe or a hand alone makes no body, and may as well belong to an animal.
    if not any(track is not None for name, track in joints.items() if re.search("hip|sho", name)):
        return {}
    return {n: track for n, track in joints.items() if track is not None and n not in present}


def _plain(name: str) -> str:
    text = "".join(words_of(name))
    return text.replace("lateral", "lat").replace("medial", "med").replace("centre", "center")


def _on_side(tracks: dict[str, Array], names: Sequence[str], side: str) -> dict[str, Array]:
    """Each marker under what remains of its name, wherever a side may be written in it."""
    found: dict[str, Array] = {}
    for name in names:
        words, plain = words_of(name), _plain(name)
        rests = [_plain(" ".join(word for word in words if word not in (side, side[0])))]
        rests += [
            plain.removeprefix(side),
            plain.removeprefix(side[0]),
            plain.removesuffix(side[0]),
        ]
        found |= {rest: tracks[plain] for rest in rests if rest != plain}
    return found


def _first(choices: str, tracks: dict[str, Array]) -> Array | None:
    """The first choice whose markers are seen together nearly as often as any other's."""
    means = [
        np.mean([tracks[name] for name in choice.split("+")], axis=0)
        for choice in choices.split()
        if set(choice.split("+")) <= tracks.keys()
    ]
    seen = np.array([np.isfinite(mean[:, 0]).sum() for mean in means])
    return means[np.argmax(seen >= 0.9 * seen.max())] if seen.any() else None


def _hips(
    left: dict[str, Array], right: dict[str, Array], tracks: dict[str, Array]
) -> tuple[Array | None, Array | None]:
    """Each hip lies 14% of the pelvis's width inward of its front marker, 30% down and 19% back.

    These are the proportions of Bell, Pedersen and Brand (1990).
    """
    fronts = _first(_PELVIS_FRONT, left), _first(_PELVIS_FRONT, right)
    backs = _first(_PELVIS_BACK, left), _first(_PELVIS_BACK, right)
    if fronts[0] is None or fronts[1] is None:
        return None, None
    paired = backs[0] is not None and backs[1] is not None
    back = np.mean(np.array(backs), axis=0) if paired else _first(_SACRUM, tracks)
    if back is None:
        return fronts
    middle, across = (fronts[0] + fronts[1]) / 2, fronts[1] - fronts[0]
    with np.errstate(all="ignore"):
        up = np.cross(across, middle - back)
        up /= np.linalg.norm(up, axis=1, keepdims=True)
        width = np.linalg.norm(across, axis=1, keepdims=True)
        centre = middle - 0.3 * width * up - 0.19 * np.cross(up, across)
        return centre - 0.36 * across, centre + 0.36 * across
