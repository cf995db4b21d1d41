"""The ``convert`` command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from kinewarp.cli import options
from kinewarp.cli.options import Inputs
from kinewarp.cli.terminal import note
from kinewarp.core.errors import counted

if TYPE_CHECKING:
    from kinewarp.io.label_files.timeline import Timeline

FORMATS = (
    "csv npz segments json elan eaf boris audacity webvtt vtt frames onehot summary transitions "
    "ethogram png svg video clips"
)


@click.command()
@options.takes_inputs
@options.output_option("PATH", "The file or folder to write.")
@click.option(
    "--to",
    type=click.Choice(FORMATS.split(), case_sensitive=False),
    metavar="FORMAT",
    help="One of the formats above. [default: by the output's suffix]",
)
@options.labels_option
@click.option(
    "--bin",
    "bin_seconds",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Give the summary for each period of this length.",
)
@click.option(
    "--video",
    "videos",
    type=options.PATH,
    multiple=True,
    metavar="FILE",
    help="The video to draw on, or a folder of them. [default: the one beside the recording]",
)
@options.force_option
def convert(
    inputs: Inputs,
    output: Path,
    to: str | None,
    labels: Path | None,
    bin_seconds: float | None,
    videos: Sequence[Path],
    force: bool,
) -> None:
    """Put recordings or labels into another format, or summarise them.

    INPUT is recordings, perhaps with --labels, or label files.

    \b
    csv, npz     recordings, with a label for each frame if they have any
    segments     the segments table (.csv)
    json         the same as JSON (.json)
    elan         ELAN annotations (.eaf)
    boris        a BORIS project (.boris)
    audacity     an Audacity label track (.txt)
    webvtt       subtitles for a video player (.vtt)
    frames       a row for each frame, with its label
    onehot       a row for each frame, with a 0/1 column for each label
    summary      the time budget: bouts, durations, share of time, latency
    transitions  how often each label follows each other
    ethogram     a picture of the labels over time (.png, .svg)
    video        a copy of the video, with the tracks and labels drawn on it (.mp4)
    clips        a folder of clips for each label, which 'train' takes
    """
    from kinewarp.io.converting import chosen_format, read_timelines, split_videos
    from kinewarp.io.segment_table import holds_labels

    of_labels = labels is None and all(map(holds_labels, inputs.paths))
    to = to or ("summary" if bin_seconds else "video" if videos else None)
    name = chosen_format(output, to, of_labels=of_labels)
    if (bin_seconds and name != "summary") or (videos and name != "video"):
        raise click.UsageError("--bin goes with --to summary, and --video with --to video.")
    if name == "video":
        paths, videos, labels = split_videos(inputs.paths, videos, labels)
        _draw(replace(inputs, paths=paths), videos, labels, output, force)
    elif of_labels:
        fps, background = inputs.read_options["fps"], inputs.read_options["background"]
        timelines = read_timelines(inputs.paths, name, fps, background)
        _write(timelines, inputs.paths, name, output, bin_seconds, force)
        if name == "summary":
            note("For shares of time, give the recordings as INPUT, and the labels with --labels.")
    else:
        # Video is slow to read, so its features wait on disk until the writer needs them.
        with TemporaryDirectory() as scratch:
            cached = replace(inputs, is_cached=True)
            with cached.archive(Path(scratch, "features")) as archive:
                timelines = archive.timelines(labels, needs_labels=name not in ("csv", "npz"))
            _write(timelines, [labels] if labels else [], name, output, bin_seconds, force)


def _write(
    timelines: Sequence["Timeline"],
    label_sources: Sequence[Path],
    name: str,
    output: Path,
    bin_seconds: float | None,
    force: bool,
) -> None:
    from kinewarp.io.converting import RECORDING_FORMATS, export_recordings
    from kinewarp.io.exporting import write_timelines
    from kinewarp.io.segment_table import label_files

    read = [file for source in label_sources for file in label_files(source)]
    if name in RECORDING_FORMATS:
        written = export_recordings(output, name, timelines, inputs=read, force=force)
        note(f"Wrote {written}: {counted(len(timelines), 'recording')}")
        return
    written = write_timelines(
        output, name, timelines, bin_seconds=bin_seconds, inputs=read, force=force
    )
    note(f"Wrote {written}: {counted(sum(len(each.rows) for each in timelines), 'segment')}")
    if name == "summary" and not all(row.seconds for each in timelines for row in each.rows):
        note("No frame rate is known, so the columns of seconds are empty. Give --fps.")


def _draw(
    inputs: Inputs, videos: Sequence[Path], labels: Path | None, output: Path, force: bool
) -> None:
    from kinewarp.report.labelled_video import VideoFinder, write_videos

    is_for_one = len(inputs.paths) == 1 and inputs.paths[0].is_file()
    finder = VideoFinder(videos, is_for_one=is_for_one)
    with inputs.archive() as archive:
        timelines = archive.timelines(labels, needs_labels=False, rate_of=finder.rate)
        written = write_videos(output, timelines, finder, force=force, progress=archive.progress)
    note(f"Wrote {written}: {counted(len(timelines), 'video')}")
