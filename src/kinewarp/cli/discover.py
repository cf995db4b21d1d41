"""The ``discover`` command."""

import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import kinewarp as kw
from kinewarp.cli import options
from kinewarp.cli.options import Inputs
from kinewarp.cli.terminal import note, table
from kinewarp.core.errors import counted


@click.command()
@options.takes_archive
@options.output_option("DIR", "The folder to write.")
@click.option(
    "--groups", type=click.IntRange(1), metavar="K", help="How many groups. [default: choose]"
)
@options.seconds_option
@click.option(
    "--cutting",
    type=click.Choice(["excursions", "changes"]),
    help="Cut at excursions from rest, or at changes, and keep those cuts. [default: choose]",
)
@options.takes_method
@options.seed_option
@options.force_option
def discover(
    inputs: Inputs,
    method: str,
    settings: dict[str, Any],
    output: Path,
    groups: int | None,
    seconds: float | None,
    cutting: str | None,
    seed: int,
    force: bool,
) -> None:
    """Cut, group and label, with no examples.

    Writes segments.csv, report.html and model.kw. A folder that was reviewed in the studio keeps
    its review, and gains any new recordings.
    """
    from kinewarp.review.folder import check_folder, read_options_in, write_discovery

    check_folder(output, force=force)
    inputs = replace(inputs, read_options=read_options_in(output, inputs.read_options))
    with inputs.archive(output / "segments.csv") as archive:
        settings = {"cutting": cutting, "seconds": seconds} | settings
        found = kw.discover(archive, groups=groups, method=method, seed=seed, **settings)
        state = write_discovery(
            output,
            found,
            archive.collection,
            inputs.read_options,
            notes=archive.notes,
            seed=seed,
            force=force,
            progress=archive.progress,
        )
    counts = Counter(map(state.label_of, state.live))
    if state.is_reviewed:
        note("Kept the folder's review: its groups, and all that was confirmed, named or deleted")
        click.echo(table(("group", "segments"), counts.most_common()))
    else:
        rows = [(name, counts[name], clip.name) for name, clip in found.examples.items()]
        click.echo(table(("group", "segments", "typical example"), rows))
    if not found.is_clear:
        note("The data has no clear groups: other recordings seldom bear these out")
    size = f"{counted(len(state.live), 'segment')} in {counted(len(state.recordings), 'recording')}"
    note(f"Wrote {output / 'segments.csv'}: {size}")
    note(f"Wrote {output / 'model.kw'}: labels new recordings with 'kinewarp spot'")
    note(f"Wrote {output / 'report.html'}: open it in a browser")
    note(f"Name and correct the groups with: kinewarp studio {shlex.quote(str(output))}")
