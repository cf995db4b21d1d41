"""The command line: parse, call, show. Commands import what they need when they run."""

from pkgutil import resolve_name

import click

from kinewarp.cli.terminal import Commands

# Each is the function of that name, in the module of that name.
_COMMANDS = (
    "demo inspect segment discover studio teach train classify spot live record evaluate convert "
    "reproduce"
)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kinewarp")
def main() -> None:
    """Find, group and recognise the actions in motion recordings.

    Start with 'kinewarp demo'.
    """


for name in _COMMANDS.split():
    main.add_command(resolve_name(f"kinewarp.cli.{name}:{name}"))
