"""A mistake in an LF points at the user's file and line, and never quotes a note."""

import pytest

import weaklink
from weaklink import LabelingError

TOP = "from weaklink import *\n"


def failure(clinic, code):
    clinic.write("lfs/mine.py", TOP + code)
    with pytest.raises(LabelingError) as raised:
        weaklink.apply(clinic)
    assert "quincy" not in str(raised.value).lower()
    return str(raised.value)


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("yield doc.span(5, 500).vote('C01')", "span 5-500"),
        ("yield doc.span(5, 5).vote('C01')", "not empty"),
        ("yield span.vote('C999')", "C999, which the vocabulary lacks"),
        ("yield span.vote(span.text)", "an id, which the vocabulary lacks"),
        ("yield span.vote(['C01'])", "list as a CUI"),
        ("yield span.vote('C01', score=7)", "score"),
        ("yield span", "Span where a vote belongs"),
        ("yield span.vote(negated='yes')", "negated"),
        ("yield span.vote({}[span.text])", "KeyError"),
        ("yield span.vote(int(span.text))", "ValueError"),
        ("raise ValueError(f'bad: {doc.text}')", "ValueError"),
        ("raise ValueError('my own words')", "my own words"),
        ("yield getattr(span, span.text)", "AttributeError"),
        ("yield span.vot('C01')", "no attribute 'vot'"),
        ("yield span.words_before()", "missing 1 required positional argument"),
        ("yield spam", "'spam' is not defined"),
        ("yield from doc.find('(' + span.text)", "regular expression"),
        ("open('/no/such/' + span.text)", "No such file"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_fault_names_the_line_the_lf_and_the_document(clinic, statement, said):
    loop = "for span in doc.find('Quincy'):"
    message = failure(clinic, f"@labeling_function\ndef mine(doc):\n  {loop}\n    {statement}\n")
    for part in ("mine.py, line 5:", "`mine`", "note-2", said):
        assert part in message


@pytest.mark.parametrize(
    ("code", "line", "said"),
    [
        ("@labeling_function\ndef mine(doc):\n  return [doc.vote('C999')]", 2, "C999"),
        ("@labeling_function\ndef mine(doc):\n  return [Vote((1, 2), 'C01')]", 2, "`mine`"),
        ("@labeling_function\ndef mine():\n  pass", 2, "takes 0 positional"),
        ("@judge\ndef mine(candidate):\n  return candidate.text", 2, "True, False or None"),
        ("class Mine(LabelingFunction):\n  def label(s, d): return [d.vote('C9')]", 2, "C9"),
        ("x = 1\ndef broken(:", 3, "SyntaxError"),
        ("import no_such_module", 2, "no_such_module"),
        ("@labeling_function(precison=0.9)\ndef mine(doc): pass", 2, "precison"),
        ("@labeling_function\ndef mine(doc):\n  import _absent", 4, "_absent"),
        ("@labeling_function\ndef exact_match(doc): pass", 2, "already installed"),
        ("@labeling_function\ndef mine(doc): pass\n" * 2, 4, "already defined at line 2"),
        (
            "class A(Judge): name: str = 'x'\nclass B(Judge): name: str = 'x'",
            3,
            "mine.py, line 2",
        ),
        ("LFS = [labeling_function(lambda d: None, name='x') for _ in 'ab']", 2, "already"),
    ],
)
def test_other_mistakes_name_the_definition(clinic, code, line, said):
    message = failure(clinic, code)
    assert f"mine.py, line {line}:" in message
    assert said in message


def test_one_name_in_two_files_names_both(clinic):
    clinic.write("lfs/another.py", TOP + "\n@labeling_function\ndef MINE(doc): pass")
    message = failure(clinic, "@labeling_function\ndef mine(doc): pass")
    assert "mine.py, line 2" in message
    assert "another.py, line 3" in message


def test_an_lf_imported_from_another_file_is_no_duplicate(clinic):
    clinic.write("lfs/first.py", TOP + "@labeling_function\ndef mine(doc): return doc.vote('C01')")
    clinic.write("lfs/second.py", "from first import mine\nALL = [mine]")
    assert list(weaklink.apply(clinic).runs) == ["exact_match", "mine"]


def test_a_fault_in_a_helper_names_the_helper(clinic):
    clinic.write("lfs/_helper.py", "def first(words):\n  return words[99]")
    code = "from _helper import first\n@labeling_function\ndef mine(doc): first(doc.words)"
    assert "_helper.py, line 2" in failure(clinic, code)


@pytest.mark.parametrize("hang", ["while True: pass", "[*doc.find(r'(.*.*.*)*\\0')]"])
def test_an_lf_that_hangs_is_stopped(clinic, hang):
    weaklink.apply(clinic)
    clinic.configure("[]", "time_limit: 0.2")
    message = failure(clinic, f"@labeling_function\ndef mine(doc):\n  {hang}")
    assert "mine.py, line 4: LF `mine` was stopped after 0.2 seconds on document note-0" in message


def test_a_failure_leaves_the_last_fit_intact(clinic):
    before = weaklink.fit_label_model(clinic).labels()
    failure(clinic, "@labeling_function\ndef mine(doc): 1 / 0")
    assert weaklink.Fit(weaklink.Project(clinic)).labels().equals(before)


def test_an_lf_that_never_fires_is_flagged(clinic, caplog):
    clinic.write("lfs/mine.py", TOP + "@labeling_function\ndef mine(doc): pass")
    assert "`mine` never fires on this corpus." in weaklink.report(clinic).findings
    assert "LF `mine` never fires" in caplog.text


def test_an_id_that_may_be_text_is_not_shown(clinic):
    clinic.write("notes/Quincy has gout.txt", "Zebra.")
    code = "@labeling_function\ndef mine(doc):\n  yield from doc.find('Zebra')\n"
    assert "may be text, so not shown" in failure(clinic, code)
