"""`generic_words`: a veto of words that name a category or a quality, and no concept."""

from collections.abc import Iterator, Sequence

from labeling_functions.lexical.english import CATEGORIES, FUNCTION_WORDS, QUALIFIERS
from weaklink import AFFLICTIONS, Candidate, Document, Judge, Vote, inflected

_EMPTY = {
    inflected(word)
    for word in (AFFLICTIONS - {"toxicity"}) | CATEGORIES | QUALIFIERS | FUNCTION_WORDS
}


class GenericWords(Judge):
    """Vetoes "disease", "drug", "severe" and "chronic condition", which vocabularies do list."""

    family: str | None = "vetoes"
    precision: float = 0.98
    soft_vetoes = True
    alters_candidates = False
    reads: tuple[str, ...] = ("exact_match", "variants", "synonyms", "dropped_words", "simstring")

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Veto each span that has only such words, is a section's header, or starts with "no"."""
        words, headers = doc.words, {section.start for section in doc.sections if section.name}
        for candidate in candidates:
            span, tokens = candidate.span, candidate.span.token_range
            if len(tokens) == 1 and words[tokens.start] in FUNCTION_WORDS:
                continue  # an acronym, such as "ALL"
            header = span.start in headers and doc.text[span.end : span.end + 1] in ":\r\n"
            empty = _EMPTY.issuperset(map(inflected, words[tokens.start : tokens.stop]))
            if header or empty or candidate.text[:3] in ("no ", "No "):
                yield span.veto()
