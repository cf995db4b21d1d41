"""How fast the studio and the teaching page answer in Chromium, on generated recordings."""

import re
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import KINEWARP, run_timed
from page import by_rows
from playwright.sync_api import expect, sync_playwright
from scale import write_hours

import kinewarp as kw
from kinewarp.io.live.source import Chunk
from kinewarp.io.pose import CHANNELS
from kinewarp.studio.server import listen, serve
from kinewarp.studio.teach import routes
from kinewarp.teaching.session import TeachingSession
from kinewarp.teaching.strokes import stroke_recording

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from served import serving
from teaching import SHAPES, draw, shape

HOURS, FULL_HOURS = 1, 10
EDITS = 100
LIVE_SECONDS = 10
PATIENCE_SECONDS = 300  # for a model, before the measure fails

# Turns the wheel on every frame, out to the whole recording and back, and times the frames.
ZOOMING = """async () => {
  const track = document.querySelector('.track'), times = [];
  for (let i = 0; i < 240; i++) {
    track.dispatchEvent(new WheelEvent('wheel', {deltaY: i < 120 ? 25 : -25, clientX: 600}));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, i) => time - times[i]);
}"""

# Notes when each answer of the server has been drawn, and the frames that it covered.
SPY = """
window.shown = [];
const json = Response.prototype.json;
Response.prototype.json = async function () {
  const news = await json.call(this);
  if (news?.scores?.length)
    requestAnimationFrame(() => shown.push([news.frames, news.revision, Date.now() / 1000]));
  return news;
};
"""


@contextmanager
def browser_page():
    """A page in the system's Chromium."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1280, "height": 800})


def quantiles(values, high):
    """The median and a higher quantile, as text."""
    return "/".join(f"{value:.0f}" for value in np.quantile(values, [0.5, high]))


def studio(settings):
    """The studio on what ``discover`` wrote, by the clock."""
    hours = FULL_HOURS if settings.is_full else HOURS
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        run_timed(*KINEWARP, "discover", *write_hours(Path(scratch), hours)[0], "-o", out)
        marks = kw.Review(out).state.live
        rows = dict(studio_times(out, marks))
    return {f"The studio on {hours} h with {len(marks):,} segments": pd.DataFrame({"Result": rows})}


def studio_times(out, marks):
    """Open the studio, edit, zoom and search. Yield each step's title and result."""
    with browser_page() as page:
        start = time.perf_counter()
        with serving(out) as server:
            page.goto(server.address)
            page.wait_for_selector(".stage .message:empty", state="attached")
            yield "From the command to the first view, s", time.perf_counter() - start
            first_edits = timed_edits(server, marks[::2])
            server.settled()
            yield "Until the first edits are refitted, s", time.perf_counter() - start
            yield (
                "Zooming, median/95th percentile ms a frame",
                quantiles(page.evaluate(ZOOMING), 0.95),
            )
            edits = first_edits + timed_edits(server, marks[1::2])
            yield "An edit, median/slowest ms", quantiles(edits, 1)
            for when in "during a refit", "at rest":
                start = time.perf_counter()
                server.post("like", marks[0].stretch, 24).raise_for_status()
                yield f"Find more like this {when}, s", time.perf_counter() - start
                server.settled()
            if (status := Path(f"/proc/{server.process.pid}/status")).exists():
                kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", status.read_text("utf-8"))[0])
                yield "The server's peak memory, MB", kilobytes / 1000


def timed_edits(server, marks):
    """The milliseconds that the server takes to accept each of some segments."""
    times = []
    for mark in marks[:EDITS]:
        news = server.post("news", server.version).json()
        start = time.perf_counter()
        answer = server.post("edit", "accept", [mark.stretch], news["revision"], news["version"])
        times.append(1000 * (time.perf_counter() - start))
        server.version = answer.raise_for_status().json()["version"]
        time.sleep(0.05)
    return times


def hand_clip(label, seed):
    """One hand that moves away from a pose and back. The label chooses the pose and the way."""
    random = np.random.default_rng([label, seed])
    hand, way = np.random.default_rng(label).uniform(0.3, 0.6, (2, 63))
    values = hand + np.outer(np.sin(np.linspace(0, np.pi, 45)), way - 0.45)
    values = np.c_[np.full((45, 63), np.nan), values + random.normal(0, 0.003, values.shape)]
    return kw.Recording(values, 30, CHANNELS["hands"])


def body_clip(label, seed):
    """One action of a generated person."""
    person = kw.generate(seed=seed)
    return person[sorted(person.annotations, key=lambda each: each.label)[2 * label]]


def stroke_clip(label, seed):
    """One drawn shape."""
    return stroke_recording(shape(list(SHAPES)[label], seed))


def teaching(_settings):
    """The teaching page's refit and latency, by the clock."""
    rows = {}
    for name, clip_of, labels, count in (
        ("Drawing", stroke_clip, 3, 3),
        ("Body", body_clip, 3, 3),
        ("Hands", hand_clip, 3, 3),
        ("Hands", hand_clip, 10, 10),
    ):
        with TemporaryDirectory() as scratch:
            for label, seed in np.ndindex(labels, count):
                path = Path(scratch, f"action{label}", f"{seed}.csv")
                kw.write_recordings(path, clip_of(label, seed))
            with TeachingSession(Path(scratch)) as session:
                refit = refit_seconds(session)
                delays = latencies(session, clip_of)
        rows[f"{name}, {labels}×{count}"] = {
            "Refit, s": f"{refit:.2f}",
            "Latency, median/95th percentile ms": quantiles(delays, 0.95),
        }
    return {"Teaching, actions × examples": by_rows(rows)}


def refit_seconds(session):
    """The median time from deleting an example, or undoing that, to the new model."""
    learner, times = session.learner, []

    def wait_until(condition):
        with session.lock:
            assert session.lock.wait_for(condition, PATIENCE_SECONDS), learner.problem

    wait_until(lambda: not learner.is_fitting)
    for _ in range(5):
        wait_until_idle()  # the search for confused pairs follows each fit
        with session.editing() as folder:
            model, start = learner.model, time.perf_counter()
            folder.undo() if folder.can_undo else folder.delete([folder.examples[-1].id])
        wait_until(lambda old=model: learner.model is not old)
        times.append(time.perf_counter() - start)
    wait_until_idle()
    return np.median(times)


def wait_until_idle():
    """Wait until no thread of this process is working."""
    used = -np.inf
    while time.process_time() - used > 0.01:
        used = time.process_time()
        time.sleep(0.3)


def latencies(session, clip_of):
    """Milliseconds from each frame's or stroke's arrival until the page has drawn its scores."""
    is_drawn = clip_of is stroke_clip
    clips = [] if is_drawn else [clip_of(seed % 3, 100 + seed) for seed in range(12)]
    frames = [Chunk(row[None], clip.channels, 30) for clip in clips for row in clip.values]
    arrivals, addresses, stop = [], SimpleQueue(), threading.Event()
    method = "push_stroke" if is_drawn else "push"
    push = getattr(session, method)

    def noted_push(*arguments, **options):
        arrival = time.time()
        with session.lock:
            push(*arguments, **options)
            arrivals.append((session.monitor.frames, session.revision, arrival))

    def use_the_page():
        try:
            with browser_page() as page:
                page.add_init_script(SPY)
                page.goto(addresses.get(timeout=PATIENCE_SECONDS))
                expect(page.locator("#record")).to_be_enabled(timeout=60_000)
                setattr(session, method, noted_push)
                begin = time.monotonic()
                for frame in range(30 * LIVE_SECONDS):
                    if not is_drawn:
                        session.push(frames[frame % len(frames)])
                    elif frame % 30 == 0:
                        draw(page, shape("circle", frame))
                    time.sleep(max(0, begin + (frame + 1) / 30 - time.monotonic()))
                return page.evaluate("shown")
        finally:
            stop.set()

    if not is_drawn:  # the page shows these frames as it does OSC's
        session.use_source("frames")
        session.source.kind = "osc"
    with ThreadPoolExecutor(1) as pool, listen() as socket:
        shown = pool.submit(use_the_page)
        serve("teach.html", routes(session), socket, addresses.put, open_browser=False, stop=stop)
    return [
        1000 * (min(later) - arrival)
        for count, revision, arrival in arrivals
        if (later := [t for f, r, t in shown.result() if f >= count and r >= revision])
    ]
