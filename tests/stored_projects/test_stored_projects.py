"""A project that an earlier release wrote opens whole, and gives the same results.

If a test here fails, users' stored files would fail too. Raise `FORMAT_VERSION`, keep reading the
old files, and add a project that the new release wrote beside the old one, which stays as it is.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import weaklink
from weaklink import Fit, Project

LABELS = {
    "a": [("fever", "C02"), ("SOB", "C01"), ("deep vein thrombosis", "C05"), ("DVT", "C05")],
    "b": [("chest pain", "C03"), ("fever", "C02")],
    "c": [
        ("deep vein thrombosis", "C05"),
        ("DVT", "C05"),
        ("DVT", "C05"),
    ],  # an answer refuses "cold"
    "d": [("chest pain", "C03"), ("fever", "C02"), ("CHF", "C06"), ("DVT", "C05")],
    "e": [("fever", "C02"), ("chest pain", "C03")],
}
VOTES = {
    "exact_match": 10,
    "abbreviations": 3,
    "short_forms": 4,
    "crf_tagger": 8,
    "extractor": 2,
    "shorthand": 1,
    "corrections": 1,
}


@pytest.fixture(params=["0.1"])
def project(request, tmp_path):
    return Project(shutil.copytree(Path(__file__).parent / request.param, tmp_path / "project"))


def worded(annotated):
    return {doc.id: [(doc.span(*m.spans[0]).text, m.cui) for m in own] for doc, own in annotated}


def test_the_notes_labels_and_accuracies_open(project):
    fit = Fit(project)
    notes = {path.stem: path.read_text() for path in (project.root / "notes").iterdir()}
    assert {doc.id: doc.text for doc in project.corpus} == notes
    assert worded(fit.labeled_documents()) == LABELS
    assert fit.accuracies().set_index(["lf", "cui"])["votes"]["exact_match", "C02"] == 4
    assert "reviewed answers" in fit.disclosures[0]


def test_the_stored_model_makes_the_stored_labels_of_the_stored_votes(project):
    fit, [(shard, doc_ids)] = Fit(project), project.corpus.shards.items()
    votes = project.vote_store.votes(VOTES, shard, doc_ids)
    assert votes.table.to_pandas()["lf"].value_counts().to_dict() == VOTES
    assert votes.skipped["extractor"] == ["c", "d", "e"]
    columns = ["doc_id", "start", "end", "cui", "probability", "accepted"]
    pd.testing.assert_frame_equal(
        fit.model.label(votes).to_pandas()[columns], fit.labels()[columns]
    )


def test_it_predicts_as_it_did_without_a_refit(project):
    found = list(weaklink.annotate(project.root / "notes", project=project))
    assert worded(found) == LABELS
    stored = Fit(project).labels().query("accepted")["probability"].tolist()
    assert [m.probability for _, own in found for m in own] == pytest.approx(stored, abs=1e-4)


def test_a_refit_keeps_the_answers_and_an_extractors_votes(project):
    fit = weaklink.fit_label_model(project)
    assert "extractor" not in fit.lfs_run
    assert worded(fit.labeled_documents()) == LABELS


def test_the_report_compares_a_new_fit_with_the_stored_one(project):
    (project.root / "lfs" / "shorthand.py").unlink()
    since = weaklink.report(project).summary["since_previous_fit"]
    assert since == {"causes": ["removed LF `shorthand`"], "gained": 0, "lost": 1}
