"""`simstring`: names that are spelled a little differently."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Literal

import numpy as np
from pydantic import Field
from rapidfuzz.distance import OSA

from labeling_functions.exact_match import exact_matches
from labeling_functions.lexical.english import FUNCTION_WORDS, english_words
from labeling_functions.lexical.senses import sense_finder
from labeling_functions.lexical.spans import outermost_votes
from weaklink import Document, LabelingFunction, Lexicon, Vote

_BREAK, _FUNCTION, _CONTENT, _UNKNOWN = range(4)  # what a token is to a run
_REMEMBERED_WORDS = 500_000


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
        firsts, stops = self._windows(doc)
        if not len(firsts):
            return
        runs, terms, similarity = self.vocabulary.lexicon.simstring.search_windows(
            doc.words, firsts, stops, self.threshold, self.measure
        )
        best = np.zeros(len(firsts))
        np.maximum.at(best, runs, similarity)
        tied = similarity == best[runs]
        runs, terms = runs[tied], terms[tied]
        order = np.lexsort((firsts[runs] - stops[runs], -best[runs]))
        pairs = zip(runs[order].tolist(), terms[order].tolist(), strict=True)
        for run, own in groupby(pairs, itemgetter(0)):
            yield int(firsts[run]), int(stops[run]), float(best[run]), tuple(t for _, t in own)

    def _windows(self, doc: Document) -> tuple[np.ndarray, np.ndarray]:
        """Return the runs without punctuation that start and end with a content word."""
        starts, ends, _, _ = doc.token_arrays
        roles = np.fromiter(map(self._role, doc.words), np.int8, len(starts))
        if self.misspelled_only and _UNKNOWN not in roles:
            return starts[:0], starts[:0]
        edges = np.append(roles >= _CONTENT, np.zeros(self.max_tokens, bool))
        firsts = np.flatnonzero(edges).repeat(self.max_tokens)
        lasts = firsts + np.arange(len(firsts)) % self.max_tokens
        firsts, lasts = firsts[edges[lasts]], lasts[edges[lasts]]
        breaks = np.cumsum(roles == _BREAK)
        is_long = ends[lasts] - starts[firsts] >= self.min_characters
        kept = is_long & (breaks[firsts] == breaks[lasts])
        if self.misspelled_only:
            unknown = np.append(0, np.cumsum(roles == _UNKNOWN))
            kept &= unknown[lasts + 1] > unknown[firsts]
        return firsts[kept], lasts[kept] + 1

    @cached_property
    def _role(self) -> Callable[[str], int]:
        @lru_cache(_REMEMBERED_WORDS)
        def role(word: str) -> int:
            if not word.isalnum():
                return _BREAK
            if word in FUNCTION_WORDS:
                return _FUNCTION
            could_be_misspelled = self.misspelled_only and len(word) > 4 and word.isalpha()
            return (
                _UNKNOWN
                if could_be_misspelled and word not in _known_words(self.vocabulary.lexicon)
                else _CONTENT
            )

        return role


@cache
def _known_words(lexicon: Lexicon) -> frozenset[str]:
    """Return the words that are spelled right."""
    return frozenset([*lexicon.words.to_pylist(), *english_words(lexicon)])
