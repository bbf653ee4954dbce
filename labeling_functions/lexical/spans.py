"""Choosing among matches by where they lie."""

from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

import numpy as np

from labeling_functions.lexical.senses import Senses
from weaklink import Candidate, Document, Vote

#: The senses of each match, by its start and end in the text.
Matches = Mapping[tuple[int, int], Senses]

_NOT_ASSESSED = Vote(()).attributes


def votes_for(matches: Matches) -> Iterator[Vote]:
    """Vote for each sense of each match, in half the time that calling `Vote` takes."""
    for place, senses in matches.items():
        spans = (place,)
        for cui, score in senses:
            yield tuple.__new__(Vote, (spans, cui, False, score, None, _NOT_ASSESSED, None))


def outermost_votes(doc: Document, matches: Matches) -> Iterator[Vote]:
    """Vote for each match that lies within one sentence and not inside another match."""
    kept, reached, lines = {}, -1, has_lines(doc)
    for place in sorted(sorted(matches, reverse=True), key=itemgetter(0)):  # the longest first
        if place[1] > reached and not (lines and crosses_sentences(doc, *place)):
            kept[place], reached = matches[place], place[1]
    return votes_for(kept)


def has_lines(doc: Document) -> bool:
    """Say whether a document has a line break, without which nothing `crosses_sentences`."""
    return "\n" in doc.text or "\r" in doc.text


def crosses_sentences(doc: Document, start: int, end: int) -> bool:
    """Say whether a stretch of text runs over a line break that ends a sentence or list item."""
    if "\n" not in (text := doc.text[start:end]) and "\r" not in text:
        return False
    return doc.span(start, end).sentence.end < end


class Taken:
    """The stretches of a document that surer LFs have matched already.

    Attributes
    ----------
    reach
        For each token, the furthest stop of the matches that start at it or before it.
    """

    def __init__(
        self, doc: Document, candidates: Iterable[Candidate], minimum_score: float
    ) -> None:
        reach, furthest = np.zeros(len(doc.token_starts) + 1, np.int64), 0
        for candidate in candidates:  # in text order
            if candidate.score >= minimum_score and len(candidate.span.fragments) == 1:
                tokens = candidate.span.token_range
                if tokens.stop > furthest:
                    reach[tokens.start] = furthest = tokens.stop
        self.reach = np.maximum.accumulate(reach)

    def leaves(self, first: int, stop: int) -> bool:
        """Say whether a run of tokens lies within no match."""
        return self.reach[first] < stop
