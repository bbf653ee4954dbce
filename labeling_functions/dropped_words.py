"""`dropped_words`: names that are written without their head or their modifier."""

from collections.abc import Sequence
from functools import cached_property

from labeling_functions.lexical.loose import Found, LooseIndex, rewritten_index
from labeling_functions.lexical.looser_match import LooserMatch
from labeling_functions.lexical.shortened import without_heads, without_modifiers
from labeling_functions.lexical.spans import Taken
from weaklink import Document


class DroppedWords(LooserMatch):
    """Finds "Tay-Sachs" for "Tay-Sachs Disease", and "overdose" for "Drug Overdose"."""

    precision: float = 0.6
    reads: tuple[str, ...] = ("exact_match", "variants")
    matches_chemicals = (True, False)

    @cached_property
    def indexes(self) -> Sequence[LooseIndex]:
        """The names without their heads, and without their modifiers."""
        vocabulary, lexicon = self.vocabulary, self.vocabulary.lexicon
        return (
            rewritten_index(lexicon, "headless", lambda: without_heads(lexicon)),
            rewritten_index(lexicon, "heads", lambda: without_modifiers(vocabulary)),
        )

    def find(self, doc: Document, taken: Taken) -> Sequence[Found]:
        """Return what each index finds."""
        return [index.find(doc, taken) for index in self.indexes]

    def score(self, way: int, words: list[str]) -> float:
        """Trust several words more than one."""
        return 1.0 if len(words) > 1 else (0.5, 0.9)[way]
