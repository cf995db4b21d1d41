"""The studio's figures: python benchmarks/studio.py MEASURE [DATA]

questions  Three marks a label and then 40 answers, against 40 random stretches of the same lengths.
newcomers  What a new person's segments are called when they are added to a review of PRECOG.
refit      How long a refit takes.
serving    A generated project of --hours, served to Chromium. It needs no DATA.

The published labels stand in for the reviewer.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from playwright.sync_api import sync_playwright
from streams import LABELLING_SETS, load_streams

import kinewarp as kw
from kinewarp.cli import main
from kinewarp.core.segments import segments_from_frames
from kinewarp.datasets.demo_files import as_csv
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.review.records import uncovered
from kinewarp.review.review import Review

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from served import serving

ANSWERS, BATCH = 40, 10
NEW_ACTIONS = None, "back_fist", "front_left_kick"
EDITS = 100

# Turns the wheel on every frame, out to the whole recording and back, and times the frames.
ZOOMING = """async () => {
  const track = document.querySelector('.track'), times = [];
  for (let i = 0; i < 240; i++) {
    track.dispatchEvent(new WheelEvent('wheel', {deltaY: i < 120 ? 25 : -25, clientX: 600}));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, i) => time - times[i]);
}"""


def discover(source, out):
    result = CliRunner().invoke(
        main, ["discover", str(source), "-o", str(out)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output


def marked_review(streams, draw, folder):
    """A review of a set's training recordings, with one draw's three marks a label."""
    recordings = streams.train.recordings
    folder.mkdir(parents=True)
    np.savez(
        folder / "recordings.npz",
        frames=np.concatenate([each.values for each in recordings]),
        offsets=np.cumsum([0, *map(len, recordings)]),
        channels=recordings[0].channels,
        fps=recordings[0].fps,
    )
    review = Review(folder / "review", folder / "recordings.npz")
    for recording, segments in zip(*streams.draws[draw], strict=True):
        for each in (each for each in segments if len(each) >= 2):
            review.mark((recordings.index(recording), each.start, each.stop), str(each.label))
    return review


def answer(review, stretch, truth):
    """Give every frame of a stretch its published label, and no frame outside it."""
    place, start, stop = stretch
    inside = [each for each in truth[place] if each.start < stop and start < each.stop]
    spans = [(*gap, "nothing", True) for gap in uncovered(inside, start, stop)]
    for each in inside:
        first, last = max(each.start, start), min(each.stop, stop)
        spans.append((first, last, str(each.label), last - first < len(each)))
    for first, last, label, is_part in spans:
        if last - first >= 2:
            review.mark((place, first, last), label, is_part)


def random_stretch(review, length, random):
    """Uniformly from all the unconfirmed stretches of a length."""
    state, free = review.state, []
    for place, origin in enumerate(state.recordings):
        confirmed = [mark for mark in state.by_recording[place] if mark.state == "confirmed"]
        free += [(place, *gap) for gap in uncovered(confirmed, 0, origin.frames)]
    room = np.array([max(0, stop - start - length + 1) for _, start, stop in free])
    place, start, _ = free[row := random.choice(len(free), p=room / room.sum())]
    start += int(random.integers(room[row]))
    return place, start, start + length


def answering(streams, draw, folder):
    """Frame F1 after three marks a label and then the questions, or as many random stretches."""
    truth, asked = streams.train.segments, marked_review(streams, draw, folder)
    sampled = Review(shutil.copytree(folder / "review", folder / "random"))

    def scores(review):
        """On the test recordings, and on the review's own, as it would export them."""
        review.refit()
        found = list(map(review.model().spot, streams.test.recordings))
        return 100 * frame_f1(found, streams.test.segments), 100 * frame_f1(
            review.state.segments(), truth
        )

    lengths = []
    for _ in range(ANSWERS // BATCH):
        for question in asked.questions(BATCH):
            answer(asked, question.stretch, truth)
            lengths.append(question.length)
    random = np.random.default_rng(draw)
    for length in lengths:
        answer(sampled, random_stretch(sampled, length, random), truth)
    return np.transpose([scores(asked), scores(sampled)]).ravel()


def questions(data, names, draws, folder):
    print("| Set | Test: questions | random | Own: questions | random |\n|---|---|---|---|---|")
    rows = []
    for name in names:
        streams = load_streams(data, name)
        rows.append(np.mean([answering(streams, n, folder / name / str(n)) for n in draws], axis=0))
        print(f"| {name} | " + " | ".join(f"{value:.1f}" for value in rows[-1]) + " |", flush=True)
    print("| Mean | " + " | ".join(f"{value:.1f}" for value in np.mean(rows, axis=0)) + " |")


def refits(data, names, folder):
    """Processor time for a refit after a correction, on about an hour with three marks a label."""
    print("| Set | Minutes | Refit, s | Questions, s |\n|---|---|---|---|")
    for name in names:
        streams = load_streams(data, name)
        review = marked_review(streams, 0, folder / name)
        answer(review, review.questions(1)[0].stretch, streams.train.segments)
        times = [time.process_time()]
        for work in (review.refit, review.questions):
            work()
            times.append(time.process_time())
        minutes = sum(origin.seconds for origin in review.state.recordings) / 60
        print(f"| {name} | {minutes:.0f} | {times[1] - times[0]:.1f} | {times[2] - times[1]:.2f} |")


def newcomers(data, folder):
    """PRECOG's people 1 to 4 are reviewed, and each other person is added to a copy of that.

    The published labels stand in for the reviewer. In the later rows, the frames of one action are
    cut out of the reviewed recordings, so that it is new when the others bring it.
    """
    recordings, segments = load_streams(data, "precog").whole
    truth = {each.name: some for each, some in zip(recordings, segments, strict=True)}
    people = sorted({each.subject for each in recordings})
    print("| Left out | Reviewer's names | Right | New action grouped |\n|---|---|---|---|")
    for new in NEW_ACTIONS:
        root, known = folder / str(new), {}
        for recording in recordings:
            is_old, labels = recording.subject in people[:4], np.full(len(recording), "", object)
            for each in truth[recording.name]:
                labels[each.start : each.stop] = each.label
            kept = (labels != new) | (not is_old)
            known[recording.name] = segments_from_frames(labels[kept])
            place = root / ("old" if is_old else recording.subject)
            place.mkdir(parents=True, exist_ok=True)
            (place / f"{recording.name}.csv").write_bytes(
                as_csv(recording.replace(values=recording.values[kept]))
            )

        def true_label(state, mark, known=known):
            stretch = kw.Segment(mark.start, mark.stop)
            best = max(known[state.recordings[mark.recording].name], key=stretch.overlap)
            return best.label if stretch.overlap(best) else None

        discover(root / "old", root / "out")
        review = Review(root / "out")
        for mark in review.state.live:
            label = true_label(review.state, mark)
            review.label([mark.id], label) if label else review.delete([mark.id])
        review.save()
        names = {group.name for group in review.state.groups.values() if group.named}
        first = len(review.recordings)
        pairs, grouped = [], []
        for person in people[4:]:
            discover(root / person, shutil.copytree(root / "out", root / f"out_{person}"))
            state = Review(root / f"out_{person}").state
            own = [
                (state.label_of(m), true_label(state, m))
                for m in state.live
                if m.recording >= first
            ]
            pairs += [pair for pair in own if not new or pair[1] != new]
            given = [label not in names for label, true in own if new and true == new]
            grouped.append(2 * sum(given) > len(given))
        named, right = np.mean([(label in names, label == true) for label, true in pairs], axis=0)
        print(
            f"| {new} | {named:.1%} | {right:.1%} | {sum(grouped)} of {len(grouped)} |", flush=True
        )


def write_project(folder, hours):
    """An hour of generated movement a file."""
    (folder / "recordings").mkdir(parents=True)
    for hour in range(hours):
        recording = kw.generate(1400, seed=hour)[:108_000]
        arrays = {"frames": recording.values, "channels": recording.channels, "fps": 30}
        np.savez(folder / f"recordings/hour_{hour}.npz", offsets=[0, len(recording)], **arrays)
    discover(folder / "recordings", folder / "out")


def serving_hours(out):
    state = Review(out).state
    hours = sum(origin.seconds for origin in state.recordings) / 3600
    yield "Generated project", f"{hours:.0f} h, {len(state.live):,} segments"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        with serving(out) as studio:
            ready = time.perf_counter()
            page.goto(studio.address)
            page.wait_for_selector(".stage .message:empty", state="attached")
            yield "Server ready", f"{ready - start:.1f} s"
            yield "First view after that, with the figure", f"{time.perf_counter() - ready:.2f} s"
            yield "Edit while it starts: median, slowest", timed_edits(studio, state.live[::2])
            studio.settled()
            yield "All refitted after", f"{time.perf_counter() - ready:.0f} s"
            frames = page.evaluate(ZOOMING)
            yield "Zooming, ms a frame: median, 95th percentile", quantiles(frames, 0.95)
            yield "Edit while it refits: median, slowest", timed_edits(studio, state.live[1::2])
            for when in "while it refits", "after that":
                start = time.perf_counter()
                studio.post("like", state.live[0].stretch, 24).raise_for_status()
                yield f"Find more like this, {when}", f"{time.perf_counter() - start:.1f} s"
                studio.settled()
            if (status := Path(f"/proc/{studio.process.pid}/status")).exists():
                peak = next(line for line in status.read_text().splitlines() if "VmHWM" in line)
                yield "The server's peak memory", f"{int(peak.split()[1]) / 1000:.0f} MB"


def timed_edits(studio, marks):
    times = []
    for mark in marks[:EDITS]:
        news = studio.post("news", studio.version).json()
        start = time.perf_counter()
        answer = studio.post("edit", "accept", [mark.stretch], news["revision"], news["version"])
        times.append(1000 * (time.perf_counter() - start))
        studio.version = answer.raise_for_status().json()["version"]
        time.sleep(0.05)
    return f"{quantiles(times, 1)} ms"


def quantiles(values, high):
    return ", ".join(f"{value:.0f}" for value in np.quantile(values, [0.5, high]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["questions", "newcomers", "refit", "serving"])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--sets", nargs="+", default=LABELLING_SETS)
    parser.add_argument("--draws", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--hours", type=int, default=10)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if given.measure == "questions":
            questions(given.data, given.sets, given.draws, folder)
        elif given.measure == "newcomers":
            newcomers(given.data, folder)
        elif given.measure == "refit":
            refits(given.data, given.sets, folder)
        else:
            write_project(folder, given.hours)
            print("| Measure | Result |\n|---|---|")
            for measure, result in serving_hours(folder / "out"):
                print(f"| {measure} | {result} |", flush=True)
