"""`modifiers`: a mention together with the words that belong to it without changing its concept."""

from collections.abc import Iterator, Sequence

from labeling_functions.lexical.english import INHERITANCE, SALTS
from labeling_functions.lexical.forms import inflected
from weaklink import Candidate, Document, Judge, Vote

_STEREO = frozenset(("d", "l", "dl", "r", "s", "cis", "trans", "alpha", "beta", "gamma", "delta"))


class Modifiers(Judge):
    """Widens a drug to its salt or isomer, and a disease to its mode of inheritance."""

    family: str | None = "dictionary"
    precision: float = 0.75
    reads: tuple[str, ...] = (
        "exact_match",
        "variants",
        "synonyms",
        "dropped_words",
        "generic_words",
    )

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for the wider span of each candidate that has one."""
        words = ["", *doc.words, ""]
        for candidate in candidates:
            if candidate.score < 0.45:
                continue
            tokens = candidate.span.token_range
            first, stop, score = tokens.start, tokens.stop, candidate.score
            before, after = words[first], words[stop + 1]
            if self.vocabulary.semantic_group(candidate.cui) == "CHEM":
                if inflected(words[stop]) in SALTS:
                    continue
                stop += inflected(after) in SALTS
                hyphened = doc.text[candidate.span.start - 1 : candidate.span.start] == "-"
                first -= before in ("sodium", "disodium") or (
                    hyphened and before.lstrip("0123456789") in _STEREO
                )
            else:
                while words[first] in INHERITANCE:
                    first -= 1
                if first < tokens.start and words[tokens.start + 1] not in INHERITANCE:
                    score *= 0.45
                if (
                    first == tokens.start
                    and after in ("disease", "syndrome")
                    and candidate.text.isupper()
                ):
                    stop, score = stop + 1, 1.0
            if (first, stop) != (tokens.start, tokens.stop):
                yield doc.token_span(first, stop).vote(candidate.cui, score=score)
