import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from test_playback import mouse, write_numbered

import kinewarp as kw
from kinewarp.discovery.neighbourhood import Neighbourhood
from kinewarp.report.page import write_segment_report

MARKUP = "</script><img src=x onerror=document.title=1>{{ 1 }}"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("chrome")
    with sync_playwright() as playwright:
        if path is None and not Path(playwright.chromium.executable_path).exists():
            pytest.skip("Chromium is neither on the PATH nor installed by 'playwright install'")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(autouse=True)
def _close_pages(browser):
    """An open report keeps playing its clips, which would slow the later tests."""
    yield
    for context in browser.contexts:
        context.close()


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


def opened(browser, path, width=1200):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(path.as_uri())
    return page


def test_time_budgets_count_recorded_time_only(browser, tmp_path):
    times = np.arange(1000) / 10 + 500 * (np.arange(1000) >= 500)
    paused = kw.Recording(np.random.default_rng(0).random((1000, 3)), times=times, name="paused")
    segments = [
        [kw.Segment(0, 100, "sit"), kw.Segment(300, 500, "walk"), kw.Segment(600, 700, "walk")],
        [kw.Segment(0, 50, "walk"), kw.Segment(50, 90, "Nothing")],
    ]
    write_segment_report(tmp_path / "report.html", [paused, paused[:100]], segments)
    page = opened(browser, tmp_path / "report.html")
    rows = page.locator(".recording").first.locator(".lanes .row")
    assert [row.locator(".name, .figures > *").all_inner_texts() for row in rows.all()] == [
        ["walk", "30%", "30.0 s", "2 ×"],
        ["sit", "10%", "10.0 s", "1 ×"],
        ["No label", "60%", "60.0 s", ""],
    ]
    for card, occurs in zip(page.locator(".card").all(), ["2 of 2", "1 of 2"], strict=True):
        expect(card).to_contain_text(f"{occurs} recordings")
    assert page.locator("summary .pause").count() == 1


def test_names_are_whole_on_a_phone_and_nothing_overlaps_on_paper(browser, people, tmp_path):
    named = [people[0].replace(name=f"participant_{n}_second_session" * 2) for n in range(30)]
    write_segment_report(tmp_path / "report.html", named, [each.annotations for each in named])
    page = opened(browser, tmp_path / "report.html", width=360)
    cut = "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth + 1).length"
    assert page.locator("html, .name, h3").evaluate_all(cut) == 0
    page.emulate_media(media="print")
    boxes = page.locator("h2, .lead, #groups, .recording, #follows").evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
    )
    assert all(above["bottom"] <= below["top"] + 1 for above, below in pairwise(boxes))


def test_a_report_shows_the_video_beside_the_tracks(browser, tmp_path):
    write_numbered(tmp_path / "mouse.mp4", 256, size=(320, 240))
    tracks = mouse(256).replace(path=str(tmp_path / "mouse.csv"))
    write_segment_report(tmp_path / "report.html", [tracks], [[kw.Segment(254, 256, "walk")]])
    opened(browser, tmp_path / "report.html").wait_for_function(
        """() => {
            const canvas = document.querySelector(".card canvas");
            const pen = canvas.getContext("2d");
            const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
            return data.filter((level) => level > 240).length > 0.6 * data.length;
        }"""
    )  # the last pictures are nearly all white, and a canvas without them is clear


def test_a_report_gives_stability_and_says_when_groups_are_unclear(browser, people, tmp_path):
    found = kw.discover(people[0])
    for is_clear in (True, False):
        told = replace(found, is_clear=is_clear, stability=dict.fromkeys(found.examples, 0.37))
        kw.write_report(tmp_path / "report.html", told)
        page = opened(browser, tmp_path / "report.html")
        expect(page.locator(".card .facts").first).to_contain_text("Stability37%")
        expect(page.get_by_text("no clear groups")).to_have_count(0 if is_clear else 1)
        page.close()


def test_a_report_without_labels_says_so(browser, people, tmp_path):
    write_segment_report(tmp_path / "report.html", people[:1], [[]])
    page = opened(browser, tmp_path / "report.html")
    expect(page.locator("main")).to_contain_text("No segment has a label yet")
    expect(page.locator(".rest .figures b")).to_have_text("100%")
