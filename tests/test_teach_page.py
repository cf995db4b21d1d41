"""The teach page in a real browser, with real pointer events."""

import numpy as np
import pytest
from playwright.sync_api import expect
from served import serving
from teaching import SHAPES, draw, shape
from test_report import MARKUP, browser  # noqa: F401

import kinewarp as kw

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("teach") / "shapes"


@pytest.fixture(scope="module")
def server(folder):
    with serving(folder, name="teach") as started:
        yield started


def test_shapes_are_taught_recognised_corrected_and_survive_a_lost_connection(
    browser,  # noqa: F811
    server,
    folder,
):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda asked: server.root in asked.url or faults.append(asked.url))
    page.goto(server.address)
    page.locator(".offers").get_by_text("Draw").click()
    page.select_option("#count", "1")
    labels = ["circle", "zigzag", MARKUP[:60]]
    for name, label in zip(SHAPES, labels, strict=True):
        page.fill("#label", label)
        page.click("#record")
        expect(page.locator("#record")).to_have_text("Stop")
        if name == "zigzag":
            page.route("**/api/**", lambda route: route.abort())
        draw(page, shape(name, 1))
        if name == "zigzag":
            expect(page.locator("#problems")).to_contain_text("reconnects by itself")
            page.unroute("**/api/**")
        expect(page.locator("#record")).to_have_text("Record")
    expect(page.locator("#status")).to_contain_text("Learned 3 examples")
    expect(page.locator(".tile .screen[data-state=shown]")).to_have_count(3)

    for seed, (name, label) in enumerate(zip(SHAPES, labels, strict=True), 2):
        draw(page, shape(name, seed))
        expect(page.locator("#now")).to_have_text(label)
    expect(page.locator(".entry b")).to_have_text(labels[::-1])
    scores = [int(text[:-1]) for text in page.locator(".score output").all_inner_texts()]
    assert np.argmax(scores) == 2

    page.locator(".entry").first.get_by_text("nothing").click()
    expect(page.locator(".action[data-label=nothing] .tile")).to_have_count(1)
    page.locator("#toast").get_by_text("Undo").click()
    page.locator(".action[data-label=circle] .screen").click()
    page.get_by_label("End", exact=True).fill("24")
    page.get_by_text("Keep this part").click()
    page.locator(".action[data-label=zigzag]").get_by_label("Delete this example").click()
    expect(page.locator("#status")).to_contain_text("Learned 2 examples")
    (half_circle,) = kw.read_all(folder / "circle")
    assert half_circle.values[-1, 1] - half_circle.values[0, 1] > 0.9
    page.close()
    assert faults == []


def test_requests_are_guarded_and_checked(server):
    assert server.client.post("/api/undo", json=[]).status_code == 403
    assert server.post("undo", headers={"origin": "http://example.test"}).status_code == 403
    for request in (
        ("record", "wave", 0),
        ("record", "unknown", 3),
        ("sensitivity", 2),
        ("trim", 999, 0, 5),
        ("stroke", [[1]], ""),
        ("source", "file", "absent.csv", None),
        ("source", "osc", "no port", None),
    ):
        answer = server.post(*request)
        assert (answer.status_code, list(answer.json())) == (400, ["error"]), request
