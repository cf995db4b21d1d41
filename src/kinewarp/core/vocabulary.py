"""What a channel's name says: its joint, side and axis, in the usual spellings."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations, product
from unicodedata import normalize

_PARTS = {
    "hip_center": "hipcenter hipcentre centerhip hips pelvis spinebase midhip hipmid root",
    "spine": "spine spinemid midspine spinenavel torso abdomen",
    "chest": "chest spinechest spineupper upperspine thorax",
    "shoulder_center": "shouldercenter shouldercentre centershoulder spineshoulder",
    "neck": "neck",
    "head": "head",
    "nose": "nose",
    "eye": "eye",
    "ear": "ear",
    "clavicle": "clavicle collar",
    "shoulder": "shoulder",
    "elbow": "elbow",
    "wrist": "wrist",
    "hand": "hand",
    "hand_tip": "handtip tiphand",
    "thumb": "thumb",
    "hip": "hip",
    "knee": "knee",
    "ankle": "ankle",
    "heel": "heel",
    "foot": "foot footindex",
    "toe": "toe toes bigtoe",
}
_PART_OF = {spelling: part for part, spellings in _PARTS.items() for spelling in spellings.split()}
_SIDES = {"l": "left", "r": "right"}

# Animation rigs name a joint after the bone that starts there.
_BONES = (
    {
        "arm upperarm uparm uarm humerus": "shoulder",
        "forearm lowerarm lowarm larm farm": "elbow",
        "hand": "wrist",
        "shoulder": "clavicle",
    },
    {
        "upleg upperleg thigh femur": "hip",
        "leg lowerleg lowleg shin shank calf tibia": "knee",
        "foot": "ankle",
        "toe toebase ball": "foot",
    },
)

# Vectors that are not positions, told by their name or their unit.
_QUANTITY = re.compile(
    r"acc|gyr|magn|grav|orient|rotat|quat|euler|angle|angular|veloc|speed|force|moment|torque"
    r"|sensor|attitude|omega|(?<![a-z])(mag|rot|ori|vel|ang|imu|emg|deg|rad|dps)(?![a-z])"
    r"|/s(ec)?(?![a-z])|°|[(\[](m?g|[μu]t|n|w|a\.u\.)[)\]]"
)
_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")
# A unit as a name's last word. The short ones have other meanings, and count only after an axis.
_SUFFIXES = {
    "m/s^2": r"m[_/]?s\^?2|mps2|m_?per_?s2|m/s/s|mss",
    "deg/s": "dps|deg(?:[_/]|_?per_?)s(?:ec)?",
    "rad/s": "radps|rad(?:[_/]|_?per_?)s(?:ec)?",
    "m/s": "mps|m/s",
    "deg": "deg|degrees",
    "rad": "rad|radians",
}
_WORD_SUFFIX = re.compile(rf"(?<=.)[_ ](?:({')|('.join(_SUFFIXES.values())}))$", re.IGNORECASE)
_AXIS_SUFFIX = re.compile(r"(.+?(?:[_ .][xyz]|[XYZ])|[agm][xyz])[_ ]((?i:m?g|[cm]?m|[μu]t|px))")
_LOWER = r"[^\W\d_A-Z]"  # letters with accents and of other scripts count as lower case
_WORD = re.compile(rf"[A-Z]+(?!{_LOWER})|[A-Z]?{_LOWER}+|\d+")


def split_unit(name: str) -> tuple[str, str]:
    """A name and its unit. An index or an axis in brackets is no unit.

    >>> split_unit("Time (s)"), split_unit("accX_ms2"), split_unit("acc_x_g"), split_unit("x_g")
    (('Time', 's'), ('accX', 'm/s^2'), ('acc_x', 'g'), ('x_g', ''))
    """
    name = normalize("NFKC", name).strip()
    match = _UNIT.search(name)
    if match and match.start() and not re.fullmatch(r"\d+|[xyzXYZ]", match[1]):
        return name[: match.start()].strip(), match[1].strip()
    if match := _WORD_SUFFIX.search(name):
        return name[: match.start()], list(_SUFFIXES)[(match.lastindex or 1) - 1]
    match = _AXIS_SUFFIX.fullmatch(name)
    # A sensor's 'm' is its magnetometer, and a magnetometer's 'G' is gauss.
    clashes = {"m": _QUANTITY.pattern, "g": "mag|gyr", "mg": "mag|gyr"}
    if match and not re.search(clashes.get(match[2].lower(), "^$"), match[1].lower()):
        return match[1], match[2]
    return name, ""


def words_of(name: str) -> list[str]:
    """The lower-case words of a name in any style, without its unit."""
    return list(_words(name))


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(map(str.lower, _WORD.findall(split_unit(name)[0])))


def split_axis(name: str) -> tuple[list[str], str]:
    """The words of a name without its axis, and that axis (empty when there is none)."""
    words = words_of(name)
    for position in reversed(range(len(words))):
        if words[position] in ("x", "y", "z"):
            return words[:position] + words[position + 1 :], words[position]
    if words and words[-1][-1] in "xyz":  # 'wristrightx', 'ax'
        return [*words[:-1], words[-1][:-1]], words[-1][-1]
    return words, ""


def is_quantity(name: str) -> bool:
    """Whether a name or its unit is that of a sensor's reading, such as an acceleration."""
    stem, unit = split_unit(name)
    return any(map(_QUANTITY.search, (" ".join(words_of(name)), f"{stem} ({unit})".lower())))


def is_position(name: str) -> bool:
    """Whether a component of a vector may be a coordinate, rather than a sensor's reading."""
    words = words_of(name)
    spaced = " ".join(words)
    is_length = split_unit(name)[1].lower() in ("m", "cm", "mm")  # 'L_RAD' is then a marker
    if not is_length and is_quantity(name):
        return False
    # 'x', 'a_x' and 'hip.rx' name no position.
    return len("".join(words)) > 2 * spaced.replace(" ", "").isalpha() and not any(
        re.fullmatch("[agmqrvw][xyz]", word) for word in words
    )


def joint_name(words: list[str]) -> str:
    """The canonical name: 'WristRight', 'r_wrist' and 'RIGHTWRIST' give 'right_wrist'."""
    words = [word for word in words if word not in ("pos", "position")] or words
    joined = "".join(word for word in words if word != "joint")
    if joined in _PART_OF:
        return _PART_OF[joined]
    for letter, side in _SIDES.items():
        for mark in (side, letter):
            for rest in (joined.removeprefix(mark), joined.removesuffix(mark)):
                if rest in _PART_OF:
                    return f"{side}_{_PART_OF[rest]}"
    for position, word in enumerate(words):
        side = _SIDES.get(word, word)
        if side in _SIDES.values():
            rest_words = words[:position] + words[position + 1 :]
            return "_".join([side, _PART_OF.get("".join(rest_words), "_".join(rest_words))])
    if words and words[0].isdigit():
        words = ["joint", *words]
    return "_".join(words)


def body_part(joint: str) -> str:
    """A joint's name without its side."""
    return joint.removeprefix("left_").removeprefix("right_")


def is_body_part(name: str) -> bool:
    """Whether a name, in any spelling, is one of the usual joints of a person."""
    return body_part(joint_name(words_of(name))) in _PARTS


def sides_of(names: Sequence[str]) -> list[str]:
    """The side of each of a rig's names. A bare l or r counts where the other side has its twin.

    >>> sides_of(["lfemur", "rfemur", "lowerback", "Arm.R"])
    ['left', 'right', '', 'right']
    """
    texts = ["".join(words_of(name)) for name in names]
    known = set(texts)

    def side_of(name: str, text: str) -> str:
        for word in words_of(name):
            if word in ("l", "r", "left", "right"):
                return _SIDES[word[0]]
        for (letter, side), (other, opposite) in permutations(_SIDES.items()):
            twins = (
                text.replace(side, opposite),
                other + text[1:] if text.startswith(letter) else text,
                text[:-1] + other if text.endswith(letter) else text,
            )
            if known.intersection(twins) - {text}:
                return side
        return ""

    return list(map(side_of, names, texts))


def split_owners(names: Sequence[str]) -> list[tuple[str, str]]:
    """Each name's subject or namespace, and the rest: 'Ann:LASI', or 'Ann_LASI' among its like."""
    if any(":" in name for name in names):
        return [(name.rpartition(":")[0], name.rpartition(":")[2]) for name in names]
    matches = [re.fullmatch(r"([^_ ]{3,}(?:[_ ]\d+)?)[_ ]([^\W\d].+)", name) for name in names]
    counts = Counter(match[1] for match in matches if match)
    fewest = min(20, max(5, 0.7 * sum(map(bool, names))))
    owners = {o for o, n in counts.items() if n >= fewest and o.lower() not in _SIDES.values()}
    return [
        (match[1], match[2]) if match and match[1] in owners else ("", name)
        for match, name in zip(matches, names, strict=True)
    ]


def joints_of_bones(names: Sequence[str]) -> list[str]:
    """Canonical names, with the limbs that are named by their bones renamed by their joints.

    This serves tables, which have no hierarchy. A limb that names an elbow or a knee is left alone.

    >>> joints_of_bones(["left_shoulder", "left_arm", "left_fore_arm", "left_hand", "head"])
    ['left_clavicle', 'left_shoulder', 'left_elbow', 'left_wrist', 'head']
    """
    spelt = {name.replace("_", ""): name for name in names}
    renamed: dict[str, str] = {}
    for side, limb in product(_SIDES.values(), _BONES):
        found = {
            f"{side}_{joint}": spelt[mark + bone]
            for bones, joint in limb.items()
            for bone, mark in product(bones.split(), (side, side[0]))
            if mark + bone in spelt
        }
        top, middle, end, _ = (f"{side}_{joint}" for joint in limb.values())
        if {top, middle, end} <= found.keys() and not {middle, end} & {*names}:
            renamed |= {new: f"{new}_bone" for new in found}  # such as CMU's LHipJoint
            renamed |= {old: new for new, old in found.items()}
    if renamed and "hip_center" not in names:
        renamed["hip"] = "hip_center"
    return [renamed.get(name, name) for name in names]
