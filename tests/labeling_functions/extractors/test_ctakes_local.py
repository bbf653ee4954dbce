"""The real cTAKES. Most of these need `weaklink setup ctakes`, with WEAKLINK_CACHE set."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from labeling_functions.ctakes import CTakes, install
from weaklink import Document, LabelingError
from weaklink.cli import app

THROWER = """
public class Thrower extends org.apache.uima.fit.component.JCasAnnotator_ImplBase {
  public void process(org.apache.uima.jcas.JCas cas) {
    String text = cas.getDocumentText();
    if (text.contains("THROW")) throw new IllegalStateException(text);
    if (text.contains("CRASH")) Runtime.getRuntime().halt(3);
    while (text.contains("HANG")) java.util.concurrent.locks.LockSupport.park();
  }
}
"""


@pytest.fixture(scope="module")
def home():
    if lacks := CTakes().missing():
        pytest.skip(" ".join(lacks))
    return install.fetched_folder()


@pytest.fixture(scope="module")
def ctakes(home, vocabulary):
    return CTakes().using(vocabulary)


@pytest.fixture(scope="module")
def faulty(home, tmp_path_factory):
    """The settings for an installation with an annotator that fails on request."""
    folder = tmp_path_factory.mktemp("own ctakes")
    (folder / "lib").symlink_to(home / "lib", target_is_directory=True)
    (folder / "Thrower.java").write_text(f"package own;{THROWER}")
    (folder / "own.piper").write_text("add SimpleSegmentAnnotator\nadd own.Thrower\n")
    javac = Path(install.find_java()).resolve().with_name("javac")
    command = [javac, "-cp", install.class_path(folder), "-d", "resources", "Thrower.java"]
    subprocess.run(command, cwd=folder, check=True)
    return {"installation": str(folder), "piper": folder / "own.piper"}


def test_a_live_run_gives_the_stored_fixture(ctakes, note):
    stored = CTakes(output=Path(__file__).with_name("synthetic.txt.xmi"))
    assert ctakes(note) == stored(note) != []


def test_any_id_survives_and_odd_notes_do_no_harm(ctakes, found):
    texts = ["", "A seizure and gout.", "\x00\x01", "😀", "Has\x00 a fever."]
    docs = [Document(str(number), text) for number, text in enumerate(texts)]
    assert list(map(found, docs, ctakes.label_batch(docs))) == [
        [],
        [("seizure", "HP:0001250"), ("gout", "local-x")],
        [],
        [],
        [("fever", "C0015967")],
    ]


def test_an_acronym_does_not_match_an_ordinary_word(ctakes, found):
    doc = Document("note", "The dose in mg is low for her MG.")
    assert found(doc, ctakes(doc)) == [("MG", "C0026896")]


def test_a_long_note_is_run_in_pieces(ctakes, found):
    doc = Document("long", ("😀 She has chest pain." + " " * 500 + "\n") * 250)
    assert found(doc, ctakes(doc)) == [("chest pain", "C0008031")] * 250


def test_the_four_extractors_of_the_config_each_get_accuracies(home, tmp_path):
    names = ["chest pain", "fever", "diabetes", "hypertension"]
    terms = "".join(f"C000000{number},{name}\n" for number, name in enumerate(names))
    (tmp_path / "terms.csv").write_text(f"cui,name\n{terms}")
    (tmp_path / "notes").mkdir()
    for number in range(20):
        (tmp_path / "notes" / f"{number}.txt").write_text(f"Day {number}: no {names[number % 4]}.")
    shipped = yaml.safe_load((Path(__file__).parents[3] / "configs/extractors.yaml").read_text())
    lfs = shipped["labeling_functions"]
    settings = {"corpus": "notes", "vocabulary": "terms.csv", "labeling_functions": lfs}
    (config := tmp_path / "weaklink.yaml").write_text(yaml.safe_dump(settings))
    for command in (["setup", "ctakes"], ["fit-label-model", "--config", str(config)]):
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    accuracies = pd.read_parquet(tmp_path / "output" / "label-model" / "accuracies.parquet")
    assert accuracies.groupby("lf")["cui"].nunique().to_dict() == dict.fromkeys(lfs[:4], 4)


def test_one_bad_note_does_not_stop_the_batch_but_a_crash_does(faulty, caplog):
    lf = CTakes(**faulty)
    docs = [Document("a", "Fine."), Document("b", "THROW secret"), Document("c", "Fine.")]
    assert list(lf.label_batch(docs)) == [[], None, []]
    assert caplog.messages == ["cTAKES failed on document b with java.lang.IllegalStateException."]
    with pytest.raises(LabelingError, match="failed on every note"):
        list(lf.label_batch([docs[1]] * 12))
    with pytest.raises(LabelingError, match="crashed on document d, with exit status 3"):
        lf(Document("d", "CRASH"))


def test_a_hang_is_stopped(faulty):
    with pytest.raises(LabelingError, match=r"took over 0\.5 seconds on document d"):
        CTakes(**faulty, timeout=0.5)(Document("d", "HANG"))


def test_a_pipeline_that_does_not_load(home, tmp_path):
    (tmp_path / "bad.piper").write_text("add NoSuchAnnotator\n")
    with pytest.raises(LabelingError, match=r"could not load its pipeline.*NoSuchAnnotator"):
        CTakes(piper=tmp_path / "bad.piper")("Fever.")


def test_missing_java_maven_and_ctakes_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("WEAKLINK_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(LabelingError, match=r"needs Java.*weaklink setup ctakes"):
        CTakes()("Fever.")
    monkeypatch.setattr(install, "find_java", lambda: "java")
    with pytest.raises(LabelingError, match="needs Maven"):
        CTakes.setup()
    assert not install.fetched_folder().exists()
