"""Which concepts a matched name may mean here, and how likely each is."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import takewhile

from labeling_functions.lexical.english import FUNCTION_WORDS, everyday_words
from weaklink import FILLERS, RELATED, Name, Vocabulary, derived, words_of

#: CUIs with their scores, best first.
Senses = tuple[tuple[str, float], ...]

#: The Zipf frequency from which a word is one that everybody uses: once in 100,000 words.
EVERYDAY = 4.0

_REMEMBERED = 100_000
_LONGEST_ACRONYM = 6
_MOST_LOOSE_SENSES = 3
_RUNNER_UP, _INEXACT = 0.3, 0.7
_OTHER_HEAD = 0.3
_AFTER_THE_HEAD = frozenset((",", "of", "in", "to", "with"))
_CAPITALS = re.compile(r"\b[A-Z]{3,}\b")
_PLAIN_HEADS = {derived("disease"), derived("disorder")}


class SenseFinder:
    """Ranks the concepts behind the vocabulary's terms, remembering its answers."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.lexicon = vocabulary, vocabulary.lexicon
        self.plain = lru_cache(_REMEMBERED)(self._plain)
        self.exact = lru_cache(_REMEMBERED)(self._exact)
        self.loose = lru_cache(_REMEMBERED)(self._loose)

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
        letters = len(text) if text.isalpha() else sum(map(str.isalpha, text))
        if letters <= 2 or text.lower() in FUNCTION_WORDS:
            return True
        if letters > _LONGEST_ACRONYM or 2 * sum(map(str.isupper, text)) <= letters:
            return False
        return letters == 3 or name.source not in self._shouting_sources

    def _plain(self, term: int) -> Senses:
        """Return the senses that a term has however it is written: none if it can be an acronym."""
        names = self.lexicon.names(term)
        return () if any(map(self.is_acronym, names)) else self.rank(names)

    def _exact(self, term: int, written: str) -> Senses:
        """Return the senses of a term that a text has as `written`."""
        names = self.lexicon.names(term)
        ordinary = [name for name in names if not self.is_acronym(name)]
        size, capitals = sum(map(str.isalnum, written)), sum(map(str.isupper, written))
        shouted = capitals > 1 and size <= _LONGEST_ACRONYM and len(ordinary) < len(names)
        if ordinary and not shouted:
            return self.rank(ordinary)
        if size < 2 or not any(map(str.isalpha, written)):
            return ()
        score = (0.35, 0.6, 0.7)[min(size, 4) - 2]  # the shorter, the more things it stands for
        if any(name.preferred for name in names):
            score = max(score, 0.7)
        lowered = written.lower()
        if written.isupper() or capitals > 1:
            return self.rank(names, score)
        if lowered not in FUNCTION_WORDS and any(name.text == written for name in names):
            return self.rank(names, score)
        if size > 2 and written.isalnum() and lowered not in everyday_words(self.lexicon):
            return self.rank(names, 0.7 * score)
        return ()

    def _loose(
        self, terms: tuple[int, ...], written: str, score: float = 1.0, chemicals: bool = True
    ) -> Senses:
        """Return the senses of those terms that are closest to `written`, which is none of them.

        Acronyms and everyday words have no variants. An ending tells one chemical from another,
        so some matches must leave `chemicals` out.
        """
        words, group = words_of(written), self.vocabulary.semantic_group
        stems, head = set(map(derived, words)), _head(words)
        usable: dict[tuple[bool, float], list[Name]] = defaultdict(list)
        for term in terms:
            own = self.lexicon.term(term)
            own_stems, own_head = set(map(derived, own)), _head(own)
            # "breast cancer families" is no "familial breast cancer"
            same_head = head == own_head or (head not in own_stems and own_head not in stems)
            closeness = len(stems & own_stems) + 0.5 * bool(own_stems & _PLAIN_HEADS)
            for name in self.lexicon.names(term):
                if self._has_variants(name, written) and (chemicals or group(name.cui) != "CHEM"):
                    usable[same_head, closeness].append(name)
        if not usable:
            return ()
        best = max(usable)
        return self.rank(usable[best], score if best[0] else score * _OTHER_HEAD)[
            :_MOST_LOOSE_SENSES
        ]

    def _has_variants(self, name: Name, written: str) -> bool:
        if self.is_acronym(name):
            return False
        if not name.text.isupper() and any(a not in written for a in _CAPITALS.findall(name.text)):
            return written.isupper() or set(_CAPITALS.findall(name.text)) <= {"III", "VII", "NOS"}
        return name.preferred or everyday_words(self.lexicon).get(name.text.lower(), 0) < EVERYDAY

    def rank(self, names: Sequence[Name], score: float = 1.0) -> Senses:
        """Give the likeliest concept `score`, and the others less, best first.

        A concept is likelier if the name is its preferred one, if more sources give it the name,
        and if it has many names, as concepts in common use do.
        """
        backing: dict[str, set[str]] = {}
        preferred = set()
        for cui, _, source, is_preferred in names:
            sources = backing.setdefault(cui, set())
            if not source.endswith(RELATED):
                sources.add(source)
            if is_preferred:
                preferred.add(cui)

        def standing(cui: str) -> tuple[float, str]:
            concept = self.vocabulary.concept(cui)
            renown = (concept.name_count if concept else 0) ** 0.5 / 2
            return -(2 * (cui in preferred) + len(backing[cui]) + renown), cui

        senses: list[tuple[str, float]] = []
        for cui in sorted(backing, key=standing) if len(backing) > 1 else backing:
            placed = score * (_RUNNER_UP if senses else 1)
            senses.append((cui, placed if backing[cui] else placed * _INEXACT))
        return tuple(senses)


def _head(words: Sequence[str]) -> str:
    """Return the stem of the noun that a phrase is about.

    >>> [_head(words_of(text)) for text in ("Tumor, Breast", "tumors of skin", "tumor type II")]
    ['tumor', 'tumor', 'tumor']
    """
    phrase = takewhile(lambda word: word not in _AFTER_THE_HEAD, words)
    nouns = [w for w in phrase if len(w) > 3 and w not in FILLERS and not w.endswith("ed")]
    return derived(nouns[-1]) if nouns else ""


#: Returns the one `SenseFinder` of a vocabulary, so that LFs share what it remembers.
sense_finder = cache(SenseFinder)
