"""`hierarchy`: what a concept's place in the vocabulary says of a candidate."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from weaklink import Candidate, Document, Judge, Vote

_REMEMBERED = 100_000
_SURE = 0.9
_LARGE_CLASS = 25


class Hierarchy(Judge):
    """Backs a doubtful candidate whose parent, child or sibling the document names outright.

    It doubts a large class of chemicals, such as "hormones", and a concept that also has a type
    of its own group that the project leaves out, such as a protein among small molecules.
    """

    family: str | None = "hierarchy"
    precision: float = 0.85
    soft_vetoes = True
    alters_candidates = False

    @cached_property
    def doubt(self) -> Callable[[str], float]:
        """How likely it is that a concept is not the kind of thing that is wanted."""
        return lru_cache(_REMEMBERED)(self._doubt)

    def _doubt(self, cui: str) -> float:
        vocabulary = self.vocabulary
        if not vocabulary.unwanted_types.isdisjoint(vocabulary.types(cui)):
            return 1.0
        if vocabulary.semantic_group(cui) != "CHEM":
            return 0.0
        children = vocabulary.children(cui)
        below = len(children) + sum(len(vocabulary.children(c)) for c in children[:_LARGE_CLASS])
        return 0.6 * (below >= _LARGE_CLASS)

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote on the candidates of which the hierarchy has something to say."""
        parents, wordings = self.vocabulary.parents, defaultdict(set)
        for candidate in candidates:
            if candidate.score >= _SURE:
                for cui in (candidate.cui, *parents(candidate.cui)):
                    wordings[cui].add(candidate.text.lower())
        for candidate in candidates:
            if doubt := self.doubt(candidate.cui):
                yield candidate.reject(doubt)
            elif candidate.score < _SURE and not (own := candidate.text).isupper():
                kin = (
                    w
                    for cui in (candidate.cui, *parents(candidate.cui))
                    for w in wordings.get(cui, ())
                )
                if any(own.lower() not in other and other not in own.lower() for other in kin):
                    yield candidate.accept(0.5)
