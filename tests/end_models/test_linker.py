import shutil

import pytest

import weaklink
from weaklink import Document, InputError, Mention, Project, Vocabulary


def links(model, text):
    return [
        (" ".join(text[start:end] for start, end in mention.spans), mention.cui)
        for mention in model.predict(text)
    ]


@pytest.fixture
def linker(trained):
    return trained("linker")


@pytest.fixture
def saved(linker, shared_project):
    return Project(shared_project).model_folder("linker")


def test_reaches_a_concept_that_no_label_had(linker):
    assert links(linker, "She has sarcoidosis.") == [("sarcoidosis", "C12")]


def test_links_wordings_that_no_name_has(saved):
    linker = weaklink.load_model(saved, threshold=0.1)
    assert links(linker, "She has kidney abscess.") == [("kidney abscess", "C11")]
    assert links(linker, "She has atrial fibrilation.") == [("atrial fibrilation", "C10")]


@pytest.mark.parametrize(
    ("wording", "cui"),
    [("kidney cysts", "C06"), ("cancer of the breast", "C07"), ("renal abscesses", "C11")],
)
def test_links_a_name_in_another_form(linker, wording, cui):
    assert links(linker, f"She has {wording}.") == [(wording, cui)]


def test_learns_which_known_wordings_the_labels_pass_over(shared_project):
    """The labels have "PAIN" and a name longer than the tagger's spans, but never "pain"."""
    text = "Has chest pain. Takes pain pills. Has PAIN. Has fever."
    wanted = [("chest pain", "C03"), ("PAIN", "C04"), ("fever", "C01")]
    places = [(((text.index(w), text.index(w) + len(w)),), cui) for w, cui in wanted]
    labeled = [
        (Document(str(at), text), [Mention(str(at), *place) for place in places])
        for at in range(10)
    ]
    linker = weaklink.end_model("linker", epochs=1, held_out=0, width=8, depth=1, longest=1)
    assert links(linker.fit(labeled, Project(shared_project).vocabulary), text) == wanted


def test_doubts_new_names_of_a_type_that_the_labels_pass_over(tmp_path):
    names = {
        kind: [f"{kind}{vowel}{end}" for vowel in "aeiou" for end in ("xin", "zol", "mab", "pril")]
        for kind in ("drug", "protein")
    }
    types = {"drug": "T121", "protein": "T116"}
    rows = [f"{name.upper()},{name},{types[kind]}" for kind in names for name in names[kind]]
    (tmp_path / "terms.csv").write_text("\n".join(["cui,name,type", *rows]))
    labeled = [
        (Document(name, f"{name}."), [Mention(name, ((0, len(name)),), name.upper(), chance)])
        for kind, chance in (("drug", 0.95), ("protein", 0.02))
        for name in names[kind][1:]
    ]
    linker = weaklink.end_model("linker", epochs=1, held_out=0, width=8, depth=1, longest=1)
    linker.fit(labeled, Vocabulary.load(tmp_path / "terms.csv", types="all"))
    assert [len(linker.predict(f"{own[0]}.")) for own in names.values()] == [1, 0]


def test_a_wording_of_the_held_out_notes_is_known_too(shared_project):
    def note(at):
        doc = Document(str(at), f"Has code{at} now.")
        return doc, [Mention(doc.id, span.fragments, "C09") for span in doc.find(r"code\d+")]

    linker = weaklink.end_model("linker", epochs=1, held_out=0.5, width=8, depth=1, longest=2)
    linker.fit(map(note, range(12)), Project(shared_project).vocabulary)
    assert all(links(linker, f"code{at}") == [(f"code{at}", "C09")] for at in range(12))


def test_a_short_form_takes_its_long_form_s_concept(linker):
    found = links(linker, "She has atrial fibrillation (AF). The AF improved on aspirin. AFTER.")
    assert found == [("atrial fibrillation", "C10"), ("AF", "C10"), ("AF", "C10")]


def test_a_short_form_of_something_else_is_no_mention(linker):
    assert links(linker, "She has PAIN.") == [("PAIN", "C04")]
    assert links(linker, "Used the patient activity index (PAIN). She has PAIN.") == []


def test_mentions_may_share_words(linker):
    found = links(linker, "She has breast and ovarian cancer.")
    assert found == [("breast cancer", "C07"), ("ovarian cancer", "C08")]
    assert links(linker, "She has pain and chest pain.") == [("pain", "C04"), ("chest pain", "C03")]


@pytest.mark.parametrize("variant", ["STR", "1NN", "CLF", "STR_1NN", "STR_CLF", "validated"])
def test_every_variant_links(saved, variant, dev_docs, shared_project):
    found = weaklink.load_model(saved, variant=variant).predict(dev_docs)
    scores = weaklink.evaluate(shared_project / "dev.txt", [m for own in found for m in own])
    assert scores.strict.f1 > 0.9


def test_the_vocabulary_is_found_by_hash_or_asked_for(saved, shared_project, tmp_path, monkeypatch):
    monkeypatch.setenv("WEAKLINK_CACHE", str(tmp_path))
    terms = shared_project / "terms.csv"
    for wrong in (None, Vocabulary.load(terms, types="drugs")):
        with pytest.raises(InputError, match=r"vocabulary .* terms\.csv, types=.*disorders"):
            weaklink.load_model(saved, wrong)
    linker = weaklink.load_model(saved, Project(shared_project).vocabulary)
    assert links(linker, "She has fever.") == [("fever", "C01")]


def test_an_embedded_vocabulary_travels_with_the_model(project, tmp_path, monkeypatch):
    settings = {"end_models.linker.embed_vocabulary": True, "end_models.linker.epochs": 1}
    weaklink.train("linker", Project(project, overrides=settings))
    moved = shutil.move(project / "output/models/linker", tmp_path / "moved")
    monkeypatch.setenv("WEAKLINK_CACHE", str(tmp_path / "empty"))
    before = set(moved.rglob("*"))
    assert links(weaklink.load_model(moved), "She has fever and coughs.")[0] == ("fever", "C01")
    assert set(moved.rglob("*")) == before


def test_unlabeled_text_is_not_surely_outside(shared_project):
    """Half of a wording's uses have no label. In gold that halves its probability."""
    vocabulary, found = Project(shared_project).vocabulary, {}
    for gold in (True, False):
        labeled = [
            (Document(str(at), "Has fever."), [Mention(str(at), ((4, 9),), "C01")] * (at % 2), gold)
            for at in range(20)
        ]
        settings = {"epochs": 2, "held_out": 0, "names": False, "unlabeled_weight": 0.25}
        linker = weaklink.end_model("linker", width=8, depth=1, longest=1, **settings)
        (found[gold],) = linker.fit(labeled, vocabulary).predict("Has fever.")
    assert found[True].probability == pytest.approx(1 / 2, abs=0.1)
    assert found[False].probability == pytest.approx(1 / 1.25, abs=0.1)


def test_one_neighbour_settles_a_wording_s_sense_in_its_document(shared_project):
    def note(at, opening, cui):
        text = f"Has {opening} pain. The pain is less."
        doc = Document(str(at), text)
        return doc, [Mention(doc.id, span.fragments, cui) for span in doc.find("pain")]

    labeled = [note(at, *(("sternal", "C03") if at < 5 else ("mild", "C04"))) for at in range(30)]
    linker = weaklink.end_model("linker", epochs=1, held_out=0, width=8, depth=1, longest=1)
    linker.fit(labeled, Project(shared_project).vocabulary)
    for opening, cui in (("sternal", "C03"), ("mild", "C04")):
        assert links(linker, note(0, opening, cui)[0].text) == [("pain", cui)] * 2


def test_a_hugging_face_encoder(project, dev_docs, tmp_path):
    pytest.importorskip("transformers")
    settings = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "epochs": 1, "names": False}
    model = weaklink.train("linker", Project(project, overrides={"end_models.linker": settings}))
    found = model.predict(dev_docs)
    assert weaklink.evaluate(project / "dev.txt", [m for own in found for m in own]).strict.f1 > 0.9
    assert weaklink.load_model(project / "output/models/linker").predict(dev_docs) == found
