"""`junk_aliases`: a veto of names that a vocabulary lists, but that mostly mean something else."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from labeling_functions.lexical.english import everyday_words
from weaklink import Candidate, Document, Judge, Vote


class JunkAliases(Judge):
    """Vetoes everyday words and other types' names that are listed as a concept's synonym."""

    family: str | None = "vetoes"
    precision: float = 0.95
    reads: tuple[str, ...] = ("exact_match", "variants", "synonyms", "dropped_words", "simstring")

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Veto each candidate whose wording is doubtful for its concept."""
        for candidate in candidates:
            if doubt := self.doubt(candidate.text, candidate.cui):
                yield candidate.reject(doubt)

    @cached_property
    def doubt(self) -> Callable[[str, str], float]:
        """How sure it is that a wording does not mean a CUI."""
        return lru_cache(200_000)(self._doubt)

    def _doubt(self, text: str, cui: str) -> float:
        vocabulary = self.vocabulary
        names = [name for name in vocabulary.lexicon.lookup(text) if name.cui == cui]
        preferred = any(name.preferred for name in names)
        if text.isupper() and len(text) <= 6:
            return 0.0
        others = vocabulary.others.lookup(text)
        if not preferred and any(name.preferred and not name.text.isupper() for name in others):
            return 1.0
        zipf = everyday_words(vocabulary.lexicon).get(text.lower(), 0)
        if zipf >= 4 and names and not preferred:
            acronym = any(name.text.isupper() for name in names)
            if acronym or len({name.source for name in names}) == 1:
                return 1.0 if acronym or zipf >= 4.5 else 0.6
        return 0.0
