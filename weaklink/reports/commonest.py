"""Counting rows by some of their columns in bounded memory, with a few examples of each."""

from collections.abc import Sequence

import pandas as pd

#: Where an example is. `end` is 0 for a claim about the whole document.
PLACE = ["doc_id", "start", "end"]

_EXAMPLES = 3
_MOST_ROWS = 150_000


class Commonest:
    """Groups of rows that agree in `keys`. Past a limit, the rarest groups are forgotten.

    >>> seen = Commonest(["cui"])
    >>> seen.add(pd.DataFrame({"cui": ["A", "B", "B"], "doc_id": "d", "start": 0, "end": 4}))
    >>> seen.table()[["cui", "count"]].to_numpy().tolist()
    [['B', 2], ['A', 1]]
    """

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys, self._parts = list(keys), list[pd.DataFrame]()

    def add(self, rows: pd.DataFrame) -> None:
        """Count rows that have the keys and the columns of `PLACE`."""
        if len(rows):
            self._parts.append(rows[self.keys + PLACE].assign(count=1))
        if sum(map(len, self._parts)) > 2 * _MOST_ROWS:
            self._parts = [self._merged().head(_MOST_ROWS)]

    def _merged(self) -> pd.DataFrame:
        """Return each group's examples, commonest first, with its count on the first of them."""
        rows = pd.concat(self._parts, ignore_index=True)
        groups = rows.groupby(self.keys, sort=False, dropna=False)
        rows = rows.assign(total=-groups["count"].transform("sum"), group=groups.ngroup())
        rows = rows.drop_duplicates(["group", "doc_id"])
        rank = rows.groupby("group").cumcount()
        rows = rows.assign(count=-rows["total"] * (rank == 0))
        ranked = rows[rank < _EXAMPLES].sort_values(["total", "group"], kind="stable")
        return ranked.drop(columns=["total", "group"])

    def table(self, most: int = _MOST_ROWS, of_each: str | None = None) -> pd.DataFrame:
        """Return the commonest groups with `count` and `examples`, places in different documents.

        With `of_each`, that many are kept for every value of that key.
        """
        if not self._parts:
            return pd.DataFrame(columns=[*self.keys, "count", "examples"]).astype({"count": int})
        rows = self._merged().reset_index(drop=True)
        firsts = rows[rows["count"] > 0]
        kept = (firsts.groupby(of_each) if of_each else firsts).head(most)
        stops = dict(zip(firsts.index, [*firsts.index[1:], len(rows)], strict=True))
        places = list(zip(*(rows[column].tolist() for column in PLACE), strict=True))
        examples = pd.Series([places[at : stops[at]] for at in kept.index], kept.index, object)
        return kept[[*self.keys, "count"]].assign(examples=examples).reset_index(drop=True)
