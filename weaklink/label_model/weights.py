"""How much each source's vote weighs: its declared precision, corrected by Snorkel."""

import numpy as np

from weaklink.label_model.evidence import Evidence
from weaklink.label_model.families import Families
from weaklink.label_model.shifts import logit
from weaklink.label_model.snorkel_fit import MINIMUM_SOURCES, conditional_probabilities
from weaklink.label_model.sources import ONE_SIDED, declared_precisions, source_votes, two_sided

#: A declared precision is worth as many wordings as it takes to see this many errors.
_PRIOR_ERRORS = 10
#: Sources share some errors, which Snorkel takes for truth, so a weight may grow only this much.
_MOST_GAIN = 1.5
#: A judge's "yes" may weigh this share of that: it has not found the span and the CUI itself.
_JUDGE = 0.3
#: A rule's veto also cancels the log-odds that a sure candidate starts from.
_SURE = 1.75
_ENOUGH_CANDIDATES = 50


def fit_weights(
    evidence: Evidence, families: Families, trusted: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Return the log-odds of each source's vote against and for, shape (sources, 2), and notes.

    They start from the precision of the source's surest `trusted` LF, and move towards Snorkel's
    estimate. Snorkel sees only the candidates that start out likelier right than wrong: among
    all of them, the class that it finds would be "some dictionary has it".
    """
    precisions = declared_precisions(evidence, families) * trusted
    declared = np.full(len(families.names), 0.5)
    np.maximum.at(declared, families.member_of, precisions)
    votes = source_votes(evidence, families)
    proposing = np.bincount(families.member_of, evidence.proposal.any(axis=0)) > 0
    rules = _has_veto_rules(evidence, families) & (declared > 0.5)
    # Most candidates are right, so a "yes" says less than a "no".
    prior = np.stack([-logit(declared) - _SURE * rules, logit(declared) / 2], axis=1)
    most = (
        _MOST_GAIN * prior * np.stack([np.ones(len(prior)), 2 * np.where(proposing, 1, _JUDGE)], 1)
    )

    weights, notes = prior.copy(), []
    if len(votes) >= _ENOUGH_CANDIDATES:  # a judge that says the same of everything says nothing
        weights[~proposing & (np.abs(np.sign(votes).mean(axis=0)) >= 1 - ONE_SIDED)] = 0
    start = (evidence.proposal * precisions).max(axis=1, initial=0)
    rows = start >= 0.5
    active = votes[rows].any(axis=0) & weights.any(axis=1)
    if active.sum() >= MINIMUM_SOURCES:
        balance, wording = float(min(start[rows].mean(), 0.9)), evidence.wording[rows]
        fitted, support = _snorkel_weights(
            votes[rows][:, active], wording, balance, declared[active]
        )
        odds = support * (1 - declared[active, None]) / _PRIOR_ERRORS
        # A rule is written to catch what other LFs miss, so it takes far more to overturn it.
        odds[rules[active], 0] = (odds[rules[active], 0] / 2) ** 3
        weights[active] += odds / (1 + odds) * (fitted - weights[active])
        weights = weights.clip(most * [1, 0], most * [0, 1])
    elif len(evidence):
        notes.append(
            f"Snorkel needs {MINIMUM_SOURCES} independent sources and there are {active.sum()}, so "
            "votes are weighed by the LFs' declared precisions. Add LFs of another kind."
        )
    for source in np.flatnonzero(rules & (weights[:, 0] > 0.75 * prior[:, 0])):
        if not proposing[source] and weights[source, 0] > prior[source, 0] / 3:
            weights[source] = 0  # what is left would only be noise
        notes.append(
            f"The vetoes of `{families.names[source]}` count for little, as other sources do not "
            "bear them out. If they are right, give the LF `precision=0.99`, or narrow it."
        )
    return weights.round(4), notes


def _has_veto_rules(evidence: Evidence, families: Families) -> np.ndarray:
    """Say which sources veto outright, or have not voted yet and so may."""
    outright = np.array([not voter.soft_vetoes for voter in evidence.voters], bool)
    vetoing = np.bincount(families.member_of, outright & (evidence.stance < 0).any(axis=0)) > 0
    heard = np.bincount(families.member_of, ~outright | evidence.stance.any(axis=0)) > 0
    return vetoing | ~heard


def _snorkel_weights(
    votes: np.ndarray, wording: np.ndarray, balance: float, declared: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return Snorkel's weights, and on how many wordings each rests; shapes (sources, 2)."""
    matrix = np.where(votes > 0, 1, np.where(votes < 0, 0, -1))
    learned = conditional_probabilities(matrix, balance, declared)[:, 1:]
    # Where a source takes sides, whether it voted at all is not what it says.
    sides = two_sided(votes)
    learned[sides] /= learned[sides].sum(axis=1, keepdims=True)
    fitted = np.log(learned[..., 1] / learned[..., 0])

    support, checked = np.zeros(fitted.shape), (matrix >= 0).sum(axis=1) >= MINIMUM_SOURCES
    _, wording_of = np.unique(wording, return_inverse=True)
    for source, side in np.ndindex(fitted.shape):
        if (cast := matrix[:, source] == side).any():
            # Snorkel's ratio is that of the usual vote, and a weight that of a sure one.
            fitted[source, side] /= max(np.abs(votes[cast, source]).mean(), 0.25)
            support[source, side] = np.count_nonzero(np.bincount(wording_of[cast & checked]))
    return fitted, support
