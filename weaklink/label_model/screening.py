"""Finding the LFs whose proposals are nothing like what they declare."""

import numpy as np

from weaklink.label_model.evidence import Evidence
from weaklink.label_model.families import Families
from weaklink.label_model.sources import source_votes, two_sided

#: It takes as many wordings as would show this many errors to overturn a declared precision.
_ERRORS_NEEDED = 3
_OPPOSED = -0.12  # the mean of the other sources' votes, from -1 to 1
_STANDARD_ERRORS = 2.5
_FICKLE = 0.3  # how often a repeated wording keeps its CUI


def screen(evidence: Evidence, families: Families) -> dict[int, str]:
    """Return why each discredited LF is so, by its position."""
    votes = source_votes(evidence, families, silence=False)
    declared = evidence.proposal * [voter.precision for voter in evidence.voters]
    reasons = (
        _why_discredited(evidence, families, votes, declared, lf) for lf in range(declared.shape[1])
    )
    return {lf: why for lf, why in enumerate(reasons) if why}


def _why_discredited(
    evidence: Evidence, families: Families, votes: np.ndarray, declared: np.ndarray, lf: int
) -> str | None:
    others = np.array(families.member_of) != families.member_of[lf]
    backed = np.asarray((declared[:, others] > 0).any(axis=1))
    proposed = np.flatnonzero((declared[:, lf] > 0) & (evidence.end > 0))
    if not len(proposed) or not backed.any() or backed[proposed].mean() > 1 / 3:
        return None
    if _marks_most_text(evidence, proposed):
        return "it marks most of the text"
    sure = proposed[declared[proposed, lf] >= 0.5]
    wordings = sure[np.unique(evidence.wording[sure], return_index=True)[1]]
    if len(wordings) < _ERRORS_NEEDED / (1 - evidence.voters[lf].precision):
        return None
    if _is_fickle(evidence, sure):
        return "it gives one wording a different CUI each time"

    asked = two_sided(votes) & ((votes[wordings] != 0).mean(axis=0) > 0.5)
    asked[families.member_of[lf]] = False
    opinions = votes[:, asked].sum(axis=1)
    rest = (declared[:, others] >= 0.5).any(axis=1) & (evidence.stance[:, lf] == 0)
    if _is_opposed(opinions[wordings]) and opinions[rest].sum() > 0:
        return "the other sources are against most of its votes"
    return None


def _is_opposed(opinions: np.ndarray) -> bool:
    error = opinions.std() / len(opinions) ** 0.5
    return opinions.mean() < min(_OPPOSED, -_STANDARD_ERRORS * error)


def _is_fickle(evidence: Evidence, rows: np.ndarray) -> bool:
    """Say whether a wording that the LF marks again seldom gets a CUI that it has had before."""
    _, places = np.unique(evidence.span[rows], return_index=True)
    marked = rows[places]
    repeats = len(marked) - len(np.unique(evidence.text[marked]))
    kept = len(marked) - len(np.unique(evidence.wording[marked]))
    return repeats >= 5 and kept < _FICKLE * repeats


def _marks_most_text(evidence: Evidence, rows: np.ndarray) -> bool:
    lengths = np.zeros(len(evidence.votes.doc_ids))
    np.maximum.at(lengths, evidence.doc, evidence.end)
    _, places = np.unique(evidence.span[rows], return_index=True)
    marked = (evidence.end - evidence.start)[rows[places]].sum()
    return bool(marked > lengths.sum() / 2 and len(places) > 20 * np.count_nonzero(lengths))
