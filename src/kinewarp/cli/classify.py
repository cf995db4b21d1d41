"""The ``classify`` command."""

from pathlib import Path

import click

import kinewarp as kw
from kinewarp.cli import options
from kinewarp.cli.options import Inputs


@click.command()
@options.model_argument
@options.takes_archive
@options.table_option
@options.sensitivity_option
@options.force_option
def classify(
    model_path: Path, inputs: Inputs, output: Path | None, sensitivity: float, force: bool
) -> None:
    """Give each clip one label, or 'unknown'."""
    options.check_table(output, force=force)
    model = kw.load(model_path)
    with inputs.archive(output) as archive:
        answers = archive.classify(model, sensitivity=sensitivity)
    options.put_table(output, archive, answers, force)
