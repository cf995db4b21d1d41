"""The studio's player and map, in a real browser."""

from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from served import serving
from test_playback import mouse, write_numbered
from test_report import browser  # noqa: F401
from test_studio_page import changes, discovered, drag, opened, out  # noqa: F401

from kinewarp.review.review import Review

STAGE = ".stage canvas"
# The number on a picture from write_numbered, which fills the stage's height or its left part.
NUMBER_SHOWN = """(canvas, share) => {
    const width = Math.min(canvas.width * share, (canvas.height * 4) / 3);
    const left = (canvas.width * share - width) / 2;
    const level = (x) => canvas.getContext("2d").getImageData(x, canvas.height * 0.7, 1, 1).data[0];
    const bits = [0, 1, 2, 3, 4, 5, 6, 7].map((bit) => level(left + (width * (bit + 0.5)) / 8));
    return parseInt(bits.map((bit) => Number(bit > 128)).join(""), 2);
}"""


def number_shown(page, share=1):
    page.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")
    expect(page.locator(STAGE)).to_have_attribute("data-state", "shown")
    return page.locator(STAGE).evaluate(NUMBER_SHOWN, share)


def test_tracks_play_over_a_video_that_is_elsewhere(opened, tmp_path):  # noqa: F811
    (tmp_path / "videos/day1").mkdir(parents=True)
    write_numbered(tmp_path / "videos/day1/mouse1.mp4", size=(320, 240))
    write_numbered(tmp_path / "videos/mouse2.mp4", 10)
    tracks, source = mouse(), tmp_path / "mouse1DLC_resnet50_fieldJan1shuffle1_1000.csv"
    pd.DataFrame(tracks.values, columns=tracks.channels).to_csv(source, index=False)
    options = "--videos", tmp_path / "videos", "--fps", 25, "--no-discovery"
    with serving(source, *options) as studio, opened(studio) as page:
        box = page.locator(STAGE).bounding_box()
        x, y = (tracks.select(["nose"]).values[0] - (160, 120)) * box["height"] / 240
        page.mouse.move(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y)
        expect(page.locator(STAGE)).to_have_attribute("data-point", "nose")
        page.get_by_role("button", name="Points").click()
        page.keyboard.press("Shift+ArrowRight")
        assert number_shown(page) == 25

        held = []
        page.route("**/api/pictures?*", lambda route: held.append(route))
        for _ in range(5):
            page.keyboard.press("Shift+ArrowRight")
        expect(page.locator(".frame")).to_have_text("frame 150")
        expect(page.locator(STAGE)).to_have_attribute("data-state", "loading")
        assert page.locator(STAGE).evaluate(NUMBER_SHOWN, 1) == 0  # dark, and not the last picture
        page.unroute("**/api/pictures?*")
        assert number_shown(page) == 150
        assert changes(page, STAGE, page.get_by_role("button", name="Follow").click)


def test_a_sensors_video_keeps_its_offset_and_gaps_reach_the_page(opened, tmp_path):  # noqa: F811
    frames = np.arange(600)
    watch = pd.DataFrame({f"acc_{axis} (g)": np.sin(frames / 9 + ord(axis)) for axis in "xyz"})
    watch[100:150] = np.nan
    watch.insert(0, "time (s)", frames / 50 + 60 * (frames >= 300))
    watch.to_csv(tmp_path / "watch.csv", index=False)
    options = "--videos", write_numbered(tmp_path / "camera.mp4"), "--no-discovery"
    with serving(tmp_path / "watch.csv", *options) as studio, opened(studio) as page:
        outline = studio.post("outline", 0).json()
        assert outline["pauses"] == [300]
        assert np.flatnonzero(list(b64decode(outline["missing"]))).tolist() == [*range(100, 150)]
        with page.expect_response("**/api/scene?*"):
            page.get_by_label("Video offset in seconds").fill("2.4")
            page.keyboard.press("Enter")
        assert number_shown(page, 0.45) == 60
        for _ in range(5):
            page.keyboard.press("Shift+ArrowRight")
        page.get_by_label("Speed").select_option("8")
        page.keyboard.press("Space")  # the minute's pause is crossed in a moment
        expect(page.locator(".time")).to_contain_text("1:11.98")
    assert Review(tmp_path / "watch-studio").state.recordings[0].video_offset == 2.4


def test_the_map_moves_and_plays_what_a_loop_catches(opened, out):  # noqa: F811
    with serving(out) as studio, opened(studio) as page:
        page.keyboard.press("m")
        expect(page.locator(".cover")).to_be_empty()
        page.mouse.move(10, 60)
        page.mouse.down()
        for corner in [(1000, 60), (1000, 750), (10, 750)]:
            page.mouse.move(*corner)
        page.mouse.up()
        expect(page.locator(".tray .tile")).to_have_count(12)
        page.locator(".tray [data-state=shown]").first.click()
        expect(page.locator(".summary h2")).to_have_text("11 segments")
        page.get_by_role("button", name="Move", exact=True).click()
        assert changes(page, ".map > canvas", lambda: drag(page, (300, 200), (400, 260)))
        expect(page.locator(".summary h2")).to_have_text("11 segments")


def test_the_map_keeps_its_layout_over_edits_and_starts(out):  # noqa: F811
    review = Review(out)
    marks, before = review.map()
    review.delete([marks[0].id])
    review.resize(marks[1].id, marks[1].start + 2, marks[1].stop)
    after = dict(zip(*Review(out).map(), strict=True))
    after = {mark.id: place for mark, place in after.items()}
    assert np.array([after[mark.id] for mark in marks[2:]]) == pytest.approx(before[2:])
    assert after[marks[1].id] == pytest.approx(before[1], abs=0.1)
