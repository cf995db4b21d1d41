"""ELAN's annotation files (.eaf)."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from kinewarp.core.errors import MALFORMED, KinewarpError, as_user_error
from kinewarp.io.label_files.grid import number
from kinewarp.io.label_files.rows import Row, Span, stem_of
from kinewarp.io.label_files.timeline import Timeline
from kinewarp.io.media_names import find_video

_RECORDING_OF = "kinewarp.recording."
"""With a tier's name, a header property that says which recording the tier describes."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DEEPEST_TIER = 20  # references deeper than this go round in a circle


def read_elan(text: str, path: Path, chosen: Sequence[str] = ()) -> list[Row]:
    """The annotations of the ``chosen`` tier, or else of all tiers that depend on no other."""
    document = _Document(text, path)
    tiers = document.root.findall("TIER")
    wanted = [tier for tier in tiers if tier.get("TIER_ID") in chosen]
    independent = [tier for tier in tiers if not tier.get("PARENT_REF")]
    return [row for tier in wanted or independent for row in document.rows_of(tier)]


class _Document:
    """A parsed file, with the time of every annotation."""

    def __init__(self, text: str, path: Path) -> None:
        if "<!DOCTYPE" in text:  # its entities could expand without bound
            raise KinewarpError(f"{path}: has a DOCTYPE, which ELAN never writes. Remove it.")
        with as_user_error(f"{path}: is damaged (<cause>). Save it again in ELAN.", *MALFORMED):
            root = ElementTree.fromstring(text.lstrip())
        if root.tag != "ANNOTATION_DOCUMENT":
            raise KinewarpError(f"{path}: is XML, but not ELAN's. Give an .eaf file.")
        self.root, self.path = root, path
        self.annotations = {a.get("ANNOTATION_ID"): a for a in root.iterfind("TIER/ANNOTATION/*")}
        self.glosses = {
            each.get("ANNOTATION_REF"): _value(each)
            for each in reversed(self.annotations.values())
            if each.tag == "REF_ANNOTATION" and _value(each)
        }
        self.properties = {p.get("NAME"): p.text for p in root.iterfind("HEADER/PROPERTY")}
        self.slots = {
            slot.get("TIME_SLOT_ID"): number(slot.get("TIME_VALUE", ""), "a time", str(path))
            for slot in root.iter("TIME_SLOT")
        }
        self.shares: dict[Element, Span] = {}
        for tier in root.iterfind("TIER"):
            self._align(tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION"))
            self._subdivide(tier.findall("ANNOTATION/REF_ANNOTATION"))
        # The annotations' time 0 lies TIME_ORIGIN milliseconds into each medium.
        self.media = [
            (unquote(each.get("MEDIA_URL", "")), each.get("TIME_ORIGIN", "0"))
            for each in root.iterfind("HEADER/MEDIA_DESCRIPTOR")
        ] or [(path.stem, "0")]

    def rows_of(self, tier: Element) -> Iterator[Row]:
        """Each annotation on the first medium's clock, and a copy on every other medium's."""
        name = tier.get("TIER_ID", "")
        annotations = tier.findall("ANNOTATION/*")
        labels = [_value(a) or self.glosses.get(a.get("ANNOTATION_ID")) for a in annotations]
        recording = self.properties.get(_RECORDING_OF + name)
        if not any(labels) and recording is None and name != "default":
            labels = [name] * len(labels)  # a tier for each action, marked with empty annotations
        stem = self.path.stem
        own_name = () if stem in (stem_of(file) for file, _ in self.media) else (stem,)
        for count, (file, text) in enumerate(self.media if recording is None else self.media[:1]):
            origin = number(text, "TIME_ORIGIN", str(self.path)) or 0
            hints = (file,) if count else (file, *own_name)
            for annotation, label in zip(annotations, labels, strict=True):
                location = f"{self.path}, tier {name}, annotation {annotation.get('ANNOTATION_ID')}"
                start, stop = (edge + origin for edge in self._milliseconds(annotation, location))
                yield Row(
                    location,
                    recording or (stem_of(file) if count else stem),
                    None,
                    (max(start, 0) / 1000, max(stop, 0) / 1000),
                    label,
                    hints=hints if recording is None else (),
                    is_copy=count > 0,
                    parts=(name,) if recording is None else (),
                )

    def _align(self, annotations: Sequence[Element]) -> None:
        """Space unaligned time slots evenly between their aligned neighbours, as ELAN does."""
        following = {each.get("TIME_SLOT_REF1"): each.get("TIME_SLOT_REF2") for each in annotations}
        for first in following:
            chain = [first, following[first]]
            if (start := self.slots.get(first)) is None:
                continue
            while self.slots.get(chain[-1]) is None and len(chain) <= len(following):
                chain.append(following.get(chain[-1]))
            if len(chain) > 2 and (stop := self.slots.get(chain[-1])) is not None:
                times = np.linspace(start, stop, len(chain)).tolist()
                self.slots |= zip(chain, times, strict=True)

    def _subdivide(self, annotations: Sequence[Element]) -> None:
        """Give the annotations that refer to one parent equal shares of it, in their order."""
        families: dict[str | None, list[Element]] = defaultdict(list)
        for each in annotations:
            families[each.get("ANNOTATION_REF")].append(each)
        for family in families.values():
            after = {each.get("PREVIOUS_ANNOTATION"): each for each in family}
            ordered, key = [], None
            while key in after:
                ordered.append(after.pop(key))
                key = ordered[-1].get("ANNOTATION_ID")
            shares = pairwise(step / len(family) for step in range(len(family) + 1))
            self.shares |= zip(
                ordered if len(ordered) == len(family) else family, shares, strict=True
            )

    def _milliseconds(self, annotation: Element, location: str) -> Span:
        low, high = 0.0, 1.0  # its share of the aligned annotation that it descends from
        for _ in range(_DEEPEST_TIER):
            if annotation in self.shares:
                first, last = self.shares[annotation]
                low, high = (first + (last - first) * share for share in (low, high))
                annotation = self.annotations.get(annotation.get("ANNOTATION_REF"), annotation)
        start, stop = (self.slots.get(annotation.get(f"TIME_SLOT_REF{n}", "")) for n in (1, 2))
        if start is None or stop is None:
            raise KinewarpError(f"{location}: has no time of its own. Align it in ELAN.")
        return start + low * (stop - start), start + high * (stop - start)


def _value(annotation: Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE", "").strip()


def as_elan(timelines: Sequence[Timeline]) -> str:
    """A tier for each recording, and more where segments overlap, which one tier forbids."""
    from pympi import Elan

    document = Elan.Eaf(author="Kinewarp")
    document.remove_tier("default")
    file = timelines[0].file if len(timelines) == 1 and timelines[0].recording else None
    if file and (video := find_video(file)) and not _NOT_XML.search(str(video.resolve())):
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


def _lanes(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows in as few lists as keep overlapping ones apart."""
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
