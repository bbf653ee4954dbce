"""One vote for each independent source, and how much that vote weighs."""

from collections.abc import Sequence

import numpy as np

from weaklink.label_model.evidence import Evidence, Voter
from weaklink.label_model.families import Families
from weaklink.label_model.shifts import logit
from weaklink.label_model.snorkel_fit import MINIMUM_SOURCES, conditional_probabilities

#: Silence of an exhaustive LF is a veto with this score: any tagger misses many mentions.
_PASSED_OVER = 0.4
#: A declared precision is worth as many wordings as it takes to see this many errors.
_PRIOR_ERRORS = 10
_HEAVIEST = 5.0


def source_votes(evidence: Evidence, families: Families) -> np.ndarray:
    """Merge each family's LFs into one vote from -1 to 1; shape (candidates, sources).

    A veto comes first, then the surest vote for the candidate, then an exhaustive LF's silence.
    """
    votes = np.zeros((len(evidence), len(families.names)), np.float32)
    for family in range(len(families.names)):
        members = families.members(family)
        stance = evidence.stance[:, members]
        against, in_favour = stance.min(axis=1), stance.max(axis=1)
        silence = -_PASSED_OVER * evidence.passed_over[:, members].any(axis=1)
        votes[:, family] = np.where(
            against < 0, against, np.where(in_favour > 0, in_favour, silence)
        )
    return votes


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
    evidence: Evidence, families: Families, lead: np.ndarray, start: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Weigh each source by Snorkel's estimate, shrunk towards its declared precision.

    `lead` and `start` give each candidate's likeliest proposal and its probability, and `rows`
    the candidates to learn from. Also returns notes for the user.
    """
    weights = prior_weights(evidence.voters, families)
    votes = source_votes(evidence, families)
    leading = np.array(families.member_of, int)[lead]
    own = votes[np.arange(len(lead)), leading]
    votes[np.arange(len(lead)), leading] = np.where(start >= 0.5, own, -1)
    matrix = np.where(votes > 0, 1, np.where(votes < 0, 0, -1))[rows]
    active = np.flatnonzero((matrix >= 0).any(axis=0))
    if len(active) < MINIMUM_SOURCES:
        return weights, [
            f"Snorkel needs {MINIMUM_SOURCES} independent sources and there are {len(active)}, so "
            "votes are weighed by the LFs' declared precisions. Add LFs of another kind."
        ]

    declared, matrix = _declared(evidence.voters, families)[active], matrix[:, active]
    balance = float(np.clip(start[rows].mean(), 0.1, 0.9))
    learned = conditional_probabilities(matrix, balance, declared)[:, 1:]
    ratios = np.log(learned[..., 1] / learned[..., 0])
    ratios = np.stack([ratios[:, 0].clip(-_HEAVIEST, 0), ratios[:, 1].clip(0, _HEAVIEST)], axis=1)

    wording, checked = evidence.wording[rows], (matrix >= 0).sum(axis=1) >= MINIMUM_SOURCES
    for column, source in enumerate(active):
        for side in (0, 1):
            cast = matrix[:, column] == side
            support = len(np.unique(wording[cast & checked]))
            trust = support / (support + _PRIOR_ERRORS / (1 - declared[column]))
            weights[source, side] += trust * (ratios[column, side] - weights[source, side])
    return weights.round(4), []
