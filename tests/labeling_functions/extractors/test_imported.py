import pytest

from labeling_functions.imported import Imported
from weaklink import ConfigError, Document, InputError
from weaklink.corpus import read_corpus

PUBTATOR = """1|t|Fever and aspirin.
1|a|Odd spells.
1\t0\t5\tFever\tDisease\tMESH:D005334
1\t10\t17\taspirin\tChemical\tD001241
1\t19\t29\tOdd spells\tDisease\t-1

2|t|Nothing.
2|a|At all.
"""


@pytest.fixture
def pubtator(tmp_path):
    (file := tmp_path / "system.pubtator").write_text(PUBTATOR)
    return file


def test_a_format_with_text_says_where_the_system_ran(pubtator, found):
    docs = [*read_corpus(pubtator), Document("3", "Fever.")]
    first, *rest = Imported(output=pubtator, classes=["Disease"]).label_batch(docs)
    assert found(docs[0], first) == [("Fever", "D005334"), ("Odd spells", None)]
    assert rest == [[], None]


def test_its_text_must_be_the_corpus_s_but_for_blanks(pubtator, found):
    doc = Document("1", "Fever and aspirin.\r\n\r\nOdd spells.")
    assert found(doc, Imported(output=pubtator)(doc))[-1] == ("Odd spells", None)
    with pytest.raises(InputError, match="different text"):
        Imported(output=pubtator)(Document("1", "Cough and aspirin. Odd spells."))


def test_classes_that_select_nothing(pubtator):
    with pytest.raises(ConfigError, match="which has: Chemical, Disease"):
        Imported(output=pubtator, classes=["Disorder"])("Fever.")


def test_a_table(tmp_path):
    file = tmp_path / "system.csv"
    file.write_text("Doc_ID;Start;End;CUI;Probability\n007.txt;3;8;C1;0.5\n007.txt;12;17;C2;1\n")
    docs = [Document("007", "No fever or cough."), Document("7", "Fever.")]
    votes, absent = Imported(output=file).label_batch(docs)
    assert [vote[:4] for vote in votes] == [
        (((3, 8),), "C1", False, 0.5),
        (((12, 17),), "C2", False, 1),
    ]
    assert absent is None
    assert list(Imported(output=file, complete=True).label_batch(docs))[1] == []
    for text in ("No fever.", "Denies fever and coughing."):
        with pytest.raises(InputError, match="different text"):
            Imported(output=file)(Document("007", text))


def test_semeval_files_keep_their_fragments_and_negation(data):
    folder = data / "clinical" / "ctakes-notes"
    ballots = Imported(output=folder).label_batch(list(read_corpus(folder)))
    votes = [vote for cast in ballots for vote in cast]
    assert len(votes) == 452
    assert sum(len(vote.spans) > 1 for vote in votes) == 26
    assert sum(vote.attributes.negated for vote in votes) == 227
