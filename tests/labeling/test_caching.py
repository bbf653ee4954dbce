"""An edit reruns the LFs that it can affect, and no other."""

import os
import subprocess
import sys

import pytest

import weaklink

HEADER = "from weaklink import labeling_function\nfrom pathlib import Path\n"
HEADER += "HERE = Path(__file__).parent\n"
BYSTANDER = """
@labeling_function
def bystander(doc):
    return [span.vote("C07") for span in doc.find("CHF")]
"""


def ran(clinic):
    return sorted(weaklink.apply(clinic).ran)


def lf_using(pattern, name="mine"):
    body = f'return [span.vote("C01") for span in doc.find({pattern})]'
    return f"\n@labeling_function\ndef {name}(doc):\n    {body}\n"


def test_a_five_line_function_is_picked_up_and_then_cached(clinic):
    clinic.write("lfs/mine.py", HEADER + lf_using("'SOB'"))
    assert ran(clinic) == ["exact_match", "mine"]
    assert clinic.votes("mine") == [("SOB", "C01")] * 2
    assert ran(clinic) == []


#: Ways for an LF to come by the pattern "SOB": code above it, its expression, and other files.
WAYS = {
    "a literal": ("", "'SOB'", {}),
    "a constant": ("PATTERN = 'SOB'", "PATTERN", {}),
    "a nested constant": ("TABLE = {'a': [('SOB', 1)]}", "TABLE['a'][0][0]", {}),
    "a compiled pattern": ("import re\nPATTERN = re.compile('SOB')", "PATTERN", {}),
    "a bound method": ("get = {'a': 'SOB'}.get", "get('a')", {}),
    "a default argument": ("def pattern(p='SOB'): return p", "pattern()", {}),
    "a closure": ("def make(p): return lambda: p\npattern = make('SOB')", "pattern()", {}),
    "an enum": ("import enum\nclass P(enum.Enum):\n    A = 'SOB'", "P.A.value", {}),
    "a namespace": ("import types\nN = types.SimpleNamespace(p='SOB')", "N.p", {}),
    "an array in a dict": ("import numpy\nA = {0: numpy.array(['SOB'])}", "str(A[0][0])", {}),
    "an object": ("class C:\n    def __init__(s, p): s.p = p\nc = C('SOB')", "c.p", {}),
    "a pattern made of a set": ("S = {'SOB', 'x1', 'x2'}\nP = '|'.join(S)", "P", {}),
    "a helper's function": (
        "from helper import pattern",
        "pattern()",
        {"lfs/helper.py": "def pattern(): return 'SOB'"},
    ),
    "a helper's attribute": ("from . import _data", "_data.P", {"lfs/_data.py": "P = 'SOB'"}),
    "getattr": ("import helper", "getattr(helper, 'p'.upper())", {"helper.py": "P = 'SOB'"}),
    "a package beside lfs": (
        "from tools import words",
        "words.P",
        {"tools/words.py": "P = 'SOB'"},
    ),
    "an import in a function": (
        "def pattern():\n    from ._data import P\n    return P",
        "pattern()",
        {"lfs/_data.py": "P = 'SOB'"},
    ),
    "a file read on each call": ("", "(HERE / 'p.txt').read_text()", {"lfs/p.txt": "SOB"}),
    "a file read on import": ("P = (HERE / 'p.txt').read_text()", "P", {"lfs/p.txt": "SOB"}),
    "a DataFrame": (
        "import pandas\nT = [pandas.read_csv(HERE / 'p.csv')]",
        "T[0].term[0]",
        {"lfs/p.csv": "term\nSOB\n"},
    ),
}


@pytest.mark.parametrize(("above", "expression", "files"), WAYS.values(), ids=WAYS)
def test_an_edit_reruns_only_the_lf_that_reaches_it(clinic, above, expression, files):
    clinic.write("lfs/mine.py", HEADER + above + lf_using(expression) + BYSTANDER)
    for name, text in files.items():
        clinic.write(name, text)
    assert clinic.votes("mine") == [("SOB", "C01")] * 2
    assert ran(clinic) == []
    clinic.edit(next(iter(files), "lfs/mine.py"), "SOB", "fever")
    assert ran(clinic) == ["mine"]
    assert clinic.votes("mine") == [("fever", "C01")] * 2


def test_a_library_object_counts_as_changed_with_the_code_that_made_it(clinic):
    above = "import string\nT = {'a': string.Template('SOB')}"
    clinic.write("lfs/mine.py", HEADER + above + lf_using("T['a'].substitute()"))
    ran(clinic)
    clinic.edit("lfs/mine.py", "import string", "import string  # a comment")
    assert ran(clinic) == []
    clinic.edit("lfs/mine.py", "SOB", "fever")
    assert clinic.votes("mine") == [("fever", "C01")] * 2


LOADERS = {
    "functools.cache": "import functools\n@functools.cache\ndef load(): return read()",
    "a global": "P = None\ndef load():\n    global P\n    P = P or read()\n    return P",
    "a dict": "C = {}\ndef load():\n    if not C: C[0] = read()\n    return C[0]",
}


@pytest.mark.parametrize("loader", LOADERS.values(), ids=LOADERS)
def test_lfs_that_share_a_loader_both_depend_on_its_file(clinic, loader):
    read = """
def read():
    with (HERE / 'loads.log').open('a') as log: log.write('x')
    return (HERE / 'p.txt').read_text()
"""
    users = lf_using("load()", "first") + lf_using("load()", "second")
    clinic.write("lfs/mine.py", HEADER + read + loader + users + BYSTANDER)
    clinic.write("lfs/p.txt", "SOB")
    ran(clinic)
    assert (clinic.root / "lfs/loads.log").read_text() == "x"
    assert ran(clinic) == []
    clinic.write("lfs/p.txt", "fever")
    assert ran(clinic) == ["first", "second"]
    assert clinic.votes("second") == [("fever", "C01")] * 2


def test_a_new_file_in_a_folder_that_an_lf_lists_reruns_it(clinic):
    pattern = "'|'.join(f.read_text() for f in sorted((HERE / 'terms').glob('*.txt')))"
    clinic.write("lfs/mine.py", HEADER + lf_using(pattern))
    clinic.write("lfs/terms/a.txt", "SOB")
    ran(clinic)
    clinic.write("lfs/terms/b.txt", "CHF")
    assert ran(clinic) == ["mine"]


def test_comments_moves_and_declared_precision_rerun_nothing(clinic):
    clinic.write("lfs/mine.py", HEADER + lf_using("'SOB'") + BYSTANDER)
    ran(clinic)
    commented = lf_using("'SOB'").replace("    return", "    # why\n\n    return")
    declared = commented.replace("@labeling_function", "@labeling_function(precision=0.6)")
    (clinic.root / "lfs/mine.py").unlink()
    clinic.write("lfs/moved.py", HEADER + BYSTANDER + declared)
    assert ran(clinic) == []


def test_a_judge_reruns_only_when_the_votes_that_it_reads_change(clinic):
    judges = """
from weaklink import judge
@judge
def reads_all(candidate): return None
@judge(reads=["exact_match"])
def reads_one(candidate): return None
"""
    clinic.write("lfs/mine.py", HEADER + lf_using("'SOB'") + judges)
    ran(clinic)
    clinic.edit("lfs/mine.py", "'SOB'", "'SO[B]'")
    assert ran(clinic) == ["mine"]
    clinic.edit("lfs/mine.py", "'SO[B]'", "'CHF'")
    assert ran(clinic) == ["mine", "reads_all"]


def test_a_class_lf_follows_its_code_its_settings_and_its_file(clinic):
    code = """
        from functools import cached_property
        from pathlib import Path
        from weaklink import LabelingFunction

        class FromFile(LabelingFunction):
            path: Path
            cui: str = "C01"

            @cached_property
            def pattern(self):
                return self.path.read_text().strip()

            def label(self, doc):
                return [span.vote(self.cui) for span in doc.find(self.pattern)]
    """
    clinic.write("lfs/mine.py", code)
    clinic.write("p.txt", "CHF")
    clinic.configure("[exact_match, from_file: {path: p.txt}]")
    assert clinic.votes("from_file") == [("CHF", "C01")]
    for name, old, new, expected in [
        ("lfs/mine.py", '"C01"', '"C02"', ("CHF", "C02")),
        ("weaklink.yaml", "p.txt", "p.txt, cui: C03", ("CHF", "C03")),
        ("p.txt", "CHF", "KNOWN|Known", ("Known", "C03")),
        ("lfs/mine.py", ".strip()", ".replace('Known', 'AS')", ("AS", "C03")),
    ]:
        clinic.edit(name, old, new)
        assert ran(clinic) == ["from_file"]
        assert clinic.votes("from_file") == [expected]


def test_values_ordered_by_a_set_do_not_look_edited_in_another_process(clinic):
    above = """
import re
def load(): return {f"term{n}" for n in range(30)} | {"SOB"}
TERMS = [term for term in load()]
CUIS = {}
for term in TERMS: CUIS[term] = "C01"
P = re.compile(r"\\b(" + "|".join(TERMS) + r")\\b")
"""
    clinic.write("lfs/mine.py", HEADER + above + lf_using("CUIS and P"))
    ran(clinic)
    script = "import weaklink; print(weaklink.apply().ran)"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=clinic, env=environment, text=True
    )
    assert printed.strip() == "[]"


def test_other_bytecode_for_the_same_source_reruns_nothing(clinic):
    checked = lf_using("'SOB'").replace("    return", "    assert doc.text\n    return")
    clinic.write("lfs/mine.py", HEADER + checked)
    ran(clinic)
    command = [sys.executable, "-O", "-B", "-c", "import weaklink; print(weaklink.apply().ran)"]
    assert subprocess.check_output(command, cwd=clinic, text=True).strip() == "[]"


def test_two_workers_give_the_same_votes_and_the_same_cache(make_clinic):
    notes = [f"Visit {n}: SOB and fever. " + "Well. " * 60_000 for n in range(4)]  # two shards
    code = HEADER + lf_using("(HERE / 'p.txt').read_text()")
    clinics = [make_clinic(notes) for _ in range(2)]
    for workers, clinic in enumerate(clinics, 1):
        clinic.write("lfs/mine.py", code)
        clinic.write("lfs/p.txt", "SOB")
        weaklink.apply(clinic, workers=workers)
        assert ran(clinic) == []
    serial, parallel = map(weaklink.read_votes, clinics)
    assert len(serial) == 8
    assert serial.equals(parallel)
    clinics[1].write("lfs/p.txt", "fever")
    assert ran(clinics[1]) == ["mine"]
