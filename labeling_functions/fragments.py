"""`fragments`: doubt of a match that seems to be only part of a longer phrase."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from labeling_functions.lexical.english import ADJECTIVE, FUNCTION_WORDS, everyday_words
from labeling_functions.lexical.senses import EVERYDAY
from weaklink import Candidate, Document, Judge, Vote

_IN_MANY_NAMES = 10


class Fragments(Judge):
    """Doubts "carcinoma" in "urothelial carcinoma" and in "carcinoma of the oral cavity".

    The longer phrase is likely the mention, even if the vocabulary has no name for it.
    """

    family: str | None = "boundaries"
    precision: float = 0.8
    soft_vetoes = True
    alters_candidates = False

    @cached_property
    def name_words(self) -> set[str]:
        """The words that many of the vocabulary's names have."""
        lexicon = self.vocabulary.lexicon
        common = np.bincount(lexicon.term_words[0], minlength=len(lexicon.words)) >= _IN_MANY_NAMES
        return {w for w in lexicon.words.filter(common).to_pylist() if w.isalpha()} - FUNCTION_WORDS

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote against each one-word candidate that a medical word leans on."""
        words, everyday = [*doc.words, "", "", ""], everyday_words(self.vocabulary.lexicon)
        ends = {c.span.token_range.stop - 1 for c in candidates if c.score >= 0.5}
        for candidate in candidates:
            tokens, start = candidate.span.token_range, candidate.span.start
            before, after = words[tokens.start - 1], words[tokens.stop : tokens.stop + 3]
            joined = tokens.start > 0 and doc.token_ends[tokens.start - 1] == start - 1
            if self.vocabulary.semantic_group(candidate.cui) == "CHEM":
                if joined and doc.text[start - 1] == "-" and tokens.start - 1 not in ends:
                    yield candidate.reject(0.7)
            elif after[0] == "of" and after[1 + (after[1] == "the")] in self.name_words:
                yield candidate.reject()
            elif joined and doc.text[start - 1] == " " and not before.endswith(("ed", "ing")):
                medical = before in self.name_words or (
                    ADJECTIVE.search(before) and before not in everyday
                )
                if medical and everyday.get(before, 0) < EVERYDAY:
                    yield candidate.reject(1.0 if len(tokens) == 1 else 0.5)
