"""One vote for each independent source."""

import numpy as np

from weaklink.label_model.evidence import Evidence
from weaklink.label_model.families import Families
from weaklink.label_model.shifts import logit

#: Silence is a veto with these scores: from an exhaustive LF, and from a source that usually finds
#: what the candidate's proposer does. They are mild, since LFs are written to cover others' gaps.
_EXHAUSTIVE, _EXPECTED = 0.25, 0.5
#: A source is one-sided if less than this share of its votes go the other way.
ONE_SIDED = 0.05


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
    score = np.where(evidence.passed_over[:, members].any(axis=1), _EXHAUSTIVE, 0.0)
    if expecting := [
        lf for one, other in families.expected if other == family for lf in families.members(one)
    ]:
        untouched = np.all([evidence.untouched(lf) for lf in members], axis=0)
        score += _EXPECTED * (untouched & evidence.proposal[:, expecting].any(axis=1))
    return score


def two_sided(votes: np.ndarray) -> np.ndarray:
    """Say which sources vote both ways. The others only propose, or only veto."""
    yes, no = (votes > 0).sum(axis=0), (votes < 0).sum(axis=0)
    return np.minimum(yes, no) > ONE_SIDED * (yes + no)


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
        logit(declared_precisions(evidence, families)[lf] * evidence.proposal[candidate, lf]),
    )


def declared_precisions(evidence: Evidence, families: Families) -> np.ndarray:
    """Return each LF's declared precision, or that of the LF that it copies."""
    return np.array([evidence.voters[lf].precision for lf in families.originals])
