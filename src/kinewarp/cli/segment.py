"""The ``segment`` command."""

from pathlib import Path

import click

from kinewarp.cli import options
from kinewarp.cli.options import Inputs


@click.command()
@options.takes_archive
@options.table_option
@click.option(
    "--method",
    type=click.Choice(["default", "excursions", "changes", "jardim"]),
    default="default",
    help="The default chooses between excursions from rest and changes of motion. "
    "jardim is that paper's speed rule.",
)
@options.seconds_option
@options.force_option
def segment(
    inputs: Inputs, method: str, seconds: float | None, output: Path | None, force: bool
) -> None:
    """Cut recordings into actions, all in the same way.

    Each segment is labelled with the joint or channel that moves most.
    """
    options.check_table(output, force=force)
    with inputs.archive(output) as archive:
        segments = archive.segment(method=method, seconds=seconds)
    options.put_table(output, archive, segments, force)
