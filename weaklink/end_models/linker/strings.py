"""The string matcher: SimString over the vocabulary, and the wordings that the labels linked."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from math import log
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from weaklink.end_models.examples import LIKELY, TrainingSet
from weaklink.end_models.features import Sentences
from weaklink.end_models.linker.name_forms import NameForms
from weaklink.end_models.linker.spelling import bag_keys
from weaklink.text.forms import inflected
from weaklink.text.tokens import normalize, words_of

_MOST_TERMS, _MOST_CUIS = 30, 8
_REMEMBERED = 100_000
_MOST_COUNTS = 2_000_000
_NEARLY_ALWAYS = 0.75
_TELLING = 1.0  # a log-likelihood ratio
_FUNCTION_WORD = 4  # letters at most; such a neighbour tells nothing


class Memory(NamedTuple):
    """How often the labels linked each wording to each concept, ordered by the wording's hash.

    A hash has 32 bits, so it gives no text back.
    """

    keys: np.ndarray
    concepts: np.ndarray
    counts: np.ndarray

    @classmethod
    def learn(cls, data: TrainingSet, numbers: Mapping[str, int], names: NameForms) -> Self:
        """Count each wording's senses, and each topic's: if it has several, after each word too."""
        counts: Counter[tuple[int, int]] = Counter()
        topics: dict[str, str] = {}
        for (text, cui), count in data.wordings.items():
            wording = normalize(text)
            topics[text] = _topic(wording, [name.cui for name in names.lookup(wording)])
            for key in {_key(_stems(wording)), _key(topics[text])}:
                counts[key, numbers[cui]] += count
        senses = Counter(key for key, _ in counts)
        doubtful = {text: topic for text, topic in topics.items() if senses[_key(topic)] > 1}
        for text, labels, _ in chain.from_iterable(data.pieces()):
            for start, end, cui, probability, _ in labels:
                topic = probability >= LIKELY and cui in numbers and doubtful.get(text[start:end])
                if topic and len(counts) < _MOST_COUNTS and (before := words_of(text[:start])):
                    counts[_key(topic, before[-1]), numbers[cui]] += 1
        rows = sorted((*pair, count) for pair, count in counts.items())
        return cls(*np.array(rows, np.int64).reshape(-1, 3).T.copy())


def _stems(wording: str) -> str:
    return " ".join(map(inflected, wording.split()))


def _topic(wording: str, named: Iterable[str]) -> str:
    """Return what a wording shares with the other names of its concepts."""
    return "\n".join(sorted(set(named))) or _stems(wording)


def _key(text: str, before: str = "") -> int:
    return crc32(f"{before}\n{text}".encode(errors="replace"))


class Strings(NamedTuple):
    """The CUIs of a wording: by the cosine of their nearest name, and by how often labels chose."""

    wording: str
    similar: dict[str, float]
    chosen: dict[str, int]

    @property
    def evident(self) -> str | None:
        """The concept that labels nearly always chose or, failing any, the only one so named."""
        if self.chosen:
            usual = max(self.chosen, key=self.chosen.__getitem__)
            return (
                usual if self.chosen[usual] >= _NEARLY_ALWAYS * sum(self.chosen.values()) else None
            )
        named = [cui for cui, similarity in self.similar.items() if similarity == 1]
        return named[0] if len(named) == 1 else None


class StringMatcher:
    """Finds a normalised wording's concepts. `cuis` are those that the memory's numbers mean."""

    def __init__(
        self, names: NameForms, memory: Memory, cuis: Sequence[str], similarity: float
    ) -> None:
        self._names, self._lexicon, self._similarity = names, names.lexicon, similarity
        self.memory, self._cuis = memory, cuis
        self.known = lru_cache(_REMEMBERED)(self._known)
        self.match = lru_cache(_REMEMBERED)(self._match)
        self._topic_of = lru_cache(_REMEMBERED)(self._senses_of_topic)

    def _known(self, wording: str) -> Strings:
        """Return the concepts that have a form of this wording as a name or in a label."""
        named = {name.cui: 1.0 for name in self._names.lookup(wording)}
        return Strings(wording, named, self._chosen(_key(_stems(wording))))

    def _chosen(self, key: int) -> dict[str, int]:
        keys, concepts, counts = self.memory
        rows = range(keys.searchsorted(key), keys.searchsorted(key + 1))
        return {self._cuis[concepts[row]]: int(counts[row]) for row in rows}

    def after(self, preceding: Collection[str], wording: str) -> Strings:
        """Match a wording that follows these words somewhere in a document.

        A wording keeps one sense in a document, and one neighbour may tell which: "induced
        dyskinesia". The labels' choices after the most telling word stand in for all of them.
        """
        strings, most = self.match(wording), _TELLING
        topic, usual = self._topic_of(wording)
        total = sum(usual.values())
        for word in sorted(preceding) if len(usual) > 1 else ():
            chosen = self._chosen(_key(topic, word)) if len(word) > _FUNCTION_WORD else {}
            uses = sum(chosen.values())
            evidence = sum(
                n * log(n / uses * total / usual.get(c, total)) for c, n in chosen.items()
            )
            if evidence > most:
                strings, most = strings._replace(chosen=chosen), evidence
        return strings

    def _senses_of_topic(self, wording: str) -> tuple[str, dict[str, int]]:
        topic = _topic(wording, self.known(wording).similar)
        return topic, self._chosen(_key(topic))

    def _match(self, wording: str) -> Strings:
        known = self.known(wording)
        return (
            known
            if known.similar or known.evident
            else known._replace(similar=self._similar(wording))
        )

    def match_as_new(self, wording: str) -> Strings:
        """Match a wording as if no name or label had it, in any word order or inflection."""
        hidden = bag_keys(Sentences.of_texts([wording])).tolist()
        return Strings(wording, self._similar(wording, hidden), {})

    def _similar(self, wording: str, hidden: Collection[int] = ()) -> dict[str, float]:
        _, terms, similarities = self._lexicon.simstring.search([wording], self._similarity)
        best = np.lexsort((terms, -similarities))[:_MOST_TERMS]
        names = [self._lexicon.names(term) for term in terms[best].tolist()]
        if hidden:
            keys = bag_keys(Sentences.of_texts([same[0].text for same in names])).tolist()
            names = [() if key in hidden else same for key, same in zip(keys, names, strict=True)]
        found: dict[str, float] = {}
        for same, similarity in zip(names, similarities[best].tolist(), strict=True):
            if len(found) < _MOST_CUIS:
                found = {name.cui: min(similarity, 1.0) for name in same} | found
        return found
