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


def test_doctor_names_what_an_lf_lacks(clinic, monkeypatch):
    assert not any(finding.is_fault for finding in weaklink.doctor(clinic))
    clinic.configure("[ctakes]")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    (fault,) = (finding for finding in weaklink.doctor(clinic) if finding.is_fault)
    assert (fault.subject, "Java" in fault.state) == ("LF ctakes", True)
