"""With default settings, a user's LFs have the effect that they were written for."""

import logging

import pytest

import weaklink
from weaklink import ConfigError, InputError, judge, labeling_function


@labeling_function
def no_pneumonia(doc):
    return [span.veto() for span in doc.find("pneumonia", ignore_case=True)]


@judge
def no_fever(candidate):
    return False if candidate.text.lower() == "fever" else None


@labeling_function
def hypertension_shorthand(doc):
    return [span.vote("C0020538") for span in doc.find(r"\bHTN\b")]


def test_vetoes_remove_labels_and_proposals_add_them(tmp_path):
    project = weaklink.demo_project(tmp_path / "demo")

    def counts(*lfs):
        labels = weaklink.fit_label_model(weaklink.Project(project.path, lfs=lfs)).labels()
        wordings = labels.query("accepted")["text"].str.lower()
        return [int((wordings == wording).sum()) for wording in ("pneumonia", "fever", "htn")]

    written = sum(
        len(hypertension_shorthand(doc))
        for doc in weaklink.read_corpus(project.config.corpus.paths)
    )
    pneumonia, fever, htn = counts()
    assert pneumonia and fever and htn < written
    assert counts(no_pneumonia, no_fever, hypertension_shorthand) == [0, 0, written]


def test_a_veto_that_counts_for_nothing_is_pointed_out(make_clinic):
    clinic = make_clinic([f"Fever on day {day}." for day in range(60)])
    fit = weaklink.fit_label_model(weaklink.Project(clinic, lfs=[no_fever]))
    assert any("vetoes of `no_fever` count for little" in note for note in fit.notes)


def test_predicting_with_vetoes_alone_says_why_there_is_nothing(clinic, caplog):
    project, out = weaklink.Project(clinic, lfs=[no_fever]), clinic.root / "out.jsonl"
    assert weaklink.predict(clinic.root / "notes", "lf:no_fever", out, project) == 0
    assert "Its vetoes, if it cast any, are not predictions" in caplog.text


def test_a_forgotten_decorator_is_pointed_out(clinic, caplog):
    clinic.write("lfs/own.py", "def forgot(doc):\n    yield doc.vote('C01')\n")
    with caplog.at_level(logging.WARNING):
        weaklink.apply(clinic)
    assert "own.py, line 1: `forgot` is not used" in caplog.text


@pytest.mark.parametrize(
    "notes", ["Quincy has a cough.", "Quincy has a cough. " * 50, ["Quincy has one."]]
)
def test_text_given_as_a_path_is_not_repeated(clinic, notes):
    with pytest.raises(ConfigError, match="Document") as error:
        weaklink.predict(notes, "lf:exact_match", clinic.root / "found.jsonl", clinic)
    assert "Quincy" not in str(error.value)


def test_only_our_own_sheets_are_replaced(clinic):
    weaklink.fit_label_model(clinic)
    assert weaklink.export(ours := clinic.root / "labels.csv", clinic) == weaklink.export(
        ours, clinic
    )
    with pytest.raises(InputError, match="holds something else"):
        weaklink.export(clinic.write("review.csv", "wording,cui,answer\ncold,C05,yes\n"), clinic)


def test_a_project_cannot_start_inside_its_notes(clinic):
    with pytest.raises(InputError, match="inside its input"):
        weaklink.init(
            clinic.root / "notes" / "new", clinic.root / "notes", clinic.root / "vocabulary.csv"
        )


def test_rejected_candidates_are_not_written_without_probabilities(clinic):
    weaklink.fit_label_model(clinic)
    with pytest.raises(ConfigError, match="need their probabilities"):
        weaklink.export(clinic.root / "labels.pubtator", clinic, rejected=True)
