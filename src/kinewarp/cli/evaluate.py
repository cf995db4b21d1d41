"""The command that measures."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kinewarp.cli import options
from kinewarp.cli.options import Inputs
from kinewarp.cli.terminal import progress_bars, table
from kinewarp.core.errors import counted

if TYPE_CHECKING:
    from kinewarp.evaluation.cross_validation import CrossValidation
    from kinewarp.evaluation.segment_metrics import SegmentScores


@click.command()
@options.takes_inputs
@click.option(
    "--truth",
    type=options.PATH,
    metavar="FILE",
    help="Score the segments table INPUT against this table, or these labelled recordings.",
)
@click.option("--shots", type=click.IntRange(1), metavar="N", help="Train on N examples a label.")
@click.option(
    "--group-by",
    metavar="REGEX",
    help="What to keep apart, such as the person, found in each recording's name.",
)
@options.labels_option
@options.takes_method
@options.seed_option
@options.json_option
def evaluate(
    inputs: Inputs,
    method: str,
    settings: dict[str, Any],
    truth: Path | None,
    shots: int | None,
    group_by: str | None,
    labels: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Cross-validate labelled clips, or score a table.

    INPUT is what 'train' takes or, with --truth, one segments table.
    """
    from kinewarp.evaluation.cross_validation import cross_validate
    from kinewarp.evaluation.tables import score_table

    if truth is not None:
        if len(inputs.paths) > 1 or shots or group_by or labels:
            raise click.UsageError(
                "--truth takes one table, and no --shots, --group-by or --labels."
            )
        scores = score_table(inputs.paths[0], truth, **inputs.read_options)
        click.echo(json.dumps(asdict(scores), indent=2) if as_json else _scores_text(scores))
        return
    recordings, segments = inputs.read_labelled(labels)
    with progress_bars() as progress:
        result = cross_validate(
            recordings,
            segments,
            shots=shots,
            group_by=group_by,
            method=method,
            seed=seed,
            progress=progress,
            **settings,
        )
    click.echo(json.dumps(asdict(result), indent=2) if as_json else _validation_text(result))


def _scores_text(scores: "SegmentScores") -> str:
    lines = [
        f"segments     {scores.found} found, {scores.true} true, {scores.matched} matched",
        f"segment F1   {scores.segment_f1:.3f} at IoU 0.5",
        f"precision    {scores.precision:.3f}",
        f"recall       {scores.recall:.3f}",
        f"labelled F1  {scores.labelled_f1:.3f}",
        f"covering     {scores.covering:.3f}",
    ]
    if scores.label_mapping:
        lines += ["", table(("found label", "matched to"), scores.label_mapping.items())]
    return "\n".join(lines)


def _validation_text(result: "CrossValidation") -> str:
    header = ("true \\ answer", *(f"({n})" for n in range(1, len(result.labels) + 1)), "right")
    rows = [
        (f"({n + 1}) {label}", *(count or "." for count in row), f"{row[n] / max(sum(row), 1):.0%}")
        for n, (label, row) in enumerate(zip(result.labels, result.confusion, strict=True))
    ]
    return (
        f"accuracy {result.accuracy:.1%} on {counted(result.clips, 'clip')} ({result.protocol})\n\n"
        + table(header, rows)
    )
