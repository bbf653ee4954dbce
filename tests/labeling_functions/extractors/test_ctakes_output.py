import gzip
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pydantic import ValidationError

from labeling_functions.ctakes import CTakes
from weaklink import Attributes, Document, InputError, read_note

FIXTURE = Path(__file__).with_name("synthetic.txt.xmi")
EXPECTED = [
    ("chest pain", "C0008031"),
    ("diabetes", "C0011849"),
    ("diabetes mellitus", "C0011849"),
    ("Ménière disease", "C0025281"),
    ("aspirin", "C0004057"),
]


def sofa(file):
    root = ElementTree.parse(file).getroot()
    return next(e.get("sofaString") for e in root if e.get("sofaString"))


def test_offsets_survive_emoji_and_crlf(note, found):
    votes = CTakes(output=FIXTURE)(note)
    assert found(note, votes) == EXPECTED
    assert [vote.attributes for vote in votes] == [Attributes(negated=True)] + [Attributes()] * 4


def test_a_copy_with_other_line_ends_is_the_same_note(note, found):
    doc = Document(note.id, note.text[1:].replace("\r\n", "\n") + "\n")
    assert found(doc, CTakes(output=FIXTURE)(doc)) == EXPECTED


def test_output_for_another_text_is_refused_without_quoting_it(note):
    with pytest.raises(InputError, match="different text than document synthetic") as error:
        CTakes(output=FIXTURE)(Document(note.id, note.text.replace("well", "sick")))
    assert "sick" not in str(error.value)


@pytest.mark.parametrize(
    "name", ["v4_mts_sample_note_97_1152.txt", "v4_indented_no_preferred_text"]
)
def test_xmi_of_version_4(samples, found, name):
    file = samples / "ctakes" / f"{name}.xmi"
    doc = Document(name.removesuffix(".txt"), sofa(file))
    votes = CTakes(output=file.parent)(doc)
    elements = {e.get("{http://www.omg.org/XMI}id"): e for e in ElementTree.parse(file).getroot()}
    assert {(vote.spans, vote.cui, vote.attributes.negated) for vote in votes} == {
        (
            ((int(e.get("begin")), int(e.get("end"))),),
            elements[c].get("cui"),
            e.get("polarity") < "0",
        )
        for e in elements.values()
        for c in e.get("ontologyConceptArr", "").split()
    }
    assert len(votes) == len({vote[:2] for vote in votes}) > 80
    assert {vote.attributes[1:3] for vote in votes} == {
        (False, "patient"),
        (False, "family_member"),
    }


def test_xcas(samples, found):
    for name, count in (("xcas_testfakenote", 3), ("xcas_text1", 1)):
        doc = Document(name, sofa(samples / "ctakes" / f"{name}.txt.xml"))
        votes = CTakes(output=samples / "ctakes")(doc)
        assert len(votes) == count
    assert found(doc, votes) == [("pain", "Cui0206")]


@pytest.mark.parametrize("name", ["rest_short", "rest_synthetic"])
def test_web_rest_json(samples, found, name):
    doc = Document(name, read_note(samples / "ctakes" / f"{name}.txt"))
    reply = json.loads((samples / "ctakes" / f"{name}.json").read_bytes())
    assert set(found(doc, CTakes(output=samples / "ctakes")(doc))) == {
        (mention["text"], concept["cui"])
        for mentions in reply.values()
        for mention in mentions
        for concept in mention["conceptAttributes"]
    }


@pytest.mark.parametrize("begin", [7, 8], ids=["code points", "UTF-16"])
def test_json_does_not_say_what_its_offsets_count(tmp_path, found, begin):
    concepts = {"Finding": [{"cui": "C0015967"}]}
    mention = {"begin": begin, "end": begin + 5, "text": "fever", "conceptMap": concepts}
    (tmp_path / "n.json").write_text(
        json.dumps({"SignSymptomMention": [mention | {"negated": True}]})
    )
    doc = Document("n", "😀\r\nNo  fever now")
    (vote,) = CTakes(output=tmp_path)(doc)
    assert (vote.spans, vote.attributes) == (((7, 12),), Attributes(negated=True))
    with pytest.raises(InputError, match="different text"):
        CTakes(output=tmp_path)(Document("n", "😀\r\nNo  cough now"))


@pytest.mark.parametrize(
    ("doc_id", "file", "matches"),
    [
        ("ward/n1", "ward/n1.txt.xmi", True),
        ("ward/n1", "n1.XMI", True),
        ("n1", "batch-7/n1.txt.xmi.gz", True),
        ("12.3", "12.3.txt.xmi", True),
        ("12", "12.3.xmi", False),
        ("ward/n1", "clinic/n1.txt.xmi", False),
    ],
)
def test_a_note_without_a_file_was_not_run(tmp_path, note, doc_id, file, matches):
    (path := tmp_path / file).parent.mkdir(exist_ok=True)
    path.write_bytes((gzip.compress if file.endswith(".gz") else bytes)(FIXTURE.read_bytes()))
    (votes,) = CTakes(output=tmp_path).label_batch([Document(doc_id, note.text)])
    assert (votes is not None) == matches


def test_two_files_for_one_note_or_none_at_all(tmp_path, note):
    with pytest.raises(InputError, match=r"there is no \.xmi"):
        CTakes(output=tmp_path)(note)
    for name in ("synthetic.xmi", "synthetic.txt.xmi"):
        shutil.copy(FIXTURE, tmp_path / name)
    with pytest.raises(InputError, match="Remove one"):
        CTakes(output=tmp_path)(note)


def test_entities_are_not_resolved(tmp_path):
    (tmp_path / "n.xmi").write_text(
        '<!DOCTYPE CAS [<!ENTITY e "fever">]><CAS><uima.cas.Sofa _id="1" sofaString="&e;"/></CAS>'
    )
    with pytest.raises(InputError, match="not XMI"):
        CTakes(output=tmp_path)(Document("n", "fever"))


def test_only_a_run_on_our_own_vocabulary_counts_as_a_dictionary():
    assert (CTakes().family, CTakes(output=FIXTURE).family) == ("dictionary", None)
    with pytest.raises(ValidationError, match="only one of"):
        CTakes(output=FIXTURE, installation="ctakes")


def test_damaged_xmi(tmp_path, note, fuzz):
    fuzz(Path(shutil.copy(FIXTURE, tmp_path)), lambda: CTakes(output=tmp_path), note)


@pytest.mark.parametrize("name", ["rest_short.json", "xcas_text1.txt.xml"])
def test_damaged_samples(tmp_path, samples, fuzz, name):
    file = samples / "ctakes" / name
    text = sofa(file) if "xcas" in name else read_note(file.with_suffix(".txt"))
    doc = Document(name.partition(".")[0], text)
    fuzz(Path(shutil.copyfile(file, tmp_path / name)), lambda: CTakes(output=tmp_path), doc)
