import pytest

import weaklink
from weaklink.files.tables import write_sheet

TERMS = "[exact_match, mine: {use: term_list, path: terms.csv}]"
FOUND = [("AS", "C08"), ("SOB", "C01"), ("SOB", "C01"), ("pain clinic", "C03")]


@pytest.mark.parametrize(
    "saved",
    [
        "term,cui\nSOB,C01\nAS,C08\npain clinic,C03\n",
        "\ufeffOurs\r\n\r\nCUI;Term;Who\r\nC01; sob ;x\r\n;;\r\nC08;AS;\r\nC03;Pain-Clinic;\r\n",
        "TERM\tCONCEPT\nSOB\tDYSPNEA\nAS\tAortic stenosis\nPAIN CLINIC\tUMLS:C03\nCLINIC\tC02\n",
    ],
)
def test_a_term_list_as_people_save_it(clinic, saved):
    clinic.configure(TERMS)
    clinic.write("terms.csv", saved)
    assert clinic.votes("mine") == FOUND


def test_a_workbook_and_terms_in_the_config(clinic):
    write_sheet(clinic.root / "terms.xlsx", ["Term", "CUI"], [["SOB", "C01"], ["AS", "C08"]])
    clinic.configure("[mine: {use: term_list, path: terms.xlsx, terms: {pain clinic: C03}}]")
    assert clinic.votes("mine") == FOUND


def test_a_term_without_a_cui_is_linked(clinic):
    clinic.configure("[term_list: {terms: [fever, CHF]}]")
    assert clinic.votes("term_list") == [("CHF", "CUI-less"), ("fever", "C02"), ("fever", "C02")]


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        ("term,cui\nSOB,C01\nAS,C88\n", "terms.csv, line 3: 'C88' is neither"),
        ("term,cui\n,C01\n", "terms.csv, line 2: there is a CUI without a term"),
        ("SOB,C01\n", "there is no term column"),
    ],
)
def test_a_bad_row_is_named(clinic, saved, said):
    clinic.configure(TERMS)
    clinic.write("terms.csv", saved)
    with pytest.raises(weaklink.InputError, match=said):
        weaklink.apply(clinic)


def test_editing_a_list_reruns_only_its_lf(clinic):
    clinic.configure(TERMS)
    clinic.write("terms.csv", "term,cui\nSOB,C01\n")
    weaklink.apply(clinic)
    clinic.edit("terms.csv", "SOB", "CHF")
    assert weaklink.apply(clinic).ran == ["mine"]


def test_a_veto_list_rejects_what_lies_within_its_terms(clinic):
    before = clinic.labels()
    clinic.configure("[exact_match, mine: {use: veto_list, path: vetoes.csv}]")
    clinic.write("vetoes.csv", "term,cui\npain clinic,\nchest,\ncold,C05\nfever,C01\n")
    assert clinic.votes("mine") == [("cold", "C05"), ("pain", "C03")]
    assert sorted({*before} - {*clinic.labels()}) == [("cold", "C05"), ("pain", "C03")]


def test_a_list_wins_against_the_default_lfs(make_clinic, tmp_path):
    notes = [f"Day {n}: has a cold and a severe disease. Reports fever." for n in range(40)]
    folder = make_clinic(notes)
    folder.write("vocabulary.csv", folder.VOCABULARY + "C10,disease,T047\n")
    project = weaklink.init(tmp_path, folder.root / "notes", folder.root / "vocabulary.csv")

    def accepted(overrides):
        fit = weaklink.fit_label_model(weaklink.Project(project.path, overrides=overrides))
        return set(fit.labels().query("accepted")["cui"])

    assert accepted({}).isdisjoint({"C06", "C10"})
    lists = {
        "labeling_functions.term_list.terms": {"cold": "C06", "disease": "C10"},
        "labeling_functions.veto_list.terms": ["fever"],
    }
    assert accepted(lists) == {"C06", "C10"}


def test_regexes_in_the_config(clinic):
    patterns = r"{'\bsob\b': C01, 'known (?P<mention>\w+)': aortic stenosis}"
    clinic.configure(f"[mine: {{use: regex, ignore_case: true, patterns: {patterns}}}]")
    assert clinic.votes("mine") == FOUND[:3]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (r'regex: {patterns: {"\bSOB": C01}}', "single ones"),
        ("regex: {patterns: {'(SOB': C01}}", "not a regular expression"),
        ("regex: {patterns: {SOB: C99}}", "'C99' is neither"),
        ("term_list", "needs `path`"),
        ("veto_list: {path: absent.csv}", "does not exist"),
    ],
)
def test_a_bad_setting_is_explained(clinic, entry, said):
    clinic.configure(f"[{entry}]")
    with pytest.raises(weaklink.ConfigError, match=said):
        weaklink.apply(clinic)
