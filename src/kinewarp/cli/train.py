"""The ``train`` command."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from kinewarp.cli import options
from kinewarp.cli.options import Inputs
from kinewarp.cli.terminal import note, table
from kinewarp.core.errors import counted


@click.command()
@options.takes_archive
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE", help="The model to write."
)
@options.labels_option
@options.takes_method
@click.option("--mirror", is_flag=True, help="Either side of the body means the same action.")
@options.seed_option
@options.force_option
def train(
    inputs: Inputs,
    method: str,
    settings: dict[str, Any],
    output: Path,
    labels: Path | None,
    mirror: bool,
    seed: int,
    force: bool,
) -> None:
    """Learn actions from one or more examples each.

    INPUT is a folder with a folder of clips for each label, recordings with a label column, or
    recordings with --labels.
    """
    options.check_outputs(output, kind="model", force=force)
    with inputs.archive(output) as archive:
        model = archive.train(labels, method=method, seed=seed, mirror=mirror, **settings)
        if model.has_context:  # a model of clips may only ever classify
            model.fit_spotter()
    model.save(output, force=force)
    counts = Counter(model.example_labels)
    click.echo(table(("label", "examples"), [(label, counts[label]) for label in model.labels]))
    note(f"Wrote {output}: {counted(len(model.labels), 'label')}")
