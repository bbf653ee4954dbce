"""`simstring`: names that are spelled a little differently."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from labeling_functions.lexical.english import FUNCTION_WORDS
from labeling_functions.lexical.senses import SenseFinder, crosses_sentences
from weaklink import Document, LabelingFunction, Vote


class SimString(LabelingFunction):
    """Finds runs of words whose character trigrams are close to a name's.

    Of overlapping runs it keeps the most similar.
    """

    family: str | None = "dictionary"
    precision: float = 0.8
    measure: Literal["cosine", "jaccard", "dice", "overlap"] = "cosine"
    threshold: float = Field(0.8, gt=0, le=1)
    max_tokens: int = Field(5, ge=1, le=20)
    min_characters: int = Field(5, ge=1)

    @cached_property
    def senses(self) -> SenseFinder:
        """Ranks the concepts behind a name."""
        return SenseFinder(self.vocabulary)

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for the nearest names of each run of words that has any."""
        firsts, stops = self._windows(doc)
        index = self.senses.lexicon.simstring
        found = index.search_windows(doc.words, firsts, stops, self.threshold, self.measure)
        best: dict[int, tuple[float, list[int]]] = {}
        for window, term, similarity in zip(*(column.tolist() for column in found), strict=True):
            if similarity > best.get(window, (0,))[0]:
                best[window] = (similarity, [])
            if similarity == best[window][0]:
                best[window][1].append(term)
        taken: set[int] = set()
        for window in sorted(best, key=lambda w: (-best[w][0], firsts[w] - stops[w])):
            similarity, terms = best[window]
            tokens = range(firsts[window], stops[window])
            span = doc.token_span(tokens.start, tokens.stop)
            senses = taken.isdisjoint(tokens) and self.senses.of_terms(tuple(terms))
            if senses and not crosses_sentences(doc, span.start, span.end):
                taken.update(tokens)
                yield from (span.vote(cui, score=score * similarity**6) for cui, score in senses)

    def _windows(self, doc: Document) -> tuple[np.ndarray, np.ndarray]:
        """Return the runs without punctuation that start and end with a content word."""
        starts, ends, _, _ = doc.token_arrays
        words = doc.words
        breaks = np.cumsum([0, *(not word.isalnum() for word in words)])
        edges = np.array(
            [w.isalnum() and w not in FUNCTION_WORDS for w in words] + [False] * self.max_tokens
        )
        firsts = np.flatnonzero(edges).repeat(self.max_tokens)
        lasts = firsts + np.arange(len(firsts)) % self.max_tokens
        firsts, lasts = firsts[edges[lasts]], lasts[edges[lasts]]
        kept = (breaks[firsts] == breaks[lasts]) & (
            ends[lasts] - starts[firsts] >= self.min_characters
        )
        return firsts[kept], lasts[kept] + 1
