"""How well a review learns, and how fast it refits. The published labels stand in for a person."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from click.testing import CliRunner
from loading import LABELLING_SETS, load_streams
from measuring import timed
from page import by_rows, decimals, show, with_mean

import kinewarp as kw
from kinewarp.cli import main
from kinewarp.core.segments import segments_from_frames
from kinewarp.evaluation.frame_metrics import frame_f1
from kinewarp.review.records import uncovered

ANSWERS, BATCH = 40, 10
DRAW = 1  # the rule for questions was chosen on another draw of the first marks
REVIEWED_PEOPLE = 4
NEW_ACTIONS = None, "back_fist", "front_left_kick"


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
    review = kw.Review(folder / "review", folder / "recordings.npz")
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
    """Frame F1 after three marks a label and then the questions, or as many random stretches.

    The rows are the test recordings and the review's own; the columns are the two ways of asking.
    """
    truth, asked = streams.train.segments, marked_review(streams, draw, folder)
    sampled = kw.Review(shutil.copytree(folder / "review", folder / "random"))

    def scores(review):
        """On the test recordings, and on the review's own, as it would export them."""
        review.refit()
        found = list(map(review.model().spot, streams.test.recordings))
        return frame_f1(found, streams.test.segments), frame_f1(review.state.segments(), truth)

    lengths = []
    for _ in range(ANSWERS // BATCH):
        for question in asked.questions(BATCH):
            answer(asked, question.stretch, truth)
            lengths.append(question.length)
    random = np.random.default_rng(draw)
    for length in lengths:
        answer(sampled, random_stretch(sampled, length, random), truth)
    return 100 * np.array([scores(asked), scores(sampled)]).T


def questions(settings):
    """The review's questions against random stretches of the same lengths."""
    results = {}
    for name in settings.chosen(LABELLING_SETS):
        with TemporaryDirectory() as scratch:
            results[name] = answering(load_streams(settings.data, name), DRAW, Path(scratch, name))
    rows = {}
    for row, title in enumerate(("Test recordings", "The review's own recordings")):
        scores = [each[row] for each in results.values()]
        table = pd.DataFrame(scores, list(results), ["Questions", "Random stretches"])
        table["Lead"] = table["Questions"] - table["Random stretches"]
        show({title: decimals(table)})
        leads = f"{(table['Lead'] > 0).sum()} of {len(table)}"
        rows[title] = {**decimals(with_mean(table)).iloc[-1], "Sets with a lead": leads}
    return {"Mean frame F1": by_rows(rows)}


def refits(settings):
    """Processor time for a refit after one answer, with three marks a label."""
    rows = {}
    for name in settings.chosen(("swim", "ulift", "rat_social", "shrec21")):
        streams = load_streams(settings.data, name)
        with TemporaryDirectory() as scratch:
            review = marked_review(streams, 0, Path(scratch, name))
            answer(review, review.questions(1)[0].stretch, streams.train.segments)
            rows[name] = {
                "Minutes recorded": round(sum(r.duration for r in streams.train.recordings) / 60),
                "Refit, s": f"{timed(review.refit)[1]:.1f}",
                "Questions, s": f"{timed(review.questions)[1]:.2f}",
            }
    return {"After one answer": by_rows(rows)}


def newcomers(settings):
    """PRECOG's first people are reviewed, and each other person is added to a copy of that."""
    marked, rows = load_streams(settings.data, *settings.chosen(["precog"])).whole, {}
    for new in NEW_ACTIONS:
        with TemporaryDirectory() as scratch:
            rows[new or "None"] = added_people(marked, new, Path(scratch))
    return {"Action cut out of the review": by_rows(rows)}


def added_people(marked, new, folder):
    """What the added people's segments are called, when the review never saw the action ``new``."""
    people, truth = sorted({each.subject for each in marked.recordings}), {}
    for recording, segments in zip(*marked, strict=True):
        is_old = recording.subject in people[:REVIEWED_PEOPLE]
        labels = np.full(len(recording), "", object)
        for each in segments:
            labels[each.start : each.stop] = each.label
        kept = (labels != new) | (not is_old)
        truth[recording.name] = segments_from_frames(labels[kept])
        path = folder / ("old" if is_old else recording.subject) / f"{recording.name}.csv"
        kw.write_recordings(path, recording.replace(values=recording.values[kept]))

    def true_label(state, mark):
        stretch = kw.Segment(mark.start, mark.stop)
        best = max(truth[state.recordings[mark.recording].name], key=stretch.overlap)
        return best.label if stretch.overlap(best) else None

    review = discovered(folder / "old", folder / "out")
    for mark in review.state.live:
        label = true_label(review.state, mark)
        review.label([mark.id], label) if label else review.delete([mark.id])
    review.save()
    names = {group.name for group in review.state.groups.values() if group.named}
    pairs, is_grouped = [], []
    for person in people[REVIEWED_PEOPLE:]:
        copy = shutil.copytree(folder / "out", folder / f"out_{person}")
        state = discovered(folder / person, copy).state
        added = [mark for mark in state.live if mark.recording >= len(review.recordings)]
        own = [(state.label_of(mark), true_label(state, mark)) for mark in added]
        pairs += [pair for pair in own if not new or pair[1] != new]
        is_apart = [label not in names for label, true in own if true == new]
        is_grouped.append(2 * sum(is_apart) > len(is_apart))
    named, right = 100 * np.mean([(label in names, label == true) for label, true in pairs], axis=0)
    return {
        "Given a reviewer's name, %": f"{named:.1f}",
        "Named rightly, %": f"{right:.1f}",
        "People whose new action gets a new group": new
        and f"{sum(is_grouped)} of {len(is_grouped)}",
    }


def discovered(source, out):
    """Run the ``discover`` command, and open its folder as a review."""
    words = ["discover", str(source), "-o", str(out)]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return kw.Review(out)
