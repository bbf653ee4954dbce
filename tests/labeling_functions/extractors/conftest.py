import random

import pytest

from weaklink import Document, Vocabulary, WeaklinkError

CONCEPTS = """cui,name,type
C0008031,chest pain,T184
C0015967,fever,T184
C0011849,diabetes mellitus,T047
C0011849,diabetes,T047
C0020538,hypertension,T047
C0004057,aspirin,T121
HP:0001250,seizure,T184
local-x,gout,T047
C0026896,MG,T047
C0025281,Ménière disease,T047
"""


@pytest.fixture(scope="session")
def samples(data):
    return data.parent / "samples"


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    file = tmp_path_factory.mktemp("vocabulary") / "concepts.csv"
    file.write_text(CONCEPTS, encoding="utf-8")
    return Vocabulary.load(file)


@pytest.fixture
def note():
    """An invented note, with all that shifts offsets. `synthetic.txt.xmi` is cTAKES's on it."""
    return Document(
        "synthetic",
        "\ufeffFeels well 😀 today.\r\nNo chest pain.\x0c\r\n\r\n"
        "Has diabetes mellitus 💉 and Ménière disease.\r\nTakes aspirin.",
    )


@pytest.fixture
def found():
    """Turn votes into (text, CUI) pairs."""
    return lambda doc, votes: [
        (" ".join(doc.text[start:end] for start, end in vote.spans), vote.cui) for vote in votes
    ]


@pytest.fixture
def fuzz():
    """Damage a file in many ways. An LF must refuse it or cast votes that lie within the text."""
    pieces = [
        b"",
        b"-1",
        b"0",
        b"9" * 30,
        b'"',
        b"|",
        b"\n",
        b"\xff",
        b"null",
        b"[",
        b"1e999",
        b"<",
    ]

    def run(file, make_lf, doc, rounds=300):
        original, generator, refused = file.read_bytes(), random.Random(0), 0
        for _ in range(rounds):
            damaged = bytearray(original)
            for _ in range(generator.randint(1, 3)):
                at = generator.randrange(len(damaged) + 1)
                damaged[at : at + generator.choice([0, 1, 1, 2, 40])] = generator.choice(pieces)
            file.write_bytes(damaged)
            try:
                votes = make_lf()(doc)
            except WeaklinkError:
                refused += 1
            else:
                assert all(0 <= a < b <= len(doc.text) for vote in votes for a, b in vote.spans)
        assert 0 < refused < rounds

    return run
