"""ELAN's annotation files (.eaf)."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from kinewarp.core.errors import KinewarpError
from kinewarp.io.formats import SUFFIXES
from kinewarp.io.label_files.rows import Row, Timeline, number, stem_of, without_points

_RECORDING_OF = "kinewarp.core.recording."
"""With a tier's name, a header property that says which recording the tier describes."""
_VIDEOS = [suffix for suffix, reader in SUFFIXES.items() if reader.startswith("video:")]
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_elan(text: str, path: Path, chosen: str | None = None) -> list[Row]:
    """The annotations of the ``chosen`` tier, or of all tiers that depend on no other."""
    document = _Document(text, path)
    rows = []
    for tier in document.root.iterfind("TIER"):
        if (tier.get("TIER_ID") == chosen) if chosen else not tier.get("PARENT_REF"):
            rows += document.rows_of(tier)
    return without_points(rows, path)


class _Document:
    def __init__(self, text: str, path: Path) -> None:
        if "<!DOCTYPE" in text:  # its entities could expand without bound
            raise KinewarpError(f"{path}: has a DOCTYPE, which ELAN never writes. Remove it.")
        try:
            root = ElementTree.fromstring(text.lstrip())
        except (ElementTree.ParseError, ValueError) as error:
            raise KinewarpError(f"{path}: is damaged ({error}). Save it again in ELAN.") from None
        if root.tag != "ANNOTATION_DOCUMENT":
            raise KinewarpError(f"{path}: is XML, but not ELAN's. Give an .eaf file.")
        self.root, self.path = root, path
        self.slots = {s.get("TIME_SLOT_ID"): s.get("TIME_VALUE") for s in root.iter("TIME_SLOT")}
        self.annotations = {a.get("ANNOTATION_ID"): a for a in root.iterfind("TIER/ANNOTATION/*")}
        self.glosses = {
            each.get("ANNOTATION_REF"): _value(each)
            for each in reversed(self.annotations.values())
            if each.tag == "REF_ANNOTATION" and _value(each)
        }
        self.properties = {p.get("NAME"): p.text for p in root.iterfind("HEADER/PROPERTY")}
        media = [
            (stem_of(unquote(each.get("MEDIA_URL", ""))), each.get("TIME_ORIGIN", "0"))
            for each in root.iterfind("HEADER/MEDIA_DESCRIPTOR")
        ]
        # The annotations' time 0 lies this far into the first media file.
        origin = media[0][1] if media else "0"
        self.origin = number(origin, "TIME_ORIGIN", str(path)) or 0
        self.hints = (path.stem, *(name for name, starts in media if starts == origin))

    def rows_of(self, tier: ElementTree.Element) -> list[Row]:
        name = tier.get("TIER_ID", "")
        annotations = tier.findall("ANNOTATION/*")
        labels = [_value(a) or self.glosses.get(a.get("ANNOTATION_ID")) for a in annotations]
        recording = self.properties.get(_RECORDING_OF + name)
        if not any(labels) and recording is None and name != "default":
            labels = [name] * len(labels)  # a tier for each action, marked with empty annotations
        rows = []
        for annotation, label in zip(annotations, labels, strict=True):
            place = f"{self.path}, tier {name}, annotation {annotation.get('ANNOTATION_ID')}"
            span = self._seconds(annotation, place)
            hints, part = (self.hints, name) if recording is None else ((), "")
            rows.append(
                Row(place, recording or self.path.stem, None, span, label, hints=hints, part=part)
            )
        return rows

    def _seconds(self, annotation: ElementTree.Element, place: str) -> tuple[float, float]:
        for _ in range(20):  # a reference may lead to another, but not round in a circle
            annotation = self.annotations.get(annotation.get("ANNOTATION_REF", ""), annotation)
        start, stop = (
            number(self.slots.get(annotation.get(edge, "")) or "", "its time", place)
            for edge in ("TIME_SLOT_REF1", "TIME_SLOT_REF2")
        )
        if start is None or stop is None:
            raise KinewarpError(f"{place}: has no time of its own. Align it in ELAN.")
        return (start + self.origin) / 1000, (stop + self.origin) / 1000


def _value(annotation: ElementTree.Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE", "").strip()


def as_elan(timelines: Sequence[Timeline]) -> str:
    """A tier for each recording, and more where segments overlap, which one tier forbids."""
    from pympi import Elan

    document = Elan.Eaf(author="Kinewarp")
    document.remove_tier("default")
    if len(timelines) == 1 and (video := _video_of(timelines[0].file)):
        kind = "video/mp4" if video.suffix.lower() in (".mp4", ".m4v") else "video/*"
        # Where the first is not found, ELAN looks beside the annotation file.
        address = unquote(video.resolve().as_uri())
        document.add_linked_file(address, f"./{video.name}", kind)
    for timeline in timelines:
        texts = [timeline.name, *(row.label or "" for row in timeline.rows)]
        if bad := next(filter(_NOT_XML.search, texts), None):
            raise KinewarpError(f"ELAN cannot hold the control character in {bad!r}. Rename it.")
        for lane in _lanes(timeline.rows):
            tier, copy = timeline.name, 1
            while tier in document.tiers:
                tier = f"{timeline.name} ({(copy := copy + 1)})"
            document.add_tier(tier)
            document.add_property(_RECORDING_OF + tier, timeline.name)
            for row in lane:
                document.add_annotation(tier, *row.milliseconds(), row.label or "")
    document.properties[0] = ("lastUsedAnnotationId", document.maxaid)
    body = Elan.to_string(document).replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'


def _video_of(file: Path | None) -> Path | None:
    """The file if it is a video, or else a video of its name beside it."""
    if file is None or _NOT_XML.search(str(file.resolve())):
        return None
    choices = (file, *(file.with_suffix(suffix) for suffix in _VIDEOS if file.name))
    return next(
        (each for each in choices if each.suffix.lower() in _VIDEOS and each.is_file()), None
    )


def _lanes(rows: Sequence[Row]) -> list[list[Row]]:
    lanes: list[list[Row]] = [[]]
    for row in sorted(rows, key=Row.timed):
        start = row.milliseconds()[0]
        free = next(
            (lane for lane in lanes if not lane or lane[-1].milliseconds()[1] <= start), None
        )
        if free is None:
            lanes.append(free := [])
        free.append(row)
    return lanes
