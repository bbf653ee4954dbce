import os
import random
import re
import shutil
import subprocess

import pytest

import weaklink
from weaklink import Project, WeaklinkError

START = "corpus: notes\nvocabulary: vocabulary.csv\n"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            START + "label_modle: {}",
            r"line 3: there is no setting `label_modle`. Did you mean `label_model`",
        ),
        (START + "label_model:\n  treshold: 1", r"line 4: .*Did you mean `threshold`"),
        (START + "label_model: {threshold: high}", r"line 3: `label_model.threshold`: .*number"),
        (START + "corpus: other", r"line 3: `corpus` is set twice"),
        (START + "version: 2", "newer weaklink"),
        (
            START + "output: ${NO_SUCH_VARIABLE}",
            "line 3: the environment variable NO_SUCH_VARIABLE",
        ),
        (START + "evaluation: {protocol: semval}", "line 3: .*'semeval' or 'pubtator'"),
        (START + "end_models: [mlp", "not valid YAML"),
        (START + "labeling_functions: [exact_mach]", "Did you mean `exact_match`"),
        (
            START + "labeling_functions: [{simstring: {treshold: 1}}]",
            "LF `simstring`: .*`threshold`",
        ),
        (START + "labeling_functions: [exact_match, exact_match]", "line 3: .*listed twice"),
        (START + "labeling_functions: [{variants: {reads: [x]}}]", "names `x`"),
        (START + "output: notes/out", "inside an input folder"),
        (START + "output: .", "holds files that weaklink did not write"),
        ("corpus: notes", "`vocabulary` is missing"),
        ("corpus: nowhere\nvocabulary: vocabulary.csv", "nowhere: there is no such file"),
        ("corpus: notes\nvocabulary: {paths: vocabulary.csv, types: [T001]}", "leaves no concepts"),
        ("corpus: &a [*a]", "refers to itself"),
        ("- a list", "`setting: value`"),
    ],
)
def test_a_mistake_names_its_place_and_fix(clinic, config, message):
    clinic.write("weaklink.yaml", config)
    with pytest.raises(WeaklinkError, match=message):
        weaklink.apply(clinic)


@pytest.mark.parametrize(
    "save", [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), lambda t: "\n\n" + t]
)
def test_a_config_as_windows_saves_it(clinic, save):
    plain = Project(clinic).config
    (clinic.root / "weaklink.yaml").write_bytes(
        save((clinic.root / "weaklink.yaml").read_text()).encode()
    )
    assert Project(clinic).config == plain


def test_ids_stay_text(clinic):
    clinic.write(
        "weaklink.yaml", "corpus: notes\nvocabulary: {paths: vocabulary.csv, cuis: [007, NO, 1e3]}"
    )
    assert Project(clinic).config.vocabulary.cuis == ("007", "NO", "1e3")


def test_init_writes_paths_that_yaml_would_misread(clinic, tmp_path):
    odd = clinic.write("a, b: #1 [x]/note.txt", "fever").parent
    project = weaklink.init(
        tmp_path / "new", odd, clinic.root / "vocabulary.csv", types="T184", lfs=["crf_tagger"]
    )
    assert project.config.corpus.paths == (odd,)
    assert {"exact_match", "crf_tagger", "dyspnea_shorthand"} <= set(project.graph.nodes)
    assert "output/" in (project.root / ".gitignore").read_text().split()
    with pytest.raises(WeaklinkError, match="already here"):
        weaklink.init(project.root, odd, clinic.root / "vocabulary.csv")


def test_an_error_is_one_line_on_stderr_and_a_failing_exit(tmp_path, command_line):
    result = command_line(tmp_path, "fit-label-model")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines() == [
        "error: weaklink.yaml: there is no such config. Run `weaklink init`, or pass --config."
    ]


def test_a_letter_that_stdout_cannot_hold_is_escaped(clinic, command_line):
    clinic.write("vocabulary.csv", "cui,name\nC01,β-thalassemia")
    result = command_line(clinic, "lookup", "C01", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert r"\u03b2-thalassemia" in result.stdout, result.stderr


def test_doctor_names_what_an_lf_lacks(clinic, monkeypatch):
    assert not any(finding.is_fault for finding in weaklink.doctor(clinic))
    clinic.configure("[ctakes]")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    (fault,) = (finding for finding in weaklink.doctor(clinic) if finding.is_fault)
    assert (fault.subject, "Java" in fault.state) == ("LF ctakes", True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("note.txt", b"Reports a fever.", "no id column"),
        ("codes.csv", b"cui,count\nC01,3", "no name column"),
        ("empty.csv", b"cui,name\n", "no concept with a name"),
        ("hp.obo", b"<html>Not found</html>", "no concept with a name"),
        ("MRCONSO.RRF", b"C01|fever|", "2 fields"),
        ("MRSTY.RRF", b"C01|T184|||||", "no MRCONSO.RRF beside it"),
        ("umls.zip", b"PK", "zip archive"),
        ("terms.pdf", b"%PDF-\xe2\xe3", "not utf-8 text"),
    ],
)
def test_init_refuses_what_is_no_vocabulary(clinic, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(WeaklinkError, match=f"{name}.*{message}"):
        weaklink.init(tmp_path / "new", clinic.root / "notes", tmp_path / name)
    assert not (tmp_path / "new").exists()


def test_init_leaves_a_tables_encoding_to_the_config(clinic, tmp_path, caplog):
    (terms := tmp_path / "terms.csv").write_bytes("cui,name\nC1,Ménière".encode("cp1252"))
    assert weaklink.init(tmp_path / "new", clinic.root / "notes", terms).path.exists()
    assert "`encoding`" in caplog.text


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_init_keeps_notes_and_what_quotes_them_out_of_git(clinic):
    notes = clinic.write("new/notes [2024]/a.txt", "fever").parent
    root = weaklink.init(notes.parent, notes, clinic.root / "vocabulary.csv").root
    kept = ["lfs/labels_of_ours.py", "terms.csv"]
    for name in (*kept, "shared.html", "found.jsonl", "out/a.brat/7.txt", "labels.csv"):
        clinic.write(f"new/{name}", "")
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    seen = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=root)
    assert seen.decode().split() == [".gitignore", "lfs/example.py", *kept, "weaklink.yaml"]


def test_small_commands(make_clinic):
    clinic = make_clinic(["A fever."])
    assert clinic.command("--version").split()[0] == "weaklink"
    assert "1 of 1 candidate in 1 document." in clinic.command("fit-label-model")
    assert "fever" in clinic.command("lookup", "UMLS:C02")
    assert "No concept" in clinic.command("lookup", "zzzz")
    assert "needs no set-up" in clinic.command("setup", "exact_match")


@pytest.mark.parametrize("output", ["~no-such-user/out", r'"C:\notes\01"'])
def test_an_impossible_path_is_named(clinic, output):
    clinic.configure(more=f"output: {output}")
    with pytest.raises(WeaklinkError, match="line 4: `output`"):
        weaklink.apply(clinic)


def test_a_damaged_config_is_read_or_refused_clearly(clinic):
    root = weaklink.init(
        clinic.root / "new", clinic.root / "notes", clinic.root / "vocabulary.csv"
    ).root
    clean, draw, refused = (root / "weaklink.yaml").read_bytes(), random.Random(0), 0
    inserts = [*(bytes([byte]) for byte in b"\0\n\t :-,[]{}&*!?~'\"\xff"), b"${", b"null", b""]
    for _ in range(300):
        damaged = bytearray(re.sub(rb"#.*", b"", clean))
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(damaged))
            damaged[at : at + draw.choice([0, 1, 8])] = draw.choice(inserts)
        (root / "weaklink.yaml").write_bytes(damaged)
        try:
            Project(root).inputs()
        except WeaklinkError:
            refused += 1
    assert 0 < refused < 300


def test_doctor_reads_the_first_note_and_checks_the_trained_models(clinic):
    def faults():
        return {f.subject: f.state for f in weaklink.doctor(clinic) if f.is_fault}

    clinic.configure(more="end_models: {logreg: {epochs: 1}}")
    weaklink.train("logreg", clinic)
    assert faults() == {}
    os.truncate(clinic.root / "output/models/logreg/model.json", 100)
    (clinic.root / "notes/note-0.txt").write_bytes("fever".encode("utf-16"))
    found = faults()
    assert found.keys() == {"corpus", "model logreg"}
    assert "`encoding`" in found["corpus"]
    assert "model.json: the file is damaged" in found["model logreg"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_new_notes_may_have_another_encoding_than_the_corpus(clinic, encoding):
    clinic.edit("weaklink.yaml", "corpus: notes", f"corpus: {{paths: notes, encoding: {encoding}}}")
    new = clinic.write("new.csv", "id,text\n1,Ménière and fever\n")
    with pytest.raises(WeaklinkError, match=r"new\.csv: .*utf-8.*`--encoding`"):
        list(weaklink.annotate(new, "lf:exact_match", clinic))
    clinic.command("predict", "new.csv", "--model=lf:exact_match", "--encoding=utf-8", "-oa.jsonl")
    (fever,) = weaklink.read_annotations(clinic.root / "a.jsonl").mentions
    assert fever.spans == ((12, 17),)


def test_applying_lfs_in_several_rounds_is_announced_once(clinic, caplog):
    clinic.configure("[exact_match, context]")
    with caplog.at_level("INFO", "weaklink"):
        weaklink.apply(clinic)
    assert caplog.text.count("Applying LFs") == 1
