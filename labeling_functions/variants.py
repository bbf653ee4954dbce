"""`variants`: names in another inflection, spelling, word order or part of speech."""

from collections.abc import Sequence
from functools import cached_property

from labeling_functions.lexical.english import ADJECTIVE, FUNCTION_WORDS, everyday_words
from labeling_functions.lexical.loose import (
    Found,
    GluedIndex,
    LooseIndex,
    loose_index,
    rewritten_index,
)
from labeling_functions.lexical.looser_match import LooserMatch
from labeling_functions.lexical.senses import EVERYDAY
from labeling_functions.lexical.shortened import anions
from labeling_functions.lexical.spans import Taken
from weaklink import Document

_ANION, _INFLECTED, _GLUED, _DERIVED = range(4)


class Variants(LooserMatch):
    """Finds "tumours of the breast", "gall bladder", "valproate" and "hypertensive"."""

    precision: float = 0.7
    reads: tuple[str, ...] = ("exact_match",)
    matches_chemicals = (True, True, True, False)

    @cached_property
    def indexes(self) -> Sequence[LooseIndex | GluedIndex]:
        """An index for each way of matching."""
        lexicon = self.vocabulary.lexicon
        return (
            rewritten_index(lexicon, "anions", lambda: anions(lexicon)),
            loose_index(lexicon, "inflected"),
            GluedIndex(lexicon),
            loose_index(lexicon, "derived"),
        )

    def find(self, doc: Document, taken: Taken) -> Sequence[Found]:
        """Return what each index finds."""
        return [index.find(doc, taken) for index in self.indexes]

    def score(self, way: int, words: list[str]) -> float:
        """Trust a phrase more than a word, and an inflection more than a derivation."""
        if len(words) > 1:
            unfinished = "of" in words and ADJECTIVE.search(words[-1])  # "disorder of renal"
            if unfinished or words[0] in FUNCTION_WORDS:
                return 0.0
            return 0.75 if way == _DERIVED else 1.0
        zipf = everyday_words(self.vocabulary.lexicon).get(words[0], 0)
        if way == _DERIVED:
            return 0.75 * bool(ADJECTIVE.search(words[0])) * (zipf < EVERYDAY)
        if way == _GLUED:
            return float(not zipf)
        return 0.6 if zipf >= EVERYDAY else 0.85 if zipf else 1.0
