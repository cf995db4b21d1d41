"""The ``evaluate`` command, and the tables of scores that it and ``train`` print."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kinewarp.cli import options
from kinewarp.cli.options import Inputs
from kinewarp.cli.terminal import table
from kinewarp.core.errors import counted

if TYPE_CHECKING:
    from kinewarp.evaluation.cross_validation import CrossValidation
    from kinewarp.evaluation.held_out import HeldOut
    from kinewarp.evaluation.tables import TableScores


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
@options.sensitivity_option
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
    sensitivity: float,
    seed: int,
    as_json: bool,
) -> None:
    """Cross-validate labelled clips or recordings, or score a table.

    INPUT is what 'train' takes. Each labelled clip or segment is named as 'classify' would name
    it, and marked recordings are also labelled as 'spot' would label them. With --truth, INPUT is
    one table of segments, such as a model's or a second rater's.
    """
    if truth is not None:
        if len(inputs.paths) > 1 or shots or group_by or labels:
            raise click.UsageError(
                "--truth takes one table, and no --shots, --group-by or --labels."
            )
        from kinewarp.evaluation.tables import score_table

        scores = score_table(inputs.paths[0], truth, **inputs.read_options)
        click.echo(json.dumps(asdict(scores), indent=2) if as_json else _scores_text(scores))
        return
    from kinewarp.evaluation.evaluate import evaluate_files

    with inputs.archive() as archive:
        settings |= {"shots": shots, "group_by": group_by, "sensitivity": sensitivity}
        clips, frames = evaluate_files(archive, labels, method=method, seed=seed, **settings)
    if as_json:
        result = asdict(clips) if clips else {}
        result |= {"frames": asdict(frames) | {"mean": frames.mean}} if frames else {}
        click.echo(json.dumps(result, indent=2))
    else:
        texts = (clips and _validation_text(clips), frames and held_out_text(frames))
        click.echo("\n\n".join(text for text in texts if text))


def held_out_text(result: "HeldOut") -> str:
    """Each label's held-out frame F1, and which labels were not learned or not tested."""
    from kinewarp.evaluation.held_out import LEARNED_F1

    scores = result.frame_f1
    lines = []
    if result.mean is not None:
        rows = [(label, _figure(f1)) for label, f1 in scores.items()]
        lines += [f"frame F1 {result.mean:.2f} on held-out time ({result.protocol})", ""]
        lines += [table(("label", "frame F1"), rows), ""]
        if result.marked_only:
            lines.append("Only marked time was scored, since the rest may hold unmarked actions.")
    if weak := [label for label, f1 in scores.items() if f1 is not None and f1 < LEARNED_F1]:
        lines.append(
            f"Not learned: {', '.join(weak)} (frame F1 under {LEARNED_F1}). Mark more examples, "
            "check that the marks agree, or join labels that look alike."
        )
    if untested := [label for label, f1 in scores.items() if f1 is None]:
        lines.append(
            f"Not tested: {', '.join(untested)}. Mark each again, in another recording if you can."
        )
    return "\n".join(lines).rstrip()


def _figure(f1: float | None) -> str:
    return "-" if f1 is None else f"{f1:.2f}"


def _scores_text(scores: "TableScores") -> str:
    unit = scores.duration_unit
    header = ("label", "frame F1", "bouts found", "true", f"{unit} found", "true")
    rows = [
        (
            each.label,
            _figure(each.frame_f1),
            each.found_bouts,
            each.true_bouts,
            *(f"{total:.1f}" for total in (each.found_duration, each.true_duration)),
        )
        for each in scores.by_label
    ]
    lines = [
        f"segments     {scores.found} found, {scores.true} true, {scores.matched} matched",
        f"segment F1   {scores.segment_f1:.3f} at IoU 0.5",
        f"precision    {scores.precision:.3f}",
        f"recall       {scores.recall:.3f}",
        f"labelled F1  {scores.labelled_f1:.3f}",
        f"covering     {scores.covering:.3f}",
        f"frame F1     {scores.frame_f1:.3f}",
        "",
        table(header, rows),
    ]
    if scores.label_mapping:
        lines += ["", table(("found label", "matched to"), scores.label_mapping.items())]
    return "\n".join(lines)


def _validation_text(result: "CrossValidation") -> str:
    numbers = [f"({n})" for n in range(1, len(result.labels) + 1)]
    counts = [[*row, lost] for row, lost in zip(result.confusion, result.unknown, strict=True)]
    rows = [
        (f"({n + 1}) {label}", *(count or "." for count in row), f"{row[n] / max(sum(row), 1):.0%}")
        for n, (label, row) in enumerate(zip(result.labels, counts, strict=True))
    ]
    return (
        f"accuracy {result.accuracy:.1%} on {counted(result.clips, 'clip')} ({result.protocol})\n"
        f"{result.best_guess_accuracy:.1%} with the best guess in place of unknown\n\n"
        + table(("true \\ answer", *numbers, "unknown", "right"), rows)
    )
