"""The ``demo`` command."""

import shlex
from pathlib import Path

import click

from kinewarp.cli import options


@click.command()
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    default="kinewarp-demo",
    show_default=True,
    metavar="DIR",
    help="The folder to write.",
)
@options.force_option
@click.pass_context
def demo(context: click.Context, output: Path, force: bool) -> None:
    """Run the whole job on generated recordings."""
    from kinewarp.datasets.demo_files import NEW_PEOPLE, PEOPLE, write_demo_files

    root = context.find_root()
    assert isinstance(root.command, click.Group)
    commands = root.command.commands

    def run(name: str, *arguments: str | Path) -> None:
        words = [*map(str, arguments), *["--force"] * (force and "-o" in arguments)]
        click.secho(f"\n$ kinewarp {name} {shlex.join(words)}", bold=True)
        with commands[name].make_context(name, words, parent=root) as inner:
            commands[name].invoke(inner)

    write_demo_files(output, force=force)
    click.echo(
        f"The data is generated: {PEOPLE + NEW_PEOPLE} simulated people of different sizes and "
        f"tempos, in {output}.\nReal recordings are harder, and score lower."
    )
    click.echo(
        "\n1. Find the actions with no labels, and score them against the generator's truth."
    )
    run("discover", output / "recordings", "-o", output)
    run("evaluate", output / "segments.csv", "--truth", output / "recordings_truth.csv")
    click.echo(f"\n2. Teach each action from one example, and spot it in {NEW_PEOPLE} new people.")
    run("train", output / "examples", "-o", output / "taught.kw")
    run("spot", output / "taught.kw", output / "new", "-o", output / "spotted.csv")
    run("evaluate", output / "spotted.csv", "--truth", output / "new_truth.csv")
    click.echo("\n3. Learn short actions, a sustained one and a posture from one marked workout.")
    run("train", output / "workout/marked.csv", "--no-check", "-o", output / "workout.kw")
    run("spot", output / "workout.kw", output / "workout/new.csv")
    click.echo(f"\nOpen {output / 'report.html'} to see what was found, or review it:")
    click.echo(f"  kinewarp studio {shlex.quote(str(output))}")
