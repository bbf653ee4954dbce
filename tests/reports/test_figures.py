import json
import random
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import weaklink
from weaklink.reports import commonest

JUDGE = "<img src=x onerror=alert(1)>"


def rows(table, *columns):
    return sorted(table[list(columns)].itertuples(index=False, name=None))


def test_each_lfs_counts_are_those_worked_out_from_the_notes(report):
    counted = ["votes", "unique", "boundary_conflicts", "cui_conflicts", "veto_conflicts"]
    assert report.lfs[counted].T.to_dict("list") == {
        "exact_match": [5, 2, 1, 1, 1],
        "shorthand": [4, 2, 0, 0, 0],
        "rival": [2, 0, 1, 1, 0],
        JUDGE: [1, 1, 0, 0, 1],
        "silent": [0, 0, 0, 0, 0],
    }
    assert report.agreement.loc["shorthand", "exact_match"] == 2 / 4
    assert report.agreement.loc["exact_match", "shorthand"] == 2 / 5
    assert report.contradiction.loc["exact_match"].tolist() == [0, 0, 2 / 5, 1 / 5, 0]
    assert report.contradiction.loc[JUDGE, "exact_match"] == 1
    assert report.probabilities[["accepted", "rejected"]].sum().tolist() == [6, 3]


def test_conflicts_are_listed_by_kind(report):
    assert rows(report.conflicts, "kind", "wording", "name", "rival_wording", "rival_name") == [
        ("boundary", "chest pain", "chest pain", "pain", "pain"),
        ("cui", "cold", "common cold", "cold", "cold sensation"),
        ("veto", "pain", "pain", "", ""),
    ]


def test_every_lf_has_an_accuracy_for_each_cui_that_it_votes_on(reported, report):
    votes = weaklink.read_votes(reported).value_counts(["lf", "cui"]).reset_index()
    assert rows(report.accuracies, "lf", "cui", "votes") == rows(votes, "lf", "cui", "count")
    assert report.accuracies.eval("low <= accuracy <= high").all()


def test_gold_outside_the_corpus_gives_precision_recall_and_errors(report):
    assert report.lfs.loc["shorthand", ["precision", "recall"]].tolist() == [0.5, 0.3333]
    assert report.lfs.loc["exact_match", ["precision", "recall"]].tolist() == [0, 0]
    assert rows(report.errors, "kind", "wording", "cui") == [
        ("never proposed", "high fever", "C02"),
        ("not a mention", "heart failure", "C07"),
        ("rejected", "cold", "C06"),
        ("wrong CUI", "cold", "C05"),
        ("wrong boundary", "fever", "C02"),
    ]
    assert report.models.loc["label-model", ["precision", "recall"]].tolist() == [1 / 4, 1 / 3]
    assert report.summary["documents"] == 3


def test_gold_without_text_is_paired_with_the_corpus(clinic):
    mention = {"doc_id": "note-0", "spans": [[16, 21]], "cui": "C02"}
    clinic.write("gold.jsonl", json.dumps(mention))
    found = weaklink.report(clinic, gold=clinic.root / "gold.jsonl")
    assert found.lfs.loc["exact_match", ["precision", "recall"]].tolist() == [0.5, 1]
    clinic.edit("gold.jsonl", "note-0", "elsewhere")
    with pytest.raises(weaklink.InputError, match="none of its documents is in the corpus"):
        weaklink.report(clinic, gold=clinic.root / "gold.jsonl")


def test_a_refit_reports_what_changed_and_why(clinic):
    clinic.write("gold.jsonl", json.dumps({"doc_id": "note-0", "spans": [[8, 11]], "cui": "C01"}))
    gold = clinic.root / "gold.jsonl"
    assert weaklink.report(clinic, gold=gold).summary["since_previous_fit"] is None
    clinic.configure("[exact_match, regex: {patterns: {SOB: C01}}, veto_list: {terms: [cold]}]")
    clinic.write("notes/new.txt", "A new note's fever is no change.")
    found = weaklink.report(clinic, gold=gold)
    changed = [("gained", "SOB", 2), ("lost", "cold", 1)]
    assert rows(found.changes, "change", "wording", "count") == changed
    assert found.summary["since_previous_fit"]["causes"] == [
        "added LF `regex`",
        "added LF `veto_list`",
        "changed the corpus, from 3 to 4 documents",
    ]
    assert found.models["recall"][["previous fit", "label-model"]].tolist() == [0, 1]


def test_an_old_report_never_shows_a_newer_fits_votes(clinic):
    old = weaklink.report(clinic)
    clinic.configure("[exact_match, regex: {patterns: {SOB: C01}}]")
    weaklink.fit_label_model(clinic)
    with pytest.raises(weaklink.NotFittedError, match="refitted"):
        old.to_html()


def test_warnings_on_the_gold_are_withheld_from_a_shareable_report(clinic):
    clinic.write("gold.txt", "secret|t|A fever.\nsecret|a|No.\nsecret\t2\t7\tfiver\tD\tC02\n")
    found = weaklink.report(clinic, gold=clinic.root / "gold.txt")
    assert "gold.txt" in "".join(found.warnings)
    shared = found.without_text()
    assert shared.warnings
    assert not {"gold.txt", "secret"} & set(re.findall(r"[\w.]+", shared.to_html()))


def test_the_terminal_and_json_forms(reported, report):
    printed = reported.command("report")
    for part in ("coverage", "overlaps", "conflicts", "accuracy", "common cold", "never fires"):
        assert part in printed
    content = json.loads(reported.command("report", "--json"), parse_constant=pytest.fail)
    assert [lf["coverage"] for lf in content["lfs"]] == pytest.approx(report.lfs["coverage"])
    assert len(content["accuracies"]) == len(report.accuracies)


def test_no_text_leaves_out_wordings_and_ids(reported, tmp_path):
    page = tmp_path / "shared.html"
    printed = reported.command("report", "--no-text", "--json", "--html", str(page))
    for output in (printed, page.read_text(), reported.command("report", "--no-text")):
        for private in ("SOB", "Quincy", "high fever", "note-0", "note-1", "held-", "clinic"):
            assert private not in output
        assert "cold sensation" in output


def test_the_page_is_private_and_replaces_no_input(reported, report, tmp_path):
    assert report.write_html(tmp_path / "report.html").stat().st_mode & 0o077 == 0
    for name in ("gold.txt", "notes/note-0.txt"):
        with pytest.raises(weaklink.InputError, match="input"):
            report.write_html(reported.root / name)


def test_a_corpus_without_candidates_has_a_report(make_clinic):
    clinic = make_clinic(["Nothing to see."])
    assert "never fires" in clinic.command("report", "--html", "report.html")


def test_a_current_fit_is_reported_without_snorkel(reported, report):
    script = "import sys, weaklink; weaklink.report(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=reported, check=True)


def test_the_commonest_groups_outlast_forgetting(monkeypatch):
    monkeypatch.setattr(commonest, "_MOST_ROWS", 100)
    draw, seen, truth = random.Random(0), commonest.Commonest(["cui"]), Counter()
    for batch in range(30):
        cuis = [str(int(draw.paretovariate(0.4))) for _ in range(300)]
        truth.update(cuis)
        seen.add(pd.DataFrame({"cui": cuis, "doc_id": str(batch), "start": 0, "end": 1}))
    table = seen.table()
    assert len(table) < len(truth) / 2
    assert table[["cui", "count"]].head(5).to_numpy().tolist() == [*map(list, truth.most_common(5))]
    assert table["examples"][0] == [("0", 0, 1), ("1", 0, 1), ("2", 0, 1)]


@pytest.fixture(scope="module")
def bc5cdr(data, tmp_path_factory):
    """The train and dev text, in two shards, scored on dev."""
    files = [data / f"bc5cdr/CDR_{split}Set.PubTator.txt" for split in ("Training", "Development")]
    folder = tmp_path_factory.mktemp("bc5cdr")
    project = weaklink.init(folder, files, data / "vocabularies/mesh-rrf", types="disorders")
    settings = {
        "labeling_functions": ["exact_match", "abbreviations", "coordination", "generic_words"],
        "evaluation.gold": str(files[1]),
        "evaluation.gold_types": ["Disease"],
    }
    project = weaklink.Project(project.path, overrides=settings)
    return project, weaklink.report(project), files[1]


def test_figures_equal_snorkels_on_real_votes(bc5cdr):
    from snorkel.labeling import LFAnalysis

    project, report, _ = bc5cdr
    matrix, lfs, candidates = weaklink.label_matrix(project)
    analysis = LFAnalysis(matrix, lfs)
    summary = analysis.lf_summary()
    assert len(project.corpus.shards) > 1
    assert summary["Conflicts"].max() > 0.01
    for column in ("Coverage", "Overlaps", "Conflicts"):
        assert report.lfs[column.lower()].to_dict() == pytest.approx(summary[column].to_dict())
    assert report.summary["overlap"] == pytest.approx(analysis.label_overlap())
    assert report.summary["conflict"] == pytest.approx(analysis.label_conflict())
    assert np.array_equal(candidates["start"], weaklink.Fit(project).labels()["start"])


@pytest.mark.parametrize("model", ["label-model", "majority-vote"])
def test_scores_and_errors_equal_those_of_predict_and_evaluate(bc5cdr, model, tmp_path):
    project, report, dev = bc5cdr
    weaklink.predict(dev, model, tmp_path / "found.jsonl", project)
    strict = weaklink.evaluate(dev, tmp_path / "found.jsonl", project).strict
    assert report.models["f1"][model] == pytest.approx(strict.f1)
    if model == "label-model":
        counts = list(report.summary["gold"]["errors"].values())
        assert (sum(counts[:3]), sum(counts[3:])) == (strict.fp, strict.fn)


def test_an_lfs_precision_and_recall_equal_its_scores_alone(bc5cdr, tmp_path):
    project, report, dev = bc5cdr
    weaklink.predict(dev, "lf:exact_match", tmp_path / "found.jsonl", project)
    strict = weaklink.evaluate(dev, tmp_path / "found.jsonl", project).strict
    figures = report.lfs.loc["exact_match", ["precision", "recall"]].tolist()
    assert figures == pytest.approx([strict.precision, strict.recall], abs=1e-3)
