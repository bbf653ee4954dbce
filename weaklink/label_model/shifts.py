"""Per-CUI accuracies, as shifts of an LF's log-odds that shrink from CUI to type to LF.

A vote is right with probability `expit(prior + shift)`. Nobody says whether it is, but the other
sources give a likelihood ratio for it, so the votes of an (LF, CUI) cell are a mixture whose
weight can be estimated. A cell's shift is the sum of three Gaussian terms: the LF's, its
semantic type's and its own. Only cells with votes exist, so cost follows the votes.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

#: Prior standard deviations of the terms for an LF, a semantic type and a CUI.
SPREADS = (0.25, 0.3, 0.6)
#: Where the log-odds of a discredited LF start, instead of at its declared precision.
DISCREDITED = -7.0
#: A term is estimated as if from at most this many votes, as the ratios are only roughly right.
_MOST_VOTES = 100.0
_ROUNDS = 16


def expit(log_odds: np.ndarray) -> np.ndarray:
    """Turn log-odds into probabilities."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def logit(probability: np.ndarray) -> np.ndarray:
    """Turn probabilities into log-odds, short of infinity."""
    clipped = np.clip(probability, 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


class Observations(NamedTuple):
    """Proposals, each with what the other sources say of it; shapes (proposals,)."""

    lf: np.ndarray
    cui: np.ndarray  # a position in the list of CUIs that goes with these
    prior: np.ndarray  # log-odds from the LF's declared precision and the vote's score
    evidence: np.ndarray  # log-likelihood ratio from the other sources
    weight: np.ndarray


class Shifts:
    """The fitted shifts. An unseen CUI gets its type's, and an unseen type its LF's.

    `table` has `lf` (a position), `level` (0 for an LF, 1 for a type, 2 for a CUI), `key` (the
    type or CUI), `shift` (with the levels above added in) and `spread` (its standard deviation).
    """

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        lf, level, key, shift, spread = table.to_pydict().values()
        cells = zip(lf, level, key, strict=True)
        self._cells = dict(zip(cells, zip(shift, spread, strict=True), strict=True))

    def __reduce__(self) -> tuple[type[Self], tuple[pa.Table]]:
        return type(self), (self.table,)

    def get(self, lf: int, semantic_type: str, cui: str) -> tuple[float, float]:
        """Return the shift for an LF's votes on a CUI, and its standard deviation."""
        cells = self._cells
        if found := cells.get((lf, 2, cui)):
            return found
        shift, spread = cells.get((lf, 1, semantic_type)) or cells.get((lf, 0, ""), (0, SPREADS[0]))
        return shift, (spread**2 + SPREADS[2] ** 2) ** 0.5

    @classmethod
    def fit(
        cls,
        seen: Observations,
        cuis: Sequence[str],
        type_of: Callable[[str], str],
        discredited: Collection[int] = (),
        levels: int = 3,
    ) -> Self:
        """Find the likeliest shifts for the first `levels` levels, from the top down."""
        types, type_of_cui = np.unique([type_of(cui) for cui in cuis] or [""], return_inverse=True)
        size = max(len(cuis), 1)
        cells, cell_of = np.unique(seen.lf.astype(np.int64) * size + seen.cui, return_inverse=True)
        lf, cui = np.divmod(cells, size)
        keys = [lf, lf * len(types) + type_of_cui[cui], cells][:levels]
        names = [np.full(len(cells), ""), types[type_of_cui[cui]], np.array(cuis, str)[cui]]

        total, variance = DISCREDITED * np.isin(lf, list(discredited)), np.zeros(len(cells))
        tables = []
        for level, key in enumerate(keys):
            _, first, group = np.unique(key, return_index=True, return_inverse=True)
            term, information = _fit_term(seen, total[cell_of], group[cell_of], SPREADS[level])
            total, variance = total + term[group], variance + 1 / information[group]
            columns = {
                "lf": lf[first],
                "level": np.full(len(first), level),
                "key": pa.array(names[level][first], pa.string()),
                "shift": total[first].round(4),
                "spread": np.sqrt(variance[first]).round(4),
            }
            tables.append(pa.table(columns))
        return cls(pa.concat_tables(tables))


def _fit_term(
    seen: Observations, above: np.ndarray, group: np.ndarray, spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return one level's terms given the levels above, and the inverse of their variances.

    All terms climb their posteriors at once, each halving its step when it passes the top.
    """
    mass = np.bincount(group, seen.weight)
    weight = (
        seen.weight * np.minimum(1, _MOST_VOTES / np.maximum(mass, 1)).astype(np.float32)[group]
    )
    start, stiffness = (seen.prior + above).astype(np.float32), spread**-2
    term, step, last = np.zeros(len(mass)), np.full(len(mass), 0.5), np.zeros(len(mass))
    for _ in range(_ROUNDS):
        log_odds = start + term.astype(np.float32)[group]
        surprise = expit(log_odds + seen.evidence) - expit(log_odds)
        slope = np.sign((np.bincount(group, weight * surprise) - stiffness * term).round(6))
        step = np.where(slope * last < 0, step / 2, step)
        term, last = term + slope * step, slope
    return term, stiffness + np.bincount(group, weight * surprise**2)
