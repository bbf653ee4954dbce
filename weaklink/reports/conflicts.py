"""Where LFs contradict each other: on a mention's boundary, on its CUI, or by a veto."""

import numpy as np
import pandas as pd

from weaklink.label_model.evidence import Evidence
from weaklink.label_model.rivals import find_overlaps
from weaklink.reports.labeled import Labeled

KINDS = ("boundary", "cui", "veto")
KEYS = ["kind", "wording", "cui", "rival_wording", "rival_cui"]

#: A fainter veto, as a classifier casts on most candidates, is counted but not listed.
FIRM = 0.5


class Conflicts:
    """The conflicts in a batch.

    Attributes
    ----------
    against
        For each of `KINDS`, shape (candidates, LFs): the LF contradicts the candidate that way.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        marked = np.zeros((len(evidence.span_firsts), len(evidence.voters)), bool)
        if len(evidence):
            marked = np.logical_or.reduceat(evidence.proposal > 0, evidence.span_firsts)
        longer, shorter = find_overlaps(evidence)[:2]
        only_longer, only_shorter = (
            marked[one] & ~marked[other] for one, other in ((longer, shorter), (shorter, longer))
        )
        disputed = only_longer.any(axis=1) & only_shorter.any(axis=1)
        self._longer, self._shorter = longer[disputed], shorter[disputed]
        elsewhere = np.zeros_like(marked)
        for spans, rivals in ((longer, only_shorter), (shorter, only_longer)):
            pair, lf = np.nonzero(rivals & disputed[:, None])
            elsewhere[spans[pair], lf] = True
        self.against = {
            "boundary": elsewhere[evidence.span],
            "cui": evidence.chose_another,
            "veto": evidence.stance < 0,
        }

    def per_lf(self) -> dict[str, np.ndarray]:
        """Count, for each kind, the candidates on which each LF's vote is contradicted."""
        evidence = self._evidence
        proposed, voted = evidence.proposal > 0, evidence.stance != 0
        return {
            kind: (voted if kind == "veto" else proposed)[against.any(axis=1)].sum(axis=0)
            for kind, against in self.against.items()
        }

    def pairs(self) -> np.ndarray:
        """Count the row's votes that the column contradicts; shape (LFs, LFs)."""
        evidence = self._evidence
        backs, vetoes = evidence.stance > 0, self.against["veto"]
        proposed = evidence.proposal > 0
        rival = self.against["boundary"] | self.against["cui"]
        counts = both(backs, vetoes) + both(vetoes, backs) + both(proposed, rival & ~vetoes)
        np.fill_diagonal(counts, 0)
        return counts

    def rows(self, labeled: Labeled) -> pd.DataFrame:
        """List each conflict with `KEYS` and its place."""
        evidence, frame = labeled.evidence, labeled.frame
        best = np.lexsort((-labeled.probability, evidence.span))[evidence.span_firsts]
        leader = best[evidence.span]
        passed_by = self.against["cui"] & (evidence.proposal[leader] > 0)
        passed_by |= self.against["cui"][leader] & (evidence.proposal > 0)
        losers = np.flatnonzero(passed_by.any(axis=1))
        vetoed = np.flatnonzero((evidence.stance <= -FIRM).any(axis=1))

        def listed(kind: str, own: np.ndarray, rival: np.ndarray | None) -> pd.DataFrame:
            rivals = {
                f"rival_{column}": "" if rival is None else frame[column].array[rival]
                for column in ("wording", "cui")
            }
            return frame.iloc[own].assign(kind=kind, **rivals)

        return pd.concat(
            [
                listed("boundary", best[self._longer], best[self._shorter]),
                listed("cui", leader[losers], losers),
                listed("veto", vetoed, None),
            ]
        )


def both(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Count the candidates that each two LFs' flags share; shape (LFs, LFs)."""
    return (rows.T.astype(np.float32) @ columns.astype(np.float32)).astype(np.int64)
