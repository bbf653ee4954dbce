"""`lf new`, `lf list`, `lf try` and `explain`."""

import json
import subprocess
import sys

import pytest

import weaklink

MINE = """
from weaklink import labeling_function

@labeling_function
def mine(doc):
    '''Finds shorthand.'''
    for wording, cui in {"SOB": "C01", "fever": "C02", "cold": "C06"}.items():
        yield from (span.vote(cui) for span in doc.find(wording))
"""


def test_new_lfs_are_picked_up_and_their_tests_pass(clinic):
    assert "lfs" in clinic.command("lf", "new", "finder")
    clinic.command("lf", "new", "checker", "--judge")
    assert clinic.votes("checker") == [("pain", "C03")]
    assert "finder" in weaklink.apply(clinic).runs
    printed = subprocess.check_output([sys.executable, "-m", "pytest", "-q"], cwd=clinic, text=True)
    assert "4 passed" in printed


@pytest.mark.parametrize("name", ["mine", "Regex", "json", "two words", "../up", "class", "helper"])
def test_a_new_lf_replaces_and_shadows_nothing(clinic, name):
    files = [clinic.write("lfs/other.py", MINE), clinic.write("lfs/helper.py", "X = 1")]
    with pytest.raises(weaklink.WeaklinkError):
        weaklink.new_lf(name, clinic)
    assert set((clinic.root / "lfs").glob("*.py")) == set(files)
    assert files[1].read_text() == "X = 1"


def test_list_shows_what_is_used_and_what_else_there_is(clinic):
    clinic.write("lfs/mine.py", MINE)
    clinic.configure("[exact_match: {enabled: false}, ours: {use: veto_list, terms: [x]}]")
    listed = {lf.name: lf for lf in weaklink.list_lfs(clinic)}
    assert [name for name, lf in listed.items() if lf.used] == ["ours", "mine"]
    assert listed["mine"].source.endswith("mine.py, line 3")
    assert (listed["ours"].kind, listed["context"].kind) == ("judge", "fitted judge")
    assert "broken" not in {lf.kind for lf in listed.values()}
    assert "Finds shorthand." in clinic.command("lf", "list")


def test_try_shows_context_what_is_unique_conflicts_and_precision(clinic):
    clinic.write("lfs/mine.py", MINE)
    clinic.write("gold.jsonl", json.dumps({"doc_id": "note-0", "spans": [[8, 11]], "cui": "C01"}))
    trial = weaklink.try_lf("mine", clinic, gold=clinic.root / "gold.jsonl")
    table = trial.wordings().set_index("wording")[["count", "unique", "contradicted_by"]]
    assert table.T.to_dict("list") == {
        "SOB": [2, 2, []],
        "fever": [2, 0, []],
        "cold": [1, 1, ["exact_match"]],
    }
    assert trial.others.T.to_dict("list") == {"exact_match": [2, 1]}
    assert trial.gold == {"documents": 1, "precision": 0.5, "recall": 1}
    assert "Reports [SOB] and fever." in clinic.command("lf", "try", "mine")
    assert not weaklink.Project(clinic).label_model_folder.exists()


def test_try_takes_a_judge_an_unlisted_lf_and_one_that_never_fires(clinic):
    @weaklink.judge
    def no_colds(candidate):
        return False if candidate.text == "cold" else None

    votes = weaklink.try_lf(no_colds, clinic).votes
    assert votes[["vote", "contradicted_by"]].to_numpy().tolist() == [["against", ["exact_match"]]]
    assert "never fires" in clinic.command("lf", "try", "abbreviations")
    assert "never fires" in clinic.command("lf", "try", "context")
    with pytest.raises(weaklink.ConfigError, match="Did you mean `exact_match`"):
        weaklink.try_lf("exact_mach", clinic)


def test_try_runs_only_on_its_sample_and_keeps_the_other_votes(make_clinic):
    clinic = make_clinic([f"{n}: SOB. " + "Well. " * 170_000 for n in range(2)])
    weaklink.apply(clinic)
    clinic.write("lfs/mine.py", MINE)
    assert weaklink.try_lf("mine", clinic, characters=1000).documents == 1
    runs = weaklink.apply(clinic).runs
    assert [run.documents_run for run in runs.values()] == [0, 1]


def test_explain_steps_from_the_votes_to_the_stored_probability(clinic):
    clinic.write("lfs/mine.py", MINE)
    clinic.configure("[exact_match, veto_list: {terms: [pain clinic]}]")
    labels = weaklink.fit_label_model(clinic).labels()
    verdicts = [v for n in range(3) for v in weaklink.explain(project=clinic, doc_id=f"note-{n}")]
    assert [v.probability for v in verdicts] == labels["probability"].tolist()
    for verdict in verdicts:
        assert verdict.steps[-1].probability == pytest.approx(verdict.probability, abs=1e-3)
        has_rival = verdict.text == "cold"
        assert (verdict.steps[-1].source == "rivals") == has_rival  # so the other steps add up
        named = {lf for step in verdict.steps for lf in step.source.split(", ")}
        assert named >= verdict.votes.keys()

    (vetoed,) = weaklink.explain("Referred to the pain clinic.", clinic)
    assert vetoed.votes == {"exact_match": 1, "veto_list": -1}
    assert [step.source for step in vetoed.steps if step.probability < 0.4] == ["veto_list"]
    assert "veto_list: vetoes it" in clinic.command("explain", "In the pain clinic.")
    assert json.loads(clinic.command("explain", "--json", "SOB"))[0]["cui"] == "C01"
    with pytest.raises(weaklink.ConfigError, match="no document 'note-9'"):
        weaklink.explain(project=clinic, doc_id="note-9")
