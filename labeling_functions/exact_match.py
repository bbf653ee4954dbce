"""`exact_match`: the vocabulary's names, as they stand."""

from collections.abc import Iterator

import numpy as np

from labeling_functions.lexical.senses import SenseFinder, sense_finder
from labeling_functions.lexical.spans import Matches, outermost_votes
from weaklink import Document, LabelingFunction, Vote


class ExactMatch(LabelingFunction):
    """Finds the vocabulary's names, ignoring case, accents, hyphens and possessives.

    A name inside a longer one is left out. An ambiguous name gives all its CUIs, the likeliest
    with the highest score. An acronym needs its capitals, so "ALL" is not found in "all".
    """

    family: str | None = "dictionary"
    precision: float = 0.85

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for each name in the document."""
        return outermost_votes(doc, exact_matches(doc, sense_finder(self.vocabulary)))


def exact_matches(doc: Document, senses: SenseFinder) -> Matches:
    """Return the senses of the names in a document, less most that lie inside another."""
    tokens, text, senses_of = doc.token_arrays, doc.text, senses.exact
    firsts, stops, terms = senses.lexicon.exact.find(tokens.hashes)
    order = np.lexsort((-stops, firsts))
    starts, ends = tokens.starts[firsts[order]].tolist(), tokens.ends[stops[order] - 1].tolist()
    matches, reached = {}, 0
    for start, end, term in zip(starts, ends, terms[order].tolist(), strict=True):
        if end > reached and (found := senses_of(term, written := text[start:end])):
            matches[start, end] = found
            if written.isprintable():  # with a line break in it, it may yet be passed over
                reached = end
    return matches
