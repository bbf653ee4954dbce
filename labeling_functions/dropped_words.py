"""`dropped_words`: names that are written without their head or their modifier."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from labeling_functions.lexical.english import (
    AFFLICTIONS,
    CATEGORIES,
    DROPPABLE_HEADS,
    FUNCTION_WORDS,
    QUALIFIERS,
    SALTS,
    everyday_words,
)
from labeling_functions.lexical.forms import inflected
from labeling_functions.lexical.loose import Entries, LooseIndex, Taken
from labeling_functions.lexical.senses import SenseFinder, outermost
from weaklink import Candidate, Document, Judge, Vote

_EVERYDAY = 4.0
_TELLING = 0.5


class DroppedWords(Judge):
    """Finds "Tay-Sachs" for "Tay-Sachs Disease", and "overdose" for "Drug Overdose"."""

    family: str | None = "dictionary"
    precision: float = 0.6
    reads: tuple[str, ...] = ("exact_match", "variants")

    @cached_property
    def senses(self) -> SenseFinder:
        """Ranks the concepts behind a name."""
        return SenseFinder(self.vocabulary)

    @cached_property
    def indexes(self) -> tuple[LooseIndex, LooseIndex]:
        """The names without their heads, and without their modifiers."""
        lexicon = self.vocabulary.lexicon
        return (
            LooseIndex(lexicon, "headless", inflected, self._headless),
            LooseIndex(lexicon, "heads", inflected, self._heads),
        )

    def _names(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each short term's inflected words, with "Fractures, Bone" turned round."""
        for term, words in enumerate(self.vocabulary.lexicon.terms()):
            if words.count(",") == 1:
                comma = words.index(",")
                words = words[comma + 1 :] + words[:comma]
            if 1 < len(words) <= 5 and all(word.isalnum() for word in words):
                yield term, [inflected(word) for word in words]

    def _headless(self) -> Entries:
        """Yield what is left of names without a head such as "syndrome", if it tells the concept."""
        lexicon, everyday = self.vocabulary.lexicon, everyday_words(self.vocabulary.lexicon)
        concepts = lexicon.term_concepts.tolist()
        names = list(self._names())
        starting: dict[tuple[str, ...], Counter[int]] = {
            tuple(words[:-1]): Counter()
            for _, words in names
            if words[-1] in DROPPABLE_HEADS | SALTS
        }
        for term, words in names:
            for first in range(len(words)):
                for stop in range(first + 1, len(words) + 1):
                    if (users := starting.get(tuple(words[first:stop]))) is not None:
                        users[concepts[term]] += 1
        for term, (*rest, head) in names:
            if head in DROPPABLE_HEADS or head in SALTS:
                users = starting[tuple(rest)]
                rare = min(everyday.get(word, 0) for word in rest) < _EVERYDAY
                if (
                    rare
                    and len("".join(rest)) > 4
                    and users[concepts[term]] >= _TELLING * users.total()
                ):
                    yield rest, term

    def _heads(self) -> Entries:
        """Yield each noun that ends two-word names, for the best known of their concepts."""
        lexicon, everyday = self.vocabulary.lexicon, everyday_words(self.vocabulary.lexicon)
        ending = defaultdict(list)
        for term, words in self._names():
            if len(words) == 2 and len(words[1]) > 4 and words[1].isalpha():
                ending[words[1]].append(term)
        elsewhere = self.vocabulary.others.head_counts()
        own = lexicon.head_counts()
        for head, terms in ending.items():
            if head in CATEGORIES or head in QUALIFIERS or everyday.get(head, 0) >= 4.3:
                continue
            if elsewhere.get(head, 0) <= 0.25 * own.get(head, 0):
                yield from (([head], term) for term in terms)

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for each shortened name that is not inside a match already."""
        taken = Taken(candidates, 0.45)
        matches = {}
        for tier, index in enumerate(self.indexes):
            for first, stop, terms in index.find(doc):
                if (first, stop) not in matches and not taken.holds(first, stop):
                    if senses := self.senses.of_terms(terms, (1.0, 0.7)[tier], tier == 0)[:2]:
                        matches[first, stop] = senses
        for first, stop, senses in outermost(
            [(*place, senses) for place, senses in matches.items()]
        ):
            span = doc.token_span(first, stop)
            yield from (span.vote(cui, score=score) for cui, score in senses)
