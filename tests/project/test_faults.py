"""Nothing stored is lost, half-written, leaked or used when stale."""

import errno
import logging
import os
import random
import shutil
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import weaklink
from weaklink import Document, InputError, NotFittedError, WeaklinkError
from weaklink.files import store

SHORTHAND = r"""
    from weaklink import labeling_function

    @labeling_function
    def shorthand(doc):
        for span in doc.find(r"\bSOB\b"):
            yield span.vote("C01")
"""

#: Runs a command, and dies as if killed just before its Nth change to a stored file.
DYING = """
import os, sys
left = int(sys.argv.pop(1))
def die(event, arguments):
    global left
    if event in ("os.rename", "os.remove", "os.rmdir") and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(die)
from weaklink.cli import main
main()
"""


def results(clinic):
    fit = weaklink.fit_label_model(clinic)
    return fit.labels().sort_values(["doc_id", "start", "cui"]).to_csv(
        index=False
    ), fit.accuracies().to_csv()


def stored(clinic):
    return sorted(path for path in (clinic.root / "output").rglob("*") if path.is_file())


def edited(make_clinic):
    """Return a fitted project with a note changed, one removed and an LF added since."""
    clinic = make_clinic()
    before = weaklink.fit_label_model(clinic).labels()
    clinic.write("lfs/own.py", SHORTHAND)
    clinic.write("notes/note-0.txt", "SOB and heart failure.")
    (clinic.root / "notes" / "note-2.txt").unlink()
    return clinic, before


@pytest.mark.parametrize("changes_made", range(1, 24, 4))
def test_a_killed_fit_loses_nothing_and_a_rerun_gives_the_whole_result(make_clinic, changes_made):
    (clinic, before), (whole, _) = edited(make_clinic), edited(make_clinic)
    command = [sys.executable, "-c", DYING, str(changes_made), "fit-label-model"]
    assert subprocess.run(command, cwd=clinic, capture_output=True).returncode == 9
    survived = weaklink.Fit(weaklink.Project(clinic)).labels()
    assert survived.equals(before) or survived.equals(weaklink.fit_label_model(whole).labels())
    assert results(clinic) == results(whole)
    assert not [path for path in stored(clinic) if ".partial" in str(path)]


def test_a_killed_apply_resumes_with_the_lfs_that_had_not_finished(make_clinic):
    clinic, whole = make_clinic(), make_clinic()
    whole.write("lfs/own.py", SHORTHAND)
    dying = "(doc):\n        import os; os.environ.get('DIE') and os._exit(9)"
    clinic.write("lfs/own.py", SHORTHAND.replace("(doc):", dying))
    command = [sys.executable, "-m", "weaklink", "apply"]
    killed = subprocess.run(command, cwd=clinic, env=os.environ | {"DIE": "1"}, capture_output=True)
    assert killed.returncode == 9
    assert weaklink.apply(clinic).ran == ["shorthand"]
    assert results(clinic) == results(whole)


@pytest.mark.parametrize("writes_that_fit", range(6))
def test_a_full_disk_leaves_the_last_results(make_clinic, monkeypatch, writes_that_fit):
    clinic, before = edited(make_clinic)
    write, allowed = pq.ParquetWriter.write_table, iter(range(writes_that_fit))

    def write_until_full(writer, table):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(writer, table)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(pq.ParquetWriter, "write_table", write_until_full)
        weaklink.fit_label_model(clinic)
    pd.testing.assert_frame_equal(weaklink.Fit(weaklink.Project(clinic)).labels(), before)
    assert results(clinic) == results(edited(make_clinic)[0])


@pytest.mark.parametrize("damage", ["halve", "flip"])
def test_any_damaged_file_is_made_again(make_clinic, monkeypatch, tmp_path, damage):
    monkeypatch.setenv("WEAKLINK_CACHE", str(tmp_path))
    clinic = make_clinic(lfs="[exact_match, short_forms]")
    expected, draw = results(clinic), random.Random(0)
    for path in stored(clinic) + [path for path in sorted(tmp_path.rglob("*")) if path.is_file()]:
        if (
            path.exists()
            and not path.name.startswith(".")
            and (content := bytearray(path.read_bytes()))
        ):
            content[draw.randrange(len(content))] ^= 0x10
            path.unlink()
            path.write_bytes(content[: len(content) // 2] if damage == "halve" else content)
            assert results(clinic) == expected, path


def test_two_runs_at_once_take_turns(clinic):
    slow = SHORTHAND.replace("(doc):", "(doc):\n        import time; time.sleep(0.5); print('ran')")
    clinic.write("lfs/own.py", slow)
    command = [sys.executable, "-m", "weaklink", "fit-label-model"]
    runs = [subprocess.Popen(command, cwd=clinic, stdout=subprocess.PIPE, text=True) for _ in "ab"]
    printed = "".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert printed.split().count("ran") == len(clinic.NOTES)


def test_a_failing_lf_leaves_earlier_results(clinic):
    before = weaklink.fit_label_model(clinic).labels()
    clinic.write("lfs/own.py", SHORTHAND.replace('"C01"', "1 / 0"))
    with pytest.raises(WeaklinkError, match=r"own.py, line 6"):
        weaklink.fit_label_model(clinic)
    pd.testing.assert_frame_equal(weaklink.Fit(weaklink.Project(clinic)).labels(), before)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda clinic: clinic.write("lfs/own.py", SHORTHAND), "LF `shorthand`"),
        (lambda clinic: clinic.edit("vocabulary.csv", "fever", "pyrexia"), "the vocabulary"),
        (lambda clinic: clinic.configure(more="label_model: {threshold: 0.9}"), "`label_model`"),
    ],
)
def test_a_stale_label_model_is_refused(clinic, change, named):
    weaklink.fit_label_model(clinic)
    change(clinic)
    with pytest.raises(NotFittedError, match=f"out of date.*{named}"):
        weaklink.annotate([Document("d", "fever")], project=clinic)


def test_a_changed_corpus_is_pointed_out(clinic, caplog):
    weaklink.fit_label_model(clinic)
    clinic.write("notes/new.txt", "fever")
    with caplog.at_level(logging.WARNING):
        weaklink.annotate([Document("d", "fever")], project=clinic)
    assert "brings it up to date" in caplog.text


def test_a_moved_project_runs_no_lf_and_still_predicts(clinic, tmp_path):
    clinic.write("lfs/own.py", SHORTHAND)
    weaklink.fit_label_model(clinic)
    moved = shutil.move(clinic.root, tmp_path / "moved")
    ((_, (mention,)),) = weaklink.annotate([Document("d", "SOB")], project=moved)
    assert mention.cui == "C01"
    assert weaklink.fit_label_model(moved).lfs_run == []


def test_only_new_documents_are_labeled(clinic):
    weaklink.apply(clinic)
    clinic.write("notes/new.txt", "fever")
    assert weaklink.apply(clinic).runs["exact_match"].documents_run == 1


def test_a_deleted_note_leaves_no_trace(clinic):
    clinic.write("lfs/own.py", SHORTHAND.replace("SOB", "Quincy"))
    weaklink.fit_label_model(clinic)
    (clinic.root / "notes" / "note-2.txt").unlink()
    assert weaklink.fit_label_model(clinic).lfs_run == []
    tables = [pq.read_table(path) for path in stored(clinic) if path.suffix == ".parquet"]
    assert "Quincy" not in str([table.to_pylist() for table in tables])


@pytest.mark.parametrize(
    "output", ["notes/note-0.txt", "notes/new.jsonl", "vocabulary.csv", "weaklink.yaml"]
)
def test_no_input_is_overwritten(clinic, output):
    with pytest.raises(InputError, match="input"):
        weaklink.predict(
            clinic.root / "notes", "lf:exact_match", clinic.root / output, clinic, format="jsonl"
        )


def test_nothing_is_written_over_stored_labels_or_among_the_notes(clinic):
    with pytest.raises(InputError, match="Name another output"):
        weaklink.export(weaklink.fit_label_model(clinic).labels_path, clinic)
    with pytest.raises(InputError, match="Name another output"):
        weaklink.write_questions(clinic.root / "notes" / "review.csv", clinic)


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_all_that_quotes_notes_is_private_and_ignored_by_git(clinic):
    weaklink.fit_label_model(clinic)
    weaklink.export(labels := clinic.root / "labels.jsonl", clinic)
    assert not any(path.stat().st_mode & 0o077 for path in (labels, clinic.root / "output"))
    assert (clinic.root / "output" / ".gitignore").read_text() == "*\n"


def test_each_fit_records_its_config_versions_and_inputs(clinic):
    record = weaklink.fit_label_model(clinic).record
    clinic.write("notes/new.txt", "fever")
    later = weaklink.fit_label_model(clinic).record
    assert record["versions"]["snorkel"].startswith("0.10")
    assert record["config"]["labeling_functions"] == {"exact_match": {}}
    assert (later["corpus"] != record["corpus"], later["vocabulary"]) == (
        True,
        record["vocabulary"],
    )


def test_files_from_a_newer_release_are_refused_and_kept(clinic):
    record = weaklink.fit_label_model(clinic).folder / "fit.json"
    record.write_text(record.read_text().replace('"version": 1', '"version": 99', 1))
    with pytest.raises(InputError, match="newer weaklink"):
        weaklink.annotate([Document("d", "fever")], project=clinic)


def test_a_pickle_in_place_of_a_stored_array_is_refused_and_not_run(make_clinic, tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    clinic = make_clinic(["Aortic stenosis (AS)."] * 2, "[exact_match, abbreviations, short_forms]")
    for path in weaklink.fit_label_model(clinic).folder.rglob("*.npy"):
        np.save(path, np.array([Planted()]))
    with pytest.raises(InputError, match="damaged"):
        list(weaklink.annotate([Document("d", "Known AS.")], project=clinic))
    assert not (tmp_path / "ran").exists()


def test_the_whole_job_uses_no_network(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise AssertionError("the network was used")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    scores = weaklink.run(weaklink.demo_project(tmp_path / "demo")).scores
    assert scores["label-model"].strict.f1 > scores["union"].strict.f1


@pytest.mark.parametrize("name", ["label-model/fit.json", "corpus/index.parquet"])
def test_a_fit_does_not_replace_a_newer_releases_files(clinic, monkeypatch, name):
    weaklink.Project(clinic).vocabulary  # noqa: B018  (other tests share its index)
    with monkeypatch.context() as patch:
        patch.setattr(store, "FORMAT_VERSION", 99)
        newer = shutil.copytree(weaklink.fit_label_model(clinic).project.output, clinic.root / "99")
    shutil.rmtree(output := clinic.root / "output")
    weaklink.fit_label_model(clinic)
    shutil.copy(newer / name, output / name)
    with pytest.raises(InputError, match="newer weaklink"):
        weaklink.fit_label_model(clinic)
    assert (output / name).read_bytes() == (newer / name).read_bytes()


def test_labels_are_not_exported_over_notes_that_have_moved_shard(clinic):
    weaklink.fit_label_model(clinic)
    count = weaklink.export(labels := clinic.root / "labels.jsonl", clinic)
    for text in ("Edited.", clinic.NOTES[0]):
        clinic.write("notes/note-0.txt", text)
        weaklink.apply(clinic)
    with pytest.raises(NotFittedError, match="fit-label-model"):
        weaklink.export(labels, clinic)
    weaklink.fit_label_model(clinic)
    assert weaklink.export(labels, clinic) == count
