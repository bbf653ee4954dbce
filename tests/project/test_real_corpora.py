"""The label-free job on real corpora, scored by the reference scorer."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import weaklink

ROOT = Path(__file__).parents[2]


def reference_scores(data, gold, predictions, *options):
    scorer = data.parent / "reference" / "score.py"
    printed = subprocess.check_output([sys.executable, scorer, gold, predictions, *options])
    return {level: scores["f1"] for level, scores in json.loads(printed).items()}


def test_the_contract_on_bc5cdr(data, tmp_path, command_line):
    train, dev = (data / "bc5cdr" / f"CDR_{n}Set.PubTator.txt" for n in ("Training", "Development"))
    inputs = ["--corpus", train, "--vocabulary", data / "vocabularies" / "mesh-rrf"]
    command_line(tmp_path, "init", "p", *inputs, "--types", "disorders", check=True)
    root = tmp_path / "p"
    first = command_line(root, "fit-label-model", check=True)
    assert "Snorkel needs" not in first.stdout
    assert not re.search("Warning|torch|snorkel|epoch", first.stderr)
    assert "Ran no LF" in command_line(root, "fit-label-model", check=True).stdout

    scores = {}
    for model in ("label-model", "majority-vote"):
        command_line(root, "predict", dev, "--model", model, "--output", "p.jsonl", check=True)
        scores[model] = reference_scores(data, dev, root / "p.jsonl", "--type", "Disease")
    assert scores["label-model"]["mention"] >= 74
    assert scores["label-model"]["document"] >= 79
    assert all(
        scores["label-model"][k] >= scores["majority-vote"][k] + 2 for k in ("mention", "document")
    )

    options = ["--gold", dev, "--predictions", "p.jsonl", "--gold-type", "Disease", "--json"]
    own = json.loads(command_line(root, "evaluate", *options, check=True).stdout)
    assert 100 * own["strict"]["f1"] == pytest.approx(scores["majority-vote"]["mention"], abs=0.05)


def test_e3c_runs_from_python(data, tmp_path):
    project = weaklink.Project(
        ROOT / "configs" / "e3c.yaml", overrides={"output": tmp_path / "out"}
    )
    outcome = weaklink.run(project)
    gold = data / "clinical" / "e3c"
    scores = {
        name: reference_scores(data, gold, path) for name, path in outcome.predictions.items()
    }
    assert scores["label-model"]["document"] > scores["union"]["document"] + 10
    assert scores["mlp"]["document"] > 20


@pytest.mark.parametrize("config", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
def test_every_shipped_config_is_valid(config, monkeypatch):
    for variable in ("WEAKLINK_DATA", "SHARE_DATA", "UMLS_META"):
        monkeypatch.setenv(variable, "/data")
    assert weaklink.Project(config).config.corpus.paths
