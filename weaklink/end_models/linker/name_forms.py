"""The vocabulary's names as they stand, in another form, or with a synonym for a word."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import get_args

import numpy as np

from weaklink.end_models.features import Sentences
from weaklink.matching.word_keys import word_keys
from weaklink.text.forms import is_symbol
from weaklink.text.tokens import hash_words
from weaklink.vocabulary.lexicon import Lexicon, Name
from weaklink.vocabulary.loose_names import LooseNames, Looseness, loose_names

_SYNONYM, _PREFERRED, _SYMBOL = _STANDINGS = range(3)
#: How many kinds of match there are: each way of matching, with each standing of the name.
KINDS = (1 + len(get_args(Looseness))) * len(_STANDINGS)


class NameForms:
    """Finds a lexicon's terms: "tumours of the breast", "hypertensive" and "renal damage" too."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self._standing = lexicon, lru_cache(100_000)(self._standing_of)

    @cached_property
    def _loose(self) -> list[LooseNames]:
        return [loose_names(self.lexicon, looseness) for looseness in get_args(Looseness)]

    def _standing_of(self, term: int) -> int:
        names = self.lexicon.names(term)
        if any(name.preferred and not is_symbol(name.text) for name in names):
            return _PREFERRED
        return _SYMBOL if any(is_symbol(name.text) for name in names) else _SYNONYM

    def find(self, sentences: Sentences) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield the matches' firsts, stops, terms and kinds for each way, the strictest first."""
        loose = (terms.find(sentences.keyed(key)) for terms, key in self._loose)
        for way, found in enumerate([self.lexicon.exact.find(sentences.tokens.hashes), *loose]):
            standings = np.array([*map(self._standing, found.phrases.tolist())], int)
            yield *found, way * len(_STANDINGS) + standings

    def lookup(self, wording: str) -> tuple[Name, ...]:
        """Return the names that a normalised wording is or, failing any, is the nearest form of."""
        names, words = self.lexicon.lookup(wording), wording.split()
        for terms, key in self._loose:
            if not names:
                found = terms.get(word_keys(key).of_text(hash_words(words), words))
                plain = (term for term in found if self._standing(term) != _SYMBOL)
                names = tuple(name for term in plain for name in self.lexicon.names(term))
        return names
