"""One vote for each independent source, and how much that vote weighs."""

import numpy as np

from weaklink.label_model.evidence import Evidence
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
_ENOUGH_CANDIDATES = 50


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
    score: np.ndarray = _EXHAUSTIVE * evidence.passed_over[:, members].any(axis=1)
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


def weighed_votes(evidence: Evidence, families: Families, weights: np.ndarray) -> np.ndarray:
    """Return the log-odds that each source's vote adds; shape (candidates, sources)."""
    votes = source_votes(evidence, families)
    against, in_favour = weights.T
    return np.where(votes > 0, votes * in_favour, -votes * against)


def proposals(evidence: Evidence, families: Families) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each proposal's candidate, LF and prior log-odds. A copy's repeats are left out."""
    originals = np.array(families.originals, int)
    repeated = (originals != np.arange(len(originals))) & (evidence.proposal[:, originals] > 0)
    candidate, lf = np.nonzero((evidence.proposal > 0) & ~repeated)
    return (
        candidate,
        lf,
        logit(_precisions(evidence, families)[lf] * evidence.proposal[candidate, lf]),
    )


def _precisions(evidence: Evidence, families: Families) -> np.ndarray:
    """Return each LF's declared precision, or that of the LF that it copies."""
    return np.array([evidence.voters[lf].precision for lf in families.originals])


def fit_weights(
    evidence: Evidence, families: Families, trusted: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Return the log-odds of each source's vote against and for, shape (sources, 2), and notes.

    They start from the precision of the source's surest `trusted` LF, and move towards Snorkel's
    estimate. Snorkel sees only the candidates that start out likelier right than wrong: among
    all of them, the class that it finds would be "some dictionary has it".
    """
    precisions = _precisions(evidence, families) * trusted
    declared = np.full(len(families.names), 0.5)
    np.maximum.at(declared, families.member_of, precisions)
    strength = logit(declared)[:, None]
    proposing = np.bincount(families.member_of, evidence.proposal.any(axis=0)) > 0
    votes = source_votes(evidence, families)
    if len(votes) >= _ENOUGH_CANDIDATES:  # a judge that says the same of everything says nothing
        strength[~proposing & (np.abs(np.sign(votes).mean(axis=0)) >= 1 - _ONE_SIDED)] = 0
    weights = strength * [-1, 0.5]  # most candidates are right, so a "yes" says less than a "no"

    start = (evidence.proposal * precisions).max(axis=1, initial=0)
    rows = start >= 0.5
    votes = votes[rows]
    active = votes.any(axis=0) & (strength[:, 0] > 0)
    if active.sum() < MINIMUM_SOURCES:
        return weights, [
            f"Snorkel needs {MINIMUM_SOURCES} independent sources and there are {active.sum()}, so "
            "votes are weighed by the LFs' declared precisions. Add LFs of another kind."
        ]
    balance = float(min(start[rows].mean(), 0.9))
    fitted, trust = _snorkel_weights(
        votes[:, active], evidence.wording[rows], balance, declared[active]
    )
    weights[active] += trust * (fitted - weights[active])

    most = _MOST_GAIN * strength
    return weights.clip(
        most * [-1, 0], most * [0, 1] * np.where(proposing, 1, _JUDGE)[:, None]
    ).round(4), []


def _snorkel_weights(
    votes: np.ndarray, wording: np.ndarray, balance: float, declared: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return Snorkel's weights, and how far each is to be trusted; shapes (sources, 2)."""
    matrix = np.where(votes > 0, 1, np.where(votes < 0, 0, -1))
    learned = conditional_probabilities(matrix, balance, declared)[:, 1:]
    # Where a source takes sides, whether it voted at all is not what it says.
    sides = two_sided(votes)
    learned[sides] /= learned[sides].sum(axis=1, keepdims=True)
    fitted = np.log(learned[..., 1] / learned[..., 0])

    support, checked = np.zeros(fitted.shape), (matrix >= 0).sum(axis=1) >= MINIMUM_SOURCES
    for source, side in np.ndindex(fitted.shape):
        if (cast := matrix[:, source] == side).any():
            # Snorkel's ratio is that of the usual vote, and a weight that of a sure one.
            fitted[source, side] /= max(np.abs(votes[cast, source]).mean(), 0.25)
            support[source, side] = len(np.unique(wording[cast & checked]))
    return fitted, support / (support + _PRIOR_ERRORS / (1 - declared[:, None]))
