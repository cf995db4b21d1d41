"""The ``train`` command."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from kinewarp.cli import options
from kinewarp.cli.evaluate import held_out_text
from kinewarp.cli.options import Inputs
from kinewarp.cli.terminal import note, progress_bars, table
from kinewarp.core.errors import counted


@click.command()
@options.takes_archive
@options.output_option("FILE", "The model to write.")
@options.labels_option
@options.takes_method
@click.option(
    "--unmarked",
    type=click.Choice(["auto", "background", "unknown"]),
    default="auto",
    help="What the time outside the marks is. [default: judge from the marks]",
)
@click.option("--mirror", is_flag=True, help="Either side of the body means the same action.")
@click.option("--no-check", is_flag=True, help="Skip the held-out test of marked recordings.")
@options.seed_option
@options.force_option
def train(
    inputs: Inputs,
    method: str,
    settings: dict[str, Any],
    output: Path,
    labels: Path | None,
    unmarked: str,
    mirror: bool,
    no_check: bool,
    seed: int,
    force: bool,
) -> None:
    """Learn actions from one or more examples each.

    INPUT is a folder with a folder of clips for each label, recordings with a label column, or
    recordings with --labels. For marked recordings it ends with each label's held-out frame F1.
    """
    options.check_outputs(output, kind="model", force=force)
    with inputs.archive(output) as archive:
        model = archive.train(
            labels, method=method, seed=seed, unmarked=unmarked, mirror=mirror, **settings
        )
        if model.has_context:  # a model of clips may only ever classify
            model.fit_spotter()
    model.save(output, force=force)
    counts = Counter(model.example_labels)
    click.echo(table(("label", "examples"), [(label, counts[label]) for label in model.labels]))
    note(f"Wrote {output}: {counted(len(model.labels), 'label')}")
    if model.has_context and model.method.labels_frames and not no_check:
        from kinewarp.evaluation.held_out import held_out_frames

        with progress_bars() as progress:
            result = held_out_frames(model, progress)
        click.echo(f"\n{held_out_text(result)}")
