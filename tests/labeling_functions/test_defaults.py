"""The default LFs, one at a time and together, on a small vocabulary."""

import pytest

import weaklink
from weaklink import Document

NAMES = {
    "ALL": ("T191", "acute lymphoblastic leukemia|ALL"),
    "AS": ("T047", "aortic stenosis|AS"),
    "MS": ("T047", "multiple sclerosis|MS"),
    "mitral": ("T047", "mitral stenosis|MS"),
    "COPD": ("T047", "chronic obstructive pulmonary disease|COPD"),
    "breast": ("T191", "breast cancer|Neoplasms, Breast"),
    "ovary": ("T191", "ovarian cancer"),
    "cancer": ("T191", "cancer"),
    "HTN": ("T047", "hypertension"),
    "anemia": ("T047", "anemia"),
    "kidney": ("T047", "Kidney Diseases|nephropathy|renal disease"),
    "gall": ("T047", "gallbladder stones"),
    "TSD": ("T047", "Tay-Sachs disease"),
    "overdose": ("T037", "drug overdose"),
    "opiate": ("T037", "opiate overdose"),
    "HF": ("T047", "heart failure"),
    "DVT": ("T047", "deep vein thrombosis"),
    "pneumonia": ("T047", "pneumonia"),
    "disease": ("T047", "disease"),
    "skin cancer": ("T191", "skin neoplasms|skin"),
    "skin": ("T023", "Skin"),
    "dyskinesia": ("T047", "dyskinesia"),
    "LID": ("T047", "drug-induced dyskinesia"),
    "levodopa": ("T121", "levodopa"),
    "valproic": ("T121", "valproic acid"),
    "morphine": ("T121", "morphine"),
    "allergy": ("T047", "allergies"),
}
CORPUS = ["Has deep vein thrombosis.", "No deep vein thrombosis.", "Pneumonia and anemia."]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("defaults")
    rows = [f'{cui},"{n}",{tui}' for cui, (tui, names) in NAMES.items() for n in names.split("|")]
    (root / "names.csv").write_text("\n".join(["cui,name,tui", *rows]))
    (root / "notes").mkdir()
    for number, text in enumerate(CORPUS):
        (root / "notes" / f"{number}.txt").write_text(text)
    project = weaklink.init(root, root / "notes", root / "names.csv")
    weaklink.fit_label_model(project)
    return project


def found(project, text, model="label-model", **overrides):
    project = weaklink.Project(project.path, overrides=overrides)
    ((doc, mentions),) = weaklink.annotate([Document("d", text)], model, project)
    return {(weaklink.Span(doc, mention.spans).text, mention.cui) for mention in mentions}


@pytest.mark.parametrize(
    ("lf", "text", "expected"),
    [
        ("exact_match", "Has BREAST-CANCER now", {("BREAST-CANCER", "breast")}),
        ("exact_match", "As all of us told Ms Jones, 5 ms.", set()),
        ("exact_match", "ALL, AS and copd", {("ALL", "ALL"), ("AS", "AS"), ("copd", "COPD")}),
        ("exact_match", "Has MS.", {("MS", "MS"), ("MS", "mitral")}),
        ("exact_match", "Known heart\nfailure", {("heart\nfailure", "HF")}),
        ("exact_match", "Normal heart\n\nFailure to call", set()),
        ("exact_match", "😀 [**anemia**] anemia", {("anemia", "anemia")}),
        ("variants", "Had anaemias.", {("anaemias", "anemia")}),
        ("variants", "A cancer of the breast.", {("cancer of the breast", "breast")}),
        ("variants", "Is hypertensive.", {("hypertensive", "HTN")}),
        ("variants", "Has gall bladder stones.", {("gall bladder stones", "gall")}),
        ("variants", "On valproate.", {("valproate", "valproic")}),
        ("variants", "Has heart (HT) failure.", {("heart (HT) failure", "HF")}),
        ("synonyms", "Has renal damage.", {("renal damage", "kidney")}),
        ("synonyms", "Risk of nephrotoxicity.", {("nephrotoxicity", "kidney")}),
        (
            "dropped_words",
            "A Tay-Sachs carrier's overdose",
            {("Tay-Sachs", "TSD"), ("overdose", "overdose")},
        ),
        ("modifiers", "On morphine sulfate.", {("morphine sulfate", "morphine")}),
        ("simstring", "Has hypertention.", {("hypertention", "HTN")}),
        ("simstring", "Has deep vein thrombossis.", {("deep vein thrombossis", "DVT")}),
        ("abbreviations", "Heart failure (HF). HF is worse.", {("HF", "HF")}),
        ("abbreviations", "Has HF (heart failure).", {("HF", "HF")}),
        ("short_forms", "Rule out DVT and PE.", {("DVT", "DVT")}),
    ],
)
def test_what_each_lf_proposes(project, lf, text, expected):
    assert found(project, text, f"lf:{lf}") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mitral stenosis (MS). MS is mild.", {("Mitral stenosis", "mitral"), ("MS", "mitral")}),
        ("By mass spectrometry (MS). MS was clear.", set()),
        ("Has mitral stenosis. MS is mild.", {("mitral stenosis", "mitral"), ("MS", "mitral")}),
        ("The disease spared the skin.", set()),
        ("Allergies: none", set()),
        ("Levodopa-induced dyskinesia", {("Levodopa", "levodopa"), ("dyskinesia", "LID")}),
    ],
)
def test_the_label_model_settles_senses(project, text, expected):
    assert found(project, text) == expected


@pytest.mark.parametrize(
    ("form", "breast", "ovary"),
    [
        ("fragments", "breast cancer", "ovarian cancer"),
        ("covering", "breast and ovarian cancer", "ovarian cancer"),
        ("composite", "breast and ovarian cancer", "breast and ovarian cancer"),
    ],
)
def test_coordinated_mentions_are_written_as_the_config_says(project, form, breast, ovary):
    text = "Risk of breast and ovarian cancer."
    assert found(project, text, discontinuous=form) == {(breast, "breast"), (ovary, "ovary")}


def test_sources_are_a_bounded_number_of_voters(make_clinic):
    clinic = make_clinic(["Fever and chills."], "[exact_match, {sources: {largest: 2}}]")
    rows = [f"C1,fever,T184,S{n}" for n in range(9)] + ["C2,chills,T184,S0"]
    clinic.write("vocabulary.csv", "\n".join(["cui,name,tui,source", *rows]))
    votes = weaklink.read_votes(clinic).query("lf != 'exact_match'")
    assert sorted(zip(votes["lf"], votes["text"], votes["veto"], strict=True)) == [
        ("sources.S0", "Fever", False),
        ("sources.S0", "chills", True),
        ("sources.S1", "Fever", False),
        ("sources.others", "Fever", False),
    ]


@pytest.mark.parametrize(("declared", "backed"), [(True, ["Fever"] * 2), (False, [])])
def test_sources_have_a_say_on_the_lfs_that_match_names(make_clinic, declared, backed):
    clinic = make_clinic(["Fever."], "[sources]")
    clinic.write("vocabulary.csv", "cui,name,tui,source\nC1,fever,T184,A\nC1,fever,T184,B")
    code = f"""
        from weaklink import LabelingFunction

        class Mine(LabelingFunction):
            matches_names = {declared}

            def label(self, doc):
                return [span.vote("C1") for span in doc.find("Fever")]
    """
    clinic.write("lfs/mine.py", code)
    assert weaklink.read_votes(clinic).query("lf != 'mine'")["text"].tolist() == backed


def test_a_concept_with_several_types_stands_for_a_selected_one(tmp_path):
    (names := tmp_path / "names.csv").write_text(
        "cui,name,tui\nC1,cleft lip,T017\nC1,cleft lip,T047\n"
    )
    vocabulary = weaklink.Vocabulary.load(names, types="disorders")
    assert (vocabulary.semantic_type("C1"), vocabulary.semantic_group("C1")) == ("T047", "DISO")


def test_a_small_source_of_ones_own_is_not_doubted(make_clinic):
    clinic = make_clinic(["Has wobbles and shakes."], "[exact_match, sources]")
    rows = [f"C{n},name{n},T184,{source}" for n in range(50) for source in "AB"]
    lone = ["W,wobbles,T184,ours", "S,shakes,T184,A"]
    clinic.write("vocabulary.csv", "\n".join(["cui,name,tui,source", *rows, *lone]))
    assert weaklink.read_votes(clinic).query("veto")["text"].tolist() == ["shakes"]
