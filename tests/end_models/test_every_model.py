"""The one contract of all end models."""

import json
import random
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import weaklink
from weaklink import ConfigError, Document, InputError, Mention, NotFittedError
from weaklink.end_models import epochs


def test_learns_the_labels(model, kind, shared_project, dev_docs):
    mentions = [mention for found in model.predict(dev_docs) for mention in found]
    scores = weaklink.evaluate(shared_project / "dev.txt", mentions)
    assert scores.document.f1 > 0.95
    assert scores.strict.f1 > 0.95 if kind == "linker" else not any(m.spans for m in mentions)


def test_learns_a_name_that_no_note_has(model):
    assert [mention.cui for mention in model.predict("She has pyrexia.")] == ["C01"]


def test_knows_a_name_in_another_form(model):
    assert [mention.cui for mention in model.predict("She has cancers of the breast.")] == ["C07"]


@pytest.mark.parametrize("given", [None, {"a": "fever"}, pd.DataFrame({"text": ["fever"]})])
def test_a_table_of_notes_is_not_read_as_its_keys(model, given):
    with pytest.raises(ConfigError, match="takes texts or Documents"):
        model.predict(given)


def test_one_stray_label_does_not_make_a_name(kind, shared_project):
    def note(at):
        doc = Document(str(at), "She has fever. Left in good condition.")
        stray = [Mention(doc.id, ((23, 37),), "C12", 0.5)] * (at == 0)
        return doc, [Mention(doc.id, ((8, 13),), "C01"), *stray]

    small = {"width": 8, "depth": 1} if kind == "linker" else {}
    model = weaklink.end_model(kind, epochs=2, held_out=0, **small)
    model.fit(map(note, range(6)), weaklink.Project(shared_project).vocabulary)
    assert [m.cui for m in model.predict("She has fever. She has good condition.")] == ["C01"]


def test_tells_denied_from_present(model):
    found = model.predict("He denies fever but has a cough. She has fever.")
    assert {(m.cui, m.attributes.negated, m.semantic_type) for m in found} == {
        ("C01", True, "T184"),
        ("C02", False, "T184"),
        ("C01", False, "T184"),
    }


def test_a_prediction_does_not_depend_on_its_batch(model, dev_docs):
    together = model.predict(dev_docs, rejected=True)
    assert together == [model.predict(doc, rejected=True) for doc in dev_docs]
    assert together == model.predict(dev_docs[::-1], rejected=True)[::-1]


def test_rejected_adds_only_what_is_below_the_threshold(model, dev_docs):
    threshold = model.settings.threshold
    for doc in dev_docs:
        every = model.predict(doc, rejected=True)
        assert {m for m in every if m.probability >= threshold} == set(model.predict(doc))


def test_takes_any_text(model):
    rng = random.Random(0)
    pieces = [
        "fever",
        "renal",
        " ",
        " ",
        "(",
        ")",
        "RF",
        "and",
        ",",
        "\n",
        "İ",
        "😀",
        "___",
        "-",
        ".",
    ]
    texts = ["", " \n", "-", "[**Name**]", "fever " * 5000, "x" * 5000]
    texts += ["".join(rng.choices(pieces, k=40)) for _ in range(100)]
    for text, found in zip(texts, model.predict(texts, rejected=True), strict=True):
        for mention in found:
            assert 0 < mention.probability <= 1
            assert all(0 <= a < b <= len(text) and "___" not in text[a:b] for a, b in mention.spans)


def test_reads_a_long_note_to_its_end(model):
    text = "Vitals were stable. " * 600 + "She has pneumonia."
    (found,) = model.predict(text)
    assert found.cui == "C09"
    assert [text[start:end] for start, end in found.spans] in ([], ["pneumonia"])


def test_a_reloaded_model_predicts_the_same(model, folder, dev_docs, tmp_path):
    moved = shutil.copytree(folder, tmp_path / "elsewhere")
    assert weaklink.load_model(moved).predict(dev_docs, rejected=True) == model.predict(
        dev_docs, rejected=True
    )


def test_a_saved_model_holds_no_readable_text(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".npy"}
    stored = b"".join(file.read_bytes() for file in files).lower()
    for word in ("vexmoor", "plimth", "zyxwell", "quorbin", "pneumonia", "pyrexia"):
        assert not any(word.encode(form) in stored for form in ("utf-8", "utf-16-le", "utf-32-le"))


def test_the_planted_name_was_a_label(shared_project, trained):
    trained("logreg")
    labels = weaklink.Fit(weaklink.Project(shared_project)).labels()
    assert "Vexmoor Plimth" in set(labels[labels["accepted"]]["text"])


@pytest.mark.parametrize("harm", ["flip", "cut", "remove"])
def test_a_damaged_model_is_refused(folder, tmp_path, harm):
    copy = shutil.copytree(folder, tmp_path / "copy")
    for file in [file for file in copy.rglob("*") if file.is_file()]:
        whole = file.read_bytes()
        at = whole.index(b"C0") + 1 if file.suffix == ".json" else len(whole) - 1
        file.write_bytes(
            whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] if harm == "flip" else whole[:at]
        )
        if harm == "remove":
            file.unlink()
        with pytest.raises(InputError, match=rf"{file.name}: the file is (damaged|missing)"):
            weaklink.load_model(copy)
        file.write_bytes(whole)


def test_no_labels_is_a_clear_error(kind, shared_project):
    doc, vocabulary = Document("a", "All is well."), weaklink.Project(shared_project).vocabulary
    for labeled in ([], [(doc, [])], [(doc, [Mention("a", ((0, 3),), "C01", 0.05)])]):
        with pytest.raises(NotFittedError, match="no labels to train on"):
            weaklink.end_model(kind).fit(labeled, vocabulary)
    with pytest.raises(NotFittedError, match="not been trained"):
        weaklink.end_model(kind).predict("fever")


def test_a_killed_training_resumes_to_the_same_model(kind, folder, project, monkeypatch, caplog):
    shutil.rmtree(project / "output" / "models")
    write, written = epochs.write_folder, []

    def write_then_die(*arguments):
        write(*arguments)
        written.append(arguments[0])
        if len(written) == (5 if kind == "linker" else 2):  # halfway through storing an epoch
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(epochs, "write_folder", write_then_die)
        with pytest.raises(KeyboardInterrupt):
            weaklink.train(kind, project)
    assert not list(project.glob("output/checkpoints/**/*.parquet"))
    with caplog.at_level("INFO", "weaklink"):
        weaklink.train(kind, project)
    assert "Resuming after epoch 1." in caplog.text
    resumed, unbroken = (
        json.loads((place / "model.json").read_text())
        for place in (project / "output" / "models" / kind, folder)
    )
    assert resumed["files"] == unbroken["files"]
    assert resumed["training"]["losses"] == unbroken["training"]["losses"]
    assert not list(project.glob("output/checkpoints/*"))


def test_only_the_threshold_and_variant_change_after_training(folder):
    assert weaklink.load_model(folder, threshold=1 - 1e-9).predict("She has pain today.") == []
    with pytest.raises(ConfigError, match="`seed` of a trained model cannot change"):
        weaklink.load_model(folder, seed=3)


def test_saving_never_replaces_another_folder(model, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="holds something else"):
        model.save(tmp_path)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_embeddings(model, kind, shared_project, tmp_path):
    if kind == "logreg":
        with pytest.raises(ConfigError, match="learns no embeddings"):
            weaklink.embeddings(kind, shared_project)
        return
    learned = weaklink.embeddings(kind, shared_project, output=tmp_path / "vectors.parquet")
    assert next(iter(learned.neighbours("Fever"))) == "pyrexia"
    table = pd.read_parquet(tmp_path / "vectors.parquet").set_index("key")
    assert not {"zyxwell", "vexmoor"} & set(table.index)
    (nearest, cosine), *_ = learned.neighbours("C05", 3).items()
    one, other = table["vector"]["C05"], table["vector"][nearest]
    assert cosine == pytest.approx(one @ other / np.linalg.norm(one) / np.linalg.norm(other), 1e-4)


def test_works_in_spacy_without_tensorflow_or_the_lfs(trained, shared_project):
    pytest.importorskip("spacy")
    trained("mlp"), trained("linker")
    script = """
import sys, spacy
for kind in ("mlp", "linker"):
    nlp = spacy.blank("en")
    nlp.add_pipe("weaklink", config={"model": f"{sys.argv[1]}/output/models/{kind}"})
    doc = nlp("He denies chest pain. She has fever.")
    spans = [(s.text, s.kb_id_, s.label_) for s in doc.spans["weaklink"]]
    print(list(doc.cats), spans, doc._.weaklink[0].attributes.negated)
print({"tensorflow", "snorkel", "labeling_functions"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", script, shared_project], capture_output=True, text=True
    )
    assert done.stdout.splitlines() == [
        "['C01'] [] True",
        "['C01'] [('chest pain', 'C03', 'T184'), ('fever', 'C01', 'T184')] True",
        "set()",
    ], done.stderr
