"""One vote for each independent source, and how much that vote weighs."""

from collections.abc import Sequence

import numpy as np

from weaklink.label_model.evidence import Evidence, Voter
from weaklink.label_model.families import Families
from weaklink.label_model.shifts import logit
from weaklink.label_model.snorkel_fit import MINIMUM_SOURCES, conditional_probabilities

#: Silence is a veto with these scores: from an exhaustive LF, and from a source that usually finds
#: what the candidate's proposer does. They are mild, since LFs are written to cover others' gaps.
_EXHAUSTIVE, _EXPECTED = 0.25, 0.5
#: A declared precision is worth as many wordings as it takes to see this many errors.
_PRIOR_ERRORS = 10
#: Sources share some errors, which Snorkel takes for truth, so a weight may grow only this much.
_MOST_GAIN = 1.5
#: A judge's "yes" may weigh this share of that: it has not found the span and the CUI itself.
_JUDGE = 0.3
#: A source is one-sided if less than this share of its votes go the other way.
_ONE_SIDED = 0.05


def source_votes(evidence: Evidence, families: Families, *, silence: bool = True) -> np.ndarray:
    """Merge each family's LFs into one vote from -1 to 1; shape (candidates, sources).

    A veto comes first, then the surest vote for the candidate, then an exhaustive LF's silence.
    """
    votes = np.zeros((len(evidence), len(families.names)), np.float32)
    for family in range(len(families.names)):
        members = families.members(family)
        stance = evidence.stance[:, members]
        against, in_favour = stance.min(axis=1), stance.max(axis=1)
        passed = -_silence(evidence, families, family) if silence else 0
        votes[:, family] = np.where(
            against < 0, against, np.where(in_favour > 0, in_favour, passed)
        )
    return votes


def _silence(evidence: Evidence, families: Families, family: int) -> np.ndarray:
    """Return the score of the veto that a source's silence on each candidate amounts to."""
    members = families.members(family)
    score = _EXHAUSTIVE * evidence.passed_over[:, members].any(axis=1)
    if expecting := [
        lf for one, other in families.expected if other == family for lf in families.members(one)
    ]:
        untouched = np.all([evidence.untouched(lf) for lf in members], axis=0)
        score += _EXPECTED * (untouched & evidence.proposal[:, expecting].any(axis=1))
    return score


def two_sided(votes: np.ndarray) -> np.ndarray:
    """Say which sources vote both ways. The others only propose, or only veto."""
    yes, no = (votes > 0).sum(axis=0), (votes < 0).sum(axis=0)
    return np.minimum(yes, no) > _ONE_SIDED * (yes + no)


def _declared(voters: Sequence[Voter], families: Families) -> np.ndarray:
    """Return each source's declared precision: its surest LF's, copies aside."""
    precisions = np.zeros(len(families.names))
    np.maximum.at(
        precisions, families.member_of, [voters[lf].precision for lf in families.originals]
    )
    return precisions


def prior_weights(voters: Sequence[Voter], families: Families) -> np.ndarray:
    """Return the log-odds of a vote against and for, from declared precisions; shape (sources, 2).

    Most candidates are right, so a "yes" says less than a "no".
    """
    strength = np.maximum(logit(_declared(voters, families)), 0)
    return np.stack([-strength, strength / 2], axis=1)


def fit_weights(
    evidence: Evidence, families: Families, start: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Weigh each source by Snorkel's estimate, shrunk towards its declared precision.

    Snorkel sees the candidates that are likelier right than wrong at the `start`. Among all
    candidates, the class that it finds would be "some dictionary has it". Also returns notes.
    """
    weights, rows = prior_weights(evidence.voters, families), start >= 0.5
    votes = source_votes(evidence, families)[rows]
    active = np.flatnonzero(votes.any(axis=0))
    if len(active) < MINIMUM_SOURCES:
        return weights, [
            f"Snorkel needs {MINIMUM_SOURCES} independent sources and there are {len(active)}, so "
            "votes are weighed by the LFs' declared precisions. Add LFs of another kind."
        ]

    votes, declared = votes[:, active], _declared(evidence.voters, families)[active]
    matrix = np.where(votes > 0, 1, np.where(votes < 0, 0, -1))
    balance = float(np.clip(start[rows].mean(), 0.5, 0.9))
    learned = conditional_probabilities(matrix, balance, declared)[:, 1:]
    # Where a source takes sides, whether it voted at all is not what it says.
    sides = two_sided(votes)
    learned[sides] /= learned[sides].sum(axis=1, keepdims=True)
    ratios = np.log(learned[..., 1] / learned[..., 0])

    wording, checked = evidence.wording[rows], (matrix >= 0).sum(axis=1) >= MINIMUM_SOURCES
    for column, source in enumerate(active):
        for side in (0, 1):
            if (cast := matrix[:, column] == side).any():
                # Snorkel's ratio is that of the usual vote, and a weight that of a sure one.
                fitted = ratios[column, side] / max(np.abs(votes[cast, column]).mean(), 0.25)
                support = len(np.unique(wording[cast & checked]))
                trust = support / (support + _PRIOR_ERRORS / (1 - declared[column]))
                weights[source, side] += trust * (fitted - weights[source, side])
    most = -_MOST_GAIN * prior_weights(evidence.voters, families)[:, :1]
    proposing = np.bincount(families.member_of, evidence.proposal.any(axis=0))[:, None] > 0
    return weights.clip(most * [-1, 0], most * [0, 1] * np.where(proposing, 1, _JUDGE)).round(4), []
