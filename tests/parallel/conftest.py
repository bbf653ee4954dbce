import pytest

SHORTHAND = """
    import os
    from pathlib import Path

    from lfs._tables import read_table
    from settings import SCORE
    from weaklink import labeling_function

    @labeling_function
    def shorthand(doc):
        for short, cui in read_table(Path(__file__).parent / "data" / "short.tsv"):
            for span in doc.find(short):
                yield span.vote(cui, score=SCORE)

    @labeling_function
    def by_relative_path(doc):
        return [span.vote("C08") for span in doc.find(Path("lfs/data/word.txt").read_text())]
"""


@pytest.fixture
def ward(make_clinic, monkeypatch):
    """A project of several shards, with LFs that need helpers and data files."""
    filler = " " * 400_000
    notes = [
        f"Day {day}: SOB, no fever. Known AS and CHF. Chest pain.{filler}" for day in range(12)
    ]
    clinic = make_clinic(notes, lfs="[exact_match, {term_list: {path: terms.csv}}]")
    clinic.write("terms.csv", "term,cui\nCHF,C07\n")
    clinic.write("settings.py", "SCORE = 0.9")
    clinic.write("lfs/shorthand.py", SHORTHAND)
    clinic.write("lfs/data/short.tsv", "SOB\tC01\n")
    clinic.write("lfs/data/word.txt", "AS")
    clinic.write(
        "lfs/_tables.py",
        "def read_table(path):\n    return [row.split() for row in path.read_text().splitlines()]",
    )
    monkeypatch.chdir(clinic.root)
    return clinic
