"""Measure Kinewarp, print the tables, and rewrite them in docs/evidence.md.

The page lists the measures: the mark <!--clips.few_shot--> holds the tables that the function
few_shot in clips.py returns. A PART is a module, such as clips, or one measure, such as
clips.few_shot. With --sets or --no-peers the tables are only printed.
"""

import argparse
import os
import subprocess
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path

# The libraries read these when they are imported, and so do the commands that are timed.
for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

import page  # noqa: E402
from loading import NoSetChosen, Settings  # noqa: E402
from measuring import describe_machine  # noqa: E402

import kinewarp as kw  # noqa: E402

# The other peers hold pandas at an old release, which would be too easy to beat.
AGAINST_PANDAS = "reading.tables"


def markdown_of(measure, settings, python=None):
    """Run one measure, which maps each table's title to its data frame, and format the tables."""
    if python and measure == AGAINST_PANDAS:
        command = python, __file__, settings.data, measure, "--print-only"
        return subprocess.check_output(command, encoding="utf-8").strip()
    module, function = measure.split(".")
    given = settings.data if module == "commands" else settings
    return page.markdown(getattr(import_module(module), function)(given))


def run(measures, settings, python):
    """Run the measures in turn, and return those that failed. A failure stops no other."""
    failed = []
    for measure in measures:
        start = os.times()
        try:
            text = markdown_of(measure, settings, python)
        except NoSetChosen:
            continue
        except Exception:
            traceback.print_exc()
            failed.append(measure)
            continue
        print(f"\n{text}\n", flush=True)
        if settings.writes_page:
            page.rewrite(measure, text)
            page.rewrite("machine", describe_machine())
        seconds = sum(os.times()[:4]) - sum(start[:4])
        print(f"{measure}: {seconds:.0f} s of processor time", file=sys.stderr, flush=True)
    return failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default all")
    parser.add_argument("--sets", nargs="+", default=(), metavar="SET", help="only these sets")
    parser.add_argument("--no-peers", action="store_true", help="measure only Kinewarp")
    parser.add_argument("--full", action="store_true", help="add the slow peers and long runs")
    parser.add_argument("--print-only", action="store_true", help="leave the page as it is")
    parser.add_argument("--python", help=f"run {AGAINST_PANDAS} with this Python and its pandas")
    given, known = parser.parse_args(), page.measures()
    if not (given.data / "streams").is_dir():
        parser.error(f"{given.data} has no streams folder. See docs/evidence.md for the layout.")
    measures = [] if given.parts else known
    for part in given.parts:
        named = [each for each in known if part in (each, each.partition(".")[0])]
        measures += named or parser.error(f"{part} is no part. Choose from {', '.join(known)}.")
    writes_page = not (given.print_only or given.sets or given.no_peers)
    settings = Settings(
        given.data.resolve(), given.sets, not given.no_peers, given.full, writes_page
    )
    warnings.simplefilter("ignore", kw.KinewarpWarning)
    if failed := run(measures, settings, given.python):
        sys.exit(f"These measures failed, and their tables are unchanged: {' '.join(failed)}")


if __name__ == "__main__":
    main()
