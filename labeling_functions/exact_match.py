"""`exact_match`: the vocabulary's names, as they stand."""

from collections.abc import Iterator
from functools import cached_property

from labeling_functions.lexical.senses import SenseFinder, crosses_sentences, outermost
from weaklink import Document, LabelingFunction, Vote


class ExactMatch(LabelingFunction):
    """Finds the vocabulary's names, ignoring case, accents, hyphens and possessives.

    A name inside a longer one is left out. An ambiguous name gives all its CUIs, the likeliest
    with the highest score. An acronym needs its capitals, so "ALL" is not found in "all".
    """

    family: str | None = "dictionary"
    precision: float = 0.88

    @cached_property
    def senses(self) -> SenseFinder:
        """Ranks the concepts behind a name."""
        return SenseFinder(self.vocabulary)

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for each name in the document."""
        tokens, text, of_match = doc.token_arrays, doc.text, self.senses.of_match
        firsts, stops, terms = self.senses.lexicon.exact.find(tokens.hashes)
        found = zip(
            tokens.starts[firsts].tolist(),
            tokens.ends[stops - 1].tolist(),
            terms.tolist(),
            strict=True,
        )
        matches = [
            (start, end, senses)
            for start, end, term in found
            if (senses := of_match(term, text[start:end]))
            and not crosses_sentences(doc, start, end)
        ]
        for start, end, senses in outermost(matches):
            for cui, score in senses:
                yield Vote(((start, end),), cui, False, score)
