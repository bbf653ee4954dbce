import shutil

import pytest

from labeling_functions.metamap import MetaMap, read_records
from weaklink import Document, InputError, read_note


def record(triggers, positions, doc="n.txt"):
    return f"{doc}|MMI|5.18|Name|C0000001|[sosy]|[{triggers}]|TX|{positions}|\n"


def trigger(text, negated=0):
    return f'"Name, NOS"-tx-1-"{text}"-noun-{negated}'


def test_lite_json(samples):
    doc = Document("lite_short", read_note(samples / "metamap" / "lite_short.txt"))
    votes = MetaMap(output=samples / "metamap")(doc)
    assert [(vote.spans, vote.cui, vote.attributes[:3]) for vote in votes] == [
        (((0, 5),), "C4552740", (False, None, None)),
        (((10, 15),), "C4552740", (True, None, None)),
    ]


@pytest.mark.parametrize("name", ["metamap.mmi", "lite_first8.mmi"])
def test_real_mmi_pairs_each_position_with_a_text_of_its_length(samples, name):
    file = samples / "metamap" / name
    quotes = [quote for _, quote in read_records(file)]
    assert len(quotes) == sum(
        line.split("|")[8].count("/") for line in file.read_text().splitlines()
    )
    for vote, (text,) in quotes:
        ((start, end),) = vote.spans
        assert end - start == len(text)


@pytest.mark.parametrize(
    ("text", "triggers", "positions", "expected"),
    [
        (
            "No pain. Pain.",
            [("Pain", 0), ("pain", 1)],
            "9/4;3/4",
            [("Pain", False), ("pain", True)],
        ),
        ("pain in chest", [("chest pain", 0)], "8/5,0/4", [("pain chest", False)]),
        ("no pain, pain", [("pain", 1)], "[3/4],[9/4]", [("pain", True)] * 2),
        ("a x b, a y b", [("a b", 0)], "[0/1,4/1],[7/1,11/1]", [("a b", False)] * 2),
        ("pain pain pain", [("pain", 0), ("pain", 1)], "0/4;5/4;10/4", [("pain", None)] * 3),
        ('a|"b",\nc', [('a|"b",\nc', 0)], "0/8", [('a|"b",\nc', False)]),
        (
            "gout, MI",
            [("gout", 0), ("heart attack", 0)],
            "0/4;6/2",
            [("gout", False), ("MI", False)],
        ),
        ("😀\r\n\r\n pain", [("pain", 0)], "7/4", [("pain", False)]),  # UTF-16
        ("😀\r\n\r\n pain", [("pain", 0)], "4/4", [("pain", False)]),  # read without CR
        ("\ufeffé😀 pain", [("pain", 0)], "10/4", [("pain", False)]),  # bytes
    ],
)
def test_forms_of_position(tmp_path, found, text, triggers, positions, expected):
    content = record(",".join(trigger(*each) for each in triggers), positions)
    (tmp_path / "n.mmi").write_text(content + "n.txt|AA|MI|heart attack|1|2|3|12|6:2\n")
    doc = Document("n", text)
    votes = MetaMap(output=tmp_path)(doc)
    texts = [text for text, _ in found(doc, votes)]
    assert list(zip(texts, [vote.attributes.negated for vote in votes], strict=True)) == expected


def test_one_file_for_many_notes(tmp_path):
    file = tmp_path / "all.out"
    file.write_text(record(trigger("pain"), "0/4", "a.txt") + record(trigger("pain"), "3/4", "b"))
    docs = [Document("a", "pain"), Document("b", "no pain"), Document("c", "pain")]
    votes = MetaMap(output=file).label_batch(docs)
    assert [cast and cast[0].spans for cast in votes] == [((0, 4),), ((3, 7),), None]


def test_other_texts_and_other_formats_are_refused(tmp_path):
    (tmp_path / "text.mmi").write_text(record(trigger("pain"), "0/4"))
    with pytest.raises(InputError, match="different text"):
        MetaMap(output=tmp_path)("gout")
    (tmp_path / "text.mmi").write_text("\nPhrase: pain\n")
    with pytest.raises(InputError, match="line 2: this is not fielded MMI"):
        MetaMap(output=tmp_path)("pain")


def test_damaged_mmi(tmp_path, fuzz):
    file = tmp_path / "n.mmi"
    file.write_text(record(f"{trigger('pain', 1)},{trigger('a b')}", "[3/4],[9/4];14/1,18/1") * 2)
    fuzz(file, lambda: MetaMap(output=tmp_path), Document("n", "no pain, pain a x b"), rounds=1000)


def test_damaged_json(tmp_path, samples, fuzz):
    file = shutil.copyfile(samples / "metamap" / "lite_short.json", tmp_path / "n.json")
    fuzz(file, lambda: MetaMap(output=tmp_path), Document("n", "Fever. No fever."), rounds=1000)
