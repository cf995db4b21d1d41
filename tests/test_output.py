"""A kill, a full disk or a read-only folder leaves the earlier outputs whole."""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import kinewarp as kw
from kinewarp.io import output
from kinewarp.io.output import write_file
from kinewarp.io.recording_writers import as_csv

posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX limits and permissions")

FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
KILL_IN_MID_WRITE = f"""{FULL_DISK}
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
"""
# Permissions do not bind root, so the child does its imports and then becomes nobody.
UNPRIVILEGED = """
main(["segment", "in", "-o", f"{os.getpid()}.csv"], standalone_mode=False)
if os.getuid() == 0:
    os.setuid(65534)
"""


def child(prelude, *words):
    code = f"import os, resource, signal\nfrom kinewarp.cli import main\n{prelude}\nmain()"
    return subprocess.run(
        [sys.executable, "-B", "-c", code, *words], capture_output=True, text=True
    )


def visible(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.fixture
def earlier(run, people):
    """The outputs of a discovery, after which another recording has come."""
    Path("in").mkdir()
    Path("in/first.csv").write_bytes(as_csv(people[0]))
    run("discover", "in", "-o", "out", "--cutting", "excursions")
    Path("in/second.csv").write_bytes(as_csv(kw.generate(40, seed=5)))
    return visible("out")


@pytest.mark.parametrize("force", [False, True])
def test_a_kill_at_any_line_leaves_a_whole_file_that_the_next_run_replaces(tmp_path, force):
    old, new = b"old" * 9999, b"new" * 9999
    write_file(tmp_path / "out/file", old)
    left = []

    def copy_what_a_kill_would_leave(frame, event, _):
        if frame.f_code.co_filename != output.__file__:
            return None
        left.append(shutil.copytree(tmp_path / "out", tmp_path / str(len(left))))
        return copy_what_a_kill_would_leave

    tracer = sys.gettrace()
    sys.settrace(copy_what_a_kill_would_leave)
    try:
        write_file(tmp_path / "out/file", new, force=force)
    finally:
        sys.settrace(tracer)
    assert {tuple(visible(folder).values()) for folder in left} == {(old,), (new,)}
    for folder in left:
        output.check_replaceable(folder / "file")


@posix
def test_a_kill_in_mid_write_leaves_the_outputs_and_its_litter_is_swept(run, earlier):
    killed = child(KILL_IN_MID_WRITE, "segment", "in", "-o", "out/segments.csv", "--no-cache")
    assert killed.returncode == -signal.SIGXFSZ
    assert visible("out") == earlier
    (litter,) = Path("out").rglob("*.part")
    os.utime(litter, (0, 0))
    run("discover", "in", "-o", "out", "--cutting", "excursions")
    assert b"second" in visible("out")["segments.csv"]
    assert not litter.exists()


@posix
def test_a_full_disk_gives_one_message_and_leaves_the_outputs(run, earlier):
    failed = child(FULL_DISK, "discover", "in", "-o", "out", "--cutting", "excursions")
    assert failed.returncode == 1
    assert "Free some space" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert visible("out") == earlier
    assert not list(Path("out").rglob("*.part"))
    run("discover", "in", "-o", "out", "--cutting", "excursions")


@posix
def test_a_read_only_folder_is_refused_before_the_work(people, monkeypatch):
    with tempfile.TemporaryDirectory() as folder, monkeypatch.context() as patch:
        patch.chdir(folder)  # pytest's own folders are closed to other users
        Path("in").mkdir()
        Path("in/first.csv").write_bytes(as_csv(people[0]))
        write_file("shut/cut.csv", b"earlier")
        Path("open").mkdir()
        for name, mode in {".": 0o755, "in": 0o555, "shut": 0o555, "open": 0o777}.items():
            Path(name).chmod(mode)
        failed = child(UNPRIVILEGED, "segment", "in", "-o", "shut/cut.csv")
        assert (failed.returncode, visible("shut")) == (1, {"cut.csv": b"earlier"})
        assert "read-only" in failed.stderr
        passed = child(UNPRIVILEGED, "segment", "in", "-o", "open/cut.csv")
        assert passed.returncode == 0, passed.stderr
        assert list(Path("in").iterdir()) == [Path("in/first.csv")]


@pytest.fixture
def takes(run, people, model):
    """Two labelled recordings of the user's own, and a model."""
    Path("rec").mkdir()
    for name, person in zip("ab", people, strict=False):
        clip = person[:200].replace(annotations=person.annotations[:1])
        Path(f"rec/{name}.csv").write_bytes(as_csv(clip))
    model.save("m.kw")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("classify m.kw clip.csv -o clip.csv", "one of the inputs"),
        ("classify m.kw rec -o clip.csv", "another kind"),
        ("spot m.kw rec -o m.kw", "one of the inputs"),
        ("segment rec -o m.kw", "another kind"),
        ("segment rec -o review.json", "another kind"),
        ("train rec -o table.csv", "another kind"),
        ("convert rec/a.csv -o clip.csv", "another kind"),
        ("convert rec --to summary -o table.csv", "another kind"),
        ("convert table.csv -o table.csv", "one of the inputs"),
        ("convert rec --labels table.csv --to segments -o table.csv", "one of the inputs"),
        ("convert copies --to csv --channels head -o copies", "one of the inputs"),
    ],
)
def test_no_command_replaces_an_input_or_another_kind_unasked(run, takes, command, cause):
    write_file("clip.csv", Path("rec/a.csv").read_bytes())  # as 'record' does
    write_file("review.json", b"{}")
    run("convert", "rec", "--to", "segments", "-o", "table.csv")
    run("convert", "rec", "--to", "csv", "-o", "copies")
    before = visible(".") | visible("copies")
    assert cause in run(*command.split(), code=1).stderr
    assert visible(".") | visible("copies") == before
    if command.startswith("convert"):
        run(*command.split(), "--force")


def test_the_library_keeps_inputs_and_kinds_too(takes):
    copy = kw.read(kw.write_recordings("copy.csv", kw.read("rec/a.csv")))
    with pytest.raises(kw.KinewarpError, match="one of the inputs"):
        kw.write_recordings("copy.csv", copy.select(["head"]))
    with pytest.raises(kw.KinewarpError, match="another kind"):
        kw.write_segments("m.kw", [copy], [[]])


def test_receipts_of_the_last_release_still_vouch(takes):
    for name, content in (("old.csv", b"recording,start_frame,stop_frame\n"), ("old.kw", b"PK")):
        Path(name).write_bytes(content)
        Path(f".kinewarp/{name}.sha256").write_text(hashlib.sha256(content).hexdigest())
    recordings = kw.read_all("rec").recordings
    kw.write_segments("old.csv", recordings, [[], []])
    with pytest.raises(kw.KinewarpError, match="another kind"):
        kw.write_segments("old.kw", recordings, [[], []])


@pytest.mark.parametrize(
    ("name", "folder"),
    [(name, "rec/out") for name in ("npz", "csv", "clips", "frames", "onehot")]
    + [(name, "rec") for name in ("npz", "clips", "summary", "transitions")],
)
def test_exports_are_not_read_along_with_their_sources(run, takes, name, folder):
    Path(folder).mkdir(exist_ok=True)
    run("convert", "rec", "--to", name, "-o", folder)
    collection = kw.read_all("rec")
    assert ([each.name for each in collection], collection.unusable) == (["a", "b"], [])


def test_exports_are_read_when_named_and_examples_always(run, takes):
    run("convert", "rec", "--to", "clips", "-o", "rec/examples")
    write_file("rec/examples/hop/1.csv", Path("rec/a.csv").read_bytes(), kind="example")
    assert len(kw.read_all("rec/examples").recordings) == 3
    assert [each.name for each in kw.read_all("rec")] == ["a", "b", "examples/hop/1"]
    run("convert", "rec/a.csv", "-o", "converted/a.npz")
    Path("converted/labels.csv").write_text("start,end,label\n0.5,1.5,wave\n")
    assert [each.name for each in kw.read_all("converted")] == ["a"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.parametrize("words", [["--help"], ["segment", "rec/a.csv"]])
def test_a_full_standard_output_gives_one_message(takes, words):
    failed = child("os.dup2(os.open('/dev/full', os.O_WRONLY), 1)", *words)
    assert failed.returncode == 1
    assert failed.stderr.splitlines()[-1].startswith("Error: the output cannot be written")
    assert "Traceback" not in failed.stderr
