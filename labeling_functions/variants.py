"""`variants`: names in another inflection, spelling, word order or part of speech."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from labeling_functions.lexical.english import everyday_words
from labeling_functions.lexical.forms import derived, inflected
from labeling_functions.lexical.loose import Entries, LooseIndex, Taken
from labeling_functions.lexical.senses import SenseFinder, Senses, outermost
from weaklink import Candidate, Document, Judge, Vote

_EVERYDAY = 4.0


class Variants(Judge):
    """Finds "tumours of the breast", "gall bladder stones" and "hypertensive".

    It keeps to what the LFs that it reads have not matched.
    """

    family: str | None = "dictionary"
    precision: float = 0.85
    reads: tuple[str, ...] = ("exact_match",)

    @cached_property
    def senses(self) -> SenseFinder:
        """Ranks the concepts behind a name."""
        return SenseFinder(self.vocabulary)

    @cached_property
    def indexes(self) -> tuple[LooseIndex, LooseIndex, LooseIndex]:
        """The names by their inflected words, run together, and by their stems."""
        lexicon = self.vocabulary.lexicon
        return (
            LooseIndex(lexicon, "inflected", inflected),
            LooseIndex(lexicon, "respelled", inflected, self._respellings),
            LooseIndex(lexicon, "derived", derived),
        )

    def _respellings(self) -> Entries:
        """Yield names with two words run together, and acids named as their anions."""
        for term, words in enumerate(self.vocabulary.lexicon.terms()):
            if len(words) > 1 and words[-1] == "acid" and words[-2].endswith("ic"):
                yield [*words[:-2], words[-2].removesuffix("ic") + "ate"], term
            if 1 < len(words) <= 5 and "," not in words:
                for at in range(len(words) - 1):
                    if len(words[at]) > 1 and (words[at] + words[at + 1]).isalnum():
                        yield [*words[:at], words[at] + words[at + 1], *words[at + 2 :]], term

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for each variant of a name that is not inside a match already."""
        taken = Taken(candidates, 0.6)
        matches: dict[tuple[int, int], Senses] = {}
        for tier, index in enumerate(self.indexes):
            for first, stop, terms in index.find(doc):
                if (first, stop) not in matches and not taken.holds(first, stop):
                    words = doc.words[first:stop]
                    if senses := self.senses.of_terms(terms, self._score(tier, words), tier < 2):
                        matches[first, stop] = senses
        for first, stop, senses in outermost(
            [(*place, senses) for place, senses in matches.items()]
        ):
            span = doc.token_span(first, stop)
            yield from (span.vote(cui, score=score) for cui, score in senses)

    def _score(self, tier: int, words: list[str]) -> float:
        if len(words) > 1:
            return (1.0, 0.9, 0.7)[tier]
        everyday = everyday_words(self.vocabulary.lexicon).get(words[0], 0) >= _EVERYDAY
        return ((1.0, 0.9, 0.6), (0.7, 0.1, 0.2))[everyday][tier]
