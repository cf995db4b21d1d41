"""The ``reproduce`` command."""

from pathlib import Path
from textwrap import fill

import click

from kinewarp.cli import options
from kinewarp.cli.terminal import note, progress_bars, table

NAMES = ("rtw", "precog", "cambridge", "chalearn", "kth", "msr_depth", "weizmann")


@click.command()
@click.argument("name", type=click.Choice(NAMES, case_sensitive=False), metavar="NAME")
@click.option("--data", type=options.PATH, metavar="DIR", help="The data set's folder.")
@options.output_option("DIR", "The folder to write.")
@options.seed_option
@options.force_option
def reproduce(name: str, data: Path | None, output: Path, seed: int, force: bool) -> None:
    """Make the papers' tables and figures.

    \b
    NAME is one of:
      rtw        The RTW paper's figures 3 to 6; needs no data
      precog     Jardim et al.'s tables 1 to 6 and figures 2, 3 and 5
      cambridge  The RTW paper's table 1 and figures 9 to 14
      chalearn   Its one-shot experiment, and figures 16 and 17
      kth        Its table 2
      msr_depth  Its methods and sweeps, on depth video in place of ChaLearn
      weizmann   The same, on silhouettes in place of KTH
    """
    if data is None and name != "rtw":
        raise click.UsageError(f"{name} needs the data set's folder as --data.")
    from kinewarp.papers.reproductions.reproduce import EXPERIMENTS
    from kinewarp.papers.reproductions.results import Table
    from kinewarp.report.plots import write_results

    options.check_outputs(output / f"{name}.md", *output.glob(f"{name}_figure_*.png"), force=force)
    with progress_bars() as progress:
        results = list(EXPERIMENTS[name](data or Path(), seed, progress))
    for result in results:
        if isinstance(result, Table):
            parts = (result.title, table(result.header, result.text_rows()), fill(result.note, 100))
            click.echo("\n\n".join(filter(None, parts)) + "\n\n")
    note(f"Wrote {write_results(output, name, results, force=force)}, with its figures beside it")
