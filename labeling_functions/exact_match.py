"""`exact_match`: the vocabulary's names, as they stand."""

from collections.abc import Iterator

import numpy as np
from numba import njit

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
    found = _longest_first(*senses.lexicon.exact.find(tokens.hashes), tokens.starts, tokens.ends)
    matches, reached = {}, 0
    for start, end, term in zip(*found.tolist(), strict=True):
        if end <= reached or (lines and crosses_sentences(doc, start, end)):
            continue
        if own := plain(term) or senses.exact(term, text[start:end]):
            matches[start, end], reached = own, end
    return matches


@njit(cache=True)
def _longest_first(
    firsts: np.ndarray, stops: np.ndarray, terms: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Return the start, end and term of each match, by start and then longest first."""
    found, group = np.empty((3, len(firsts)), np.int64), 0
    for stop in range(1, len(firsts) + 1):
        if stop == len(firsts) or firsts[stop] != firsts[group]:
            for at in range(group, stop):
                match = group + stop - 1 - at
                found[0, at], found[1, at] = starts[firsts[match]], ends[stops[match] - 1]
                found[2, at] = terms[match]
            group = stop
    return found
