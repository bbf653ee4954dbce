import shutil
import sys
from pathlib import Path

import pytest

from labeling_functions.cliner import CliNER
from weaklink import Document, InputError, LabelingError, read_note

#: Not CliNER: a script with its command line, which tags two phrases and records what it read.
STAND_IN = """
import argparse, glob, pathlib, re, sys
parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["predict"])
for flag in ("--txt", "--out", "--model", "--format"):
    parser.add_argument(flag, required=True)
args = parser.parse_args()
mode = pathlib.Path(args.model).read_text()
for file in map(pathlib.Path, glob.glob(args.txt) if mode != "idle" else []):
    text = file.read_text("ascii")
    pathlib.Path("seen").write_text(f"{file.parent}\\n{text}")
    if mode == "crash":
        sys.exit(text)
    with open(pathlib.Path(args.out, file.stem + ".con"), "w") as out:
        for number, line in enumerate(text.lower().split("\\n"), 1):
            for match in re.finditer("chest pain|m@ni@re disease", line):
                at = line[: match.start()].count(" ")
                print(f'c="{match[0]}" {number}:{at} {number}:{at + 1}||t="problem"', file=out)
"""


@pytest.fixture
def checkout(tmp_path):
    def make(mode=""):
        (tmp_path / "cliner").write_text(STAND_IN)
        (tmp_path / "model").write_text(mode)
        return CliNER(checkout=str(tmp_path), model=tmp_path / "model", python=sys.executable)

    return make


def test_the_quirks_of_its_token_count(samples):
    doc = Document("quirk", read_note(samples / "cliner" / "quirk.txt"))
    votes = CliNER(output=samples / "cliner" / "quirk.predicted.con")(doc)
    starts = doc.text.index("type"), doc.text.rindex("Hypertension")
    assert [vote.spans for vote in votes] == [
        ((at, at + n),) for at, n in zip(starts, (4, 12), strict=True)
    ]
    assert {(vote.cui, vote.semantic_type) for vote in votes} == {(None, "DISO")}


@pytest.mark.parametrize(("name", "count"), [("ex_doc.con", 58), ("ex_doc.predicted.con", 53)])
def test_real_files(samples, vocabulary, found, name, count):
    doc = Document("ex_doc", read_note(samples / "cliner" / "ex_doc.txt"))
    lf = CliNER(output=samples / "cliner" / name, classes=["problem", "test", "treatment"])
    texts = [text.lower() for text, _ in found(doc, lf.using(vocabulary)(doc))]
    quoted = [line[3 : line.rindex('" ')] for line in lf.output.read_text().splitlines()]
    assert len(texts) == count
    assert {q for q in quoted if "__num__" not in q} <= set(texts)


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        ("\n😀  type 2 café", 'c="type __num__ caf@" 1:2 1:4', "type 2 café"),  # as CliNER counts
        ("\n😀  type 2 café", 'c="type 2 café" 2:1 2:3', "type 2 café"),  # by white space
        ('a "bad" leg\r\n', 'c=""bad" leg" 1:1 1:2', '"bad" leg'),
        ("chest\r\npain", 'c="chest pain" 1:0 2:0', "chest\r\npain"),
    ],
)
def test_concept_lines(tmp_path, found, text, line, expected):
    (tmp_path / "n.con").write_bytes(f'\ufeff{line}||t="problem"\r\n\r\n'.encode())
    doc = Document("n", text)
    assert found(doc, CliNER(output=tmp_path)(doc)) == [(expected, None)]


def test_output_for_a_tokenised_copy(tmp_path, found):
    (tmp_path / "n.txt").write_text("Fever , then\n( chest pain ) .\n")
    (tmp_path / "n.con").write_text('c="chest pain" 2:1 2:2||t="problem"\n')
    doc = Document("n", "Fever, then (chest\r\npain).")
    assert found(doc, CliNER(output=tmp_path, texts=tmp_path)(doc)) == [("chest\r\npain", None)]
    with pytest.raises(InputError, match="different text"):
        CliNER(output=tmp_path)(doc)


def test_no_concepts_differs_from_no_file(tmp_path):
    (tmp_path / "a.con").write_text("\n")
    docs = [Document("a", "Well."), Document("b", "Well.")]
    assert list(CliNER(output=tmp_path).label_batch(docs)) == [[], None]


def test_classes_decide_what_it_covers_and_links_to(tmp_path, vocabulary):
    (tmp_path / "text.con").write_text(
        'c="aspirin" 1:0 1:0||t="treatment"\nc="fever" 1:2 1:2||t="problem"'
    )
    assert [v.semantic_type for v in CliNER(output=tmp_path)("aspirin for fever")] == ["DISO"]
    lf = CliNER(output=tmp_path, classes=["treatment"]).using(vocabulary)
    assert [vote.semantic_type for vote in lf("aspirin for fever")] == ["CHEM"]
    assert lf.types == ("CHEM", "DEVI", "PROC")


def test_driving_a_checkout(checkout, tmp_path, note, found):
    votes, blank = checkout().label_batch([note, Document("blank", "\n")])
    assert (found(note, votes), blank) == ([("chest pain", None), ("Ménière disease", None)], [])
    folder, *lines = (tmp_path / "seen").read_text().splitlines()
    assert lines[1:3] == ["No chest pain .", "Has diabetes mellitus @ and M@ni@re disease ."]
    assert not Path(folder).exists()


@pytest.mark.parametrize(
    ("mode", "problem"), [("crash", "exit status 1"), ("idle", "wrote nothing")]
)
def test_a_failure_is_not_silence(checkout, note, capfd, mode, problem):
    with pytest.raises(LabelingError, match=problem) as error:
        checkout(mode)(note)
    assert "chest" not in str(error.value) + capfd.readouterr().err


def test_what_is_missing_is_named(tmp_path):
    lf = CliNER(checkout=str(tmp_path), model=tmp_path, python=str(tmp_path / "python"))
    assert len(lf.missing()) == 2
    with pytest.raises(LabelingError, match="no interpreter"):
        lf("Fever.")


def test_damaged_files(tmp_path, samples, fuzz):
    doc = Document("quirk", read_note(samples / "cliner" / "quirk.txt"))
    file = shutil.copyfile(samples / "cliner" / "quirk.predicted.con", tmp_path / "quirk.con")
    fuzz(file, lambda: CliNER(output=tmp_path), doc)
