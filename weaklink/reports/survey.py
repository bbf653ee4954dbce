"""One pass over the corpus's votes, which counts all that a report says without gold."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from weaklink.reports import conflicts
from weaklink.reports.commonest import Commonest
from weaklink.reports.conflicts import Conflicts, both
from weaklink.reports.labeled import Labeled

BINS = np.linspace(0, 1, 21).round(2)


class Survey:
    """Counts that add up over batches, so that memory does not grow with the corpus."""

    def __init__(self, lfs: list[str]) -> None:
        self.lfs = lfs
        self.totals: defaultdict[str, Any] = defaultdict(int)
        self.conflicts = Commonest(conflicts.KEYS)
        self.disagreements = Commonest(["accepted_by", "wording", "cui"])

    def add(self, labeled: Labeled) -> None:
        """Count one batch."""
        found = Conflicts(labeled.evidence)
        counts = _as_snorkel_counts(labeled.evidence.label_matrix()) | _of_labels(labeled)
        counts |= {f"{kind}_conflicts": count for kind, count in found.per_lf().items()}
        for name, count in (counts | {"contradicted": found.pairs()}).items():
            self.totals[name] = self.totals[name] + count
        self.conflicts.add(found.rows(labeled))
        differs = labeled.accepted != labeled.majority
        by = np.where(labeled.accepted[differs], "label-model", "majority-vote")
        self.disagreements.add(labeled.frame[differs].assign(accepted_by=by))

    def share(self, name: str) -> Any:
        """Return a count as a share of all candidates."""
        return self.totals[name] / max(self.totals["candidates"], 1)

    def per_lf(self) -> pd.DataFrame:
        """Return the counts that each LF has one of."""
        columns = {name: self.share(name) for name in ("coverage", "overlaps", "conflicts")}
        counted = ["unique", *(f"{kind}_conflicts" for kind in conflicts.KINDS)]
        return pd.DataFrame(columns | {name: self.totals[name] for name in counted}, self.lfs)

    def lf_by_lf(self, name: str) -> pd.DataFrame:
        """Return the share of the row's votes that the column `agreed` with, or `contradicted`."""
        cast = np.diag(self.totals["agreed"])[:, None]
        return pd.DataFrame(self.totals[name] / np.maximum(cast, 1), self.lfs, self.lfs)

    def probabilities(self) -> pd.DataFrame:
        """Return how many accepted and rejected candidates each band of probability holds."""
        sides = {side: self.totals[f"{side}_bins"] for side in ("accepted", "rejected")}
        return pd.DataFrame({"low": BINS[:-1], "high": BINS[1:], **sides})


def _as_snorkel_counts(matrix: np.ndarray) -> dict[str, Any]:
    voted = matrix >= 0
    overlapped = voted.sum(axis=1) > 1
    conflicted = (matrix == 1).any(axis=1) & (matrix == 0).any(axis=1)
    return {
        "candidates": len(matrix),
        "overlapped": int(overlapped.sum()),
        "conflicted": int(conflicted.sum()),
        "coverage": voted.sum(axis=0),
        "overlaps": voted[overlapped].sum(axis=0),
        "conflicts": voted[conflicted].sum(axis=0),
    }


def _of_labels(labeled: Labeled) -> dict[str, Any]:
    evidence, accepted = labeled.evidence, labeled.accepted
    proposed, backs, vetoes = evidence.proposal > 0, evidence.stance > 0, evidence.stance < 0
    only_proposer = proposed[accepted & (proposed.sum(axis=1) == 1)]
    only_objector = vetoes[~accepted & (vetoes.sum(axis=1) == 1)]
    return {
        "unique": only_proposer.sum(axis=0) + only_objector.sum(axis=0),
        "proposals": proposed.sum(axis=0),
        "agreed": both(backs, backs) + both(vetoes, vetoes),
        "majority": int(labeled.majority.sum()),
        "accepted_by_both": int((labeled.majority & accepted).sum()),
        "accepted_bins": np.histogram(labeled.probability[accepted], BINS)[0],
        "rejected_bins": np.histogram(labeled.probability[~accepted], BINS)[0],
    }
