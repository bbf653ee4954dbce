"""Hashed words: the only form in which a model sees, and keeps, the notes' text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from weaklink.end_models.examples import Example, Label, passage_starts
from weaklink.matching.phrases import BARRIER, SKIP
from weaklink.matching.word_keys import word_keys
from weaklink.text.document import Document
from weaklink.text.forms import inflected
from weaklink.text.tokens import Tokens, tokenize_all, words_of

_MIX = np.uint64(0x9E3779B97F4A7C15)
_SENTENCES_AT_ONCE = 256
_LEAST_SEEN = 10
_INDEX_BITS = 16


@dataclass(frozen=True)
class InSentences:
    """Tokens or terms, end to end. `bounds`, of shape (sentences + 1,), parts them."""

    bounds: np.ndarray

    @property
    def size(self) -> int:
        """The number of sentences."""
        return len(self.bounds) - 1

    @cached_property
    def owners(self) -> np.ndarray:
        """The sentence of each token."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.bounds))

    def spread(self, values: np.ndarray, gap: int, filler: float) -> np.ndarray:
        """Return each token's values, with `gap` fillers after each sentence."""
        spread = np.full((len(values) + gap * self.size, *values.shape[1:]), filler, values.dtype)
        spread[np.arange(len(values)) + gap * self.owners] = values
        return spread


@dataclass(frozen=True)
class Sentences(InSentences):
    """Some sentences' tokens, and those as folded words."""

    text: str
    tokens: Tokens
    words: Sequence[str]

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> Self:
        """Tokenise separate sentences."""
        text, tokens, bounds = tokenize_all(texts)
        return cls(bounds, text, tokens, words_of(text, tokens))

    @classmethod
    def of_examples(cls, examples: Sequence[Example]) -> Self:
        """Tokenise training sentences."""
        return cls.of_texts([example.text for example in examples])

    @classmethod
    def of_document(cls, doc: Document) -> Iterator[Self]:
        """Yield a document's sentences, a bounded number at a time."""
        tokens = doc.token_arrays
        bounds = np.searchsorted(tokens.starts, [*passage_starts(doc), len(doc.text)])
        for first in range(0, len(bounds) - 1, _SENTENCES_AT_ONCE):
            own = bounds[first : first + _SENTENCES_AT_ONCE + 1]
            if own[0] < own[-1]:
                part = slice(own[0], own[-1])
                own_tokens = Tokens(*(column[part] for column in tokens))
                yield cls(own - own[0], doc.text, own_tokens, doc.words[part])

    def keyed(self, key: Callable[[str], str]) -> np.ndarray:
        """Hash the tokens by a key such as `inflected`, for matching names in their other forms."""
        return word_keys(key).of_text(self.tokens.hashes, self.words)

    @cached_property
    def forms(self) -> np.ndarray:
        """The hash that each token shares with its plural and its other spellings."""
        keys = self.keyed(inflected)
        return np.where((keys == SKIP) | (keys == BARRIER), self.tokens.hashes, keys)

    def bags(self, firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Hash runs of tokens by their `forms`, in any order."""
        sums = np.zeros(len(self.forms) + 1, np.uint64)
        combine(self.forms, self.forms).cumsum(out=sums[1:])
        return sums[stops] - sums[firsts]

    def labelled(self, examples: Sequence[Example]) -> Iterator[tuple[int, int, Label]]:
        """Yield the first token and the stop of each label, if these are the examples' texts."""
        origins = np.cumsum([0, *(len(example.text) + 1 for example in examples)]).tolist()
        placed = [
            (at, label) for at, e in zip(origins, examples, strict=False) for label in e.labels
        ]
        firsts = self.tokens.ends.searchsorted([at + label.start for at, label in placed], "right")
        stops = self.tokens.starts.searchsorted([at + label.end for at, label in placed])
        for first, stop, (_, label) in zip(firsts.tolist(), stops.tolist(), placed, strict=True):
            if first < stop:
                yield first, stop, label


def combine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Hash pairs of hashes or numbers."""
    mixed = (first.astype(np.uint64) + np.uint64(1)) * _MIX
    return (mixed ^ (mixed >> np.uint64(31))) + second.astype(np.uint64)


def positions(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return where each of `wanted` is among sorted `keys`, or -1.

    >>> positions(np.array([2, 5]), np.array([5, 3, 9])).tolist()
    [1, -1, -1]
    """
    if not len(keys):
        return np.full(wanted.shape, -1)
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


class FeatureTable:
    """The hashes that have a row of weights. Row 0 stands for all the others.

    Hashes are cut to a few bits, so very many strings share each one.
    """

    def __init__(self, buckets: np.ndarray, bits: int) -> None:
        self.buckets, self._bits = buckets, bits
        self._shift = max(0, bits - _INDEX_BITS)
        self._index = buckets.searchsorted(np.arange((1 << _INDEX_BITS) + 1) << self._shift)

    @classmethod
    def commonest(
        cls, needed: np.ndarray, seen: Iterable[np.ndarray], bits: int, size: int
    ) -> Self:
        """Keep up to `size` hashes, of those that are `needed` or often `seen`.

        A rare word would only let a model learn its few sentences by heart.
        """
        counts = np.zeros(1 << bits, np.uint32)
        for hashes in seen:
            buckets, times = np.unique(_cut(hashes, bits), return_counts=True)
            counts[buckets] += times.astype(np.uint32)
        buckets, times = np.unique(_cut(needed, bits), return_counts=True)
        counts[buckets] += _LEAST_SEEN * times.astype(np.uint32)
        counts[0] = 0  # the hash of nothing
        repeated = np.flatnonzero(counts >= _LEAST_SEEN)
        kept = repeated[np.argsort(~counts[repeated], kind="stable")[:size]]
        return cls(np.sort(kept).astype(np.int32), bits)

    def __len__(self) -> int:
        return len(self.buckets) + 1

    def rows(self, hashes: np.ndarray) -> np.ndarray:
        """Return each hash's row."""
        wanted = _cut(hashes, self._bits).ravel()
        return _rows(wanted, self.buckets, self._index, self._shift).reshape(hashes.shape)


@njit(cache=True)
def _rows(wanted: np.ndarray, buckets: np.ndarray, index: np.ndarray, shift: int) -> np.ndarray:
    """Search only among the few buckets that start with the same bits."""
    rows = np.zeros(len(wanted), np.int32)
    for at, bucket in enumerate(wanted):
        for row in range(index[bucket >> shift], index[(bucket >> shift) + 1]):
            if buckets[row] == bucket:
                rows[at] = row + 1
    return rows


def _cut(hashes: np.ndarray, bits: int) -> np.ndarray:
    return ((hashes * _MIX) >> np.uint64(64 - bits)).astype(np.int32)
