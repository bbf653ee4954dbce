import gc
import threading
import time
import weakref

import pytest

import weaklink
from weaklink.labeling import apply
from weaklink.time_limit import TimeIsUp, time_limit


def test_adding_a_few_notes_runs_each_lf_on_those_alone(make_clinic, monkeypatch):
    monkeypatch.setattr(apply, "SAMPLE_CHARACTERS", 4000)
    notes = [f"Day {day}: heart failure (HFx{day % 40}) and HFx{day % 7}." for day in range(256)]
    clinic = make_clinic(notes, lfs="[exact_match, short_forms, abbreviations, context]")
    weaklink.apply(clinic)
    for number in range(256, 266):
        clinic.write(f"notes/note-{number}.txt", f"Aortic stenosis (AoS) on day {number}.")
    assert {run.documents_run for run in weaklink.apply(clinic).runs.values()} == {10}

    at_once = weaklink.Project(clinic, overrides={"output": "at-once"})
    key = ["lf", "doc_id", "start", "end", "cui"]
    stepwise, whole = (weaklink.read_votes(p).sort_values(key) for p in (clinic, at_once))
    assert stepwise.to_csv(index=False) == whole.to_csv(index=False)


def test_predicting_holds_one_batch_at_a_time(clinic):
    alive = weakref.WeakSet()

    def notes():
        for number in range(8):
            alive.add(doc := weaklink.Document(str(number), "Fever." + " " * 1_000_000))
            yield doc

    for _, found in weaklink.annotate(notes(), "union", clinic):
        gc.collect()
        assert found and len(alive) <= 2


@pytest.mark.parametrize("in_thread", [False, True])
def test_building_an_index_is_not_counted_against_an_lfs_time(tmp_path, in_thread):
    steps = []

    def build(folder):
        time.sleep(0.8)
        steps.append("built")

    def work():
        with pytest.raises(TimeIsUp), time_limit() as allow:
            allow(0.5)
            weaklink.built_once(tmp_path / "index", build)
            for _ in range(1000):
                time.sleep(0.01)
        steps.append("stopped")

    if in_thread:
        (thread := threading.Thread(target=work)).start()
        thread.join()
    else:
        work()
    assert steps == ["built", "stopped"]
