"""How fast the teach page refits and scores.

python benchmarks/teach.py

With MediaPipe installed, Chromium's fake camera shows a drawn hand. Its landmarks are found before
the clock starts, so the latency runs from a frame's arrival to its score on the page.
"""

import shutil
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright

import kinewarp as kw
from kinewarp.io.live.source import Chunk
from kinewarp.io.pose import CHANNELS
from kinewarp.model.takes import save_example
from kinewarp.studio.server import listen, serve
from kinewarp.studio.teach import routes
from kinewarp.teaching.session import TeachingSession
from kinewarp.teaching.strokes import stroke_recording

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from teaching import SHAPES, draw, drawn_palm, shape, write_camera_film

SECONDS = 10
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


def hand_clip(label, seed):
    random = np.random.default_rng([label, seed])
    hand, way = np.random.default_rng(label).uniform(0.3, 0.6, (2, 63))
    values = hand + np.outer(np.sin(np.linspace(0, np.pi, 45)), way - 0.45)
    values = np.c_[np.full((45, 63), np.nan), values + random.normal(0, 0.003, values.shape)]
    return kw.Recording(values, 30, CHANNELS["hands"])


def body_clip(label, seed):
    person = kw.generate(seed=seed)
    return person[sorted(person.annotations, key=lambda each: each.label)[2 * label]]


def stroke_clip(label, seed):
    return stroke_recording(shape(list(SHAPES)[label], seed))


@contextmanager
def taught(clip_of, labels, count):
    with tempfile.TemporaryDirectory() as scratch:
        for label, seed in np.ndindex(labels, count):
            save_example(Path(scratch, f"action{label}"), clip_of(label, seed))
        with TeachingSession(Path(scratch)) as session:
            with session.lock:
                session.lock.wait_for(lambda: not session.learner.is_fitting)
            yield session


def refit(session):
    """Seconds on the clock and of the processor, from deleting an example to the new model."""
    times = []
    for _ in range(5):
        with session.editing() as folder:
            model, start = session.learner.model, (time.perf_counter(), time.process_time())
            folder.undo() if folder.can_undo else folder.delete([folder.examples[-1].id])
        with session.lock:
            session.lock.wait_for(lambda old=model: session.learner.model is not old)
        times.append(np.subtract((time.perf_counter(), time.process_time()), start))
        while time.sleep(0.2) or busy():  # the search for confused pairs follows
            pass
    return np.median(times, axis=0)


def busy():
    start = time.process_time()
    time.sleep(0.3)
    return time.process_time() - start > 0.01


def latency(session, source):
    """Milliseconds from each frame's or stroke's arrival until the page has drawn its scores.

    The median and 95% are on the clock. Then come the processor time that scoring a frame takes,
    and the page's for all that it does between two frames.
    """
    arrivals, addresses, stop, shown = [], [], threading.Event(), []
    scoring, drawing = [], []
    method = "push_stroke" if source == "draw" else "push"
    push = getattr(session, method)

    def timed(*arguments, **options):
        arrival, start = time.time(), time.thread_time()
        with session.lock:
            push(*arguments, **options)
            arrivals.append((session.monitor.frames, session.revision, arrival))
        scoring.append(time.thread_time() - start)

    def use_the_page():
        with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
            flags = write_camera_film(Path(scratch, "hand.mjpeg"), [drawn_palm()])
            flags.append("--use-fake-ui-for-media-stream")
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=flags
            )
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.add_init_script(SPY)
            page.goto(addresses[0])
            expect(page.locator("#record")).to_be_enabled(timeout=60_000)
            setattr(session, method, timed)
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            person, begin = kw.generate(seed=9), time.monotonic()
            for frame in range(30 * SECONDS):
                if source == "frames":
                    session.push(Chunk(person.values[frame : frame + 1], person.channels, 30))
                elif source == "draw" and frame % 30 == 0:
                    draw(page, shape("circle", frame))
                time.sleep(max(0, begin + (frame + 1) / 30 - time.monotonic()))
            metrics = tools.send("Performance.getMetrics")["metrics"]
            drawing.extend(each["value"] for each in metrics if each["name"] == "TaskDuration")
            shown.extend(page.evaluate("shown"))
            browser.close()
        stop.set()

    def announce(address):
        addresses.append(address)
        threading.Thread(target=use_the_page, daemon=True).start()

    if source == "frames":  # the page shows them as it does OSC's
        session.use_source("frames")
        session.source.kind = "osc"
    with listen() as socket:
        serve("teach.html", routes(session), socket, announce, open_browser=False, stop=stop)
    delays = [
        min(later) - arrival
        for frames, revision, arrival in arrivals
        if (later := [t for f, r, t in shown if f >= frames and r >= revision])
    ]
    return (
        1000 * np.r_[np.quantile(delays, [0.5, 0.95]), np.mean(scoring), drawing[0] / len(arrivals)]
    )


if __name__ == "__main__":
    print(
        "| Source | Examples | Refit, s | Its processor time | Latency, median and 95%, ms |",
        end="",
    )
    print(" Processor time a frame, scoring + page, ms |")
    print("|---|---|---|---|---|---|")
    for name, clip_of, labels, count, source in (
        ("Drawing", stroke_clip, 3, 3, "draw"),
        ("Hands", hand_clip, 3, 3, "camera" if find_spec("mediapipe") else None),
        ("A body of 16 joints", body_clip, 3, 3, "frames"),
        ("Hands", hand_clip, 10, 10, "camera" if find_spec("mediapipe") else None),
    ):
        with taught(clip_of, labels, count) as session:
            clock, processor = refit(session)
            delays = (
                "{:.0f}, {:.0f} | {:.1f} + {:.0f}".format(*latency(session, source))
                if source
                else ""
            )
        print(
            f"| {name} | {labels} × {count} | {clock:.2f} | {processor:.2f} | {delays} |",
            flush=True,
        )
