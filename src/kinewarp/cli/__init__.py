"""The command line: parse, call, show. Commands import what they need when they run."""

import click

from kinewarp.cli import (
    classify,
    convert,
    demo,
    discover,
    evaluate,
    inspect,
    live,
    record,
    reproduce,
    segment,
    spot,
    studio,
    teach,
    train,
)
from kinewarp.cli.terminal import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kinewarp")
def main() -> None:
    """Find, group and recognise the actions in motion recordings.

    Start with 'kinewarp demo'.
    """


for command in (
    demo.demo,
    inspect.inspect,
    segment.segment,
    discover.discover,
    studio.studio,
    teach.teach,
    train.train,
    classify.classify,
    spot.spot,
    live.live,
    record.record,
    evaluate.evaluate,
    convert.convert,
    reproduce.reproduce,
):
    main.add_command(command)
