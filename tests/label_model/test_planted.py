"""The label model recovers accuracies and dependencies that were planted in the votes."""

import numpy as np
import pandas as pd
import pytest

from weaklink import LabelModel, MajorityVote, Mention, Supervision, Voter, Votes
from weaklink.label_model.accuracies import accuracy_table, tally

RECALL = {"a": 0.85, "b": 0.8, "c": 0.75, "d": 0.7}
FALSE_ALARMS = {"a": 0.1, "b": 0.15, "c": 0.25, "d": 0.5}


def usual_rates(lf, cui, true):
    return RECALL[lf] if true else FALSE_ALARMS[lf]


def rates_by_cui(lf, cui, true):
    """LF `a` is nearly always right on C00 and mostly wrong on C29."""
    return 0.03 + int(cui[1:]) / 32 if lf == "a" and not true else usual_rates(lf, cui, true)


def taggers(lfs):
    """All declare one precision, near their average: no model can learn that without labels."""
    return [Voter(lf, precision=0.78, exhaustive=True) for lf in lfs]


def estimated_and_true(world, model):
    evidence = model.evidence(world.votes)
    table = accuracy_table(model, [tally(evidence, model.decide(evidence)[0])]).to_pandas()
    return table.merge(world.frame.groupby(["lf", "cui"])["true"].mean().reset_index())


@pytest.fixture(scope="module")
def world(planted):
    return planted(RECALL, rates_by_cui)


@pytest.fixture(scope="module")
def model(world):
    return LabelModel(taggers(world.lfs)).fit(world.votes)


def test_per_cui_accuracies_are_recovered(world, model):
    cells = estimated_and_true(world, model)
    own = cells.query("lf == 'a'")
    assert own["accuracy"].corr(own["true"], method="spearman") > 0.9
    assert own["shift"].corr(own["true"], method="spearman") > 0.8
    assert (cells["accuracy"] - cells["true"]).abs().mean() < 0.05


def test_intervals_hold_the_truth(world, model):
    cells = estimated_and_true(world, model)
    assert cells["true"].between(cells["low"], cells["high"]).mean() > 0.8
    assert (cells["high"] - cells["low"]).mean() < 0.3


def test_snorkel_weighs_a_careful_lf_above_a_careless_one(model):
    weights = dict(zip(model.families_.names, model.weights_[:, 1], strict=True))
    assert weights["b"] > weights["c"] > weights["d"]


def test_per_cui_accuracies_enter_the_posterior(model, votes_of):
    cuis = ["C00", "unseen", "C29"]
    votes = votes_of(*(("a", 10 * at, 10 * at + 5, cui) for at, cui in enumerate(cuis)))
    good, unseen, bad = model.label(votes)["probability"].to_pylist()
    assert good > unseen > bad


def test_it_is_calibrated_and_beats_majority_vote(world, model):
    labels = world.labels(model)
    bins = labels.groupby((labels["probability"] * 10).astype(int))
    assert (bins["probability"].sum() - bins["true"].sum()).abs().sum() / len(labels) < 0.08
    assert world.f1(model) > world.f1(MajorityVote(taggers(world.lfs))) + 0.02


def test_lfs_that_only_say_yes_are_enough(world):
    labels = world.labels(
        LabelModel([Voter(lf, precision=0.78) for lf in world.lfs]).fit(world.votes)
    )
    sources = world.frame.groupby(["doc_id", "start"]).size().to_numpy()
    by_sources = labels.groupby(sources)["probability"].mean()
    assert by_sources.is_monotonic_increasing
    assert by_sources[1] < 0.5 < 0.9 < by_sources[4]


@pytest.mark.parametrize("faithful", [1.0, 0.85])
def test_planted_copies_are_found_and_count_once(planted, faithful):
    copies = {f"copy_{n}": ("d", faithful) for n in range(3)}
    plain, copied = (planted(RECALL, usual_rates, copies=own) for own in ({}, copies))
    before, after = (LabelModel(taggers(w.lfs)).fit(w.votes) for w in (plain, copied))
    assert after.families_.member_of == [0, 1, 2, 3, 3, 3, 3]
    assert copied.f1(after) == pytest.approx(plain.f1(before), abs=0.01)
    naive = LabelModel(taggers(copied.lfs), dependencies=False).fit(copied.votes)
    assert copied.f1(naive) < copied.f1(after) - 0.02


def test_independent_lfs_stay_apart_unless_declared(world, model):
    assert model.families_.member_of == [0, 1, 2, 3]
    voters = [Voter("a", "x"), Voter("b"), Voter("c", "x"), Voter("d", teachers=["b"])]
    assert LabelModel(voters).fit(world.votes).families_.member_of == [0, 1, 0, 1]


def test_an_lf_that_did_not_run_is_not_silent(world, model):
    covered = world.frame["doc_id"].unique()[::10]
    frame = world.frame[(world.frame["lf"] != "b") | world.frame["doc_id"].isin(covered)]
    missed = sorted(set(frame["doc_id"]) - set(covered))
    probability = {}
    for name, skipped in {"did not run": {"b": missed}, "silent": {}}.items():
        labels = model.label(Votes.from_pandas(frame, skipped)).to_pandas()
        probability[name] = labels[labels["doc_id"].isin(missed)]["probability"].to_numpy()
    assert (probability["did not run"] > probability["silent"]).all()


def test_a_few_gold_documents_calibrate_it_and_it_says_so(planted):
    world = planted("ab", lambda lf, cui, true: 0.8, share_true=lambda cui: 0.45)
    annotated = world.places.query("doc_id < 'd0030' and true")
    gold = {
        doc_id: [Mention(doc_id, ((row.start, row.end),), row.cui) for row in rows.itertuples()]
        for doc_id, rows in annotated.groupby("doc_id")
    }
    blind = LabelModel(world.lfs).fit(world.votes)
    told = LabelModel(world.lfs).fit(world.votes, Supervision(gold))
    assert world.labels(blind)["probability"].mean() > 0.75
    assert world.labels(told)["probability"].mean() == pytest.approx(0.45, abs=0.05)
    assert any("gold labels of 30 documents" in note for note in told.notes_)


def test_batching_does_not_change_the_fit(world, model):
    batches = (
        Votes.from_pandas(rows) for _, rows in world.frame.groupby(world.frame["doc_id"].str[-1])
    )
    again = LabelModel(taggers(world.lfs)).fit(batches)
    pd.testing.assert_frame_equal(world.labels(again), world.labels(model), atol=1e-3)


def test_a_reloaded_model_labels_the_same(world, model, tmp_path):
    model.save(tmp_path)
    assert LabelModel.load(tmp_path).label(world.votes) == model.label(world.votes)


def test_fitting_leaves_the_callers_random_state_alone(world):
    np.random.seed(5)
    expected = np.random.RandomState(5).random()
    LabelModel(taggers(world.lfs)).fit(world.votes)
    assert np.random.random() == expected
