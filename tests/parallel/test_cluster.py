"""Against a real `dask scheduler` and `dask worker` processes, all on the loopback interface."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time

import pytest
from distributed import Client

import weaklink
from weaklink.project.applying import apply_with
from weaklink.project.shipping import open_workers

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """Its workers have a folder and a cache of their own, as on another machine."""

    def __init__(self, folder):
        self.folder, self.processes, self.log = folder, [], folder / "log"
        self.start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        while not (self.folder / "scheduler.json").is_file():
            assert self.processes[0].poll() is None, self.log.read_text()
            time.sleep(0.1)
        time.sleep(0.1)
        self.address = json.loads((self.folder / "scheduler.json").read_text())["address"]

    def start(self, *arguments):
        environment = os.environ | {"WEAKLINK_CACHE": str(self.folder / "cache")}
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        with self.log.open("a") as log:
            self.processes.append(
                subprocess.Popen(command, cwd=self.folder, env=environment, stderr=log)
            )

    def living(self):
        return [process for process in self.processes[1:] if process.poll() is None]

    def fill(self, count):
        for _ in range(count - len(self.living())):
            self.start("worker", self.address, "--nthreads", "2", "--no-nanny")
        with Client(self.address) as client:
            client.wait_for_workers(count, timeout=200)
        return self.address

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.stop()


def serial_votes(ward):
    return weaklink.read_votes(weaklink.Project(ward, overrides={"output": "serial"}))


def after(action, ward):
    """Yield the notes after an action, by when the project has been packed for the workers."""
    docs = list(weaklink.read_corpus(ward.root / "notes"))
    action()
    yield from docs


def test_each_command_gives_the_serial_output(ward, cluster):
    on_cluster = ("--scheduler", cluster.fill(2))
    assert "ran on 12 documents" in ward.command("apply", *on_cluster)
    assert weaklink.apply(ward).ran == []
    assert weaklink.read_votes(ward).equals(serial_votes(ward))
    ward.command("fit-label-model", *on_cluster)
    serial = weaklink.fit_label_model(weaklink.Project(ward, overrides={"output": "serial"}))
    assert weaklink.Fit(weaklink.Project(ward)).labels().equals(serial.labels())
    ward.command("predict", "notes", "--output", "serial.jsonl")
    ward.command("predict", "notes", "--output", "cluster.jsonl", *on_cluster)
    assert b'"SOB"' in (found := (ward.root / "cluster.jsonl").read_bytes())
    assert found == (ward.root / "serial.jsonl").read_bytes()


def test_workers_that_cannot_see_the_lfs_are_sent_them(ward, cluster):
    project = weaklink.Project(ward)
    with project.writing():
        assert [node.key for node in project.graph.order]
        with open_workers(project, 1, cluster.fill(2), [project.marker]) as pool:
            hidden = [ward.root / name for name in ("lfs", "settings.py", "terms.csv")]
            moved = [path.rename(path.with_name(f".{path.name}")) for path in hidden]
            apply_with(project, pool)
    for now, before in zip(moved, hidden, strict=True):
        now.rename(before)
    assert weaklink.apply(ward).ran == []
    assert weaklink.read_votes(ward).equals(serial_votes(ward))
    ward.write("lfs/data/short.tsv", "SOB\tC03\n")
    assert weaklink.apply(ward, scheduler=cluster.address).ran == ["shorthand"]
    assert set(ward.votes("shorthand")) == {("SOB", "C03")}


def test_lfs_given_in_python_are_sent(ward, cluster):
    @weaklink.labeling_function
    def days(doc):
        return [span.vote("C02") for span in doc.find("Day")]

    project = weaklink.Project(ward, lfs=[days])
    found = weaklink.annotate("notes", "lf:days", project, scheduler=cluster.fill(2))
    assert [[mention.spans for mention in own] for _, own in found] == [[((0, 3),)]] * 12


@pytest.mark.parametrize("command", ["apply", "predict"])
def test_a_worker_killed_midway_changes_nothing(ward, cluster, tmp_path, command):
    fuse = tmp_path / "fuse"
    death = f"""def shorthand(doc):
    if doc.id == "note-5" and os.path.exists({str(fuse)!r}):
        os.remove({str(fuse)!r})
        os.kill(os.getpid(), 9)"""
    ward.edit("lfs/shorthand.py", "def shorthand(doc):", death)
    address = cluster.fill(2)
    fuse.touch()
    if command == "apply":
        weaklink.apply(ward, scheduler=address)
        assert not fuse.exists()
        assert weaklink.apply(ward).ran == []
        assert weaklink.read_votes(ward).equals(serial_votes(ward))
    else:
        found = list(weaklink.annotate("notes", "union", ward, scheduler=address))
        assert not fuse.exists()
        assert found == list(weaklink.annotate("notes", "union", ward))
    assert len(cluster.living()) == 1


def test_a_failing_lf_is_named_and_no_note_is_logged(ward, cluster):
    fault = "def shorthand(doc):\n    raise KeyError(doc.text[:30])"
    ward.edit("lfs/shorthand.py", "def shorthand(doc):", fault)
    with pytest.raises(weaklink.LabelingError, match=r"shorthand\.py, line \d+: LF `shorthand`"):
        weaklink.predict("notes", "union", "found.jsonl", ward, scheduler=cluster.fill(1))
    assert "no fever" not in cluster.log.read_text()


def test_a_worker_compiles_the_vocabulary_or_says_that_it_cannot(ward, cluster, monkeypatch):
    monkeypatch.setenv("WEAKLINK_CACHE", str(cache := ward.root / "cache"))
    address, expected = cluster.fill(1), list(weaklink.annotate("notes", "union", ward))
    notes = after(lambda: shutil.rmtree(cache), ward)
    assert list(weaklink.annotate(notes, "union", ward, scheduler=address)) == expected
    assert list((cluster.folder / "cache").glob("vocabularies-*/*/concepts.arrow"))

    notes = after(lambda: (shutil.rmtree(cache), (ward.root / "vocabulary.csv").unlink()), ward)
    with pytest.raises(weaklink.InputError, match="WEAKLINK_CACHE"):
        list(weaklink.annotate(notes, "union", ward, scheduler=address))


def test_an_output_folder_that_is_not_shared_is_a_clear_error(ward, cluster):
    weaklink.fit_label_model(ward)
    notes = after(lambda: shutil.rmtree(ward.root / "output"), ward)
    with pytest.raises(weaklink.InputError, match="every machine mounts"):
        list(weaklink.annotate(notes, "label-model", ward, scheduler=cluster.fill(1)))


def test_a_scheduler_that_dies_is_a_clear_error(ward, tmp_path):
    doomed = Cluster(tmp_path)
    try:
        with pytest.raises(weaklink.WorkerError, match="connection to the scheduler was lost"):
            notes = after(doomed.stop, ward)
            list(weaklink.annotate(notes, "union", ward, scheduler=doomed.address))
    finally:
        doomed.stop()


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "nonesuch://127.0.0.1:{port}"])
def test_an_unreachable_scheduler_is_a_clear_error(clinic, address):
    with socket.socket() as unused, pytest.raises(weaklink.ConfigError, match="no Dask scheduler"):
        unused.bind(("127.0.0.1", 0))
        weaklink.apply(clinic, scheduler=address.format(port=unused.getsockname()[1]))
