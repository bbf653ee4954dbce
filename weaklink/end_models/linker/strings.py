"""The string matcher: SimString over the vocabulary, and the wordings that the labels linked."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from weaklink.end_models.features import Sentences
from weaklink.end_models.linker.spelling import bag_keys
from weaklink.text.tokens import normalize
from weaklink.vocabulary.vocabulary import Vocabulary

_MOST_TERMS, _MOST_CUIS = 30, 8
_REMEMBERED = 100_000


class Memory(NamedTuple):
    """How often the labels linked each wording to each concept, ordered by the wording's hash.

    A hash has 32 bits, so it gives no text back.
    """

    keys: np.ndarray
    concepts: np.ndarray
    counts: np.ndarray

    @classmethod
    def learn(cls, wordings: Mapping[tuple[str, str], int], numbers: Mapping[str, int]) -> Self:
        """Keep the counts of (text, CUI) pairs. `numbers` stand for the CUIs."""
        counts: Counter[tuple[int, int]] = Counter()
        for (text, cui), count in wordings.items():
            counts[_key(normalize(text)), numbers[cui]] += count
        rows = sorted((*pair, count) for pair, count in counts.items())
        return cls(*np.array(rows, np.int64).reshape(-1, 3).T.copy())


def _key(wording: str) -> int:
    return crc32(wording.encode(errors="replace"))


class Strings(NamedTuple):
    """The CUIs of a wording: by the cosine of their nearest name, and by how often labels chose."""

    similar: dict[str, float]
    chosen: dict[str, int]


class StringMatcher:
    """Finds a normalised wording's concepts. `cuis` are those that the memory's numbers mean."""

    def __init__(
        self, vocabulary: Vocabulary, memory: Memory, cuis: Sequence[str], similarity: float
    ) -> None:
        self._lexicon, self._similarity = vocabulary.lexicon, similarity
        self._memory, self._cuis = memory, cuis
        self.known = lru_cache(_REMEMBERED)(self._known)
        self.match = lru_cache(_REMEMBERED)(self._match)

    def _known(self, wording: str) -> Strings:
        """Return the concepts that have this very wording as a name or in a label."""
        keys, concepts, counts = self._memory
        rows = range(*keys.searchsorted([key := _key(wording), key + 1]))
        chosen = {self._cuis[concepts[row]]: int(counts[row]) for row in rows}
        return Strings({name.cui: 1.0 for name in self._lexicon.lookup(wording)}, chosen)

    def _match(self, wording: str) -> Strings:
        known = self.known(wording)
        return known if known.similar else Strings(self._similar(wording), known.chosen)

    def match_as_new(self, wording: str) -> Strings:
        """Match a wording as if no name or label had it, in any word order or inflection."""
        return Strings(self._similar(wording, bag_keys(Sentences.of_texts([wording])).tolist()), {})

    def _similar(self, wording: str, hidden: Collection[int] = ()) -> dict[str, float]:
        _, terms, similarities = self._lexicon.simstring.search([wording], self._similarity)
        best = np.lexsort((terms, -similarities))[:_MOST_TERMS]
        names = [self._lexicon.names(term) for term in terms[best].tolist()]
        if hidden:
            keys = bag_keys(Sentences.of_texts([same[0].text for same in names])).tolist()
            names = [() if key in hidden else same for key, same in zip(keys, names, strict=True)]
        found: dict[str, float] = {}
        for same, similarity in zip(names, similarities[best].tolist(), strict=True):
            if len(found) < _MOST_CUIS:
                found = {name.cui: min(similarity, 1.0) for name in same} | found
        return found
