"""Whole commands on hours of generated recordings. A hundred hours take 3 GB of disk."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import KINEWARP, run_timed
from page import by_rows

import kinewarp as kw
from kinewarp.evaluation.segment_metrics import score_segments

HOUR = 30 * 3600
COMMON = ["wave", "punch", "kick", "squat"]
RARE = {"bow": 12, "jumping_jack": 1}  # times among 1,600 common ones
EXTREMITIES = {"left_hand": "left_wrist", "right_hand": "right_wrist"}
EXTREMITIES |= {"left_foot": "left_ankle", "right_foot": "right_ankle"}
HOURS, FULL_HOURS = (1, 10), (1, 10, 100)
LONG_FILE_HOURS = 10
MOST_MARKS = 50_000


def generated_hour(seed):
    """One person for an hour, with 20 joints."""
    actions = COMMON * 400 + [name for name, count in RARE.items() for _ in range(count)]
    person = kw.generate(len(actions), actions=actions, seed=1000 + seed)
    names, values = list(person.channels), [person.values[:HOUR]]
    for tip, joint in EXTREMITIES.items():
        columns = [names.index(f"{joint}.{axis}") for axis in "xyz"]
        values.append(values[0][:, columns] + np.float32([0, -0.05, 0.06]))
        names += [f"{tip}.{axis}" for axis in "xyz"]
    truth = [segment for segment in person.annotations if segment.stop < HOUR - 30]
    rest = slice(truth[-1].stop + 5, None)
    values = np.hstack(values)
    values[rest] = values[rest][0]
    return kw.Recording(values, 30, names, name=f"hour_{seed}", annotations=truth)


def save(recording, folder):
    """Write a recording without its labels, and return the path."""
    path = folder / f"{recording.name}.npz"
    np.savez(path, values=recording.values, fps=recording.fps, channels=recording.channels)
    return path


def write_hours(folder, count):
    """A file for each hour. Return the paths, a stand-in for each recording, and its truth."""
    paths, truth = [], []
    for hour in map(generated_hour, range(count)):
        paths.append(save(hour, folder))
        truth.append(hour.annotations)
    return paths, [kw.Recording(np.zeros((HOUR, 1)), 30, name=p.stem) for p in paths], truth


def cost(*words):
    """A command's processor time and peak memory."""
    return "{1:.1f} s, {2:,.0f} MB".format(*run_timed(*KINEWARP, *words))


def hours(settings):
    """Collections of an hour a file, and one long file."""
    counts = FULL_HOURS if settings.is_full else HOURS
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths, blanks, truth = write_hours(folder, max(counts))
        kw.write_segments(folder / "few.csv", blanks[:1], [truth[0][:100]])
        cost("train", paths[0], "--labels", folder / "few.csv", "-o", model := folder / "few.kw")
        columns = {
            f"{count} h": collection(
                paths[:count], blanks[:count], truth[:count], model, folder / str(count)
            )
            for count in counts
        }
        parts = [kw.read(path) for path in paths[:LONG_FILE_HOURS]]
        values = np.concatenate([each.values for each in parts])
        long = save(parts[0].replace(values=values, name="long"), folder)
        columns[f"{LONG_FILE_HOURS} h in one file"] = {
            "`segment`": cost("segment", long),
            "`spot`": cost("spot", model, long),
        }
    return {"Processor time, peak memory": by_rows(columns).T}


def collection(paths, blanks, truth, model, out):
    """The commands' costs on some files, and how well ``discover`` does."""
    marks = [some[: MOST_MARKS // len(truth)] for some in truth]
    kw.write_segments(out / "marks.csv", blanks, marks)
    discover = ("discover", *paths, "-o", out / "groups")
    cells = {
        "Actions": f"{sum(map(len, truth)):,}",
        "`segment`": cost("segment", *paths, "-o", out / "cut.csv"),
        "`train`": cost("train", *paths, "--labels", out / "marks.csv", "-o", out / "model.kw"),
        "`spot`": cost("spot", model, *paths, "-o", out / "spotted.csv"),
        "`discover`": cost(*discover),
        "`discover` again": cost(*discover),
    }
    found = kw.read_segments(out / "groups" / "segments.csv", blanks)
    scores, rarest = score_segments(found, truth), min(RARE, key=RARE.get)
    named = sum(scores.label_mapping.get(s.label) == rarest for some in found for s in some)
    true = sum(s.label == rarest for some in truth for s in some)
    groups = len({each.label for some in found for each in some})
    return cells | {
        "Its labelled segment F1": f"{100 * scores.labelled_f1:.1f}",
        "Its groups/true actions": f"{groups}/{len(COMMON) + len(RARE)}",
        "Rarest action, found/true": f"{named}/{true}",
    }
