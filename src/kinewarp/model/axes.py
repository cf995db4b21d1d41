"""Recordings of one rig, saved with different up axes.

One clip along another axis may show someone who lies down, and stays as it is. A whole recording
that is held along another axis is better evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.matching import commonest_layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label
from kinewarp.core.typing import Array
from kinewarp.model.examples import Context, kept
from kinewarp.preprocess.axes import AxisCorrection, up_axis
from kinewarp.preprocess.filling import bridge
from kinewarp.preprocess.preprocessor import Preprocessor

_GLANCES = 50  # frames, that show how a recording is held
_MOST_POSTURES, _MOST_TRIED = 1000, 24
_CLEARLY_NEARER = 0.75


def found_in_one_stance(clips: Sequence[Recording], owners: Sequence[int]) -> list[Recording]:
    """Unlabelled clips, each cut from the recording that ``owners`` numbers."""
    layout = commonest_layout(clip.layout for clip in clips)
    ups = [_up(clip, layout) for clip in clips]
    of_owner = defaultdict(list)
    for owner, up in zip(owners, ups, strict=True):
        of_owner[owner].append(up)
    usual = {owner: _commonest(some) for owner, some in of_owner.items()}
    standard = _commonest(usual[owner] for owner in owners)
    others = {usual[owner] for owner, some in of_owner.items() if len(some) > 1}
    others -= {standard, None}
    return _turned(clips, [usual[owner] in others for owner in owners])


def taught_in_one_stance(clips: Sequence[Recording], context: Context) -> list[Recording]:
    """Examples. They are turned only if the recordings show the same actions on both axes."""
    wholes = [
        pair for pair in context if 0 < max(map(len, pair[1]), default=0) < 0.9 * len(pair[0])
    ]
    if not (wholes and clips):
        return list(clips)
    layout = commonest_layout(clip.layout for clip in clips)
    by_up = defaultdict(list)
    for each, marks in wholes:
        if (up := _up(each, layout)) is not None:
            by_up[up].append((each, marks))
    if len(by_up) < 2:
        return list(clips)
    standard = by_up.pop(max(sorted(by_up), key=lambda up: len(by_up[up])))
    lying = {_up(each[mark], layout) for each, marks in standard for mark in marks}
    others = {up for up in by_up.keys() - lying if _act_alike(by_up[up], standard, layout)}
    return _turned(clips, [_up(clip, layout) in others for clip in clips])


def _act_alike(others: Context, standard: Context, layout: Layout) -> bool:
    """Whether marked actions, once turned, are most like what no other label has claimed."""
    step = -(-sum(len(each) for each, _ in standard) // _MOST_POSTURES)
    frames = np.concatenate([_frames(each, step) for each, _ in standard])
    names: list[Label | None] = []
    for each, marks in standard:
        of_frame = np.full(len(each), None, object)
        for mark in marks:
            of_frame[mark.start : mark.stop] = mark.label
        names += of_frame[::step].tolist()
    seen = np.isfinite(frames).all(axis=1)
    tried = [(each, mark) for each, marks in others for mark in marks if mark.label is not None]
    ratios = []
    for each, mark in tried[:: len(tried) // _MOST_TRIED + 1]:
        clip = _frames(each[mark], len(mark) // 12 + 1)
        is_free = np.array([name in (None, mark.label) for name in names])
        if np.isfinite(clip).all() and (seen & is_free).any() and (seen & ~is_free).any():
            free, claimed = (
                AxisCorrection.showing(frames[seen & rows], layout).misfits(clip).sum(axis=0).min()
                for rows in (is_free, ~is_free)
            )
            ratios.append(free / claimed)
    is_one_action = len({*names, *(mark.label for _, mark in tried)} - {None}) == 1
    return is_one_action or (bool(ratios) and bool(np.median(ratios) < _CLEARLY_NEARER))


def _frames(recording: Recording, step: int) -> Array:
    layout = recording.layout
    return bridge(layout.arrange(recording.values[::step]), layout)[:, : layout.body_width]


def _up(recording: Recording, layout: Layout) -> int | None:
    """None for another rig, whose axes are never taken on trust anyway."""
    if not layout.joints or recording.layout.keys != layout.keys:
        return None
    return up_axis(_frames(recording, len(recording) // _GLANCES + 1), layout)


def _commonest(ups: Iterable[int | None]) -> int | None:
    counts = Counter(up for up in ups if up is not None)
    return max(sorted(counts), key=counts.__getitem__, default=None)


def _turned(clips: Sequence[Recording], chosen: list[bool]) -> list[Recording]:
    pairs = list(zip(clips, chosen, strict=True))
    if not any(chosen) or all(chosen):
        return list(clips)
    preprocessor = Preprocessor.fit([clip for clip, is_chosen in pairs if not is_chosen])
    turned = iter(kept([clip for clip, is_chosen in pairs if is_chosen], preprocessor))
    return [next(turned) if is_chosen else clip for clip, is_chosen in pairs]
