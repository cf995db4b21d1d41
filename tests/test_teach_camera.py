"""The teach page with Chromium's fake camera, fed from a film of a drawn hand."""

import shutil
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from served import serving
from teaching import drawn_palm, write_camera_film

import kinewarp as kw

pytestmark = pytest.mark.skipif(
    find_spec("mediapipe") is None, reason="needs the pose extra: run make test-pose"
)
expect.set_options(timeout=90_000)

THERE_AND_BACK = np.sin(np.linspace(0, np.pi, 36)) ** 2
MOVES = {"swipe": (120, 0), "lift": (0, -75)}


def film(*moves):
    shares = np.r_[np.zeros(54), THERE_AND_BACK]
    steps = np.concatenate([np.outer(shares, MOVES[move]) for move in moves])
    return [drawn_palm(right, 30 + down) for right, down in steps]


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "taught", "--source", "camera", name="teach") as started:
        yield started


@pytest.fixture
def camera(server, tmp_path):
    """Opens the page in a browser whose camera shows some pictures again and again."""

    @contextmanager
    def open_page(pictures, *, is_allowed=True):
        flags = write_camera_film(tmp_path / "film.mjpeg", pictures)
        flags.append("--use-fake-ui-for-media-stream" + "=deny" * (not is_allowed))
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=flags
            )
            page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(server.address)
            yield page
            browser.close()
        assert faults == []

    return open_page


def record(page, label):
    page.fill("#label", label)
    page.click("#record")
    expect(page.locator("#record")).to_have_text("Stop")
    expect(page.locator("#record")).to_have_text("Record")
    expect(page.locator("#status")).to_contain_text("Learned")


def test_gestures_are_taught_and_recognised_and_no_picture_is_stored(camera, tmp_path):
    for move in MOVES:
        with camera(film(move)) as page:
            record(page, move)
            expect(page.locator(f".action[data-label={move}] .tile")).to_have_count(3)
    with camera(film(*MOVES)) as page:
        for move in [*MOVES, *MOVES]:
            expect(page.locator("#now")).to_have_text(move)
    assert kw.load(tmp_path / "taught/model.kw").labels == sorted(MOVES)
    files = (path for path in (tmp_path / "taught").rglob("*") if path.is_file())
    assert {path.suffix for path in files} == {".csv", ".kw", ".sha256"}


def test_a_held_pose_is_taught_and_named(camera):
    with camera([drawn_palm()]) as page:
        record(page, "palm")
        expect(page.locator(".tile")).to_have_count(1)
        expect(page.locator("#now")).to_have_text("palm")


def test_a_refused_camera_and_a_lost_hand_say_what_to_do(camera):
    empty = [np.full((320, 480, 3), 80, np.uint8)]
    with camera(empty, is_allowed=False) as page:
        expect(page.locator("#setup")).to_contain_text("refused. Allow it")
    with camera(empty) as page:
        expect(page.locator("#advice")).to_contain_text("No hand in view. Hold one up")
