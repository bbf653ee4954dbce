"""Finding names whatever the order, the form and the spacing of their words."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import filterfalse
from pathlib import Path
from zlib import crc32

import numpy as np

from labeling_functions.lexical.english import FILLERS, FUNCTION_WORDS
from labeling_functions.lexical.forms import inflected
from labeling_functions.lexical.spans import Taken
from weaklink import BARRIER, SKIP, Document, Lexicon, PhraseIndex, hash_words

WordKey = Callable[[str], str]
#: Further ways to write terms: folded words, and the term that they stand for.
Entries = Iterable[tuple[Sequence[str], int]]
#: The first token, the stop and the terms of each match in a document.
Found = Iterator[tuple[int, int, tuple[int, ...]]]

_REMEMBERED_WORDS = 500_000
_TERMS_AT_ONCE = 200_000
_PAUSE = re.compile(r"[.,;:]\s|\s\(|/")


@cache
def code_version() -> str:
    """Return a hash of this package's code and word lists, to name the indexes that it builds."""
    files = sorted(Path(__file__).parent.glob("*.*"))
    return f"{crc32(b''.join(file.read_bytes() for file in files)):08x}"


class _WordHashes(dict[str, int]):
    """The hash of each word's key, worked out when the word is first met."""

    def __init__(self, key: WordKey, punctuation: np.uint64) -> None:
        self.key, self.punctuation = key, punctuation

    def of(self, words: Sequence[str]) -> np.ndarray:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        if new := [*filterfalse(self.__contains__, set(words))]:
            self.update(
                zip(new, hash_words([self.key(word) for word in new]).tolist(), strict=True)
            )
            for word in new:
                if word in FILLERS or word == "'":
                    self[word] = int(SKIP)
                elif not word[:1].isalnum():
                    self[word] = int(self.punctuation if word else BARRIER)
        return np.fromiter(map(self.__getitem__, words), np.uint64, len(words))


@cache
def _text_hashes(key: WordKey) -> _WordHashes:
    return _WordHashes(key, BARRIER)


class _TermIndex:
    """A phrase index whose phrases stand for a lexicon's terms. It is built once and stored."""

    def __init__(self, lexicon: Lexicon, name: str, build: Callable[[], Mapping[str, np.ndarray]]):
        arrays = lexicon.derived(f"{name}-{code_version()}", build)
        self._index, self._terms = PhraseIndex(arrays), arrays["terms"]

    def _grouped(
        self, firsts: np.ndarray, stops: np.ndarray, phrases: np.ndarray, taken: Taken
    ) -> Found:
        """Gather the terms of each match that does not lie within a surer one."""
        found: dict[tuple[int, int], tuple[int, ...]] = {}
        free = taken.leaves(firsts, stops)
        columns = firsts[free].tolist(), stops[free].tolist(), self._terms[phrases[free]].tolist()
        for first, stop, term in zip(*columns, strict=True):
            found[first, stop] = (*found.get((first, stop), ()), term)
        return ((first, stop, terms) for (first, stop), terms in found.items())


class LooseIndex(_TermIndex):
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
            keyed = _WordHashes(key, SKIP)
            if entries is None:
                (positions, bounds), terms = lexicon.term_words, np.arange(len(lexicon))
                hashes = keyed.of(lexicon.words.to_pylist())[positions]
            else:
                listed = list(entries())
                hashes = keyed.of([word for words, _ in listed for word in words])
                bounds = np.cumsum([0, *(len(words) for words, _ in listed)])
                terms = np.array([term for _, term in listed], np.int64)
            return {**PhraseIndex.build(hashes, bounds, ordered=False).arrays, "terms": terms}

        super().__init__(lexicon, name, build)
        self._hashes = _text_hashes(key)

    def get(self, words: Sequence[str]) -> tuple[int, ...]:
        """Return the terms that consist of these folded words."""
        return tuple(self._terms[self._index.get(self._hashes.of(words))].tolist())

    def find(self, doc: Document, taken: Taken) -> Found:
        """Yield each match, passing over a short form as in "von Hippel-Lindau (VHL) disease"."""
        words, hashes = doc.words, self._hashes.of(doc.words)
        for at in (doc.token_arrays.hashes[:-2] == _bracket()).nonzero()[0].tolist():
            if words[at + 2] == ")" and doc.text[doc.token_starts[at + 1]].isupper():
                hashes[at : at + 3] = SKIP
        return self._grouped(*self._index.find(hashes), taken)


@cache
def _bracket() -> np.uint64:
    return hash_words(["("])[0]


class GluedIndex(_TermIndex):
    """A lexicon's terms without their spaces and punctuation: "FK 506", "gall bladder"."""

    def __init__(self, lexicon: Lexicon) -> None:
        def build() -> Mapping[str, np.ndarray]:
            positions, bounds = lexicon.term_words
            letters = np.array([*map(_letters, lexicon.words.to_pylist())], object)
            parts = [np.empty(0, np.uint64)]
            for first in range(0, len(lexicon), _TERMS_AT_ONCE):
                own = bounds[first : first + _TERMS_AT_ONCE + 1]
                words = letters[positions[own[0] : own[-1]]].tolist()
                parts.append(hash_words(words, own[:-1] - own[0], own[1:] - own[0]))
            each = np.arange(len(lexicon) + 1)
            return {**PhraseIndex.build(np.concatenate(parts), each).arrays, "terms": each}

        super().__init__(lexicon, "glued", build)

    def find(self, doc: Document, taken: Taken) -> Found:
        """Yield each token, and each run of up to three unspaced stretches, that spells a term."""
        words, (starts, ends, _, _) = doc.words, doc.token_arrays
        letters = [*map(_letters, words)]
        (content,) = np.fromiter(map(bool, letters), bool, len(words)).nonzero()
        (spaces,) = (np.frombuffer(doc.text.encode("utf-32-le"), np.uint32) <= ord(" ")).nonzero()
        stretch, is_edge = spaces.searchsorted(starts[content]), np.ones(len(content) + 1, bool)
        is_edge[1:-1] = stretch[1:] != stretch[:-1]
        opens, closes = content[is_edge[:-1]], content[is_edge[1:]]
        firsts = np.concatenate([content, opens, opens[:-1], opens[:-2]])
        stops = np.concatenate([content, closes, closes[1:], closes[2:]]) + 1
        runs, _, phrases = self._index.find(hash_words(letters, firsts, stops))
        for first, stop, terms in self._grouped(firsts[runs], stops[runs], phrases, taken):
            text = doc.text[starts[first] : ends[stop - 1]]
            broken = _PAUSE.search(text) or text.count("(") != text.count(")")
            plain = (
                all(word and word not in FUNCTION_WORDS for word in words[first:stop])
                or " " not in text
            )
            if len(text) > 4 and plain and not broken:
                yield first, stop, tuple(dict.fromkeys(terms))


@lru_cache(_REMEMBERED_WORDS)
def _letters(word: str) -> str:
    return inflected(word) if word[:1].isalnum() else ""
