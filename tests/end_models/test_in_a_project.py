import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import weaklink
from weaklink import ConfigError, InputError, NotFittedError, Project
from weaklink.cli import app
from weaklink.project.config import load_config
from weaklink.project.trained import configured


def cli(project, *arguments):
    done = CliRunner().invoke(
        app, [*map(str, arguments), "--config", str(project / "weaklink.yaml")]
    )
    assert done.exit_code == 0, (done.output, done.exception)
    return done.stdout


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def warnings_of_predicting(project, caplog, model="logreg"):
    caplog.clear()
    assert list(weaklink.annotate([weaklink.Document("a", "Has fever.")], model, project))
    return caplog.text


def test_train_then_predict_from_the_command_line(project):
    assert "models" in cli(project, "train", "logreg")
    cli(project, "predict", project / "dev.txt", "--model", "logreg", "-o", project / "found.jsonl")
    rows = list(map(json.loads, (project / "found.jsonl").read_text().splitlines()))
    assert all(row["spans"] == [] for row in rows)
    assert {row["negated"] for row in rows} == {True, False}
    assert weaklink.evaluate(project / "dev.txt", project / "found.jsonl").document.f1 > 0.95


def test_run_trains_and_scores_the_end_models(project):
    outcome = weaklink.run(Project(project, overrides={"end_models": {"logreg": {"epochs": 3}}}))
    assert list(outcome.models) == ["logreg"]
    assert outcome.scores["logreg"].document.f1 > 0.95


def test_an_unchanged_model_is_not_trained_again(project, caplog):
    first = weaklink.train("logreg", project)
    edit(project / "weaklink.yaml", "logreg: {", "logreg: {threshold: 0.9, ")
    again = weaklink.train("logreg", project)
    assert weaklink.load_model(project / "output/models/logreg").settings.threshold == 0.9
    assert (again.record, again.settings.threshold) == (first.record, 0.9)
    assert {"time", "versions", "config", "corpus", "vocabulary"} <= set(again.record)
    assert "out of date" not in warnings_of_predicting(project, caplog)


@pytest.mark.parametrize(
    ("file", "old", "new", "refit", "named"),
    [
        ("lfs/careless.py", "C09", "C02", False, "LF `careless`"),
        ("lfs/careless.py", "C09", "C02", True, "the labels"),
        ("lfs/careless.py", "def ", "deaf ", False, "no longer load"),
        ("notes.jsonl", "Vitals", "Labs", False, "the corpus's files"),
        ("terms.csv", "pyrexia", "febrile", False, "the vocabulary"),
        ("weaklink.yaml", "logreg: {", "logreg: {seed: 1, ", False, "its settings"),
    ],
)
def test_a_stale_model_is_pointed_out(project, caplog, file, old, new, refit, named):
    edit(project / file, old, new)
    if refit:
        weaklink.fit_label_model(project)
    warned = warnings_of_predicting(project, caplog)
    assert "`logreg` is out of date" in warned
    assert named in warned


def test_another_seed_gives_another_model(project, trained, dev_docs):
    other = weaklink.train("logreg", Project(project, overrides={"end_models.logreg.seed": 1}))
    assert other.predict(dev_docs) != trained("logreg").predict(dev_docs)


@pytest.mark.parametrize("alone", [True, False])
def test_gold_teaches_alone_or_beside_the_weak_labels(project, caplog, alone):
    documents = (project / "gold.txt").read_text().split("\n\n")
    (project / "gold.txt").write_text("\n\n".join(documents[:40]).replace("C02", "C12") + "\n")
    settings = {"use": "logreg", "gold": "gold.txt", "gold_only": alone, "epochs": 1}
    opened = Project(project, overrides={"end_models.mine": settings})
    model = weaklink.train("mine", opened)
    assert "C12" in model.cuis
    assert ("C02" in model.cuis) != alone
    assert "Not label-free: `mine` learned from gold." in warnings_of_predicting(
        opened, caplog, "mine"
    )
    scores = weaklink.evaluate(project / "gold.txt", [], opened)
    assert any("also trained a model" in warning for warning in scores.warnings)


def test_the_label_model_s_use_of_gold_is_carried_along(project):
    model = weaklink.train("logreg", Project(project, overrides={"label_model.gold": "gold.txt"}))
    assert any("label-free" in note for note in model.notes)


@pytest.mark.parametrize(
    ("name", "settings", "error", "message"),
    [
        ("svm", {}, ConfigError, "there is no end model `svm`. Use one of logreg, mlp"),
        ("mlp", {"layer": 3}, ConfigError, "Did you mean `layers`"),
        ("mlp", {"gold_only": True}, ConfigError, "`gold_only` needs `gold`"),
        ("mlp", {"labels": "mlp"}, ConfigError, "`labels`"),
        ("logreg", {"labels": "lf:ctakes"}, ConfigError, "there is no LF `ctakes`"),
        ("../up", {"use": "mlp"}, ConfigError, "cannot name a model"),
        ("union", {"use": "mlp"}, ConfigError, "cannot name a model"),
        ("logreg", {"gold": "dev.txt"}, InputError, "none of its documents is in the corpus"),
    ],
)
def test_slips_get_a_clear_error(project, name, settings, error, message):
    with pytest.raises(error, match=message):
        weaklink.train(name, Project(project, overrides={"end_models": {name: settings}}))


def test_predicting_before_training_says_what_to_run(project):
    opened = Project(project, overrides={"end_models.new.use": "mlp"})
    with pytest.raises(NotFittedError, match="Run `weaklink train new`"):
        weaklink.annotate(project / "dev.txt", "new", opened)


def test_sweep_scores_a_grid_and_leaves_the_project_alone(project):
    stored = (project / "output/models/logreg/model.json").read_bytes()
    axes = "end_models.*.labels=lf:exact_match,lf:careless", "end_models.*.concepts=2,20"
    cli(project, "sweep", "--model", "logreg", *(f"--vary={axis}" for axis in axes))
    table = pd.read_csv(project / "output/sweep/sweep.csv")
    assert table["end_models.*.concepts"].tolist() == [2, 20, 2, 20]
    few, all_of_them, *careless = table["document_recall"]
    assert max(careless) < few < 0.5 < 0.95 < all_of_them
    assert table["covered_f1"][0] > 0.9
    assert (project / "output/sweep/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert (project / "output/models/logreg/model.json").read_bytes() == stored
    assert not list(project.glob("output/.partial-*"))


def test_a_search_draws_from_the_grid(project):
    grid = {"label_model.threshold": [0.1, 0.2, 0.3, 0.999]}
    table = weaklink.sweep(grid, ["label-model"], project, trials=2, seed=1)
    assert len(set(table["label_model.threshold"])) == 2
    assert table["mention_f1"].max() == 1


@pytest.mark.parametrize("setting", ["end_models.*.colour", "label_model.colour"])
def test_a_slip_in_a_sweep_is_blamed_on_its_trial(project, setting):
    with pytest.raises(ConfigError, match=r"^the trial model=mlp, .*colour=red .* no setting") as e:
        weaklink.sweep({setting: ["red"]}, ["mlp"], project)
    assert "weaklink.yaml" not in str(e.value)


def test_a_sweep_refuses_a_setting_that_none_of_its_models_has(project):
    with pytest.raises(ConfigError, match="stands for an end model"):
        weaklink.sweep({"end_models.*.concepts": [1, 2]}, ["label-model"], project)


def test_a_sweep_scores_on_gold_that_has_no_text(project):
    rows = [(m.doc_id, *m.spans[0], m.cui) for m in weaklink.read_mentions(project / "gold.txt")]
    pd.DataFrame(rows, columns=["doc_id", "start", "end", "cui"]).to_csv(project / "gold.csv")
    opened = Project(project, overrides={"evaluation.gold": "gold.csv"})
    assert weaklink.sweep({}, ["lf:exact_match"], opened)["mention_f1"].tolist() == [1]


@pytest.mark.parametrize("name", ["paper-presets", "paper-experiment", "medmentions"])
def test_the_shipped_configs_name_valid_models(name, monkeypatch):
    monkeypatch.setenv("WEAKLINK_DATA", "data")
    path = Path(__file__).parents[2] / "configs" / f"{name}.yaml"
    assert [configured(Project(path), model) for model in load_config(path).end_models]


@pytest.mark.parametrize(
    "settings",
    [
        {"use": "mlp", "layers": [32, 16], "dropout": [0.4, 0.2]},
        {
            "use": "cnn",
            "embedding": 16,
            "filters": [16, 16],
            "kernel": 4,
            "pooling": "flatten",
            "length": 24,
        },
    ],
)
def test_the_paper_s_shapes_learn(project, dev_docs, settings):
    plain = {"hash_bits": 12, "phrases": False, "batch_size": 32, "epochs": 3}
    plain["learning_rate"] = 0.01
    model = weaklink.train(
        "paper", Project(project, overrides={"end_models.paper": settings | plain})
    )
    mentions = [mention for found in model.predict(dev_docs) for mention in found]
    assert weaklink.evaluate(project / "dev.txt", mentions).document.f1 > 0.8
