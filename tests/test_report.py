import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import kinewarp as kw
from kinewarp.discovery.neighbourhood import Neighbourhood

MARKUP = "</script><img src=x onerror=document.title=1>{{ 1 }}"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("chrome")
    with sync_playwright() as playwright:
        if path is None and not Path(playwright.chromium.executable_path).exists():
            pytest.skip("Chromium is neither on the PATH nor installed by 'playwright install'")
        yield playwright.chromium.launch(executable_path=path)


KINDS = {
    "body": lambda person: person,
    "flat": lambda person: person.select(["*.x", "*.y"]),
    "unknown rig": lambda p: p.replace(values=p.values.reshape(len(p), -1, 3), channels=None),
    "curves": lambda person: person.select(["*wrist.y", "head.y"]),
    "one segment": lambda person: person[: person.annotations[1].start],
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_report_draws_everything_offline_and_keeps_names_as_text(
    browser, people, tmp_path, kind
):
    found = kw.discover(KINDS[kind](people[0]).replace(name=MARKUP))
    kw.write_report(tmp_path / "report.html", found, title=MARKUP, notes=[MARKUP])
    page = browser.new_page()
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())

    assert page.locator(".card").count() == len(found.examples)
    assert page.locator("summary .strip .mark").count() == len(found.segments[0])
    assert page.locator("#map .mark").count() == len(found.segments[0])
    follows = [int(text or 0) for text in page.locator("#follows td").all_inner_texts()]
    assert sum(follows) == len(found.segments[0]) - 1
    picture = "document.querySelector('.card canvas').toDataURL()"
    page.wait_for_function(f"(first) => {picture} != first", arg=page.evaluate(picture))
    page.locator(".strip .mark").first.hover()
    assert MARKUP in page.locator("#tip").inner_text()
    page.locator("#legend button").first.click()
    others = [s for s in found.segments[0] if s.label != next(iter(found.examples))]
    assert page.locator("summary .strip .faded").count() == len(others)
    assert page.locator("h1").inner_text() == MARKUP
    assert (page.locator("img").count(), faults, len(requests)) == (0, [], 1)


def test_a_large_report_draws_rows_as_they_are_scrolled_to(browser, people, tmp_path):
    found, copies = kw.discover(people[0]), 1000
    near = found.neighbourhood
    large = replace(
        found,
        recordings=found.recordings * copies,
        segments=found.segments * copies,
        activity=found.activity * copies,
        neighbourhood=Neighbourhood(near.similarity, np.tile(near.nearest, (copies, 1))),
    )
    kw.write_report(tmp_path / "report.html", large)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert "12,000" in page.locator("#totals").inner_text()
    assert page.locator("rect.mark").count() < 2000
    page.locator("#legend button").first.click()
    last = page.locator("#timeline .recording").last
    last.scroll_into_view_if_needed()
    last.locator("rect.mark").first.wait_for()
    assert (last.locator("rect.mark").count(), last.locator("rect.faded").count()) == (12, 10)
