"""Gold that a project learns from or is scored on."""

import pytest

import weaklink
from weaklink import Document, InputError, Mention, Project
from weaklink.project.gold import gold_by_document

HEADER = "doc_id,start,end,cui\n"
FEVER = Mention("note-0", ((16, 21),), "C02")


def placed(clinic, gold):
    (project := Project(clinic)).sync_corpus()
    return gold_by_document(project, [gold])


def test_gold_for_another_text_is_refused_under_any_id(clinic):
    clinic.write("notes/ward/7.txt", "No fever.")
    gold = clinic.write("gold.pubtator", "7|t|A fever.\n7\t2\t7\tfever\tSign\tC02\n")
    with pytest.raises(InputError, match="ward/7 is not the note's"):
        placed(clinic, gold)


def test_line_breaks_may_be_spaces_in_the_gold(clinic):
    clinic.write("notes/7.txt", "No\nfever.\n")
    gold = clinic.write("gold.pubtator", "7|t|No fever.\n7\t3\t8\tfever\tSign\tC02\n")
    assert [mention[:3] for mention in placed(clinic, gold)["7"]] == [("7", ((3, 8),), "C02")]


@pytest.mark.parametrize("use", [placed, lambda clinic, gold: weaklink.report(clinic, gold=gold)])
def test_gold_without_text_is_checked_against_the_corpus(clinic, caplog, use):
    use(clinic, clinic.write("gold.csv", HEADER + "note-0,17,22,C02"))
    assert "gold.csv: the offsets of 1 of 1 mention do not fit" in caplog.text
    with pytest.raises(InputError, match="ends past"):
        use(clinic, clinic.write("gold.csv", HEADER + "note-0,116,121,C02"))


def test_gold_outside_the_corpus_is_pointed_out(clinic, caplog):
    gold = clinic.write("gold.csv", HEADER + "note-0,16,21,C02\nelsewhere,0,5,C02")
    assert placed(clinic, gold) == {"note-0": [FEVER]}
    assert "lacks 1 of its 2 documents" in caplog.text


def test_scoring_on_notes_that_trained_a_tagger_is_pointed_out(clinic):
    clinic.write("i2b2/note-0.txt", clinic.NOTES[0])
    clinic.write("i2b2/note-0.con", 'c="sob" 1:1 1:1||t="problem"')
    clinic.configure("[exact_match, crf_tagger: {gold: i2b2}]")
    gold = clinic.write("gold.csv", HEADER + "note-0,16,21,C02")
    (warning,) = weaklink.evaluate(gold, [FEVER], clinic).warnings
    assert "1 of these documents also trained" in warning


def test_an_end_models_gold_is_not_overwritten(clinic):
    gold = clinic.write("gold.jsonl", '{"doc_id": "note-0", "cui": "C02"}')
    clinic.configure(more="end_models: {logreg: {gold: [gold.jsonl]}}")
    with pytest.raises(InputError, match="input"):
        weaklink.predict(clinic.root / "notes", "lf:exact_match", gold, clinic)


def test_lists_of_ids_are_read_as_people_write_them(clinic):
    gold = clinic.write("gold.csv", HEADER + "note-0,16,21,D9\nnote-0,8,11,C01")
    synonyms = clinic.write("same.csv", "cui,same_as\nMESH:D9 ,C02\nC02,\n")
    cuis = str(clinic.write("cuis.txt", "C02"))
    assert weaklink.evaluate(gold, [FEVER], cuis=cuis, synonyms=synonyms).strict == (1, 0, 0)


def test_only_human_input_is_disclosed_with_predictions(clinic, caplog):
    assert weaklink.fit_label_model(clinic).disclosures == []
    weaklink.answer({("fever", "C02"): True, ("cold", "C05"): True}, clinic)
    fit = weaklink.fit_label_model(clinic)
    (disclosure,) = fit.disclosures
    assert "2 reviewed answers" in disclosure
    assert {disclosure} < set(fit.notes)
    weaklink.annotate([Document("d", "fever")], project=clinic)
    assert disclosure in caplog.text


def test_a_model_whose_gold_was_edited_is_stale_but_needs_no_gold_to_predict(clinic):
    gold = clinic.write("gold.csv", HEADER + "note-0,16,21,C02")
    clinic.configure(more="label_model: {gold: gold.csv}")
    weaklink.fit_label_model(clinic)
    clinic.edit("gold.csv", "C02", "C03")
    with pytest.raises(weaklink.NotFittedError, match=r"label_model\.gold"):
        weaklink.annotate([Document("d", "fever")], project=clinic)
    (cause,) = weaklink.report(clinic).summary["since_previous_fit"]["causes"]
    assert cause == "changed the files of `label_model.gold`"
    gold.unlink()
    assert len(list(weaklink.annotate([Document("d", "fever")], project=clinic))) == 1


def test_a_run_scores_on_gold_whose_text_is_in_the_corpus(clinic):
    clinic.write("gold.csv", HEADER + "note-0,16,21,C02")
    clinic.configure(more="evaluation: {gold: gold.csv}")
    scores = weaklink.run(clinic).scores["label-model"]
    assert (scores.documents, scores.strict) == (1, (1, 1, 0))  # "pain clinic" is the false one


def test_a_later_file_without_text_does_not_hide_an_earlier_ones(clinic):
    first = clinic.write("a.pubtator", "note-0|t|Another note with fever.\n")
    second = clinic.write("b.csv", HEADER + "note-0,16,21,C02")
    (project := Project(clinic)).sync_corpus()
    with pytest.raises(InputError, match="is not the note's"):
        gold_by_document(project, [first, second])


def test_an_end_models_gold_counts_as_seen_once_it_is_trained(clinic):
    gold = clinic.write("gold.csv", HEADER + "note-0,16,21,C02")
    clinic.configure(more="end_models: {logreg: {gold: [gold.csv], epochs: 1}}")
    assert weaklink.evaluate(gold, [FEVER], clinic).warnings == []
    weaklink.train("logreg", clinic)
    (warning,) = weaklink.evaluate(gold, [FEVER], clinic).warnings
    assert "also trained" in warning


def test_predictions_of_groups_that_the_gold_leaves_out_are_pointed_out(clinic):
    rows = "note-2,17,22,C02,Disease\nnote-2,30,37,C09,Chemical"
    gold = clinic.write("gold.csv", f"doc_id,start,end,cui,type\n{rows}")
    found = [
        Mention("note-2", ((17, 22),), "C02", 1, "T184"),
        Mention("note-2", ((30, 37),), "C09", 1, "T121"),
    ]
    assert weaklink.evaluate(gold, found, clinic).warnings == []
    (warning,) = weaklink.evaluate(gold, found, clinic, gold_types=["Disease"]).warnings
    assert "1 of 2 predictions (CHEM)" in warning
    assert "`--within DISO`" in warning
    scores = weaklink.evaluate(gold, found, clinic, gold_types=["Disease"], within=["DISO"])
    assert (scores.strict, scores.warnings) == ((1, 0, 0), [])


@pytest.mark.parametrize("given", ["gold", "predictions", "cuis", "synonyms"])
def test_a_file_that_has_no_encoding_setting_is_not_sent_to_one(clinic, given):
    good = clinic.write("gold.csv", HEADER + "note-0,16,21,C02")
    (bad := clinic.root / "bad.csv").write_bytes(good.read_text().encode("utf-16"))
    with pytest.raises(InputError, match=r"bad\.csv: this is not UTF-8 text. Save it as UTF-8.$"):
        weaklink.evaluate(**{"gold": good, "predictions": good, given: bad})


def test_ids_that_may_be_text_are_not_quoted(clinic):
    gold = clinic.write("gold.csv", HEADER + "Smith has HIV,16,21,C02")
    with pytest.raises(InputError, match=r"not shown.* note-0") as caught:
        weaklink.evaluate(gold, [FEVER])
    assert "Smith" not in str(caught.value)
