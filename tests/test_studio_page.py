"""The studio in a real browser."""

import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect
from reviewed import discover, discovered_project, truth_of, write_people, write_video
from served import serving
from test_report import MARKUP, browser  # noqa: F401

import kinewarp as kw
from kinewarp.review.review import Review

ACTIONS = ["wave", "kick", "bow"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def discovered(tmp_path_factory):
    return discovered_project(tmp_path_factory, 2, count=6, actions=ACTIONS)


@pytest.fixture
def out(discovered, tmp_path):
    return shutil.copytree(discovered, tmp_path / "project") / "out"


@pytest.fixture
def opened(browser):  # noqa: F811
    """Opens a tab, which must raise no error and ask nothing of any other server."""

    @contextmanager
    def open_tab(studio):
        page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: studio.root in asked.url or faults.append(asked.url))
        studio.settled()
        page.goto(studio.address)
        expect(page.locator(".stage .message")).to_be_empty()
        yield page
        page.close()
        assert faults == []

    return open_tab


@contextmanager
def saved(page):
    with page.expect_response("**/api/edit?*") as response:
        yield
    assert response.value.ok, response.value.text()
    expect(page.locator("#status .saved")).to_be_visible()


def press(page, *keys):
    """The last key makes an edit."""
    with saved(page):
        for key in keys:
            page.keyboard.press(key)


def type_label(page, name):
    page.keyboard.press("l")
    page.locator("dialog input").fill(name)
    press(page, "Enter")


def changes(page, canvas, action):
    picture = f"document.querySelector('{canvas}').toDataURL()"
    before = page.evaluate(picture)
    action()
    for _ in range(300):
        if page.evaluate(picture) != before:
            return True
        page.wait_for_timeout(100)
    return False


def drag(page, start, stop):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*stop, steps=3)
    page.mouse.up()


def frame_position(page, review, place=0):
    """A function from a frame to its place on the timeline, which shows the first 45 seconds."""
    box = page.locator(".track").bounding_box()
    frames = min(review.state.recordings[place].frames, 45 * 30)

    def at(frame, ruler=False):
        return box["x"] + box["width"] * frame / frames, box["y"] + (10 if ruler else 90)

    return at


def test_correcting_on_the_timeline(opened, out):
    review = Review(out)
    first, second = review.state.live[:2]
    with serving(out) as studio, opened(studio) as page:
        at = frame_position(page, review)

        def edges():
            return [(mark.start, mark.stop) for mark in review.state.live[:3]]

        assert changes(page, ".stage canvas", lambda: drag(page, (600, 250), (700, 280)))
        with saved(page):
            drag(page, at(first.stop), at(first.stop + 8))
        assert edges()[0] == (first.start, first.stop + 8)
        page.mouse.click(*at(first.start + 20.5, ruler=True))
        press(page, "s")
        assert edges()[:2] == [(first.start, first.start + 20), (first.start + 20, first.stop + 8)]
        drag(page, at(first.start - 12), at(first.stop + 15))
        expect(page.locator(".summary h2")).to_have_text("2 segments")
        press(page, "j")
        press(page, "Delete")
        assert edges()[0] == (second.start, second.stop)
        press(page, "Control+z")
        assert edges()[0] == (first.start, first.stop + 8)
        press(page, "Control+Shift+z")
        drag(page, at(5), at(25))
        type_label(page, MARKUP)
        assert (edges()[0], review.state.label_of(review.state.live[0])) == ((5, 25), MARKUP)
        expect(page.locator(".summary h2")).to_have_text(MARKUP)
        press(page, "Control+a", "2")
        assert {(m.group, m.state) for m in review.state.live[:3]} == {(1, "confirmed")}
        assert changes(page, ".track", lambda: page.keyboard.press("+"))
        assert changes(page, ".stage canvas", lambda: page.keyboard.press("Space"))


def test_from_unnamed_groups_to_an_exported_model(opened, out, tmp_path):
    review = Review(out)
    typical = [review.examples(group.name)[0] for group in review.state.groups.values()]
    truth = [truth_of(review, mark, count=6, actions=ACTIONS) for mark in typical]
    with serving(out) as studio, opened(studio) as page:
        page.get_by_role("button", name="Name the groups").click()
        page.get_by_label("Group name").first.click()
        for name in truth:
            page.keyboard.type(name)
            press(page, "Enter")
        assert [group.name for group in review.state.groups.values()] == truth
        expect(page.locator(".gallery [data-state=shown]")).to_have_count(12)

        page.get_by_role("button", name="Merge…").first.click()
        page.locator("dialog input").fill(truth[1])
        press(page, "Enter")
        expect(page.locator(".group")).to_have_count(2)
        with saved(page):
            page.get_by_role("button", name="Split", exact=True).first.click()
        expect(page.locator(".group")).to_have_count(3)
        with saved(page):
            page.get_by_role("button", name="Discard").first.click()
        assert len(review.state.live) == 8
        for _ in range(3):
            press(page, "Control+z")

        page.locator(".gallery .tile").first.click()
        page.keyboard.press("w")
        expect(page.locator(".figures [data-state=shown]")).to_have_count(4)
        with saved(page):
            page.locator(".verdicts").get_by_role("button", name=truth[0]).click()
        assert [mark.state for mark in review.state.live].count("confirmed") == 1
        page.keyboard.press("f")
        with saved(page):
            page.get_by_role("button", name="Label 4 segments").click()
        assert {mark.state for mark in review.state.members(truth[0])} == {"confirmed"}

        page.keyboard.press("m")
        expect(page.locator(".cover")).to_be_empty()
        page.mouse.move(10, 60)
        page.mouse.down()
        for corner in [(1000, 60), (1000, 750), (10, 750)]:
            page.mouse.move(*corner)
        page.mouse.up()
        expect(page.locator(".summary h2")).to_have_text("12 segments")

        press(page, "Enter")

        page.keyboard.press("r")
        expect(page.locator(".learned tr")).to_have_count(4)
        page.get_by_text("Which labels are confused").click()
        expect(page.locator(".accuracy .verdict b")).to_have_text("100.0%")
        with page.expect_download() as download:
            page.get_by_role("button", name="Model").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    stranger = kw.generate(3, actions=ACTIONS, seed=7)
    spotted = kw.load(tmp_path / "model.kw").spot(stranger)
    assert [each.label for each in spotted] == [each.label for each in stranger.annotations]


def test_two_tabs_follow_each_other_and_a_stale_one_cannot_overwrite(opened, out):
    with serving(out) as studio, opened(studio) as first, opened(studio) as second:
        for page in (first, second):
            page.keyboard.press("ArrowDown")
        with second.expect_event("requestfailed"):
            second.route("**/api/news?*", lambda route: route.abort())
        type_label(first, MARKUP)
        second.keyboard.press("Delete")
        expect(second.locator("#toast")).to_contain_text("changed elsewhere")
        second.unroute("**/api/news?*")
        expect(second.locator(".summary h2")).to_have_text(MARKUP)
        for key, place in [("g", ".inspector"), ("q", ".cards"), ("r", ".scrolls .counts")]:
            second.keyboard.press(key)
            expect(second.locator(place)).to_contain_text(MARKUP)
            assert second.locator("main img").count() == 0
        studio.process.kill()
        first.keyboard.press("Delete")
        expect(first.locator("#status")).to_have_text("Not connected")


def test_labelling_from_nothing_with_keys(opened, discovered, tmp_path):
    truth = kw.generate(6, actions=ACTIONS, seed=0).annotations
    words = discovered / "recordings", "-o", tmp_path / "out", "--no-discovery"
    with serving(*words) as studio, opened(studio) as page:
        review = Review(tmp_path / "out")
        for name in ACTIONS:
            type_label(page, name)
        page.keyboard.press("Space")
        page.keyboard.press("n")
        expect(page.locator(".badge")).to_contain_text("marking")
        expect(page.locator(".frame")).to_have_text(re.compile(r"frame \d\d"))
        press(page, "n")
        page.keyboard.press("1")
        page.keyboard.press("Escape")
        page.keyboard.press("Space")
        assert [review.state.label_of(mark) for mark in review.state.live] == ["nothing"]

        at, held = frame_position(page, review), []
        page.route("**/api/edit?*", lambda route: held.append(route), times=1)  # a busy server
        for each in truth[:4]:
            key = str(ACTIONS.index(each.label) + 1)
            for frame in (each.start, each.stop):
                page.mouse.click(*at(frame + 0.5, ruler=True))
                page.keyboard.press(key)
        expect(page.locator("#status")).to_contain_text("Saving")
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()
        expect(page.locator("#status .saved")).to_be_visible()
        expect(page.locator(".recording").last).not_to_contain_text("0 segments")
        marked = [
            m for m in review.state.live if m.state == "confirmed" and review.state.is_action(m)
        ]
        assert [review.state.label_of(mark) for mark in marked] == [s.label for s in truth[:4]]
        assert np.allclose([m[2:4] for m in marked], [(s.start, s.stop) for s in truth[:4]], atol=1)
        assert changes(page, ".certainty", lambda: page.keyboard.press("]"))

        at = frame_position(page, review, 1)
        drag(page, at(1), at(200))
        press(page, "Enter")
        assert sum(m.length for m in review.state.by_recording[1] if m.state == "confirmed") > 190
        page.keyboard.press("[")
        press(page, "Control+z")
        expect(page.locator(".recording[aria-current=true]")).to_contain_text("generated_1")


def test_each_gesture_makes_the_one_edit_that_it_means(opened, out):
    review = Review(out)

    def names():
        return [group.name for group in review.state.groups.values()]

    with serving(out) as studio, opened(studio) as page:
        at, first = frame_position(page, review), review.state.live[0]
        page.mouse.move(*at(first.stop))
        page.mouse.down()
        page.mouse.move(*at(first.stop + 9), steps=3)
        page.keyboard.press("Escape")
        page.mouse.up()
        page.keyboard.press("g")
        fields, before = page.get_by_label("Group name"), names()
        fields.first.click()
        for _ in range(2):  # the same name twice merges, and undo takes back only that
            page.keyboard.type("front right kick")
            press(page, "Enter")
        press(page, "Control+z")
        page.get_by_role("heading", name="Label as").click()
        expect(fields.first).to_have_value("front right kick")
        assert (names()[0], sorted(names()[1:])) == ("front right kick", sorted(before[1:]))
        assert review.state.marks[first.id].stretch == first.stretch

        fields.first.fill("typed")  # a name without Enter, then a button of the same group
        expect(page.locator("#status")).to_contain_text("Enter saves")
        page.get_by_role("button", name="Split", exact=True).first.dblclick()
        expect(fields.nth(1)).to_have_value("typed_2")
        page.get_by_role("button", name="Discard").nth(1).dblclick(delay=150)
        expect(page.locator("#toast")).to_contain_text("Discarded typed_2")
        assert sorted(names()) == sorted(["typed", *before[1:]])
        fields.first.fill("front right kick")
        press(page, "Enter")
        expect(page.locator("#toast button")).to_be_hidden()  # its Undo would undo the renaming
        fields.last.fill("left behind")
        page.reload()
        expect(fields.last).to_have_value("left behind")

        page.locator(".gallery .tile").last.click()
        type_label(page, "RIGHT k")  # part of a name means that label
        assert len(names()) == 3

        page.keyboard.press("q")
        cut = "cards => cards.some(card => card.scrollWidth > card.clientWidth)"
        expect(page.locator(".cards .name")).to_have_count(3)
        assert not page.locator(".cards .name").evaluate_all(cut)
        page.locator(".cards button:not(.selected)").first.focus()
        press(page, "Enter")
        asked = page.locator(".answers .label").inner_text()
        press(page, "Enter")
        assert review.undo().what == f"Mark {asked}"


def test_finding_more_and_dropping_a_recording(opened, tmp_path):
    write_people(tmp_path / "recordings", range(2), count=30, actions=["wave"])
    write_people(tmp_path / "recordings", [2], count=2, actions=["wave"])
    review = Review(tmp_path / "out", tmp_path / "recordings")
    first, second = kw.generate(30, actions=["wave"], seed=0).annotations[:2]
    review.add([(0, each.start, each.stop) for each in (first, second)], "wave")
    review.add([(0, 0, first.start)], "Nothing")
    (tmp_path / "recordings/generated_2.csv").unlink()
    with serving(tmp_path / "out") as studio, opened(studio) as page:
        page.get_by_role("button", name="Drop from the review").click()
        page.get_by_role("button", name="Drop", exact=True).click()
        expect(page.locator(".recording")).to_have_count(2)
        at = frame_position(page, review)
        drag(page, at(second.start + 25), at(second.stop + 10))
        page.keyboard.press("f")
        tiles = page.locator(".like .tile")
        expect(tiles).to_have_count(25)
        expect(tiles.first).to_have_attribute("data-role", "overlaps your wave")
        assert page.locator(".like .caption .confirmed").count() == 0
        page.get_by_role("button", name="Show more").click()
        expect(tiles.nth(40)).to_be_attached()
        page.keyboard.press("Escape")
        page.keyboard.press("r")
        expect(page.locator(".totals div").first).to_have_text("1action")


@pytest.mark.parametrize("kind", ["flat", "curves", "video"])
def test_other_kinds_of_recording_play(opened, browser, discovered, tmp_path, kind):  # noqa: F811
    source, options = discovered / "recordings/generated_0.csv", []
    if kind == "video":
        pictures = np.zeros((200, 48, 64, 3), np.uint8)
        for number, picture in enumerate(pictures):
            left = int(44 * np.sin(np.pi * min((number + 30) % 60 / 25, 1)) ** 2)
            picture[:, left : left + 20] = 255
        write_video(source := tmp_path / "take.mp4", pictures)
    else:
        options = ["--channels", "*.x,*.y" if kind == "flat" else "*wrist.y,head.y"]
    discover(source, *options, "-o", tmp_path / "out")
    report = browser.new_page()
    report.goto((tmp_path / "out/report.html").as_uri())
    assert changes(report, "#groups canvas", lambda: None)
    report.close()
    with serving(tmp_path / "out") as studio, opened(studio) as page:
        assert changes(page, ".stage canvas", lambda: page.keyboard.press("ArrowDown"))
        page.keyboard.press("w")
        expect(page.locator(".figures .own [data-state=shown]")).to_be_visible()
        assert changes(page, ".figures canvas", lambda: None)
