"""A mention has one context, whichever command writes it and whatever is listed beside it."""

import csv

import weaklink
from weaklink import labeling_function

NOTES = ["She did not have fever.", "Seen today without any fever.", "Pain without aura, fever."]


@labeling_function
def junk(doc):
    return [span.vote("C05") for span in doc.find("did not have|today without any")]


@labeling_function
def no_junk(doc):
    return [span.veto() for span in doc.find("did not have|today without any")]


@labeling_function
def long_name(doc):
    return [span.vote("C03") for span in doc.find("Pain without aura")]


def test_rejected_candidates_hide_no_trigger(make_clinic):
    clinic = make_clinic(NOTES)
    clinic.write("vocabulary.csv", "cui,name,tui\nC02,fever,T184\nC03,ache,T184\nC05,cold,T047\n")
    project = weaklink.Project(clinic, lfs=[junk, no_junk, long_name])
    labels = weaklink.fit_label_model(project).labels()
    assert list(labels.query("not accepted")["text"]) == ["did not have", "today without any"]
    assert list(labels.query("cui == 'C02'")["negated"]) == [True, True, False]

    exported, predicted = clinic.root / "exported.csv", clinic.root / "predicted.csv"
    for rejected in (False, True):
        weaklink.export(exported, project, rejected=rejected)
        weaklink.predict(
            clinic.root / "notes", "label-model", predicted, project, rejected=rejected
        )
        for path in (exported, predicted):
            rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
            assert [r["negated"] for r in rows if r["cui"] == "C02"] == ["True", "True", "False"]
