"""Write docs/reference.md from the commands' help and the library's docstrings: make reference."""

import inspect
import re
from pathlib import Path

import click

import kinewarp as kw
from kinewarp.cli import main

INTRODUCTION = """# Reference

`make reference` writes this page from the code. `--help` and `help(kw.NAME)` say more.

## Commands

`INPUT` is a file or a folder. In a folder, files that are not recordings are passed over, and
unusable recordings are named with the reason. The order of the files changes no result. Results go
to files or standard output, notes and progress to standard error. A fault in the input exits with
1, and a wrong call with 2. With no frame rate at all, the seconds columns stay empty.
"""
SHARED_FROM = 4  # an option of this many commands is described once
# Users get these from other calls, and never make one.
MADE = {"Model", "Stream", "Discovery", "Comparison", "KinewarpError", "KinewarpWarning"}
INTERNAL = {"load", "find_labels", "map_all", "map_selected", "opinion", "save_table", "save_model"}
WITH_METHODS = ("Recording", "Model", "Stream", "Archive", "Review", "MotionClassifier")


def cell(text):
    return " ".join(text.split()).replace("|", "\\|").replace("``", "`")


def options_of(command):
    context = click.Context(command)
    return [
        each.get_help_record(context) for each in command.params if isinstance(each, click.Option)
    ]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines) + "\n"


def commands():
    users = {}
    for name, command in main.commands.items():
        for record in options_of(command):
            users.setdefault(record, []).append(name)
    shared = {record: names for record, names in users.items() if len(names) >= SHARED_FROM}
    rows = [(f"`{form}`", text, ", ".join(names)) for (form, text), names in shared.items()]
    yield table(("Shared option", "Meaning", "Commands"), rows)
    for name, command in main.commands.items():
        arguments = command.collect_usage_pieces(click.Context(command))[1:]
        yield f"### `{' '.join(['kinewarp', name, *arguments])}`\n"
        yield " ".join(inspect.cleandoc(command.help).partition("\b")[0].split()) + "\n"
        if listing := inspect.cleandoc(command.help).partition("\b")[2]:
            yield f"```text{listing}\n```\n"
        own = [
            (f"`{form}`", text) for form, text in options_of(command) if (form, text) not in shared
        ]
        if own:
            yield table(("Option", "Meaning"), own)


def entry(name, value):
    summary = (inspect.getdoc(value) or "").partition("\n\n")[0]
    if not callable(value) or (inspect.isclass(value) and name.removeprefix("kw.") in MADE):
        return f"`{name}`", summary
    signature = inspect.signature(value)
    plain = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    text = str(signature.replace(parameters=plain, return_annotation=signature.empty))
    return "`" + name + re.sub(r"<function (\w+) at \w+>", r"\1", text) + "`", summary


def library():
    yield "## Library\n\nThese names are the public API.\n"
    names = sorted(kw.__all__, key=lambda name: (name[0].isupper(), name))
    yield table(("Name", "Does"), [entry(f"kw.{name}", getattr(kw, name)) for name in names])
    for name in WITH_METHODS:
        members = [
            (member, value)
            for base in getattr(kw, name).__mro__
            if base.__module__.startswith("kinewarp")
            for member, value in vars(base).items()
            if not member.startswith(("_", "set_"))
            and inspect.isfunction(value)
            and member not in INTERNAL
        ]
        yield f"### `{name}`\n"
        yield table(("Method", "Does"), [entry(*member) for member in members])


if __name__ == "__main__":
    page = "\n".join([INTRODUCTION, *commands(), *library()])
    Path(__file__).with_name("reference.md").write_text(page, "utf-8")
