"""Time, peak memory and the machine, on Linux or macOS."""

import os
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import distributions
from pathlib import Path

KINEWARP = (sys.executable, "-m", "kinewarp")
PACKAGES = (
    *("kinewarp", "numpy", "scipy", "scikit-learn", "pandas"),
    *("aeon", "dtaidistance", "ruptures", "claspy", "pybvh"),
)

# A child starts with its parent's peak memory, so a small go-between launches the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
run = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if run.returncode:
    sys.exit(run.stderr or run.returncode)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def run_timed(*command):
    """Seconds on the clock, seconds of CPU, and the megabytes of the largest process."""
    output = subprocess.check_output([sys.executable, "-c", _LAUNCHER, *map(str, command)])
    seconds, cpu, peak = map(float, output.split())
    return seconds, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3)


def timed(function, *arguments, **options):
    """The result of a call, and its seconds of processor time."""
    start = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start


def describe_machine():
    """One sentence on the processor, the system and the versions of the packages."""
    processor = platform.processor() or platform.machine()
    if (details := Path("/proc/cpuinfo")).exists():
        names = re.findall(r"model name\s*: (.*)", details.read_text("utf-8"))
        processor = names[0] if names else processor
    installed = {each.name.lower(): each.version for each in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    kernels = os.environ.get("OPENBLAS_CORETYPE")
    return (
        f"The last run had {os.cpu_count()} cores of {processor}, {platform.system()}, "
        f"Python {platform.python_version()}, {versions}."
        + (f" OpenBLAS was held to its {kernels} kernels." if kernels else "")
    )
