"""`modifiers`: a mention together with the words that belong to it without changing its concept."""

from collections.abc import Iterator, Sequence

from labeling_functions.lexical.english import ISOMERS, SALTS
from weaklink import INHERITANCE, Candidate, Document, Judge, Span, Vote, inflected

_FAIRLY_SURE = 0.45


class Modifiers(Judge):
    """Widens a drug to its salt or isomer, and a disease to its mode of inheritance."""

    family: str | None = "dictionary"
    precision: float = 0.75
    matches_names = True
    alters_candidates = False
    reads: tuple[str, ...] = (
        "exact_match",
        "variants",
        "synonyms",
        "dropped_words",
        "generic_words",
    )

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for the wider span of each candidate that has one."""
        for candidate in candidates:
            if candidate.score >= _FAIRLY_SURE:
                chemical = self.vocabulary.semantic_group(candidate.cui) == "CHEM"
                wider, share = (_drug_form if chemical else _disease_form)(candidate.span)
                if wider != candidate.span.token_range:
                    span = doc.token_span(wider.start, wider.stop)
                    yield span.vote(candidate.cui, score=min(1.0, share * candidate.score))


def _word(doc: Document, at: int) -> str:
    return doc.words[at] if 0 <= at < len(doc.words) else ""


def _drug_form(span: Span) -> tuple[range, float]:
    """Return the tokens of "sodium valproate" or "L-arginine", and the score's factor."""
    doc, tokens = span.doc, span.token_range
    if inflected(_word(doc, tokens.stop - 1)) in SALTS:
        return tokens, 1.0
    before, after = _word(doc, tokens.start - 1), _word(doc, tokens.stop)
    isomer = doc.text[span.start - 1 : span.start] == "-" and before.lstrip("0123456789") in ISOMERS
    first = tokens.start - (isomer or before in ("sodium", "disodium"))
    return range(first, tokens.stop + (inflected(after) in SALTS)), 1.0


def _disease_form(span: Span) -> tuple[range, float]:
    """Return the tokens of "familial aniridia" or "VHL disease", and the score's factor."""
    doc, tokens = span.doc, span.token_range
    first = tokens.start
    while _word(doc, first - 1) in INHERITANCE:
        first -= 1
    if first < tokens.start:  # annotators disagree on these, unless the name has begun with one
        return range(first, tokens.stop), 1.0 if doc.words[tokens.start] in INHERITANCE else 0.45
    headed = span.text.isupper() and _word(doc, tokens.stop) in ("disease", "syndrome")
    return range(first, tokens.stop + headed), 2.0
