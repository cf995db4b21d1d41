"""The manual's examples run."""

import re
import shlex
from pathlib import Path
from pkgutil import resolve_name

import kinewarp as kw
from kinewarp.cli import main
from kinewarp.evaluation.tables import score_table

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_readme(capsys):
    exec(blocks("README.md", "python")[0], {})
    assert "right_ankle" in capsys.readouterr().out


def test_the_guide(run):
    run("demo", "-o", ".")
    for line in "".join(blocks("docs/guide.md", "sh")).splitlines():
        run(*shlex.split(line)[1:])
    names = {}
    exec("".join(blocks("docs/guide.md", "python")), names)
    assert len(names["model"].labels) == 6
    for table, truth, background in (
        ("day2.csv", "rats/day2/pair2_annot.txt", "other"),
        ("activities.csv", "watch/wearer2.csv", 0),
    ):
        assert score_table(table, truth, background=background).labelled_f1 > 0.7
    assert Path("budget.csv").read_text("utf-8").count("\n") == 4


def test_install_lines_do_not_assume_a_published_package():
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("src/**/*.py")]:
        assert not re.search(r"pip install\W+kinewarp", path.read_text("utf-8")), path


def test_the_page_on_large_collections(run):
    run("demo", "-o", ".")
    run(*shlex.split(blocks("docs/scale.md", "sh")[0])[1:])
    exec(blocks("docs/scale.md", "python")[0], {})
    assert len(Path("new.csv").read_text("utf-8").splitlines()) == 49


def test_the_reference_names_every_command_option_and_name():
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    names = [f"kw.{name}" for name in kw.__all__] + [f"kinewarp {name}" for name in main.commands]
    options = (each for command in main.commands.values() for each in command.params)
    names += [form for each in options for form in each.opts if form.startswith("--")]
    assert [name for name in names if name not in page] == [], "run: make reference"


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"


def test_the_papers_page(run):
    run("demo", "-o", ".")
    for line in "".join(blocks("docs/papers.md", "sh")).splitlines():
        run(*shlex.split(line)[1:])
    exec("".join(blocks("docs/papers.md", "python")), {})
    page = (ROOT / "docs/papers.md").read_text("utf-8")
    names = re.findall(r"`((?:rtw|features|papers)\.[\w.]+)`", page)
    assert len([resolve_name(f"kinewarp.{name}") for name in names]) > 10
