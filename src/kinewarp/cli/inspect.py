"""The ``inspect`` command."""

import json
from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import Any

import click

from kinewarp.cli import options
from kinewarp.cli.terminal import note
from kinewarp.core.errors import counted, some_of

_Lines = Iterator[tuple[str, str]]


@click.command()
@click.argument("path", metavar="FILE", type=options.PATH)
@options.takes_read_options
@click.option(
    "--preview", type=options.PATH, metavar="PICTURE", help="Also draw the recording, as a PNG."
)
@options.json_option
@options.force_option
def inspect(
    path: Path, read_options: dict[str, Any], preview: Path | None, as_json: bool, force: bool
) -> None:
    """Show what was understood of a recording or a label file."""
    from kinewarp.io.inspection import describe, describe_labels, first_file_of
    from kinewarp.io.options import ReadOptions
    from kinewarp.io.segment_table import holds_labels, read_rows

    options.check_outputs(preview, force=force)
    if holds_labels(path):
        if preview:
            raise click.UsageError("--preview draws a recording, and FILE holds only labels.")
        facts = describe_labels(read_rows(path))
        lines = _label_lines(facts)
    else:
        recordings, files = first_file_of(path, ReadOptions(**read_options))
        if files > 1:
            note(f"{path}: has {files} files that may be recordings. This is the first.")
        facts = describe(recordings)
        lines = _recording_lines(facts)
    table = (fill(f"{key:11}{text}", 100, subsequent_indent=" " * 11) for key, text in lines)
    click.echo(json.dumps(facts, indent=2) if as_json else "\n".join(table))
    if preview:
        from kinewarp.report.preview import write_preview

        write_preview(preview, recordings[0], force=force)
        note(f"Wrote {preview}")


def _recording_lines(facts: dict[str, Any]) -> _Lines:
    from kinewarp.io.inspection import percent

    joints, channels, fps = facts["joints"], facts["channels"], facts["fps"]
    several = facts["recordings"] > 1
    yield "recording", facts["name"] + f" (the first of {facts['recordings']})" * several
    yield "frames", f"{facts['frames']:,}"
    rate = f"{fps:g} fps, {facts['seconds']:.2f} s" if fps else "unknown; give --fps"
    if facts["longest_step_s"]:
        rate += f"; uneven, with up to {facts['longest_step_s']:.3g} s between frames"
    yield "rate", rate
    skeleton = f"{len(joints)} joints in {facts['dimensions']}-D: {some_of(joints, 40)}"
    yield "skeleton", skeleton if joints else "none"
    yield "channels", f"{len(channels)}: {some_of(channels, 3 if facts['pixels'] else 9)}"
    units = [f"{unit} ({counted(count, 'channel')})" for unit, count in facts["units"].items()]
    yield "units", some_of(units) or "none stated"
    missing = f"{percent(facts['missing_share'])} of values"
    missing += f", {counted(facts['lost_frames'], 'whole frame')}"
    if facts["lost_frames"]:
        missing += f" ({facts['longest_gap_frames']:,} in a row)"
    yield "missing", missing
    if facts["gaps"]:
        yield "gaps in", some_of(f"{part} {percent(x)}" for part, x in facts["gaps"].items())
    yield (
        "labels",
        _counts(facts["labels"]) + ", in all recordings" * bool(several and facts["labels"]),
    )
    for text in facts["notes"]:
        key = "bodies" if text in facts["bodies"] else "note"
        key = "set aside" if text in facts["set_aside"] else key
        yield key, text.removeprefix("set aside").lstrip(":, ")


def _label_lines(facts: dict[str, Any]) -> _Lines:
    yield "segments", f"{facts['segments']:,}"
    yield "recordings", _counts(facts["recordings"])
    yield "labels", _counts(facts["labels"])
    if facts["parts"]:
        yield "parts", _counts(facts["parts"])


def _counts(counts: dict[str, int]) -> str:
    return some_of([f"{name} ({count})" for name, count in counts.items()], 20) or "none"
