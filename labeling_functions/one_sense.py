"""`one_sense`: within a document, a wording keeps the sense that the rest of it suggests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from labeling_functions.lexical.forms import inflected
from labeling_functions.lexical.loose import LooseIndex
from labeling_functions.lexical.senses import SenseFinder
from weaklink import Candidate, Document, Judge, Vote

_SURE = 0.8
_CAUSAL = frozenset(("induced", "associated", "related"))


class OneSense(Judge):
    """Backs a doubtful candidate, such as an acronym, whose concept is named outright elsewhere."""

    family: str | None = "dictionary"
    precision: float = 0.85
    reads: tuple[str, ...] = (
        "exact_match",
        "variants",
        "synonyms",
        "dropped_words",
        "abbreviations",
    )

    @cached_property
    def senses(self) -> SenseFinder:
        """Ranks the concepts behind a name."""
        return SenseFinder(self.vocabulary)

    @cached_property
    def index(self) -> LooseIndex:
        """The names by their inflected words."""
        return LooseIndex(self.vocabulary.lexicon, "inflected", inflected)

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for each candidate that another wording in the document bears out."""
        wordings = defaultdict(set)
        for candidate in candidates:
            if max(candidate.votes.get(lf, 0) for lf in ("exact_match", "variants")) >= _SURE:
                wordings[candidate.cui].add(candidate.text.lower())
        for candidate in candidates:
            if candidate.score < _SURE and not candidate.vetoes:
                if wordings[candidate.cui] - {candidate.text.lower()}:
                    yield candidate.accept(min(1.0, 0.4 + candidate.score))
        yield from self._caused_by_drugs(doc, candidates)

    def _caused_by_drugs(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """After "levodopa-induced dyskinesia", take "dyskinesia" for the drug-induced kind."""
        words, specific = doc.words, {}
        for candidate in candidates:
            tokens = candidate.span.token_range
            caused = tokens.start > 1 and words[tokens.start - 1] in _CAUSAL
            if caused and self._is_drug(words[tokens.start - 2]):
                terms = self.index.get(["drug", "induced", *words[tokens.start : tokens.stop]])
                for cui, _ in self.senses.of_terms(terms)[:1]:
                    specific[candidate.cui] = cui
        for candidate in candidates:
            if (cui := specific.get(candidate.cui, candidate.cui)) != candidate.cui:
                yield candidate.span.vote(cui, score=candidate.score)
                yield candidate.reject(0.8)

    def _is_drug(self, word: str) -> bool:
        vocabulary = self.vocabulary
        names = vocabulary.lexicon.lookup(word) + vocabulary.others.lookup(word)
        return any(vocabulary.semantic_group(name.cui) == "CHEM" for name in names)
