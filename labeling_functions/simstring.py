"""`simstring`: names that are spelled a little differently."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import groupby
from operator import itemgetter
from typing import Literal

import numpy as np
from numba import njit
from pydantic import Field
from rapidfuzz.distance import OSA

from labeling_functions.exact_match import exact_matches
from labeling_functions.lexical.english import FUNCTION_WORDS, english_words
from labeling_functions.lexical.senses import sense_finder
from labeling_functions.lexical.spans import outermost_votes
from weaklink import Document, LabelingFunction, Lexicon, Vote, WordTable

_BREAK, _FUNCTION, _CONTENT, _UNKNOWN = range(4)  # what a token is to a run


class SimString(LabelingFunction):
    """Finds runs of words whose character trigrams are close to a name's.

    Of runs that overlap, it keeps the most similar. A match with another number of words than
    the name has lost or gained a word, which usually changes the meaning, so it scores low.

    Parameters
    ----------
    measure, threshold
        How trigrams are compared, and the least similarity.
    max_tokens
        The longest run of words.
    min_characters
        The shortest run that is searched for.
    """

    family: str | None = "dictionary"
    precision: float = 0.75
    matches_names = True
    measure: Literal["cosine", "jaccard", "dice", "overlap"] = "cosine"
    threshold: float = Field(0.7, gt=0, le=1)
    max_tokens: int = Field(5, ge=1, le=20)
    min_characters: int = Field(5, ge=1)
    misspelled_only: bool = Field(
        False,
        description="Search only the runs with a word that neither the vocabulary nor English has.",
    )

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for each name, and for the nearest names of each run of words that has any."""
        senses, words = sense_finder(self.vocabulary), doc.words
        matches, taken = dict(exact_matches(doc, senses)), set[int]()
        for first, stop, similarity, terms in self._nearest(doc):
            if taken.isdisjoint(range(first, stop)):
                start, end = doc.token_starts[first], doc.token_ends[stop - 1]
                score = self._score(words[first:stop], senses.lexicon.term(terms[0]), similarity)
                if loose := senses.loose(terms, doc.text[start:end], round(score, 3)):
                    taken.update(range(first, stop))
                    matches.setdefault((start, end), loose)
        return outermost_votes(doc, matches)

    def _score(self, written: list[str], name: list[str], similarity: float) -> float:
        """Trust a match most if one unknown word is a letter or two from the name's."""
        differing = [(a, b) for a, b in zip(written, name, strict=False) if a != b]
        if (
            len(written) == len(name)
            and len(differing) == 1
            and differing[0][0] not in _known_words(self.vocabulary.lexicon)
        ):
            edits = OSA.distance(*differing[0])
            if (
                edits == 1
                and len(differing[0][0]) > 5
                and not self.vocabulary.others.lookup(differing[0][0])
            ):
                return 0.8
        return similarity**6 / 2

    def _nearest(self, doc: Document) -> Iterator[tuple[int, int, float, tuple[int, ...]]]:
        """Yield the runs with a near name, the nearest and longest first, and their best terms."""
        starts, ends, _, hashes = doc.token_arrays
        needed = _UNKNOWN if self.misspelled_only else _CONTENT
        limits = needed, self.max_tokens, self.min_characters
        firsts, stops = _windows(self._roles.of(hashes, doc.words), starts, ends, *limits).T
        if not len(firsts):
            return
        runs, terms, similarity = self.vocabulary.lexicon.simstring.search_windows(
            doc.words, firsts, stops, self.threshold, self.measure
        )
        if not len(runs):
            return
        best = np.zeros(len(firsts))
        np.maximum.at(best, runs, similarity)
        tied = similarity == best[runs]
        runs, terms = runs[tied], terms[tied]
        order = np.lexsort((terms, runs, firsts[runs] - stops[runs], -best[runs]))
        pairs = zip(runs[order].tolist(), terms[order].tolist(), strict=True)
        for run, own in groupby(pairs, itemgetter(0)):
            yield int(firsts[run]), int(stops[run]), float(best[run]), tuple(t for _, t in own)

    @cached_property
    def _roles(self) -> WordTable:
        return WordTable(lambda words: [*map(self._role, words)])

    def _role(self, word: str) -> int:
        if not word.isalnum():
            return _BREAK
        if word in FUNCTION_WORDS:
            return _FUNCTION
        if self.misspelled_only and len(word) > 4 and word.isalpha():
            return _CONTENT if word in _known_words(self.vocabulary.lexicon) else _UNKNOWN
        return _CONTENT


@njit(cache=True)
def _windows(
    roles: np.ndarray, starts: np.ndarray, ends: np.ndarray, needed: int, most: int, shortest: int
) -> np.ndarray:
    """Return the first and stop of each run of up to `most` tokens that is to be searched for.

    It has no punctuation, starts and ends with a content word, has a word of the role `needed`
    or above, and is at least `shortest` characters long.
    """
    windows: list[int] = []
    for first, role in enumerate(roles):
        if role < _CONTENT:
            continue
        has_needed = False
        for last in range(first, min(first + most, len(roles))):
            if roles[last] == _BREAK:
                break
            has_needed |= roles[last] >= needed
            if has_needed and roles[last] >= _CONTENT and ends[last] - starts[first] >= shortest:
                windows.extend((first, last + 1))
    return np.array(windows).reshape(-1, 2)


@cache
def _known_words(lexicon: Lexicon) -> frozenset[str]:
    """Return the words that are spelled right."""
    return frozenset([*lexicon.words.to_pylist(), *english_words(lexicon)])
