"""`review` and `suggest`."""

import random

import openpyxl
import pytest

import weaklink
from weaklink.project.answers import read_answers

NOTES = ["Has a cold."] * 5 + ["=1+1 has a fever."] * 3 + ["Chest pain.", "In pain."]


@pytest.fixture
def clinic(make_clinic):
    return make_clinic(NOTES, "[exact_match, regex: {precision: 0.5, patterns: {pain: C03}}]")


def answers(clinic):
    return read_answers(weaklink.Project(clinic))


def test_questions_follow_the_labels_at_stake_and_are_asked_once(clinic):
    asked = weaklink.questions(clinic)
    assert asked["wording"][:2].tolist() == ["cold", "fever"]
    assert asked.query("wording == 'pain'")["examples"].tolist() == [["In [pain]."]]
    weaklink.answer({("Cold", "C05"): True}, clinic)
    assert weaklink.questions(clinic, 1)["wording"].tolist() == ["fever"]


def test_key_presses_are_saved_and_can_be_taken_back(clinic):
    printed = clinic.command("review", keys="y?bnY\nsq")
    assert "Does cold mean common cold (C05)?" in printed
    assert answers(clinic) == {("cold", "C05"): False, ("fever", "C02"): True}


def test_a_correction_is_proposed_from_then_on_and_can_be_replaced(clinic):
    printed = clinic.command("review", keys="ozzzz\nocold sensatoin\n1q")
    assert "Nothing is like it" in printed
    assert {label for label in clinic.labels() if label[0] == "cold"} == {("cold", "C06")}
    path = clinic.write("review.csv", "answer,instead,wording,cui\n,Dyspnea,cold,C05\n")
    weaklink.import_answers(path, clinic)
    assert answers(clinic) == {("cold", "C05"): False, ("cold", "C01"): True}
    weaklink.fit_label_model(clinic)
    ((_, found),) = weaklink.annotate([weaklink.Document("new", "So cold.")], project=clinic)
    assert [mention.cui for mention in found] == ["C01"]
    clinic.edit("review.csv", "Dyspnea", "no such concept")
    with pytest.raises(weaklink.InputError, match="line 2: `instead`"):
        weaklink.import_answers(path, clinic)


def test_an_answer_is_saved_before_the_next_question(clinic, monkeypatch):
    keys = iter("n")
    monkeypatch.setattr("weaklink.cli.improve._key", lambda: next(keys))
    with pytest.raises(StopIteration):
        clinic.command("review")
    assert answers(clinic) == {("cold", "C05"): False}


def test_answers_change_labels_and_accuracies_survive_refits_and_are_declared(clinic):
    def accuracy():
        return weaklink.report(clinic).accuracies.query("cui == 'C05'")["accuracy"].item()

    before = accuracy()
    weaklink.answer({("cold", "C05"): False}, clinic)
    assert accuracy() < 0.1 < 0.5 < before
    clinic.configure("[exact_match]")
    assert ("cold", "C05") not in clinic.labels()
    assert weaklink.explain("A COLD-like cold.", clinic)[-1].steps[-1].source == "review"
    found = weaklink.report(clinic)
    for output in (clinic.command("report"), found.without_text().to_html(), str(found.to_dict())):
        assert "Not label-free" in output


def test_a_workbook_goes_out_and_comes_back(clinic):
    clinic.command("review", "--export", "review.xlsx")
    path = clinic.root / "review.xlsx"
    assert path.stat().st_mode & 0o077 == 0
    workbook = openpyxl.load_workbook(path)
    sheet = workbook.active
    assert (sheet["G3"].value, sheet["G3"].data_type) == ("=1+1 has a [fever].", "s")
    sheet["A2"], sheet["A3"] = "No ", True
    workbook.save(path)
    with pytest.raises(weaklink.InputError, match="may hold answers"):
        weaklink.write_questions(path, clinic)
    assert "Answers saved: 2" in clinic.command("review", "--import", "review.xlsx")
    assert answers(clinic) == {("cold", "C05"): False, ("fever", "C02"): True}


@pytest.mark.parametrize("row", ["maybe,fever,C02", "y,fever,2", "y,,C02", "n,Cold,C05"])
def test_a_bad_row_is_named_and_stores_nothing(clinic, row):
    path = clinic.write("review.csv", f"Answer,Wording,CUI\ny,cold,C05\n{row}\n")
    with pytest.raises(weaklink.InputError, match="line 3"):
        weaklink.import_answers(path, clinic)
    assert answers(clinic) == {}


def test_suggest_finds_a_planted_mention_and_a_planted_alias(make_clinic):
    draw = random.Random(0)

    def word():
        return "".join(draw.choice("bdfgklmnprstvz") + draw.choice("aeiou") for _ in range(3))

    diseases, things = ([word() + ending for _ in range(30)] for ending in ("itis", "ment"))
    notes = [
        f"Was diagnosed with {draw.choice([*diseases, 'zorbitis', 'zorbitis'])} in May. "
        f"Takes aspirin. Works on {draw.choice(things)} near the {draw.choice(things)}."
        + " Lifts lead."
        * (n % 20 == 0)
        for n in range(200)
    ]
    clinic = make_clinic(notes)
    rows = "".join(f"D{n},{name},T047\n" for n, name in enumerate(diseases))
    aliases = "E1,plumbism,T047\nE1,lead,T047\nE2,lead,T121\nE3,zorbitises,T047\n"
    clinic.write("vocabulary.csv", clinic.VOCABULARY + rows + aliases)
    clinic.command("suggest", "--limit", "1", "--terms", "terms.csv", "--vetoes", "vetoes.csv")
    assert "diagnosed" not in (clinic.root / "terms.csv").read_text(encoding="utf-8")
    before = set(clinic.labels())
    clinic.configure("[exact_match, term_list: {path: terms.csv}, veto_list: {path: vetoes.csv}]")
    assert set(clinic.labels()) - before == {("zorbitis", "E3")}
    assert before - set(clinic.labels()) == {("lead", "E1")}
    with pytest.raises(weaklink.InputError, match="exists"):
        weaklink.suggest(clinic, terms=clinic.root / "terms.csv")


@pytest.mark.parametrize("notes", [["Nothing."], ["A fever, a fever and more words, more words."]])
def test_a_corpus_too_small_to_learn_from_gives_no_guesses(make_clinic, notes):
    clinic = make_clinic(notes)
    assert weaklink.suggest(clinic).terms.empty
    assert len(weaklink.questions(clinic)) == ("fever" in notes[0])


def test_answers_follow_a_cui_that_is_merged(make_clinic):
    clinic = make_clinic(["A cold and CHF."])
    weaklink.answer({("cold", "C05"): False}, clinic, corrections={"CHF": "C07"})
    clinic.write("vocabulary.csv", "cui,name,alt_id\nN05,cold,C05\nN07,heart failure,C07\n")
    assert clinic.labels() == [("CHF", "N07")]


def test_an_answer_on_an_unknown_cui_is_refused(clinic):
    with pytest.raises(weaklink.ConfigError, match="lacks C5"):
        weaklink.answer({("cold", "C5"): False}, clinic)


def test_answers_edited_by_hand_are_checked(clinic):
    weaklink.answer({("cold", "C05"): True}, clinic)
    clinic.edit("answers.json", "true", '"no"')
    assert answers(clinic) == {("cold", "C05"): False}
    clinic.edit("answers.json", '"right"', '"rigth"')
    with pytest.raises(weaklink.InputError, match=r"answers\.json: the file is damaged"):
        answers(clinic)
