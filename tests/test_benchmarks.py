"""The benchmarks can be imported, and write their tables where the page of evidence has marks."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def page(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return import_module("page")


def test_every_mark_on_the_page_names_a_measure(page):
    text, measures = page.PAGE.read_text("utf-8"), page.measures()
    assert len(measures) == text.count("<!--/") - 1 > 0  # the one other mark is the machine's
    for module, function in (each.split(".") for each in measures):
        assert callable(getattr(import_module(module), function))


def test_a_table_as_markdown(page):
    times = page.with_geometric_mean(pd.DataFrame({"ms": [0.5, 99.96, 2e7]}, ["a", "b", "c"]))
    times["Gap"] = page.decimals(pd.Series([-0.01, 1.26, None], ["a", "b", "c"]))
    assert page.markdown({"Set": times}).splitlines() == [
        "|Set|ms|Gap|",
        "|---|---|---|",
        "|a|0.500|0.0|",
        "|b|100|1.3|",
        "|c|20,000,000||",
        "|**Geometric mean**|1,000||",
    ]


def test_writers_at_once_keep_each_others_tables_and_the_prose(page, tmp_path):
    def text(body):
        return "".join(f"Prose {mark}\n<!--{mark}-->{body(mark)}<!--/{mark}-->\n" for mark in marks)

    marks, path = [f"part.table{number}" for number in range(4)], tmp_path / "page.md"
    path.write_text(text(lambda _: "old"), "utf-8")
    with ThreadPoolExecutor(len(marks)) as pool:
        list(pool.map(lambda mark: page.rewrite(mark, f"new {mark}", path), marks))
    assert path.read_text("utf-8") == text(lambda mark: f"\n\nnew {mark}\n\n")
