"""Choosing among matches by where they lie."""

from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

import numpy as np

from labeling_functions.lexical.senses import Senses
from weaklink import Candidate, Document, Vote

#: The senses of each match, by its start and end in the text.
Matches = Mapping[tuple[int, int], Senses]


def outermost_votes(doc: Document, matches: Matches) -> Iterator[Vote]:
    """Vote for each match that lies within one sentence and not inside another match."""
    reached, has_lines = -1, "\n" in doc.text or "\r" in doc.text
    for place in sorted(sorted(matches, reverse=True), key=itemgetter(0)):  # the longest first
        if place[1] > reached and not (has_lines and crosses_sentences(doc, *place)):
            reached, spans = place[1], (place,)
            for cui, score in matches[place]:
                yield Vote(spans, cui, False, score)


def crosses_sentences(doc: Document, start: int, end: int) -> bool:
    """Say whether a stretch of text runs over a line break that ends a sentence or list item."""
    if "\n" not in (text := doc.text[start:end]) and "\r" not in text:
        return False
    return doc.span(start, end).sentence.end < end


class Taken:
    """The stretches of a document that surer LFs have matched already."""

    def __init__(
        self, doc: Document, candidates: Iterable[Candidate], minimum_score: float
    ) -> None:
        reach = [0] * len(doc.token_starts)  # how far a match that holds each token goes on
        for candidate in candidates:
            if candidate.score >= minimum_score and len(candidate.span.fragments) == 1:
                tokens = candidate.span.token_range
                for token in tokens:
                    if reach[token] < tokens.stop:
                        reach[token] = tokens.stop
        self._reach = np.fromiter(reach, np.int64, len(reach))

    def leaves(self, firsts: np.ndarray | int, stops: np.ndarray | int) -> np.ndarray:
        """Say of each run of tokens whether it lies within no match."""
        return self._reach[firsts] < stops
