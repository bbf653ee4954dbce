"""`synonyms`: names with a word swapped for one that means the same."""

from collections.abc import Sequence

from labeling_functions.lexical.english import FUNCTION_WORDS
from labeling_functions.lexical.loose import Found, loose_index
from labeling_functions.lexical.looser_match import LooserMatch
from labeling_functions.lexical.spans import Taken
from weaklink import AFFLICTIONS, Document, inflected


class Synonyms(LooserMatch):
    """Finds "renal damage" for "Kidney Diseases", and "nephrotoxicity" for "nephropathy".

    Which words are synonyms is mined from the vocabulary's own names.
    """

    precision: float = 0.68
    reads: tuple[str, ...] = ("exact_match", "variants")
    matches_chemicals = (False,)

    def find(self, doc: Document, taken: Taken) -> Sequence[Found]:
        """Return the names whose words are those of the text, or their synonyms."""
        return [loose_index(self.vocabulary.lexicon, "synonyms").find(doc, taken)]

    def score(self, way: int, words: list[str]) -> float:
        """Pass over single words, whose synonyms the vocabulary would list itself."""
        if words[0] in FUNCTION_WORDS or words[-1] in FUNCTION_WORDS:
            return 0.0
        if len(words) == 1:
            return float(inflected(words[0])[2:].endswith(("otoxic", "otoxicity")))
        return 1.0 if inflected(words[-1]) in AFFLICTIONS else 0.8
