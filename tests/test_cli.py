import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from kinewarp.cli import main


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = CliRunner().invoke(main, ["demo", "-o", str(folder)], catch_exceptions=False)
    (folder / "printed").write_text(result.stdout)
    return folder


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def test_the_demo_says_it_is_generated_and_prints_what_it_measured(run, demo):
    scores = run(
        "evaluate", demo / "segments.csv", "--truth", demo / "recordings_truth.csv", "--json"
    )
    measured = json.loads(scores.stdout)["labelled_f1"]
    printed = (demo / "printed").read_text()
    assert measured > 0.95
    assert f"labelled F1  {measured:.3f}" in printed
    assert "generated" in printed


def test_inspect(run, demo):
    path = demo / "new/generated_8.csv"
    facts = json.loads(run("inspect", path, "--json", "--channels", "left_*").stdout)
    assert (len(facts["channels"]), len(facts["joints"]), round(facts["fps"], 2)) == (18, 6, 30)
    assert "16 joints in 3-D" in run("inspect", path).stdout


def test_spot_repeats_the_discovery_whatever_the_jobs(run, demo):
    spotted = rows(run("spot", demo / "model.kw", demo / "recordings", "--jobs", 2).stdout)
    for row, expected in zip(spotted, rows((demo / "segments.csv").read_text()), strict=True):
        assert (row["recording"], row["label"]) == (expected["recording"], expected["label"])
        assert abs(float(row["start_s"]) - float(expected["start_s"])) < 0.5


def test_sensitivity_reaches_spot_and_classify(run, demo):
    run("train", demo / "examples/wave", demo / "examples/bow", "-o", "m.kw")

    def known(*words):
        found = [rows(run(*words, "--sensitivity", value).stdout) for value in (0, 1)]
        return [sum(row["label"] != "unknown" for row in table) for table in found]

    for words in (("classify", "m.kw", demo / "examples"), ("spot", "m.kw", demo / "new")):
        strict, lax = known(*words)
        assert strict < lax


def test_train_from_a_table_then_classify(run, demo):
    trained = run("train", demo / "new", "--labels", demo / "new_truth.csv", "-o", "m.kw")
    assert float(trained.stdout.partition("frame F1 ")[2].split()[0]) > 0.8
    answers = rows(run("classify", "m.kw", demo / "examples").stdout)
    assert len(answers) == 6
    assert all(row["recording"] == f"{row['label']}/generated_12" for row in answers)


def test_label_folders_may_be_given_one_by_one(run, demo):
    result = run("train", demo / "examples/wave", demo / "examples/bow", "-o", "m.kw")
    assert result.stdout.split()[2::2] == ["bow", "wave"]


def test_evaluate_prints_a_confusion_matrix(run, demo):
    words = ("evaluate", demo / "new", "--labels", demo / "new_truth.csv")
    assert json.loads(run(*words, "--shots", 1, "--json").stdout)["accuracy"] > 0.95
    assert "(6) wave" in run(*words, "--group-by", r"\d+").stdout


def test_a_truth_in_seconds_alone_scores_the_same(run, demo):
    table = rows((demo / "new_truth.csv").read_text())
    lines = [f"{r['recording']},{r['start_s']},{r['stop_s']},{r['label']}" for r in table]
    Path("truth.csv").write_text("\n".join(["recording,start_s,stop_s,label", *lines]))
    result = run("evaluate", demo / "new_truth.csv", "--truth", "truth.csv", "--json")
    assert json.loads(result.stdout)["labelled_f1"] == 1


def test_a_folder_goes_on_and_says_what_it_skipped_and_assumed(run, demo):
    Path("in").mkdir()
    for name in ("generated_8", "generated_9"):
        lines = [line.partition(",")[2] for line in (demo / f"new/{name}.csv").read_text().split()]
        lines[50:60] = ["," * 47] * 10
        Path(f"in/{name}.csv").write_text("\n".join(lines))
    Path("in/sensor.csv").write_text("a,b\n1,2\n2,1\n")
    Path("in/broken.csv").write_text("nothing here")
    result = run("discover", "in", "-o", "in/out")
    for told in ("Skipped broken.csv", "Skipped sensor.csv", "as at 30 fps", "Missing values"):
        assert result.stderr.count(told) == 1
    table = rows(Path("in/out/segments.csv").read_text())
    assert len(table) == 24
    assert {row["start_s"] for row in table} == {""}
    assert run("discover", "in", "-o", "in/out").stdout == result.stdout


def test_a_corrected_table_is_kept_unless_forced(run, demo):
    shutil.copytree(demo, "out")
    Path("out/segments.csv").write_text("corrected")
    model = Path("out/model.kw").read_bytes()
    assert "--force" in run("discover", demo / "new", "-o", "out", code=1).stderr
    assert Path("out/model.kw").read_bytes() == model
    run("discover", demo / "new", "-o", "out", "--force")
    assert len(rows(Path("out/segments.csv").read_text())) == 48


def test_faults_exit_1_and_wrong_calls_exit_2(run, demo):
    Path("empty").mkdir()
    assert "absent.csv: no such file" in run("segment", "absent.csv", demo / "new", code=1).stderr
    assert "no usable recording" in run("segment", "empty", code=1).stderr
    assert "no labels found" in run("train", demo / "new", "-o", "m.kw", code=1).stderr
    assert "not a Kinewarp model" in run("spot", demo / "segments.csv", demo / "new", code=1).stderr
    assert "is a folder" in run("segment", demo / "new", "-o", "empty", code=1).stderr
    run("discover", demo / "new", code=2)
    run("segment", demo / "new", "--fps", 0, code=2)


def test_help_imports_nothing_heavy():
    code = "import sys, kinewarp.cli; print({'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_training_goes_on_past_a_labelled_recording_that_is_unusable(run, demo):
    shutil.copytree(demo / "new", "new")
    Path("new/generated_9.csv").write_text("time,a")
    result = run("train", "new", "--labels", demo / "new_truth.csv", "-o", "m.kw", "--no-check")
    assert result.stdout.split()[3::2] == ["6"] * 6


def test_label_folders_may_lie_at_different_depths(run, demo):
    shutil.copytree(demo / "examples/wave", "more/wave")
    assert run("train", demo / "examples", "more/wave", "-o", "m.kw").stdout.split()[-1] == "2"
