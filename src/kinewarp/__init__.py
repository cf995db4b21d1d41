"""Find, group and recognise the actions in motion recordings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kinewarp.core.errors import KinewarpError as KinewarpError
    from kinewarp.core.errors import KinewarpWarning as KinewarpWarning
    from kinewarp.core.recording import Recording as Recording
    from kinewarp.core.scores import Scores as Scores
    from kinewarp.core.segments import Segment as Segment
    from kinewarp.datasets.generator import generate as generate
    from kinewarp.decode.cutting import segment as segment
    from kinewarp.discovery.discover import Discovery as Discovery
    from kinewarp.discovery.discover import discover as discover
    from kinewarp.io.converting import write_recordings as write_recordings
    from kinewarp.io.pictures import from_pictures as from_pictures
    from kinewarp.io.reading import read as read
    from kinewarp.io.reading import read_all as read_all
    from kinewarp.io.segment_table import read_segments as read_segments
    from kinewarp.io.segment_table import summarise as summarise
    from kinewarp.io.segment_table import transitions as transitions
    from kinewarp.io.segment_table import write_segments as write_segments
    from kinewarp.io.tables.shapes import from_table as from_table
    from kinewarp.model.classifier import MotionClassifier as MotionClassifier
    from kinewarp.model.model import Model as Model
    from kinewarp.model.model import load as load
    from kinewarp.model.model import train as train
    from kinewarp.model.spotting.stream import Event as Event
    from kinewarp.model.spotting.stream import State as State
    from kinewarp.model.spotting.stream import Stream as Stream
    from kinewarp.papers.classifiers import DTWClassifier as DTWClassifier
    from kinewarp.papers.classifiers import GDAClassifier as GDAClassifier
    from kinewarp.papers.classifiers import RTWClassifier as RTWClassifier
    from kinewarp.papers.comparison import Comparison as Comparison
    from kinewarp.papers.comparison import compare as compare
    from kinewarp.report.labelled_video import write_video as write_video
    from kinewarp.report.page import write_report as write_report
    from kinewarp.report.plots import plot_comparison as plot_comparison
    from kinewarp.review.review import Review as Review
    from kinewarp.store.archive import Archive as Archive

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "Archive": "store.archive",
    "Comparison": "papers.comparison",
    "DTWClassifier": "papers.classifiers",
    "Discovery": "discovery.discover",
    "Event": "model.spotting.stream",
    "GDAClassifier": "papers.classifiers",
    "KinewarpError": "core.errors",
    "KinewarpWarning": "core.errors",
    "Model": "model.model",
    "MotionClassifier": "model.classifier",
    "RTWClassifier": "papers.classifiers",
    "Recording": "core.recording",
    "Review": "review.review",
    "Scores": "core.scores",
    "Segment": "core.segments",
    "State": "model.spotting.stream",
    "Stream": "model.spotting.stream",
    "compare": "papers.comparison",
    "discover": "discovery.discover",
    "from_pictures": "io.pictures",
    "from_table": "io.tables.shapes",
    "generate": "datasets.generator",
    "load": "model.model",
    "plot_comparison": "report.plots",
    "read": "io.reading",
    "read_all": "io.reading",
    "read_segments": "io.segment_table",
    "segment": "decode.cutting",
    "summarise": "io.segment_table",
    "train": "model.model",
    "transitions": "io.segment_table",
    "write_recordings": "io.converting",
    "write_report": "report.page",
    "write_segments": "io.segment_table",
    "write_video": "report.labelled_video",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("kinewarp")
    if name not in _HOMES:
        raise AttributeError(f"module 'kinewarp' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"kinewarp.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_HOMES)
