"""What the vocabulary says of tokens and spans, as features for the tagger."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from weaklink.end_models.features import Sentences, positions
from weaklink.matching.phrases import Found
from weaklink.text.tokens import hash_words
from weaklink.vocabulary.lexicon import Lexicon
from weaklink.vocabulary.vocabulary import Vocabulary

#: Each token has this many features, and each feature or kind of span is a number below VALUES.
COLUMNS, VALUES = 5, 32
_OFFSETS = np.arange(64, dtype=np.int32) * VALUES  # each column has embeddings of its own
_LEVELS = 6  # of a count, on a logarithmic scale


class Matches(NamedTuple):
    """The features of each token, shape (tokens, COLUMNS), and span, shape (tokens, longest)."""

    tokens: np.ndarray
    spans: np.ndarray


class Dictionary:
    """Where the vocabulary's names occur, and how usual each word is among them."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._wanted, self._others = vocabulary.lexicon, vocabulary.others
        self._kind = lru_cache(100_000)(self._kind_of)

    def _kind_of(self, term: int) -> int:
        """Tell apart acronyms, preferred names, and names that several sources give."""
        names = self._wanted.names(term)
        is_acronym = all(name.text.isupper() and " " not in name.text for name in names)
        sources = min(len({name.source for name in names}), 3)
        return sources + 3 * (2 if is_acronym else any(name.preferred for name in names))

    @cached_property
    def _word_levels(self) -> list[Mapping[str, np.ndarray]]:
        return [
            lexicon.derived("word-levels-1", lambda lexicon=lexicon: _word_levels(lexicon))  # type: ignore[misc]
            for lexicon in (self._wanted, self._others)
        ]

    def match(
        self,
        sentences: Sentences,
        longest: int,
        hide: tuple[float, np.random.Generator] | None = None,
    ) -> Matches:
        """Look the sentences up. `hide` gives the chance that a name is overlooked."""
        hashes, owners = sentences.tokens.hashes, sentences.owners
        wanted, other = (
            _within(lexicon.exact.find(hashes), owners) for lexicon in (self._wanted, self._others)
        )
        if hide:
            seen = hide[1].random(len(wanted.firsts)) >= hide[0]
            wanted = Found(*(column[seen] for column in wanted))
        kinds = np.array([self._kind(term) for term in wanted.phrases.tolist()], np.int32)
        tokens = np.zeros((len(hashes), COLUMNS), np.int32)
        spans = np.zeros((len(hashes), longest), np.int32)
        _mark(*wanted[:2], kinds, tokens[:, 0], spans)
        _mark(*other[:2], np.full(len(other.firsts), VALUES // 2, np.int32), tokens[:, 1], spans)
        own, others = (
            levels["levels"][positions(levels["hashes"], hashes)] for levels in self._word_levels
        )
        tokens[:, 2:4], tokens[:, 4] = own, others[:, 0]
        return Matches(tokens + _OFFSETS[:COLUMNS], spans + _OFFSETS[:longest])


def _within(found: Found, owners: np.ndarray) -> Found:
    kept = owners[found.firsts] == owners[found.stops - 1]
    return Found(*(column[kept] for column in found))


def _word_levels(lexicon: Lexicon) -> dict[str, np.ndarray]:
    """Grade how many names have each word, and how many end in it. The last row is for no word."""
    words, bounds = lexicon.term_words
    hashes = hash_words(lexicon.words.to_pylist())
    order = np.argsort(hashes)
    counts = [np.bincount(used, minlength=len(hashes)) for used in (words, words[bounds[1:] - 1])]
    levels = np.minimum(np.ceil(np.log1p(np.stack(counts, 1)[order]) / np.log(4)), _LEVELS)
    return {"hashes": hashes[order], "levels": np.pad(levels.astype(np.int8), ((0, 1), (0, 0)))}


@njit(cache=True)
def _mark(
    firsts: np.ndarray, stops: np.ndarray, kinds: np.ndarray, tokens: np.ndarray, spans: np.ndarray
) -> None:
    """Add each match's kind to its span, and give each token its place in its longest match."""
    widest = np.zeros(len(tokens), np.int32)
    for match in range(len(firsts)):
        first, stop = firsts[match], stops[match]
        if stop - first <= spans.shape[1]:
            spans[first, stop - first - 1] |= kinds[match]
        for at in range(first, stop):
            if stop - first > widest[at]:
                widest[at] = stop - first
                tokens[at] = 1 + (at == first) + 2 * (at == stop - 1)
