"""Approximate dictionary matching: every string whose trigrams are like a query's.

The task and the measures are those of SimString (Okazaki and Tsujii, 2010), and the answers are
exact. The index and the search are our own: see `simstring_search`.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa

from weaklink.errors import ConfigError
from weaklink.matching.simstring_build import build_layout
from weaklink.matching.simstring_layout import Layout
from weaklink.matching.simstring_search import COSINE, DICE, JACCARD, OVERLAP, search_spans

Measure = Literal["cosine", "jaccard", "dice", "overlap"]

_MEASURES = {"cosine": COSINE, "jaccard": JACCARD, "dice": DICE, "overlap": OVERLAP}


class Matches(NamedTuple):
    """Parallel arrays of shape (matches,), ordered by query."""

    query: np.ndarray
    string: np.ndarray
    similarity: np.ndarray


class SimStringIndex:
    """An index of strings that serves every measure and threshold.

    Strings are compared as given, by the multisets of their character trigrams, with two marks
    of padding at each end.

    Parameters
    ----------
    arrays
        What `arrays` returned, perhaps memory-mapped. They are never written to.

    Examples
    --------
    >>> index = SimStringIndex.build(["anemia", "pneumonia", "pneumonitis"])
    >>> matches = index.search(["fever", "pneumonias"], 0.7)
    >>> matches.query.tolist(), matches.string.tolist(), matches.similarity.round(2).tolist()
    ([1, 1], [1, 2], [0.78, 0.72])
    """

    #: The keys of `arrays`.
    ARRAYS = Layout._fields

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        # Read-only whether built or mapped, so that numba compiles the search once for both.
        self._layout = Layout(*(np.asarray(arrays[name]).view() for name in self.ARRAYS))
        for array in self._layout:
            array.flags.writeable = False

    @classmethod
    def build(cls, strings: pa.Array | Sequence[str]) -> Self:
        """Index strings. Matches refer to them by their position here."""
        if not isinstance(strings, pa.Array | pa.ChunkedArray):
            strings = pa.array(strings, pa.large_string())
        strings = strings.cast(pa.large_string())
        if isinstance(strings, pa.ChunkedArray):
            strings = strings.combine_chunks()
        return cls(build_layout(strings)._asdict())

    def __len__(self) -> int:
        return len(self._layout.original)

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the whole index as named arrays, for storing."""
        return self._layout._asdict()

    def search(
        self, queries: Sequence[str], threshold: float, measure: Measure = "cosine"
    ) -> Matches:
        """Find, for each query, every string whose similarity is at least `threshold`."""
        firsts = np.arange(len(queries))
        return self.search_windows(queries, firsts, firsts + 1, threshold, measure)

    def search_windows(
        self,
        words: Sequence[str],
        firsts: np.ndarray,
        stops: np.ndarray,
        threshold: float,
        measure: Measure = "cosine",
    ) -> Matches:
        """Search for each `" ".join(words[first:stop])`, without building those strings.

        >>> index = SimStringIndex.build(["chest pain"])
        >>> words = ["denies", "chest", "pains"]
        >>> index.search_windows(words, np.array([0, 1]), np.array([2, 3]), 0.8).query.tolist()
        [1]
        """
        if measure not in _MEASURES:
            raise ConfigError(f"{measure!r} is not a measure. Use one of {', '.join(_MEASURES)}.")
        if not 0 < threshold <= 1:
            raise ConfigError(f"The threshold must be above 0 and at most 1, not {threshold}.")

        text = np.frombuffer(" ".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
        bounds = np.zeros(len(words) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, words), np.int64, len(words)) + 1, out=bounds[1:])
        starts = bounds[firsts]
        ends = np.maximum(starts, bounds[stops] - 1)
        by_size, code = np.argsort(ends - starts, kind="stable"), _MEASURES[measure]
        found = search_spans(self._layout, text, starts, ends, by_size, code, float(threshold))
        return Matches(*found)
