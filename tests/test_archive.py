"""Work on files: the same answers however it is spread, and a cache that is never wrong."""

import os
import subprocess
import sys
import tracemalloc
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import kinewarp as kw
from kinewarp.discovery import actions
from kinewarp.model import budget
from kinewarp.store import cache, corpus
from kinewarp.store import recordings as store
from kinewarp.store.archive import Archive
from kinewarp.store.workers import Workers


def save(recording, path):
    path.parent.mkdir(exist_ok=True)
    np.savez(path, values=recording.values, fps=recording.fps, channels=recording.channels)


@pytest.fixture
def folder(tmp_path, people):
    for person in people:
        save(person, tmp_path / "in" / f"{person.name}.npz")
    return tmp_path / "in"


@pytest.fixture
def reads(monkeypatch):
    """The names of the sources that get read."""
    names, read = [], store.read_source

    def listed(source, read_options):
        names.append(source.name)
        return read(source, read_options)

    monkeypatch.setattr(store, "read_source", listed)
    return names


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(actions, "_DRAWN", 24)


def test_files_give_what_recordings_in_memory_give(folder, people, model, small_sample):
    archive = Archive(folder)
    assert archive.segment() == [kw.segment(person) for person in people]
    assert archive.spot(model) == [model.spot(person) for person in people]
    found = kw.discover(folder)
    assert found.segments == kw.discover(people).segments
    assert [(each.name, len(each)) for each in found.recordings] == [
        (each.name, len(each)) for each in people
    ]
    np.testing.assert_array_equal(found.recordings[2][5:9].values, people[2].values[5:9])


def test_training_on_files_gives_the_model_of_the_recordings(folder, people, clips, tmp_path):
    truth = [person.annotations for person in people]
    kw.write_segments(tmp_path / "truth.csv", people, truth)
    model, expected = Archive(folder).train(tmp_path / "truth.csv"), kw.train(people, truth)
    np.testing.assert_array_equal(model.scores(clips), expected.scores(clips))
    assert model.spot(people[0]) == expected.spot(people[0])


def test_files_give_the_same_bounded_sample_as_memory(folder, people, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "MOST_VALUES", 2000 * 48)
    truth = [person.annotations for person in people]
    kw.write_segments(tmp_path / "truth.csv", people, truth)
    model, expected = Archive(folder).train(tmp_path / "truth.csv"), kw.train(people, truth)
    assert len(model.examples) < sum(map(len, truth))
    for (frames, marks), (same, theirs) in zip(model.training, expected.training, strict=True):
        np.testing.assert_array_equal(frames.values, same.values)
        assert marks.marks == theirs.marks


def test_jobs_change_nothing_and_leave_blas_one_thread(folder, small_sample):
    assert kw.discover(folder, jobs=2).segments == kw.discover(folder).segments
    for _, libraries, _ in Workers(2).run(blas_libraries, [0, 1]):
        assert {each["num_threads"] for each in libraries} == {1}


def blas_libraries(_):
    return threadpool_info()


def test_memory_does_not_grow_with_the_recordings(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "MEMORY_BYTES", 0)
    recording = kw.generate(40)
    for number in range(12):
        save(recording, tmp_path / f"{number}.npz")
    peaks = []
    for count in (2, 2, 12):
        tracemalloc.start()
        Archive(sorted(tmp_path.iterdir())[:count]).segment()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 2 * recording.values.nbytes


def test_scores_come_from_files_and_back_from_the_cache(folder, people, model, tmp_path, reads):
    segments, scores = model.spot_with_scores(people[0])
    for _ in range(2):
        found = Archive(folder, cache=tmp_path / "cache").spot_with_scores(model)[0]
        assert (found[0], found[1].labels) == (segments, scores.labels)
        np.testing.assert_array_equal(found[1].values, scores.values)
    assert len(reads) == len(people)


@pytest.mark.parametrize("output", ["all.npz", "each"])
def test_converting_holds_one_recording_at_a_time(run, output):
    values = np.random.default_rng(0).normal(size=(500, 30))
    peaks = []
    for count in (2, 2, 12):  # the first run also imports
        for number in range(count):
            save(kw.Recording(values, 30), Path(f"in/{number}.npz"))
        tracemalloc.start()
        run("convert", "in", "-o", output, "--to", "csv" if output == "each" else "npz")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 3 * values.nbytes
    np.testing.assert_allclose(kw.read_all(output).recordings[11].values, values, atol=1e-6)


def test_a_repeated_run_reads_nothing(folder, tmp_path, reads, small_sample):
    first = kw.discover(folder, cache=tmp_path / "cache")
    assert len(reads) == 4
    assert kw.discover(folder, cache=tmp_path / "cache").segments == first.segments
    assert len(reads) == 4


def test_an_interrupted_run_goes_on_where_it_stopped(folder, tmp_path, reads):
    def interrupt(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Archive(folder, cache=tmp_path / "cache", progress=interrupt).segment()
    resumed = Archive(folder, cache=tmp_path / "cache").segment()
    assert reads == [f"generated_{number}" for number in range(4)]
    assert resumed == Archive(folder).segment()


def test_changed_files_options_models_and_versions_are_noticed(
    folder, tmp_path, people, model, clips, labels, reads, monkeypatch
):
    def read_by(job, **options):
        reads.clear()
        job(Archive(folder, cache=tmp_path / "cache", **options))
        return len(reads)

    assert [read_by(Archive.segment), read_by(Archive.segment)] == [4, 0]
    path = folder / "generated_1.npz"
    before = path.stat()
    save(people[1].replace(values=people[1].values[::-1]), path)
    assert path.stat().st_size == before.st_size
    if os.name == "posix":
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read_by(Archive.segment) == 1
    assert read_by(Archive.segment, fps=25) == 4
    assert read_by(lambda archive: archive.segment(method="jardim")) == 4
    model.save(tmp_path / "first.kw")
    kw.train(clips[6:12], labels[6:12]).save(tmp_path / "second.kw")
    models = [kw.load(tmp_path / f"{name}.kw") for name in ("first", "first", "second")]
    assert [read_by(lambda archive, m=m: archive.classify(m)) for m in models] == [4, 0, 4]
    monkeypatch.setattr(cache, "_versions", lambda: "a later release")
    assert read_by(Archive.segment) == 4


def test_damaged_entries_are_worked_out_again(folder, tmp_path, reads):
    expected = Archive(folder, cache=tmp_path / "cache").segment()
    cut, flipped, pickled, _ = (tmp_path / "cache").iterdir()
    cut.write_bytes(cut.read_bytes()[:-30])
    flipped.write_bytes(flipped.read_bytes().replace(b'Segment": [', b'Segment":[1', 1))
    with pickled.open("wb") as file:
        np.savez(file, tree=np.array([{}], object))
    reads.clear()
    assert Archive(folder, cache=tmp_path / "cache").segment() == expected
    assert len(reads) == 3


def test_notes_and_warnings_come_back_from_the_cache(run, people):
    Path("in").mkdir()
    np.save("in/no_rate.npy", people[0].values)
    Path("in/broken.npz").write_text("broken")
    first = run("segment", "in", "-o", "cut.csv").stderr
    assert "as at 30 fps" in first
    assert "Skipped broken.npz" in first
    assert run("segment", "in", "-o", "cut.csv").stderr == first


def test_a_command_keeps_only_the_entries_that_it_used(run, folder):
    run("segment", folder, "-o", "cut.csv", "--no-cache")
    assert not list(Path().rglob("*.entry"))
    run("segment", folder, "-o", "cut.csv")
    (folder / "generated_0.npz").unlink()
    run("segment", folder, "-o", "cut.csv")
    assert len(list(Path().rglob("*.entry"))) == 3


def test_video_is_decoded_once(tmp_path, reads):
    pictures = np.random.default_rng(0).random((40, 64))
    np.savez(tmp_path / "video.npz", values=pictures, frame_shape=(8, 8), fps=25)
    loaded = [Archive(tmp_path / "video.npz", cache=tmp_path / "cache") for _ in range(2)]
    loaded[0].segment()
    loaded[1].map_all(corpus.READING)
    values = loaded[1].recordings[0].values
    assert reads == ["video"]
    np.testing.assert_array_equal(values, kw.read(tmp_path / "video.npz").values)


def test_a_file_that_changes_in_mid_run_is_named(folder, people):
    def overwrite(stage, done, total):
        if (stage, done) == ("Cutting", total):
            save(people[0], folder / "generated_3.npz")

    with pytest.raises(kw.KinewarpError, match=r"generated_3\.npz: has changed"):
        kw.discover(folder, progress=overwrite)


def test_a_file_that_the_work_fails_on_is_skipped_with_a_warning(folder, people):
    save(people[0].select(["*wrist*", "head"]), folder / "no_ankles.npz")
    save(kw.Recording(people[0].values[:, :2], 30, ["a", "b"]), folder / "sensor.npz")
    with pytest.warns(kw.KinewarpWarning, match="Skipped") as heard:
        assert len(kw.discover(folder, cutting="excursions").segments) == 4
    assert len(heard) == 2
    with pytest.warns(kw.KinewarpWarning, match="Skipped sensor"):
        Archive([folder / "sensor.npz", folder / "generated_0.npz"]).segment(method="jardim")


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler on loopback, and its two worker processes."""
    distributed = pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *local, "--scheduler-file", str(file)]
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        with distributed.Client(scheduler_file=str(file), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, workers


def test_a_cluster_gives_the_same_though_a_worker_is_killed(
    cluster, run, folder, reads, small_sample
):
    address, workers = cluster
    for seed in range(4, 10):
        save(kw.generate(6, seed=seed), folder / f"generated_{seed}.npz")

    def kill_one(stage, done, total):
        if (stage, done) == ("Cutting", 2):
            workers[0].kill()

    found = kw.discover(folder, scheduler=address, progress=kill_one)
    spotted = run("segment", "in", "--scheduler", address).stdout
    assert [worker.poll() is None for worker in workers] == [False, True]
    assert reads == []
    assert found.segments == kw.discover(folder).segments
    assert spotted == run("segment", "in").stdout


def test_a_wrong_address_is_named(folder):
    pytest.importorskip("distributed")
    with pytest.raises(kw.KinewarpError, match="no Dask scheduler"):
        Archive(folder, scheduler="nonsense://127.0.0.1").segment()
