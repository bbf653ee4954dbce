"""`synonyms`: names with a word swapped for one that means the same."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from labeling_functions.lexical.english import FUNCTION_WORDS
from labeling_functions.lexical.forms import derived
from labeling_functions.lexical.loose import LooseIndex, Taken
from labeling_functions.lexical.senses import SenseFinder, outermost
from labeling_functions.lexical.word_classes import word_classes
from weaklink import Candidate, Document, Judge, Vote

_TOXICITY = re.compile(r"(?<=..o)toxic(?:it(?:y|ies))?$")


class Synonyms(Judge):
    """Finds "renal damage" for "Kidney Diseases", and "nephrotoxicity" for "nephropathy".

    Which words are synonyms is mined from the vocabulary's own names.
    """

    family: str | None = "dictionary"
    precision: float = 0.6
    reads: tuple[str, ...] = ("exact_match", "variants")

    @cached_property
    def senses(self) -> SenseFinder:
        """Ranks the concepts behind a name."""
        return SenseFinder(self.vocabulary)

    @cached_property
    def index(self) -> LooseIndex:
        """The names, with each word replaced by the commonest of its synonyms."""
        classes = word_classes(self.vocabulary.lexicon)

        def key(word: str) -> str:
            stem = derived(_TOXICITY.sub("pathy", word))
            return classes.get(stem, stem)

        return LooseIndex(self.vocabulary.lexicon, "synonyms", key)

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for the names closest in wording to each match that is not inside another."""
        taken = Taken(candidates, 0.45)
        matches = []
        for first, stop, terms in self.index.find(doc):
            words = doc.words[first:stop]
            if not taken.holds(first, stop) and (len(words) > 1 or _TOXICITY.search(words[0])):
                if senses := self.senses.closest(terms, tuple(words)):
                    matches.append((first, stop, senses))
        for first, stop, senses in outermost(matches):
            span = doc.token_span(first, stop)
            yield from (span.vote(cui, score=score) for cui, score in senses)
