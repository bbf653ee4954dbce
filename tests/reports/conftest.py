import pytest

import weaklink

LFS = """
from weaklink import judge, labeling_function

@labeling_function
def shorthand(doc):
    yield from (span.vote("C01") for span in doc.find("SOB"))
    yield from (span.vote("C02") for span in doc.find("fever"))

@labeling_function(precision=0.6)
def rival(doc):
    yield from (span.vote("C06") for span in doc.find("cold"))
    yield from (span.vote("C03") for span in doc.find("(?<=Chest )pain"))

@judge(name="<img src=x onerror=alert(1)>", precision=0.99)
def not_a_clinic(candidate):
    return False if candidate.span.words_after(1) == ["clinic"] else None

@labeling_function
def silent(doc):
    pass
"""

NOTES = (
    "Reports SOB and fever. Seen in the pain clinic.",
    "\U0001f915 </script><script>window.injected = 1</script> Chest pain with SOB. Known CHF.",
    "Has a cold and a fever. Quincy lives alone.",
)


def pubtator(doc_id, text, *mentions):
    rows = [
        f"{doc_id}\t{(at := text.index(wording))}\t{at + len(wording)}\t{wording}\tD\t{cui}"
        for wording, cui in mentions
    ]
    return "\n".join([f"{doc_id}|t|{text}", f"{doc_id}|a|None.", *rows, "", ""])


#: One error of each kind: a wrong CUI, a wrong boundary, no mention, rejected, never proposed.
GOLD = pubtator("held-1", "Feels cold, with SOB and CHF.", ("cold", "C06"), ("SOB", "C01"))
GOLD += pubtator("held-2", "Has high fever, and heart failure.", ("high fever", "C02"))


@pytest.fixture(scope="session")
def reported(make_clinic):
    """A project with a conflict of each kind, and gold outside its corpus."""
    clinic = make_clinic(NOTES, more="evaluation: {gold: gold.txt}")
    clinic.write("lfs/mine.py", LFS)
    clinic.write("gold.txt", GOLD)
    return clinic


@pytest.fixture(scope="session")
def report(reported):
    return weaklink.report(reported)
