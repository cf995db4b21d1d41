"""Write docs/reference.md from the commands' help and the library's docstrings: make reference."""

import inspect
import re
from collections import defaultdict
from pathlib import Path

import click

import kinewarp as kw
from kinewarp.cli import main

COMMANDS = """# Reference

`make reference` writes this page from the code. `--help` and `help(kw.NAME)` say more.

## Commands

`INPUT` is a file or a folder. In a folder, other files are skipped, and unusable recordings are
named with the reason. The order of the files changes no result. Results go to files or standard
output, and notes and progress to standard error. Bad input exits with 1, and a wrong call with 2.
Options that many commands take are listed once, under [shared options](#shared-options).
"""
LIBRARY = """## Library

These names are the public API. Two arguments are left out below. Slow calls take
`progress(stage, done, total)`, a function that they call as they work. The edits of a `Review` take
`seen`, the revision that the caller last saw, and are refused if they conflict with a later one.
"""
SHARED_FROM = 4  # an option of this many commands is described once
# Users get these from other calls, and never make one.
MADE = {"Model", "Stream", "Discovery", "Comparison", "KinewarpError", "KinewarpWarning"}
INTERNAL = {"load", "find_labels", "map_all", "map_selected", "opinion", "save_table", "save_model"}
UNLISTED_ARGUMENTS = {"self", "progress", "seen"}
WITH_METHODS = ("Recording", "Model", "Stream", "Archive", "Review", "MotionClassifier")


def listed(entries):
    """A Markdown list of names with their descriptions."""
    lines = (f"- `{name}`: {' '.join(text.split())}\n" for name, text in entries)
    return "".join(lines).replace("``", "`")


def options_of(command):
    """Each option's form and help, without the range of a number, which --help gives."""
    context = click.Context(command)
    options = (each for each in command.params if isinstance(each, click.Option))
    for form, text in (option.get_help_record(context) for option in options):
        text = re.sub(r"(; )?[\d.]*(<=?)?x[<>]=?[\d.]+", "", text).replace("[]", "")
        yield form.replace("FLOAT RANGE", "NUMBER"), text


def shared_options():
    """The options that several commands take, by the names of those commands."""
    users, shared = defaultdict(list), defaultdict(list)
    for name, command in main.commands.items():
        for option in options_of(command):
            users[option].append(name)
    for option, names in users.items():
        if len(names) >= SHARED_FROM:
            shared[tuple(names)].append(option)
    return dict(sorted(shared.items(), key=lambda item: -len(item[0])))


def commands():
    shared = shared_options()
    for name, command in main.commands.items():
        arguments = command.collect_usage_pieces(click.Context(command))[1:]
        summary, _, listing = inspect.cleandoc(command.help).partition("\b")
        yield f"### `{' '.join(['kinewarp', name, *arguments])}`\n"
        yield " ".join(summary.split()) + "\n"
        if listing:
            yield f"```text{listing}\n```\n"
        elsewhere = [each for names, some in shared.items() if name in names for each in some]
        yield listed(each for each in options_of(command) if each not in elsewhere)
    yield "### Shared options\n"
    for names, options in shared.items():
        others = [name for name in main.commands if name not in names]
        is_most = len(others) < len(names)
        *first, last = (f"`{name}`" for name in (others if is_most else names))
        joined = " and ".join(filter(None, [", ".join(first), last]))
        yield f"For {'all but ' * is_most}{joined}:\n"
        yield listed(options)


def entry(name, value):
    """A name with its signature, and the first paragraph of its docstring."""
    summary = (inspect.getdoc(value) or "").partition("\n\n")[0]
    if not callable(value) or (inspect.isclass(value) and name.removeprefix("kw.") in MADE):
        return name, summary
    signature = inspect.signature(value)
    plain = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name not in UNLISTED_ARGUMENTS
    ]
    text = str(signature.replace(parameters=plain, return_annotation=signature.empty))
    return name + re.sub(r"<function (\w+) at \w+>", r"\1", text), summary


def library():
    names = sorted(kw.__all__, key=lambda name: (name[0].isupper(), name))
    yield listed(entry(f"kw.{name}", getattr(kw, name)) for name in names)
    for name in WITH_METHODS:
        yield f"### `{name}`\n"
        yield listed(
            entry(member, value)
            for base in getattr(kw, name).__mro__
            if base.__module__.startswith("kinewarp")
            for member, value in vars(base).items()
            if not member.startswith(("_", "set_"))
            and inspect.isfunction(value)
            and member not in INTERNAL
        )


if __name__ == "__main__":
    page = "\n".join([COMMANDS, *commands(), LIBRARY, *library()])
    Path(__file__).with_name("reference.md").write_text(page, "utf-8")
