"""`sources`: the vocabulary's sources as separate voters."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache

from pydantic import Field

from weaklink import RELATED, Candidate, Document, Judge, LabelingFunction, Vocabulary, Vote

_REST = "others"
_SAMPLED_TERMS = 1000
_USUALLY_SHARED = 0.05
_LARGE = 0.03  # of all names
_KNOWN_CONCEPT = 0.5


class Sources(Judge):
    """Has each source back the names that another source has too, and doubt those that none has.

    It stands for a voter a source, such as `sources.MSH`, for the `largest` ones, and one for the
    rest. They copy from each other, so they are one family. They doubt most a concept that has
    one name in all. They abstain on acronyms, which few sources list, on a semantic group whose
    names all come from one source, and on a small source's names, which are likely your own.
    """

    family: str | None = "sources"
    precision: float = 0.85
    soft_vetoes = True
    alters_candidates = False
    largest: int = Field(4, ge=1, le=20, description="How many sources get a voter of their own.")
    source: str | None = Field(None, description="Only this source's voter.")

    def expand(self) -> Sequence[LabelingFunction]:
        """Return a voter for each large source, unless there is only one."""
        names = list(self.vocabulary.sources)
        if self.source or sum(not name.endswith(RELATED) for name in names) < 2:
            return [self] * bool(self.source)
        voters = names[: self.largest] + [_REST] * (len(names) > self.largest)
        return [self.model_copy(update={"name": f"{self.name}.{s}", "source": s}) for s in voters]

    @cached_property
    def own(self) -> set[str]:
        """The sources that this voter speaks for."""
        rest = list(self.vocabulary.sources)[self.largest :]
        return set(rest) if self.source == _REST else {self.source or ""}

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote on each candidate whose wording this source lists for its CUI."""
        listing, own, matchers = _listing(self.vocabulary), self.own, self.name_matchers
        for candidate in candidates:
            sources, score = listing(candidate.text, candidate.cui)
            # What only another LF proposes did not come from a source, so they have no say on it.
            if not own.isdisjoint(sources) and not matchers.isdisjoint(candidate.votes):
                yield candidate.accept(score) if len(sources) > 1 else candidate.reject(score)


@cache
def _listing(vocabulary: Vocabulary) -> Callable[[str, str], tuple[set[str], float]]:
    """Return a function that gives the sources with a wording for a CUI, and a score."""
    lexicon, groups, sizes = (
        vocabulary.lexicon,
        _groups_with_shared_names(vocabulary),
        vocabulary.sources,
    )
    large = {source for source, size in sizes.items() if size >= _LARGE * sum(sizes.values())}

    @lru_cache(100_000)
    def listing(text: str, cui: str) -> tuple[set[str], float]:
        concept = vocabulary.concept(cui)
        if not concept or text[:2].isupper() or vocabulary.semantic_group(cui) not in groups:
            return set(), 0.0
        obscure = concept.name_count == 1  # then any wording is a match of its one name
        names = lexicon.lookup((obscure and vocabulary.name(cui)) or text)
        sources = {name.source for name in names if name.cui == cui}
        if len(sources) == 1 and not sources <= large:
            return set(), 0.0
        return sources, 1.0 if obscure else _KNOWN_CONCEPT

    return listing


def _groups_with_shared_names(vocabulary: Vocabulary) -> set[str | None]:
    lexicon, sampled, shared = vocabulary.lexicon, Counter[str | None](), Counter[str | None]()
    for term in range(0, len(lexicon), len(lexicon) // _SAMPLED_TERMS + 1):
        names = lexicon.names(term)
        group = vocabulary.semantic_group(names[0].cui)
        sampled[group] += 1
        shared[group] += len({name.source for name in names}) > 1
    return {group for group in sampled if shared[group] >= _USUALLY_SHARED * sampled[group]}
