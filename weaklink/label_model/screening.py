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
    start = (evidence.proposal * [voter.precision for voter in evidence.voters]).max(
        axis=1, initial=0
    )
    found = {}
    for lf, voter in enumerate(evidence.voters):
        others = np.array(families.member_of) != families.member_of[lf]
        backed = (evidence.proposal[:, others] > 0).any(axis=1)
        rows = np.flatnonzero(
            (evidence.proposal[:, lf] * voter.precision >= 0.5) & (evidence.end > 0)
        )
        _, firsts = np.unique(evidence.wording[rows], return_index=True)
        if len(firsts) < _ERRORS_NEEDED / (1 - voter.precision) or not others.any():
            continue
        if backed[rows].mean() > 1 / 3:
            continue
        asked = two_sided(votes) & (np.abs(np.sign(votes[rows[firsts]])).mean(axis=0) > 0.5)
        asked[families.member_of[lf]] = False
        opinions = votes[:, asked].sum(axis=1)
        rest = np.flatnonzero(backed & (evidence.stance[:, lf] == 0) & (start >= 0.5))
        if _is_fickle(evidence, rows):
            found[lf] = "it gives one wording a different CUI each time"
        elif _marks_most_text(evidence, rows):
            found[lf] = "it marks most of the text"
        elif _is_opposed(opinions[rows[firsts]]) and len(rest) and opinions[rest].mean() > 0:
            found[lf] = "the other sources are against most of its votes"
    return found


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
    return marked > lengths.sum() / 2 and len(places) > 20 * np.count_nonzero(lengths)
