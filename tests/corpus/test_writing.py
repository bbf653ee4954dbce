import csv
import json
import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weaklink.corpus import read_annotations, read_corpus, read_mentions, write_mentions
from weaklink.errors import ConfigError, InputError
from weaklink.text.claims import CUI_LESS, NOT_ASSESSED, Attributes, Mention, covering
from weaklink.text.document import Document

DOC = Document("7", "No chest pain. Smith's ankle is swollen.")
PAIN = Mention("7", ((3, 13),), "C0008031", 0.75, "T184", Attributes(True, False, "patient"))
SWELLING = Mention("7", ((23, 28), (32, 39)), CUI_LESS)
WHOLE = Mention("7", (), "C0012634", 0.5)
LOSSLESS = [
    "a.jsonl",
    "a.jsonl.gz",
    "a.parquet",
    "a.csv",
    "a.tsv",
    "a.xlsx",
    "a.xml",
    "a.bioc.json",
]
READABLE = [*LOSSLESS, "a.pubtator", "a.pipe", "a.brat"]
WORDS = ["pain", "=1+1", "β😀", "İ", '"a,b"', "<&>", "x\ny", "a\r\nb", "c\td", "1|t|e", "No."]


@st.composite
def annotated(draw, whole_documents):
    maybe = st.sampled_from([None, True, False])
    subjects, sections = st.sampled_from([None, "other"]), st.sampled_from([None, "plan"])
    ids = st.sampled_from(["007", "NA", "ward/é 1", "-2", "a.b"])
    result = []
    for name in draw(st.lists(ids, min_size=1, max_size=3, unique=True)):
        words = ["Note", *draw(st.lists(st.sampled_from(WORDS), max_size=6))]
        starts = [sum(len(word) + 1 for word in words[:at]) for at in range(len(words))]
        places = st.sampled_from([(a, a + len(w)) for a, w in zip(starts, words, strict=True)])
        spans = st.sets(places, min_size=not whole_documents, max_size=3).map(sorted).map(tuple)
        mention = st.builds(
            Mention,
            st.just(name),
            spans,
            st.sampled_from(["C0000001", "D01", "OMIM:1", "007", CUI_LESS]),
            st.sampled_from([0.0, 1e-07, 0.123456789012, 1.0]),
            st.sampled_from([None, "T047", "Disease"]),
            st.builds(Attributes, maybe, maybe, subjects, sections),
        )
        result.append((Document(name, " ".join(words)), draw(st.lists(mention, max_size=4))))
    return result


def as_kept_by(name, mention):
    if name == "a.pubtator":
        return mention._replace(
            spans=covering(mention.spans), probability=1, attributes=NOT_ASSESSED
        )
    if name == "a.pipe":
        negated, uncertain, subject, _ = mention.attributes
        slots = Attributes(bool(negated), bool(uncertain), subject or "patient")
        return mention._replace(probability=1, semantic_type=None, attributes=slots)
    return mention._replace(probability=1) if name == "a.brat" else mention


@pytest.mark.parametrize("name", READABLE)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(drawn=st.data())
def test_round_trip(tmp_path_factory, name, drawn):
    pairs = sorted(drawn.draw(annotated(name not in ("a.pipe", "a.brat"))), key=lambda p: p[0].id)
    path = tmp_path_factory.getbasetemp() / f"round-trip/{name}"
    expected = [as_kept_by(name, mention) for _, mentions in pairs for mention in mentions]
    assert write_mentions(path, iter(pairs)) == len(expected)
    read = read_annotations(path)
    assert (read.mentions, read.warnings) == (expected, [])
    if name in ("a.xml", "a.bioc.json", "a.brat"):
        assert read.texts == {doc.id: doc.text for doc, _ in pairs}
    if name == "a.pubtator":
        flat = str.maketrans("\t\r\n", "   ")
        assert read.texts == {doc.id: doc.text.translate(flat) for doc, _ in pairs}


def test_a_json_line(tmp_path):
    write_mentions(tmp_path / "a.jsonl", [(DOC, [PAIN, SWELLING, WHOLE])], name_of=str.lower)
    pain, swelling, whole = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert [*pain.items()] == [
        *{"doc_id": "7", "spans": [[3, 13]], "cui": "C0008031", "probability": 0.75}.items(),
        *{"name": "c0008031", "text": "chest pain", "semantic_type": "T184"}.items(),
        *{"negated": True, "uncertain": False, "subject": "patient", "section": None}.items(),
    ]
    assert (swelling["text"], whole["spans"], whole["text"]) == ("ankle swollen", [], None)


def test_a_pipe_line_names_the_notes_own_file(folder):
    root = folder({"notes/7.txt": DOC.text})
    write_mentions(root / "out", [(next(read_corpus(root / "notes")), [PAIN])], "pipe")
    slots = (
        "yes|null|patient|null|no|null|unmarked|null|unmarked|null|false|null|false|null|null|null"
    )
    assert (root / "out/7.pipe").read_text() == f"7.txt|3-13|C0008031|{slots}\n"


def test_conll_says_what_it_cannot_hold(tmp_path, caplog):
    inner, twin = PAIN._replace(spans=((9, 13),)), PAIN._replace(cui="C2")
    write_mentions(tmp_path / "a.conll", [(DOC, [inner, PAIN, twin, SWELLING])])
    _, first, second, _ = (tmp_path / "a.conll").read_text().split("\n\n")
    assert first.splitlines()[1:3] == ["chest\t3\t8\tB-C0008031|C2", "pain\t9\t13\tI-C0008031|C2"]
    assert [line.split("\t")[3][0] for line in second.splitlines()] == [*"OOOBIIO"]
    assert "1 of the mentions overlapped" in caplog.text
    assert "1 of the mentions had gaps" in caplog.text


def test_docbin(tmp_path):
    spacy = pytest.importorskip("spacy")
    doc, inner = Document("7", DOC.text + "\r\n  x "), PAIN._replace(spans=((5, 9),))
    write_mentions(tmp_path / "a.spacy", [(doc, [PAIN, inner, SWELLING, WHOLE])])
    [read] = spacy.tokens.DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.vocab.Vocab())
    assert (read.text, read.cats, read.user_data["doc_id"]) == (doc.text, {"C0012634": 0.5}, "7")
    assert [span.text for span in read.spans["weaklink"]] == [
        "chest pain",
        "est ",
        "ankle is swollen",
    ]
    assert [(e.label_, e.kb_id_) for e in read.ents] == [("T184", PAIN.cui), ("Concept", CUI_LESS)]
    assert [*map(list, read.user_data["weaklink"][2]["spans"])] == [[23, 28], [32, 39]]


def test_omop(tmp_path):
    present = PAIN._replace(attributes=Attributes(negated=False))
    write_mentions(tmp_path / "a.csv", [(DOC, [PAIN, present, SWELLING, WHOLE])], "omop")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert " ".join(rows[0]) == (
        "note_nlp_id note_id section_concept_id snippet offset lexical_variant note_nlp_concept_id "
        "note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal "
        "term_modifiers"
    )
    assert [
        (r["note_nlp_id"], r["offset"], r["lexical_variant"], r["term_exists"]) for r in rows
    ] == [
        ("1", "3", "chest pain", "N"),
        ("2", "3", "chest pain", "Y"),
        ("3", "23", "ankle swollen", ""),
        ("4", "", "C0012634", ""),
    ]
    assert rows[2]["term_modifiers"] == "cui=CUI-less,probability=1.0000,spans=23-28;32-39"


@pytest.mark.parametrize("name", ["a.pipe", "a.brat", "a.conll"])
def test_a_whole_document_prediction_is_never_dropped(tmp_path, name):
    with pytest.raises(InputError, match="whole document"):
        write_mentions(tmp_path / name, [(DOC, [WHOLE])])
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("name", READABLE)
def test_output_is_private_and_a_failure_keeps_the_old_one(tmp_path, name):
    def failing():
        yield DOC, [SWELLING]
        raise OSError("the disk is full")

    write_mentions(tmp_path / name, [(DOC, [PAIN])])
    with pytest.raises(OSError, match="full"):
        write_mentions(tmp_path / name, failing())
    assert [mention.cui for mention in read_mentions(tmp_path / name)] == [PAIN.cui]
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert os.name == "nt" or not any(p.stat().st_mode & 0o077 for p in tmp_path.rglob("*"))


@pytest.mark.parametrize("theirs", ["7.ann", "gold/8.txt", ".hidden"])
def test_a_folder_with_the_users_work_is_never_replaced(folder, tmp_path, theirs):
    write_mentions(tmp_path / "out", [(DOC, [PAIN])], "brat")
    folder({f"out/{theirs}": "theirs"})
    with pytest.raises(InputError, match="did not write or was edited"):
        write_mentions(tmp_path / "out", [(DOC, [PAIN])], "brat")
    assert (tmp_path / "out" / theirs).read_text() == "theirs"


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/x", "a\\x", "C:x", ".x", "x" * 300])
def test_an_id_cannot_leave_the_folder(tmp_path, name):
    with pytest.raises(InputError, match="cannot be a file"):
        write_mentions(tmp_path / "deep/out", [(Document(name, "a"), [])], "brat")
    assert [path.name for path in tmp_path.rglob("*")] == ["deep"]


def test_an_id_cannot_break_a_line(tmp_path):
    with pytest.raises(InputError, match="separator"):
        write_mentions(tmp_path / "a.pubtator", [(Document("a|b", "a"), [])])


@pytest.mark.parametrize(("name", "format"), [("a.out", None), ("a.csv", "cvs")])
def test_an_unknown_format_lists_the_known_ones(tmp_path, name, format):
    with pytest.raises(ConfigError, match="jsonl, parquet"):
        write_mentions(tmp_path / name, [], format)


@pytest.mark.parametrize("name", READABLE)
def test_damaged_files_raise_only_input_errors_that_quote_no_note(tmp_path, name):
    doc = Document("7", DOC.text.replace("chest", "Smith"))
    write_mentions(path := tmp_path / name, [(doc, [PAIN, SWELLING])])
    target = path / f"7{'.ann' if name == 'a.brat' else '.pipe'}" if path.is_dir() else path
    clean, rng, refused = target.read_bytes(), random.Random(0), 0
    inserts = [*(bytes([byte]) for byte in b'\0\n\r\t|,;"-<>[]{}9 \xff'), b"9" * 30, b"null", b""]
    for _ in range(int(os.environ.get("WEAKLINK_FUZZ", 100))):
        damaged = bytearray(clean)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.choice([0, 1, 1, 8])] = rng.choice(inserts)
        target.write_bytes(damaged)
        for read in (read_mentions, read_corpus):
            try:
                list(read(path))
            except InputError as error:
                assert "Smith" not in error.problem
                refused += read is read_mentions
    assert refused


@pytest.mark.parametrize(
    ("name", "format"), [("a.csv", "parquet"), ("a.JSONL.gz", "csv"), ("a.xml", "omop")]
)
def test_a_suffix_may_not_contradict_the_format(tmp_path, name, format):
    with pytest.raises(ConfigError, match=f"another format than {format}"):
        write_mentions(tmp_path / name, [(DOC, [PAIN])], format)
    assert write_mentions(tmp_path / "a.csv.out", [(DOC, [PAIN])], format) == 1


@pytest.mark.parametrize("format", ["brat", "pubtator"])
def test_an_id_that_may_be_text_is_not_quoted(tmp_path, format):
    with pytest.raises(InputError, match="not shown") as caught:
        write_mentions(tmp_path / "out", [(Document("Smith has HIV | fever", "a"), [])], format)
    assert "Smith" not in str(caught.value)
