"""What every label model must do, and how rival candidates are resolved."""

import random
from itertools import pairwise

import pytest

from weaklink import (
    CUI_LESS,
    LabelModel,
    MajorityVote,
    NotFittedError,
    Supervision,
    Union,
    Voter,
    Votes,
)
from weaklink.labeling.votes import SCHEMA

KINDS = [LabelModel, MajorityVote, Union]
RESOLVING = [LabelModel, MajorityVote]
VETO = {"veto": True}


def accepted(kind, votes, voters=None, **fitting):
    voters = voters or sorted(set(votes.table["lf"].to_pylist()))
    labels = kind(voters).fit(votes, **fitting).label(votes).to_pylist()
    return {(row["start"], row["end"], row["cui"]) for row in labels if row["accepted"]}


def random_rows(seed):
    draw = random.Random(seed)
    for _ in range(draw.randint(1, 60)):
        start = draw.randrange(30)
        more = {
            "doc_id": draw.choice("xyz"),
            "veto": draw.random() < 0.2,
            "score": draw.uniform(0.1, 1),
        }
        yield draw.choice("ab"), start, start + draw.randint(1, 8), draw.choice("PQRS"), more


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_labels_are_the_proposed_candidates_whatever_the_order_and_batch(kind, seed, votes_of):
    rows = list(random_rows(seed))
    model = kind(["a", "b", "silent"]).fit(votes_of(*rows))

    def labels(rows):
        table = model.label(votes_of(*rows)).to_pylist()
        return {
            (r["doc_id"], r["start"], r["end"], r["cui"]): (r["probability"], r["accepted"])
            for r in table
        }

    whole = labels(rows)
    assert set(whole) == {(more["doc_id"], *row) for _, *row, more in rows if not more["veto"]}
    assert all(0 <= probability <= 1 for probability, _ in whole.values())
    assert labels(rows[::-1]) == whole
    alone = [row for row in rows if row[4]["doc_id"] == rows[0][4]["doc_id"]]
    assert labels(alone).items() <= whole.items()


@pytest.mark.parametrize("kind", RESOLVING)
@pytest.mark.parametrize("seed", range(8))
def test_accepted_labels_never_overlap(kind, seed, votes_of):
    rows = [(*row[:4], row[4] | {"doc_id": "d"}) for row in random_rows(seed)]
    spans = sorted(label[:2] for label in accepted(kind, votes_of(*rows)))
    assert all(one[1] <= other[0] for one, other in pairwise(spans))


@pytest.mark.parametrize("kind", KINDS)
def test_no_votes_give_no_labels(kind):
    votes = Votes(SCHEMA.empty_table(), ["d"])
    assert len(kind(["a"]).fit(votes).label(votes)) == 0


@pytest.mark.parametrize("kind", KINDS)
def test_one_lf_is_enough(kind, votes_of):
    assert accepted(kind, votes_of(("a", 0, 5, "P"))) == {(0, 5, "P")}


@pytest.mark.parametrize("kind", RESOLVING)
def test_the_longer_of_nested_spans_wins(kind, votes_of):
    assert accepted(kind, votes_of(("a", 6, 10, "pain"), ("b", 0, 10, "chest pain"))) == {
        (0, 10, "chest pain")
    }


@pytest.mark.parametrize("kind", RESOLVING)
def test_vetoing_the_longer_span_frees_the_shorter(kind, votes_of):
    votes = votes_of(("a", 6, 10, "P"), ("a", 0, 10, "Q"), ("no", 0, 10, None, VETO))
    assert accepted(kind, votes, ["a", Voter("no", precision=0.98)]) == {(6, 10, "P")}


@pytest.mark.parametrize("kind", RESOLVING)
def test_a_veto_of_one_cui_leaves_the_other(kind, votes_of):
    votes = votes_of(("a", 0, 4, "P"), ("a", 0, 4, "Q"), ("no", 0, 4, "P", VETO))
    assert accepted(kind, votes, ["a", Voter("no", precision=0.98)]) == {(0, 4, "Q")}


@pytest.mark.parametrize("kind", RESOLVING)
def test_coordinated_mentions_share_their_words(kind, votes_of):
    breast = ("a", 0, 25, "breast cancer", {"fragments": "0-6,19-25"})
    votes = votes_of(breast, ("a", 11, 25, "ovarian cancer"), ("a", 19, 25, "cancer"))
    assert accepted(kind, votes) == {(0, 25, "breast cancer"), (11, 25, "ovarian cancer")}


@pytest.mark.parametrize("kind", KINDS)
def test_claims_about_the_document_are_no_rivals(kind, votes_of):
    assert accepted(kind, votes_of(("a", 0, 0, "P"), ("a", 0, 0, "Q"))) == {
        (0, 0, "P"),
        (0, 0, "Q"),
    }


def test_a_shorter_match_is_no_evidence_against_the_longer(votes_of):
    model = LabelModel(["a", Voter("b", exhaustive=True)]).fit(votes_of(("a", 0, 10, "Q")))
    longer = ("a", 0, 10, "Q")
    not_run = model.label(votes_of(longer, skipped={"b": ["d"]}))["probability"][0].as_py()
    assert model.label(votes_of(longer, ("b", 6, 10, "P")))["probability"][0].as_py() == not_run
    assert model.label(votes_of(longer, ("b", 20, 25, "P")))["probability"][0].as_py() < not_run


def test_a_span_without_a_cui_supports_the_candidate_on_it(votes_of):
    named, marked = ("a", 0, 4, "P", {"score": 0.6}), ("b", 0, 4, CUI_LESS, {"link": 1.0})
    model = LabelModel(["a", "b"]).fit(votes_of(named, marked))
    alone, both = (
        model.label(votes).to_pandas().set_index("cui")
        for votes in (votes_of(named), votes_of(named, marked))
    )
    assert both["accepted"].to_dict() == {CUI_LESS: False, "P": True}
    assert both["probability"]["P"] > alone["probability"]["P"]


def test_an_answer_settles_a_wording(votes_of):
    votes = votes_of(
        ("a", 0, 4, "P", {"text": "Cold"}), ("a", 9, 14, "Q", {"text": "chill", "score": 0.1})
    )
    answers = Supervision(answers={("cold", "P"): False, ("chill", "Q"): True})
    assert accepted(LabelModel, votes) == {(0, 4, "P")}
    assert accepted(LabelModel, votes, supervision=answers) == {(9, 14, "Q")}


def test_it_says_when_there_is_too_little_to_learn_from(votes_of):
    notes = " ".join(LabelModel(["a"]).fit(votes_of(("a", 0, 5, "P"))).notes_)
    assert "Snorkel needs 3 independent sources" in notes
    assert "too little to learn from" in notes


def test_labeling_before_fitting_is_an_error(votes_of):
    with pytest.raises(NotFittedError):
        LabelModel(["a"]).label(votes_of(("a", 0, 5, "P")))


def test_a_yes_does_not_overrule_a_rule_about_one_place(votes_of):
    pain = {"text": "pain"}
    votes = votes_of(("a", 0, 4, "P", pain), ("a", 9, 13, "P", pain), ("clinic", 9, 13, None, VETO))
    answers = Supervision(answers={("pain", "P"): True})
    assert accepted(LabelModel, votes, supervision=answers) == {(0, 4, "P")}
