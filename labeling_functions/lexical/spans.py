"""Choosing among matches by where they lie."""

from collections.abc import Iterable, Iterator, Mapping

from labeling_functions.lexical.senses import Senses
from weaklink import Candidate, Document, Vote

#: The senses of each match, by its start and end in the text.
Matches = Mapping[tuple[int, int], Senses]


def outermost_votes(doc: Document, matches: Matches) -> Iterator[Vote]:
    """Vote for each match that lies within one sentence and not inside another match."""
    reached = -1
    for start, end in sorted(matches, key=lambda place: (place[0], -place[1])):
        if end > reached and not crosses_sentences(doc, start, end):
            reached, spans = end, ((start, end),)
            for cui, score in matches[start, end]:
                yield Vote(spans, cui, False, score)


def crosses_sentences(doc: Document, start: int, end: int) -> bool:
    """Say whether a stretch of text runs over a line break that ends a sentence or list item."""
    if "\n" not in (text := doc.text[start:end]) and "\r" not in text:
        return False
    return doc.span(start, end).sentence.end < end


class Taken:
    """The stretches of a document that surer LFs have matched already."""

    def __init__(self, candidates: Iterable[Candidate], minimum_score: float) -> None:
        self._reach: dict[int, int] = {}
        for candidate in candidates:
            if candidate.score >= minimum_score and len(candidate.span.fragments) == 1:
                tokens = candidate.span.token_range
                for token in tokens:
                    self._reach[token] = max(tokens.stop, self._reach.get(token, 0))

    def holds(self, first: int, stop: int) -> bool:
        """Say whether these tokens lie within one match."""
        return self._reach.get(first, 0) >= stop
