import fsspec
import psutil
import pytest

import weaklink


def test_the_output_is_the_same_for_any_number_of_workers(ward):
    outputs = []
    for workers in (1, 3):
        project = weaklink.Project(ward, overrides={"output": f"output-{workers}"})
        labels = weaklink.fit_label_model(project, workers=workers).labels()
        weaklink.predict("notes", "label-model", "found.jsonl", project, workers=workers)
        outputs.append((labels.to_csv(), (ward.root / "found.jsonl").read_bytes()))
    assert len(project.corpus.shards) == 4
    assert {"SOB", "AS", "CHF", "fever"} <= set(labels["text"])
    assert outputs[0] == outputs[1]


def test_local_workers_open_no_port(ward):
    before = set(psutil.Process().children(recursive=True))
    found = weaklink.annotate("notes", "lf:shorthand", ward, workers=2)
    next(found)
    started = set(psutil.Process().children(recursive=True)) - before
    assert len(started) >= 2
    assert not [port for process in started for port in process.net_connections()]
    assert not [port for port in psutil.Process().net_connections() if port.status == "LISTEN"]
    found.close()


def test_a_worker_that_dies_is_a_clear_error(ward):
    ward.edit("lfs/shorthand.py", "def shorthand(doc):", "def shorthand(doc):\n    os._exit(9)")
    with pytest.raises(weaklink.WorkerError, match="memory"):
        weaklink.predict("notes", "lf:shorthand", "found.jsonl", ward, workers=2)
    assert not (ward.root / "found.jsonl").exists()


def test_notes_and_predictions_can_be_urls(clinic, tmp_path):
    memory = fsspec.filesystem("memory")
    memory.put(str(clinic.root / "notes"), "/bucket/notes", recursive=True)
    weaklink.predict(clinic.root / "notes", "union", tmp_path / "local.jsonl", clinic)
    clinic.command("predict", "memory://bucket/notes", "--model", "union", "-o", "memory://o.jsonl")
    assert memory.cat("/o.jsonl") == (tmp_path / "local.jsonl").read_bytes() != b""


@pytest.mark.parametrize(
    ("notes", "output", "message"),
    [
        ("memory://absent", "memory://out.jsonl", "no such file"),
        ("nonesuch://user:secret@bucket/notes", "memory://out.jsonl", "^nonesuch://bucket/notes: "),
        ("memory://notes.jsonl", "memory://notes.jsonl", "write over"),
        ("{root}/notes", "file://{root}/notes/out.jsonl", "write over"),
    ],
)
def test_a_bad_url_is_a_clear_error(clinic, notes, output, message):
    notes, output = (url.format(root=clinic.root) for url in (notes, output))
    with pytest.raises(weaklink.InputError, match=message):
        weaklink.predict(notes, "union", output, clinic)
