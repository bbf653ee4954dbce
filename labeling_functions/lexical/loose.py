"""Finding names whatever the order and the form of their words."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np

from labeling_functions.lexical.english import FILLERS
from labeling_functions.lexical.senses import crosses_sentences
from weaklink import BARRIER, SKIP, Candidate, Document, Lexicon, PhraseIndex, hash_words

WordKey = Callable[[str], str]
#: Further ways to write terms: folded words, and the term that they stand for.
Entries = Iterable[tuple[Sequence[str], int]]

_REMEMBERED_WORDS = 500_000


@cache
def code_version() -> str:
    """Return a hash of the LFs' code and word lists, for the names of the indexes they build."""
    files = sorted(Path(__file__).parents[1].glob("*.py")) + sorted(
        Path(__file__).parent.glob("*.*")
    )
    return f"{crc32(b''.join(file.read_bytes() for file in files)):08x}"


class _WordHashes(dict[str, int]):
    """The hash of each word's key, worked out when the word is first met."""

    def __init__(self, key: WordKey, punctuation: int) -> None:
        self.key, self.punctuation = key, punctuation

    def __missing__(self, word: str) -> int:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        if word in FILLERS or word in ("/", "'"):
            self[word] = int(SKIP)
        elif word[:1].isalnum():
            self[word] = int(hash_words([self.key(word)])[0])
        else:
            self[word] = self.punctuation if word else int(BARRIER)
        return self[word]

    def of(self, words: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, words), np.uint64, len(words))


def name_hashes(lexicon: Lexicon, key: WordKey) -> tuple[np.ndarray, np.ndarray]:
    """Return the terms' keyed words end to end, with their bounds. Punctuation is skipped."""
    positions, bounds = lexicon.term_words
    return _WordHashes(key, int(SKIP)).of(lexicon.words.to_pylist())[positions], bounds


class LooseIndex:
    """A lexicon's terms, or other `entries` for them, as bags of keyed words.

    Fillers such as "of the" are ignored, so "cancer of the breast" is "Breast Cancers".
    """

    def __init__(
        self,
        lexicon: Lexicon,
        name: str,
        key: WordKey,
        entries: Callable[[], Entries] | None = None,
    ) -> None:
        def build() -> Mapping[str, np.ndarray]:
            if entries is None:
                (hashes, bounds), terms = name_hashes(lexicon, key), np.arange(len(lexicon))
            else:
                listed = list(entries())
                hashes = _WordHashes(key, int(SKIP)).of([w for words, _ in listed for w in words])
                bounds = np.cumsum([0, *(len(words) for words, _ in listed)])
                terms = np.array([term for _, term in listed], np.int64)
            return {**PhraseIndex.build(hashes, bounds, ordered=False).arrays, "terms": terms}

        arrays = lexicon.derived(f"{name}-{code_version()}", build)
        self._index, self._terms = PhraseIndex(arrays), arrays["terms"]
        self._hashes = _WordHashes(key, int(BARRIER))

    def get(self, words: Sequence[str]) -> tuple[int, ...]:
        """Return the terms that consist of these folded words."""
        return tuple(self._terms[self._index.get(self._hashes.of(words))].tolist())

    def find(self, doc: Document) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        """Yield the first token, the stop and the terms of each match in a document.

        A short form in brackets is passed over, as in "von Hippel-Lindau (VHL) disease".
        """
        words, hashes = doc.words, self._hashes.of(doc.words)
        for at in np.flatnonzero(doc.token_arrays.hashes[:-2] == _BRACKET).tolist():
            if words[at + 2] == ")" and doc.text[doc.token_starts[at + 1]].isupper():
                hashes[at : at + 3] = SKIP
        firsts, stops, phrases = self._index.find(hashes)
        found: dict[tuple[int, int], list[int]] = {}
        for first, stop, term in zip(
            firsts.tolist(), stops.tolist(), self._terms[phrases].tolist(), strict=True
        ):
            found.setdefault((first, stop), []).append(term)
        for (first, stop), terms in found.items():
            if not crosses_sentences(doc, doc.token_starts[first], doc.token_ends[stop - 1]):
                yield first, stop, tuple(terms)


_BRACKET = hash_words(["("])[0]


class Taken:
    """The stretches of a document that surer LFs have matched already."""

    def __init__(self, candidates: Iterable[Candidate], minimum_score: float = 0.0) -> None:
        self._reach: dict[int, int] = {}
        for candidate in candidates:
            if candidate.score >= minimum_score and len(candidate.span.fragments) == 1:
                tokens = candidate.span.token_range
                for token in tokens:
                    self._reach[token] = max(tokens.stop, self._reach.get(token, 0))

    def holds(self, first: int, stop: int) -> bool:
        """Say whether these tokens lie within one match."""
        return self._reach.get(first, 0) >= stop
