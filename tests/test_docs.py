"""The manual's examples run."""

import re
import shlex
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest

import kinewarp as kw
from kinewarp.cli import main
from kinewarp.datasets.demo_files import write_demo_files
from kinewarp.evaluation.tables import score_table

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def follow(run, text):
    """Run a text's sh and python blocks in order, and return the names that they define."""
    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                run(*shlex.split(line)[1:])
    return names


def section(page, heading):
    return (ROOT / page).read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]


@pytest.fixture(scope="module")
def demo_files(tmp_path_factory):
    write_demo_files(folder := tmp_path_factory.mktemp("demo"), force=False)
    return folder


@pytest.fixture
def walk_through(run, demo_files):
    """Follows a page, or one of its sections alone, among the demo's files."""
    shutil.copytree(demo_files, ".", dirs_exist_ok=True)

    def walk(page, heading=None):
        return follow(run, section(page, heading) if heading else (ROOT / page).read_text("utf-8"))

    return walk


def test_the_guide_for_movement_analysis(walk_through):
    walk_through("docs/guide.md", "Movement analysis")
    assert "right_ankle" in Path("counts.csv").read_text("utf-8")
    assert score_table("new.csv", "new_truth.csv").labelled_f1 > 0.9


def test_the_guide_for_gestures(walk_through, capsys):
    names = walk_through("docs/guide.md", "Gestures")
    printed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    truth = kw.read_segments("new_truth.csv", kw.read_all("new").recordings)
    assert printed + [each.label for each in names["last_events"]] in [
        [each.label for each in segments] for segments in truth
    ]


def test_the_guide_for_animal_behaviour(walk_through):
    walk_through("docs/guide.md", "Animal behaviour")
    scores = score_table("day2.csv", "rats/day2/pair2_annot.txt", background="other")
    assert scores.labelled_f1 > 0.7
    assert Path("budget.csv").read_text("utf-8").count("\n") == 4


def test_the_guide_for_wearables(walk_through):
    walk_through("docs/guide.md", "Wearables")
    assert score_table("activities.csv", "watch/wearer2.csv", background=0).labelled_f1 > 0.7


def test_the_guide_for_machine_learning(walk_through, capsys):
    walk_through("docs/guide.md", "Machine learning")
    accuracies = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert len(accuracies) == 3
    assert min(accuracies) > 0.8


def test_the_guide_for_python(walk_through):
    walk_through("docs/guide.md", "The same jobs in Python")
    assert len(kw.load("mine.kw").labels) == 6


def test_commands_that_need_a_device_or_real_files_are_valid_calls():
    code = "".join(block for page in PAGES for block in blocks(page, "(?:sh|console)"))
    for line in re.findall(r"^kinewarp (.*)", code, re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        assert main.commands[name].make_context(name, words).params, line


def test_the_architecture_names_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    files = re.findall(r"`([\w/]+\.py)`", page)
    assert len(files) > 20
    assert [file for file in files if not (ROOT / "src/kinewarp" / file).exists()] == []


def test_install_lines_do_not_assume_a_published_package():
    for path in [*PAGES, *ROOT.glob("src/**/*.py")]:
        assert not re.search(r"pip install\W+kinewarp", path.read_text("utf-8")), path


def test_the_page_on_large_collections(walk_through):
    walk_through("docs/scale.md")
    assert len(Path("new.csv").read_text("utf-8").splitlines()) == 49


def test_the_reference_names_every_command_option_and_name():
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    names = [f"kw.{name}" for name in kw.__all__] + [f"kinewarp {name}" for name in main.commands]
    options = (each for command in main.commands.values() for each in command.params)
    names += [form for each in options for form in each.opts if form.startswith("--")]
    assert [name for name in names if name not in page] == [], "run: make reference"


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"


def test_the_papers_page(walk_through):
    walk_through("docs/papers.md")
    page = (ROOT / "docs/papers.md").read_text("utf-8")
    names = re.findall(r"`((?:rtw|features|papers)\.[\w.]+)`", page)
    assert len([resolve_name(f"kinewarp.{name}") for name in names]) > 10
