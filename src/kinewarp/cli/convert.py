"""The command that goes between formats."""

from pathlib import Path

import click

from kinewarp.cli import options
from kinewarp.cli.options import Inputs
from kinewarp.cli.terminal import note
from kinewarp.core.errors import counted

FORMATS = "csv npz segments json elan eaf audacity webvtt vtt frames summary clips"


@click.command()
@options.takes_inputs
@click.option(
    "-o", "--output", type=options.PATH, required=True, help="The file or folder to write."
)
@click.option(
    "--to",
    type=click.Choice(FORMATS.split(), case_sensitive=False),
    metavar="FORMAT",
    help="One of the formats above. [default: by the output's suffix]",
)
@options.labels_option
@options.force_option
def convert(inputs: Inputs, output: Path, to: str | None, labels: Path | None, force: bool) -> None:
    """Put recordings or labels into another format.

    INPUT is recordings, perhaps with --labels, or label files.

    \b
    csv, npz   recordings, with a label for each frame if they have any
    segments   the segments table (.csv)
    json       the same as JSON (.json)
    elan       ELAN annotations (.eaf)
    audacity   an Audacity label track (.txt)
    webvtt     subtitles for a video player (.vtt)
    frames     a row for each frame, with its label
    summary    counts and durations of each label
    clips      a folder of clips for each label, which 'train' takes
    """
    from kinewarp.io import converting
    from kinewarp.io.exporting import write_timelines
    from kinewarp.io.label_files.rows import timelines_of
    from kinewarp.io.labels import find_labels
    from kinewarp.io.segment_table import holds_labels

    of_labels = labels is None and all(map(holds_labels, inputs.paths))
    name = converting.chosen_format(output, to, of_labels=of_labels)
    if of_labels:
        timelines = converting.read_timelines(inputs.paths, inputs.read_options["fps"])
    else:
        collection = inputs.read()[0]
        recordings = collection.recordings
        if name in converting.RECORDING_FORMATS:
            if labels:
                for each, some in zip(recordings, find_labels(collection, labels)[0], strict=True):
                    each.annotations = some
            written = converting.write_recordings(output, recordings, to=name, force=force)
            note(f"Wrote {written}: {counted(len(recordings), 'recording')}")
            return
        timelines = timelines_of(recordings, find_labels(collection, labels)[0], collection.paths)
    written = write_timelines(output, name, timelines, force=force)
    note(f"Wrote {written}: {counted(sum(len(each.rows) for each in timelines), 'segment')}")
