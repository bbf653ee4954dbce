"""The base of the LFs that match names more loosely than the LFs they read."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from labeling_functions.lexical.loose import Found
from labeling_functions.lexical.senses import Senses, sense_finder
from labeling_functions.lexical.spans import Taken, outermost_votes
from weaklink import Candidate, Document, Judge, Vote


class LooserMatch(Judge):
    """Tries some ways of matching in turn, wherever the LFs that it reads found nothing sure."""

    family: str | None = "dictionary"
    matches_names = True
    alters_candidates = False

    #: Whether each way may match chemicals, which one ending tells apart.
    matches_chemicals: ClassVar[Sequence[bool]]

    def find(self, doc: Document, taken: Taken) -> Sequence[Found]:
        """Return what each way of matching finds outside `taken`, the strictest first."""
        raise NotImplementedError

    def score(self, way: int, words: list[str]) -> float:
        """Return the score of a match of these words, or 0 to pass it over."""
        raise NotImplementedError

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for each match that is not inside a surer or a longer one."""
        taken, senses_of = Taken(doc, candidates, 0.45), sense_finder(self.vocabulary).loose
        matches: dict[tuple[int, int], Senses] = {}
        for way, found in enumerate(self.find(doc, taken)):
            for (first, stop), terms in found.items():
                start, end = doc.token_starts[first], doc.token_ends[stop - 1]
                if (start, end) in matches:
                    continue
                if score := self.score(way, doc.words[first:stop]):
                    written = doc.text[start:end]
                    if senses := senses_of(terms, written, score, self.matches_chemicals[way]):
                        matches[start, end] = senses
        return outermost_votes(doc, matches)
