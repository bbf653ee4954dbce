"""Hashing words by a key such as `inflected`, so that a phrase index matches their other forms."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from weaklink.matching.phrases import BARRIER, SKIP
from weaklink.text.tokens import hash_words

#: Words that say nothing about which concept a name is. Saved end models depend on them, as they
#: do on `weaklink.text.forms`.
FILLERS = frozenset(("of", "the", "in", "to", "nos", "unspecified", "type"))

_ROWS = 1 << 19


class WordTable:
    """Remembers the number that `numbers` gives each folded word, in constant memory.

    A word's hash decides its row, from which another word may oust it.

    >>> lengths, words = WordTable(lambda words: [*map(len, words)]), ["no", "fever", "no"]
    >>> lengths.of(hash_words(words), words).tolist()
    [2, 5, 2]
    """

    def __init__(self, numbers: Callable[[list[str]], Sequence[int] | np.ndarray]) -> None:
        self._numbers = numbers
        self._rows = np.zeros((_ROWS, 2), np.uint64)  # a word's hash, and its number
        self._rows[0, 0] = 1  # an empty row must not hold a hash that belongs in it

    def of(self, token_hashes: np.ndarray, words: Sequence[str]) -> np.ndarray:
        """Return the number of each word, given with its hash; shape (words,)."""
        places = token_hashes.view(np.int64) & _ROWS - 1
        rows = self._rows.take(places, axis=0)
        (new,) = (rows[:, 0] != token_hashes).nonzero()
        if len(new):
            rows[:, 0] = token_hashes
            rows[new, 1] = self._numbers([*map(words.__getitem__, new.tolist())])
            self._rows[places[new]] = rows[new]
        return rows[:, 1].copy()


class WordKeys:
    """Hashes folded words by their keys, for a `PhraseIndex`. A filler's hash is `SKIP`.

    >>> from weaklink.text.forms import inflected
    >>> keys, words = word_keys(inflected), ["tumours", "of", "skin", "."]
    >>> in_text = keys.of_text(hash_words(words), words)
    >>> in_text.tolist() == [*keys.of_names(["tumor", ",", "skin"]), BARRIER]
    True
    """

    def __init__(self, key: Callable[[str], str]) -> None:
        self._key = key
        self._table = WordTable(partial(self._hashes, punctuation=BARRIER))

    def of_names(self, words: Sequence[str]) -> np.ndarray:
        """Hash the words of names, whose punctuation is passed over; shape (words,)."""
        return self._hashes(words, SKIP)

    def of_text(self, token_hashes: np.ndarray, words: Sequence[str]) -> np.ndarray:
        """Hash the tokens of a text, whose punctuation ends a match. Words are remembered."""
        return self._table.of(token_hashes, words)

    def _hashes(self, words: Sequence[str], punctuation: np.uint64) -> np.ndarray:
        hashes = hash_words([*map(self._key, words)])
        for at, word in enumerate(words):
            if word in FILLERS or word == "'":
                hashes[at] = SKIP
            elif not word[:1].isalnum():
                hashes[at] = punctuation if word else BARRIER
        return hashes


@cache
def word_keys(key: Callable[[str], str]) -> WordKeys:
    """Return the one `WordKeys` of a key, so that its users share what it remembers."""
    return WordKeys(key)
