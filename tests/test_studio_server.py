import asyncio
import io
import shutil
import sys
import threading
import zipfile

import httpx
import pytest
from reviewed import discovered_project, write_people
from served import serving

import kinewarp as kw
from kinewarp.io.exporting import FORMATS
from kinewarp.review.review import Review
from kinewarp.studio.api import routes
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
    app = make_app("index.html", routes(Session(Review(out))), 8000, "secret", "ticket")
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=ROOT)
    return lambda *request, **options: asyncio.run(client.request(*request, **options))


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
        ("like", [0, 9, 3]),
        ("export", ["../studio.json"]),
    ],
)
def test_a_wrong_request_gets_a_message(ask, name, arguments):
    response = ask("POST", f"/api/{name}?token=secret", json=arguments)
    assert (response.status_code, list(response.json())) == (400, ["error"])


def test_every_format_is_exported(ask):
    files = {n: ask("POST", "/api/export?token=secret", json=[n]).content for n in FORMATS}
    assert all(files.values())
    assert len(files["segments"].splitlines()) == 13
    assert zipfile.ZipFile(io.BytesIO(files["elan"])).namelist()[1] == "generated_1.eaf"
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


@pytest.mark.skipif(sys.platform == "win32", reason="terminate() kills outright there")
def test_recordings_are_discovered_first_and_stopping_writes_the_outputs(tmp_path):
    write_people(tmp_path, [0], count=6, actions=["wave", "kick"])
    with serving(tmp_path) as studio:
        studio.edit("rename", "right_ankle_1", "kick").raise_for_status()
        studio.process.terminate()
        studio.process.wait()
    folder = tmp_path / "kinewarp-studio"
    assert (folder / "segments.csv").read_text().count(",kick,") == 3
    assert "kick" in kw.load(folder / "model.kw").labels
    write_people(tmp_path, [1], count=6, actions=["wave", "kick"])
    with serving(tmp_path):
        assert len(Review(folder).state.members("kick")) == 6


def test_a_corrected_table_does_not_keep_new_recordings_out(run, out, monkeypatch):
    monkeypatch.setattr("kinewarp.studio.server.serve", lambda *_, **__: None)
    text = (out / "segments.csv").read_text()
    (out / "segments.csv").write_text(text.replace("right_ankle_1", "kick"))
    write_people(out.parent / "recordings", [2], count=6, actions=["wave", "kick"])
    run("studio", out.parent / "recordings", "-o", out)
    assert len(Review(out).state.members("kick")) == 9


def test_two_servers_on_one_folder_come_to_rest(out):
    first = Session(Review(out))
    first.review.opinion()
    first.review.delete([1, 2, 3, 4, 5, 7])  # so the second compares with other segments
    first.review.add([(0, 0, 20), (0, 150, 190)], "rest")
    first.review.label([0], "mine")
    sessions, written = [first, Session(Review(out))], []
    for session in sessions * 4:
        session._refit_once()
        session._save_table()
        written.append((out / "studio.json").read_bytes())
    assert len(set(written[1:])) == 1


def test_faults_are_told_before_serving(run, out):
    with listen() as taken:
        assert "in use" in run("studio", out, "--port", taken.getsockname()[1], code=1).stderr
    assert "no such folder" in run("studio", "absent", code=1).stderr
    (out / "studio.json").unlink()
    assert "--recordings" in run("studio", out, code=1).stderr
