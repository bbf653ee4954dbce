"""`generic_words`: a veto of words that name a category or a quality, and no concept."""

from collections.abc import Iterator, Sequence

from labeling_functions.lexical.english import AFFLICTIONS, CATEGORIES, FUNCTION_WORDS, QUALIFIERS
from labeling_functions.lexical.forms import inflected
from weaklink import Candidate, Document, Judge, Vote

_EMPTY = {
    inflected(word)
    for word in (AFFLICTIONS - {"toxicity"}) | CATEGORIES | QUALIFIERS | FUNCTION_WORDS
}


class GenericWords(Judge):
    """Vetoes "disease", "drug", "severe" and "chronic condition", which vocabularies do list."""

    family: str | None = "vetoes"
    precision: float = 0.98
    reads: tuple[str, ...] = ("exact_match", "variants", "synonyms", "dropped_words", "simstring")

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Veto each span that has only such words."""
        words = doc.words
        for candidate in candidates:
            tokens = candidate.span.token_range
            if all(inflected(words[at]) in _EMPTY for at in tokens):
                if not (len(tokens) == 1 and words[tokens.start] in FUNCTION_WORDS):  # "ALL"
                    yield candidate.span.veto()
