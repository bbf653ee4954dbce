"""Which concepts a matched name may mean here, and how likely each is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TypeVar

from labeling_functions.lexical.english import FUNCTION_WORDS, everyday_words
from labeling_functions.lexical.forms import derived
from weaklink import Document, Name, Vocabulary

Senses = tuple[tuple[str, float], ...]
Match = TypeVar("Match", bound=tuple)

_REMEMBERED = 100_000
_LONGEST_ACRONYM = 6
_ACRONYM, _LOWERED_ACRONYM, _RUNNER_UP, _RELATED = 0.5, 0.4, 0.45, 0.7


class SenseFinder:
    """Ranks the concepts behind the vocabulary's terms, remembering its answers."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.lexicon = vocabulary, vocabulary.lexicon
        self.of_match = lru_cache(_REMEMBERED)(self._of_match)
        self.of_terms = lru_cache(_REMEMBERED)(self._of_terms)
        self.closest = lru_cache(_REMEMBERED)(self._closest)

    @cached_property
    def _shouting_sources(self) -> set[str]:
        """The sources that write most names in capitals, where capitals mark no acronym."""
        table = self.lexicon.table
        rows = table[:: max(1, len(table) // 2000)].select(["source", "text"]).to_pydict()
        balance: dict[str, int] = defaultdict(int)
        for source, text in zip(*rows.values(), strict=True):
            if len(text) > _LONGEST_ACRONYM:
                balance[source] += 1 if text.isupper() else -1
        return {source for source, lead in balance.items() if lead > 0}

    def is_acronym(self, name: Name) -> bool:
        """Say whether a name is a short form, whose capitals are part of it."""
        text = name.text
        letters = sum(map(str.isalpha, text))
        if letters <= 2 or text.lower() in FUNCTION_WORDS:
            return True
        if letters > _LONGEST_ACRONYM or 2 * sum(map(str.isupper, text)) <= letters:
            return False
        return letters == 3 or name.source not in self._shouting_sources

    def _of_match(self, term: int, written: str) -> Senses:
        """Return the senses of a term where a text has it as `written`."""
        names = self.lexicon.names(term)
        if ordinary := [name for name in names if not self.is_acronym(name)]:
            return self.rank(ordinary)
        if sum(map(str.isalnum, written)) < 2 or not any(map(str.isalpha, written)):
            return ()
        capitals = sum(map(str.isupper, written))
        if (
            written.isupper()
            or (capitals > 1)
            or any(n.text == written and capitals for n in names)
        ):
            return self.rank(names, _ACRONYM)
        lowered = written.lower()
        if lowered not in FUNCTION_WORDS and any(name.text == lowered for name in names):
            return self.rank(names, _ACRONYM)
        if len(written) > 2 and written.isalnum() and lowered not in everyday_words(self.lexicon):
            return self.rank(names, _LOWERED_ACRONYM)
        return ()

    def _of_terms(
        self, terms: tuple[int, ...], score: float = 1.0, chemicals: bool = True
    ) -> Senses:
        """Return the senses of terms that matched loosely, which no acronym may.

        An ending tells one chemical from another, so some matches must leave `chemicals` out.
        """
        names = (name for term in terms for name in self.lexicon.names(term))
        group = self.vocabulary.semantic_group
        usable = [
            n for n in names if not self.is_acronym(n) and (chemicals or group(n.cui) != "CHEM")
        ]
        return self.rank(usable, score)

    def _closest(self, terms: tuple[int, ...], words: tuple[str, ...]) -> Senses:
        """Return the senses of those terms that share the most stems with these words."""
        stems = set(map(derived, words))
        shared = {t: len(stems.intersection(map(derived, self.lexicon.term(t)))) for t in terms}
        most = max(shared.values())
        return self.of_terms(tuple(term for term in terms if shared[term] == most), 1.0, False)[:3]

    def rank(self, names: Sequence[Name], score: float = 1.0) -> Senses:
        """Give the likeliest concept `score`, and the others less, best first.

        A concept is likelier if the name is its preferred one, if more sources give it the name,
        and if it has many names, as concepts in common use do.
        """
        backing: dict[str, set[str]] = defaultdict(set)
        for name in names:
            backing[name.cui].add(name.source)
        preferred = {name.cui for name in names if name.preferred}

        def standing(cui: str) -> tuple[float, str]:
            concept = self.vocabulary.concept(cui)
            exact = sum(not source.endswith(":related") for source in backing[cui])
            return -(
                3 * (cui in preferred) + exact + (concept.name_count if concept else 0) ** 0.5 / 4
            ), cui

        ranked = sorted(backing, key=standing) if len(backing) > 1 else list(backing)
        scores = [score] + [score * _RUNNER_UP] * len(ranked)
        only_related = (all(s.endswith(":related") for s in backing[cui]) for cui in ranked)
        return tuple(
            (cui, own * _RELATED if related else own)
            for cui, own, related in zip(ranked, scores, only_related, strict=False)
        )


def outermost(matches: Sequence[Match]) -> Iterator[Match]:
    """Drop the matches that lie inside another. Each starts with its first token and its stop."""
    first = reached = -1
    for match in sorted(matches, key=lambda match: (match[0], -match[1])):
        if match[1] > reached or (match[0], match[1]) == (first, reached):
            first, reached = match[0], match[1]
            yield match


def crosses_sentences(doc: Document, start: int, end: int) -> bool:
    """Say whether a stretch of text runs over a line break that ends a sentence or list item."""
    if "\n" not in (text := doc.text[start:end]) and "\r" not in text:
        return False
    return doc.span(start, end).sentence.end < end
