"""The experiments by name."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from kinewarp.core.typing import Progress
from kinewarp.papers.reproductions import videos
from kinewarp.papers.reproductions.precog import precog
from kinewarp.papers.reproductions.results import Result
from kinewarp.papers.reproductions.toy import toy

EXPERIMENTS: dict[str, Callable[[Path, int, Progress], Iterator[Result]]] = {
    "rtw": lambda _, seed, __: toy(seed),
    "precog": precog,
    "cambridge": videos.cambridge,
    "chalearn": videos.chalearn,
    "kth": videos.kth,
    "msr_depth": partial(videos.stand_in, "msr_depth", "motion"),
    "weizmann": partial(videos.stand_in, "weizmann", "box"),
}
