"""Matching the files of one video by name, although trackers and annotators add to it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from kinewarp.io.formats import SUFFIXES

VIDEO_SUFFIXES = tuple(suffix for suffix, name in SUFFIXES.items() if name.startswith("video:"))

_OTHER_SUFFIXES = (".seq", ".wav", ".slp", ".nwb", ".json", ".eaf", ".vtt", ".annot", ".gz")
_SUFFIX = "|".join(map(re.escape, (*SUFFIXES, *_OTHER_SUFFIXES)))
_NETWORKS = "resnet|mobnet|mobilenet|effnet|efficientnet|dlcrnet|hrnet|dekr|cspnext|rtmpose"
_WORDS = (
    r"analysis|predictions?|proofread|filtered|cleaned|pose_est_v\d+|poses?|tracks?|tracked|"
    r"tracking|keypoints|dlc(_3d)?|sleap|annot|annotations?|labels?|labell?ed|behaviou?rs?|events|"
    r"bouts|segments|scores|scoring|ethogram|targets|boris|manual|truth"
)
_ADDITIONS = [
    re.compile(pattern)
    for pattern in (
        rf"({_SUFFIX})$",
        rf"_?(dlc|deepcut)_({_NETWORKS}).*$",  # DeepLabCut's scorer
        r"_?dlc_.*shuffle\d.*$",  # the same, with a network that is not listed
        r"_superanimal_.*$",
        r"^.*\.\d{3}_(?=.*\.analysis$)",  # SLEAP's project, and the video's number in it
        r"\.\d{6}_\d{6}\.predictions$",  # SLEAP's date and time
        rf"[-_. ]({_WORDS})$",
        r"^0+(?=\d+$)",  # a spreadsheet takes the zeros from a name such as 007
    )
]


def name_forms(name: str) -> list[str]:
    """A file's name in lower case, and then with each addition removed in turn.

    >>> name_forms("Mouse1DLC_resnet50_fieldJan1shuffle1_100000.csv")[-1]
    'mouse1'
    >>> name_forms("labels.v001.000_mouse1.analysis")[-1]
    'mouse1'
    """
    forms = [name.casefold()]
    while shorter := next(filter(None, (_without(each, forms[-1]) for each in _ADDITIONS)), ""):
        forms.append(shorter)
    return forms


def without_suffix(name: str) -> str:
    """A name without the suffix of a video, a recording or a label file. Other dots stay."""
    return re.sub(f"({_SUFFIX})$", "", name, flags=re.IGNORECASE)


def is_tracker_name(name: str) -> bool:
    """Whether a name has DeepLabCut's or SLEAP's additions, and so states its video."""
    return bool(re.search(r"(dlc|deepcut)_.*shuffle\d|\.(analysis|predictions)$", name.casefold()))


def _without(addition: re.Pattern[str], name: str) -> str:
    """The name without the addition; empty if it has none."""
    shorter, count = addition.subn("", name, count=1)
    return shorter * count


class NameIndex:
    """Finds which of some names or paths mean the same video as another."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        self._by_form: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._exact = {name: index for index, name in enumerate(self._names)}
        for index, name in enumerate(self._names):
            for removed, form in enumerate(name_forms(_split(name)[1])):
                self._by_form[form].append((index, removed))

    def matches(self, name: str) -> list[int]:
        """The indices of the best matches. More than one means that the name is ambiguous.

        The best share the longest form of the file's name, and then the most parent folders.
        Among those, a name that needs nothing removed wins.
        """
        if name in self._exact:
            return [self._exact[name]]
        found = next(filter(None, map(self._by_form.get, name_forms(_split(name)[1]))), [])
        ranks = {
            index: (shared_folders(name, self._names[index]), not removed)
            for index, removed in found
        }
        best = max(ranks.values(), default=None)
        return [index for index, rank in ranks.items() if rank == best]


def _split(name: str) -> tuple[list[str], str]:
    """The parent folders, nearest first, and the file's name."""
    *folders, file = name.replace("\\", "/").casefold().split("/")
    return folders[::-1], file


def shared_folders(first: str, second: str) -> int:
    """How many of the first path's folders are in the second too."""
    others = _split(second)[0]
    return sum(folder in others for folder in _split(first)[0])


def find_video(file: Path, videos: Sequence[Path] | None = None) -> Path | None:
    """The video that a file of tracks was made from; None if there is none, or several.

    Args:
        file: The tracks. A video is its own video.
        videos: Where to look. By default, the videos in the file's folder.
    """
    if file.suffix.lower() in VIDEO_SUFFIXES:
        return file
    if videos is None:
        beside = sorted(file.parent.iterdir()) if file.parent.is_dir() else []
        videos = [path for path in beside if path.suffix.lower() in VIDEO_SUFFIXES]
    # These have the points drawn on them already, by DeepLabCut or by Kinewarp.
    drawn = ("_labeled", "_labelled")
    videos = [path for path in videos if not path.stem.endswith(drawn)] or videos
    indices = NameIndex(path.with_suffix("").as_posix() for path in videos).matches(file.as_posix())
    return videos[indices[0]] if len(indices) == 1 else None
