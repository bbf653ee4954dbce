"""Reading a sentence as terms: a known wording is one term, in any inflection and word order.

Then "breast cancer" does not also count as "cancer", which a bag of words could not otherwise tell.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from weaklink.end_models.features import InSentences, Sentences
from weaklink.matching.phrases import PhraseIndex
from weaklink.matching.word_keys import word_keys
from weaklink.text.forms import derived

#: The columns of `Terms.hashes`.
WORDING, SENSE = range(2)


@dataclass(frozen=True)
class Terms(InSentences):
    """Some sentences' terms, end to end.

    Attributes
    ----------
    hashes
        Of each term's wording, and of the sense that all wordings of a concept share, or else 0;
        shape (terms, 2). So a rare name starts from what the common ones taught.
    """

    starts: np.ndarray
    ends: np.ndarray
    hashes: np.ndarray

    @cached_property
    def meanings(self) -> np.ndarray:
        """Each term's sense or, failing one, its wording."""
        return np.where(self.hashes[:, SENSE] > 0, self.hashes[:, SENSE], self.hashes[:, WORDING])


class Glossary:
    """Known wordings and the number of each one's sense, by hash."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays, self._index = dict(arrays), PhraseIndex(arrays)

    @classmethod
    def of(cls, texts: Sequence[str], senses: Sequence[int]) -> Self:
        """Index wordings. Of several with the same words, the first gives the sense."""
        wordings = Sentences.of_texts(texts)
        stems = word_keys(derived).of_names(wordings.words)
        index = PhraseIndex.build(stems, wordings.bounds, ordered=False)
        return cls(index.arrays | {"senses": np.array([*senses, -1], np.int32)})

    def terms(self, sentences: Sentences) -> Terms:
        """Make each known wording one term, taking the longest from left to right.

        >>> glossary, text = Glossary.of(["breast cancer"], [0]), "Has cancers of the breast"
        >>> terms = glossary.terms(Sentences.of_texts([text]))
        >>> terms.ends.tolist(), terms.hashes[:, SENSE].tolist()
        ([3, 25], [0, 1])
        """
        found = self._index.find(sentences.keyed(derived))
        firsts, lasts, phrases = _segments(*found, sentences.owners)
        senses = (self.arrays["senses"][phrases] + 1).astype(np.uint64)
        hashes = np.stack([sentences.bags(firsts, lasts + 1), senses], 1)
        starts, ends, _, _ = sentences.tokens
        return Terms(firsts.searchsorted(sentences.bounds), starts[firsts], ends[lasts], hashes)


@njit(cache=True)
def _segments(
    firsts: np.ndarray, stops: np.ndarray, phrases: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each new token's first and last old one, and its phrase or -1."""
    lasts, found = np.arange(len(owners)), np.full(len(owners), -1)
    for match in range(len(firsts)):
        first, last = firsts[match], stops[match] - 1
        is_longer = last > lasts[first] or found[first] < 0
        if is_longer and owners[first] == owners[last]:
            lasts[first], found[first] = last, phrases[match]
    is_first, at = np.zeros(len(owners), np.bool_), 0
    while at < len(owners):
        is_first[at] = True
        at = lasts[at] + 1
    return np.flatnonzero(is_first), lasts[is_first], found[is_first]
