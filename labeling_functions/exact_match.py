"""`exact_match`: the vocabulary's names, as they stand."""

from collections.abc import Iterator

import numpy as np

from labeling_functions.lexical.senses import SenseFinder, sense_finder
from labeling_functions.lexical.spans import Matches, crosses_sentences, has_lines, votes_for
from weaklink import Document, LabelingFunction, Vote


class ExactMatch(LabelingFunction):
    """Finds the vocabulary's names, ignoring case, accents, hyphens and possessives.

    A name inside a longer one is left out. An ambiguous name gives all its CUIs, the likeliest
    with the highest score. An acronym needs its capitals, so "ALL" is not found in "all".
    """

    family: str | None = "dictionary"
    precision: float = 0.85
    matches_names = True

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for each name in the document."""
        return votes_for(exact_matches(doc, sense_finder(self.vocabulary)))


def exact_matches(doc: Document, senses: SenseFinder) -> Matches:
    """Return the senses of the outermost names in a document. The others are not looked up."""
    tokens, text, plain, lines = doc.token_arrays, doc.text, senses.plain, has_lines(doc)
    firsts, stops, terms = senses.lexicon.exact.find(tokens.hashes)
    order = np.lexsort((-stops, firsts))
    starts, ends = tokens.starts[firsts[order]].tolist(), tokens.ends[stops[order] - 1].tolist()
    matches, reached = {}, 0
    for start, end, term in zip(starts, ends, terms[order].tolist(), strict=True):
        if end <= reached or (lines and crosses_sentences(doc, start, end)):
            continue
        if found := plain(term) or senses.exact(term, text[start:end]):
            matches[start, end], reached = found, end
    return matches
