"""Reading a known wording of several words as one word.

Then "breast cancer" does not also count as "cancer", which a bag of words could not otherwise tell.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from weaklink.end_models.features import Sentences, combine
from weaklink.matching.phrases import PhraseIndex
from weaklink.text.tokens import Tokens


def index_phrases(texts: Sequence[str]) -> PhraseIndex:
    """Index, by hash, those of the texts that have several tokens."""
    sentences = Sentences.of_texts(texts)
    sizes = np.diff(sentences.bounds)
    hashes = sentences.tokens.hashes[(sizes > 1)[sentences.owners]]
    return PhraseIndex.build(hashes, np.append(0, np.cumsum(sizes[sizes > 1])))


def joined(sentences: Sentences, phrases: PhraseIndex) -> Sentences:
    """Make each phrase one token, taking the longest from left to right.

    >>> sentences = Sentences.of_texts(["Has breast cancer"])
    >>> joined(sentences, index_phrases(["breast cancer"])).tokens.ends.tolist()
    [3, 17]
    """
    starts, ends, kinds, hashes = sentences.tokens
    firsts, lasts, found = _segments(*phrases.find(hashes), sentences.owners)
    terms = np.where(found < 0, hashes[firsts], combine(found, lasts - firsts))
    tokens = Tokens(starts[firsts], ends[lasts], kinds[firsts], terms)
    return Sentences(sentences.text, tokens, firsts.searchsorted(sentences.bounds))


@njit(cache=True)
def _segments(
    firsts: np.ndarray, stops: np.ndarray, phrases: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each new token's first and last old one, and its phrase or -1."""
    lasts, found = np.arange(len(owners)), np.full(len(owners), -1)
    for match in range(len(firsts)):
        first, last = firsts[match], stops[match] - 1
        if last > lasts[first] and owners[first] == owners[last]:
            lasts[first], found[first] = last, phrases[match]
    is_first, at = np.zeros(len(owners), np.bool_), 0
    while at < len(owners):
        is_first[at] = True
        at = lasts[at] + 1
    return np.flatnonzero(is_first), lasts[is_first], found[is_first]
