import asyncio
import io
import shutil
import signal
import sys
import threading
import time
import zipfile

import httpx
import pandas as pd
import pympi
import pytest
from reviewed import discovered_project, write_people
from served import serving

import kinewarp as kw
from kinewarp.core.errors import KinewarpWarning
from kinewarp.core.typing import no_progress
from kinewarp.io.exporting import FORMATS
from kinewarp.review.opening import Opening
from kinewarp.review.review import Review
from kinewarp.studio.api import routes
from kinewarp.studio.news import News
from kinewarp.studio.server import listen, make_app
from kinewarp.studio.session import Session

ROOT = "http://127.0.0.1:8000"


@pytest.fixture(scope="module")
def discovered(tmp_path_factory):
    return discovered_project(tmp_path_factory, 2, count=6, actions=["wave", "kick"])


@pytest.fixture
def out(discovered, tmp_path):
    return shutil.copytree(discovered, tmp_path / "project") / "out"


@pytest.fixture
def ask(out):
    """Sends a request to the application, with no socket."""
    session = Session(lambda _: Review(out), discovers=False)
    app = make_app("index.html", routes(session), 8000, "secret", "ticket")
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=ROOT)
    with session:
        yield lambda *request, **options: asyncio.run(client.request(*request, **options))


@pytest.mark.parametrize(
    ("address", "headers", "status"),
    [
        ("/?token=secret", {}, 200),
        ("/?token=secret", {"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ("/assets/secret/viewer.js", {}, 200),
        ("/", {}, 403),
        ("/?token=é", {}, 403),
        ("/assets/wrong/viewer.js", {}, 403),
        ("/api/news", {}, 403),
        ("/?token=secret", {"host": "other.example:8000"}, 403),
        ("/?token=secret", {"origin": "http://127.0.0.1:9000"}, 403),
        ("/?token=secret", {"origin": "null"}, 403),
        ("/assets/secret/..%2Fserver.py", {}, 404),
        ("/studio.json?token=secret", {}, 404),
    ],
)
def test_only_its_own_page_with_the_token_is_answered(ask, address, headers, status):
    response = ask("GET", address, headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_the_browser_ticket_works_once(ask):
    assert [ask("GET", "/?ticket=ticket").status_code for _ in range(2)] == [307, 403]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("edit", ["save", [], 1, 0]),
        ("edit", ["resize", [0, 1.5, 40], 1, 0]),
        ("edit", ["delete", [[True]], 1, 0]),
        ("edit", {}),
        ("outline", [-1]),
        ("window", [0, 10**9, 10, 1]),
        ("window", [0, 0, 10, 10**30]),
        ("pictures", [0, 0, 2, 100]),
        ("like", [[0, 9, 3], 24]),
        ("export", ["../studio.json"]),
    ],
)
def test_a_wrong_request_gets_a_message(ask, name, arguments):
    response = ask("POST", f"/api/{name}?token=secret", json=arguments)
    assert (response.status_code, list(response.json())) == (400, ["error"])


def test_every_download_opens_in_another_reader(ask, out, tmp_path):
    files = {n: ask("POST", "/api/export?token=secret", json=[n]).content for n in FORMATS}
    assert all(files.values())
    state = Review(out).state
    rows = [(mark.start, mark.stop, state.label_of(mark)) for mark in state.live]
    table = pd.read_csv(io.BytesIO(files["segments"]))
    assert list(zip(table.start_frame, table.stop_frame, table.label, strict=True)) == rows
    elan = pympi.Eaf(
        zipfile.ZipFile(io.BytesIO(files["elan"])).extract("generated_1.eaf", tmp_path)
    )
    spans = sorted(elan.get_annotation_data_for_tier(next(iter(elan.tiers))))
    assert [(round(a * 0.03), round(b * 0.03), label) for a, b, label in spans] == rows[6:]
    assert len(zipfile.ZipFile(io.BytesIO(files["clips"])).namelist()) == 12


def test_killing_the_server_loses_no_acknowledged_edit(out):
    sources = {path: path.read_bytes() for path in (out.parent / "recordings").iterdir()}
    acknowledged = []
    with serving(out) as studio, pytest.raises(httpx.TransportError):  # noqa: PT012
        while True:
            name = f"label {len(acknowledged)}"
            studio.edit("label", [0], name).raise_for_status()
            acknowledged.append(name)
            if len(acknowledged) == 20:
                threading.Timer(0.02, studio.process.kill).start()
    assert {group.name for group in Review(out).state.groups.values()} >= set(acknowledged)
    assert {path: path.read_bytes() for path in (out.parent / "recordings").iterdir()} == sources


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
def test_closing_the_terminal_writes_the_outputs_and_reopening_changes_nothing(tmp_path):
    write_people(tmp_path, [0], count=6, actions=["wave", "kick"])
    folder = tmp_path / "kinewarp-studio"

    def files():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("[!.]*")}

    with serving(tmp_path) as studio:
        first = studio.settled()["groups"][0]["name"]
        studio.edit("rename", first, "mine").raise_for_status()
        studio.edit("confirm", [0], []).raise_for_status()
        studio.process.send_signal(signal.SIGHUP)
        assert studio.process.wait() == 0
    assert (folder / "segments.csv").read_text().count(",mine,") == 3
    assert "mine" in kw.load(folder / "model.kw").labels
    assert "mine" in (folder / "report.html").read_text("utf-8")
    before = files()
    with Session(Opening(folder).open, discovers=True) as session:
        while session.status()["refitted"] < 0:
            time.sleep(0.05)
    assert files() == before

    write_people(tmp_path, [1], count=6, actions=["wave", "kick"])
    assert len(Opening(folder).open(no_progress).state.members("mine")) == 6


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_table_saved_in_a_spreadsheet_does_not_keep_new_recordings_out(out, is_stale):
    review, text = Review(out), (out / "segments.csv").read_text()
    old = review.state.groups[0].name
    if is_stale:
        review.rename(old, "mine")
    text = (text if is_stale else text.replace(old, "mine")).replace(",", ";")
    (out / "segments.csv").write_text(text)
    write_people(out.parent / "recordings", [2], count=6, actions=["wave", "kick"])
    with pytest.warns(KinewarpWarning, match="by-hand-1"):
        Opening(out).open(no_progress).save()
    assert (out / "segments.csv").read_text().count(",mine,") == 9
    assert (out / "segments-by-hand-1.csv").read_text() == text


def test_the_page_is_answered_while_the_review_opens_and_a_failure_ends_the_session():
    go = threading.Event()

    def open_slowly(progress):
        progress("Reading", 1, 5)
        go.wait()
        raise kw.KinewarpError("no usable recording")

    session = Session(open_slowly, discovers=True)
    with pytest.raises(kw.KinewarpError, match="no usable"), session:  # noqa: PT012
        while not (task := News(session).since(None)["task"]):
            time.sleep(0.01)
        go.set()
        session.stop.wait()
    assert task == ("Reading", 1, 5)


def test_labels_replace_only_a_review_that_nobody_touched(out, tmp_path):
    source, labels = out.parent / "recordings", tmp_path / "labels.csv"
    for name in ("mine", "other"):
        labels.write_text(f"recording,start_frame,stop_frame,label\ngenerated_0,30,90,{name}\n")
        opening = Opening(source, out, labels=labels)
        if name == "mine":
            assert [group.name for group in opening.open(no_progress).state.groups.values()] == [
                name
            ]
            Opening(source, out, labels=labels).check()  # the same command goes on with it
    with pytest.raises(kw.KinewarpError, match="already holds a review"):
        opening.check()


def test_an_edit_applies_to_the_guesses_that_the_page_showed(ask, out):
    def post(name, *arguments):
        return ask("POST", f"/api/{name}?token=secret", json=arguments).json()

    post("formats")
    news = post("news", None)
    shown = post("edit", "label", [[0], "mine"], news["revision"], news["version"])
    while post("news", None)["refitted"] != shown["revision"]:
        time.sleep(0.05)
    frames = news["recordings"][1]["frames"]
    post("edit", "accept", [[1, 0, frames]], shown["revision"], shown["version"])
    state = Review(out).state
    accepted = [list(m[:5]) for m in state.live if m.recording == 1 and state.is_action(m)]
    assert accepted == [row[:5] for row in news["segments"] if row[1] == 1]


def test_faults_are_told_before_serving(run, out):
    with listen() as taken:
        assert "in use" in run("studio", out, "--port", taken.getsockname()[1], code=1).stderr
    assert "no such folder" in run("studio", "absent", code=1).stderr
    (out / "studio.json").unlink()
    assert "--recordings" in run("studio", out, code=1).stderr
