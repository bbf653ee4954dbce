"""Finding names whatever the order, the form and the spacing of their words."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numba import njit

from labeling_functions.lexical.english import FUNCTION_WORDS
from labeling_functions.lexical.spans import Taken
from weaklink import (
    SKIP,
    Document,
    Lexicon,
    Looseness,
    PhraseIndex,
    hash_words,
    inflected,
    loose_names,
    word_keys,
)

WordKey = Callable[[str], str]
#: Further ways to write terms: folded words, and the term that they stand for.
Entries = Iterable[tuple[Sequence[str], int]]
#: The terms of each match in a document, by its first token and its stop.
Found = Mapping[tuple[int, int], tuple[int, ...]]

_REMEMBERED_WORDS = 500_000
_TERMS_AT_ONCE = 200_000
_MOST_STRETCHES, _SPACE = 3, ord(" ")
_PAUSE = re.compile(r"[.,;:]\s|\s\(|/")


@cache
def code_version() -> str:
    """Return a hash of the code and word lists behind this package's indexes, to name them by."""
    rules = (sys.modules[function.__module__] for function in (inflected, word_keys))
    files = [*sorted(Path(__file__).parent.glob("*.*")), *(Path(str(m.__file__)) for m in rules)]
    return f"{crc32(b''.join(file.read_bytes() for file in files)):08x}"


@lru_cache(1)  # indexes with one key search a document in turn
def _text_hashes(doc: Document, key: WordKey) -> np.ndarray:
    """Hash the tokens' keys, passing over a short form as in "von Hippel-Lindau (VHL) disease"."""
    words, hashes = doc.words, word_keys(key).of_text(doc.token_arrays.hashes, doc.words)
    for at in (doc.token_arrays.hashes[:-2] == _bracket()).nonzero()[0].tolist():
        if words[at + 2] == ")" and doc.text[doc.token_starts[at + 1]].isupper():
            hashes[at : at + 3] = SKIP
    return hashes


@cache
def _bracket() -> np.uint64:
    return hash_words(["("])[0]


class _TermIndex:
    """A phrase index whose phrases are a lexicon's terms, or stand for the `terms` given."""

    def __init__(self, index: PhraseIndex, terms: np.ndarray | None = None) -> None:
        self._index, self._terms = index, terms

    def _terms_of(self, phrases: np.ndarray) -> list[int]:
        return (phrases if self._terms is None else self._terms[phrases]).tolist()

    def _grouped(self, firsts: np.ndarray, stops: np.ndarray, phrases: np.ndarray) -> Found:
        """Gather the terms of each match."""
        found: dict[tuple[int, int], tuple[int, ...]] = {}
        if len(phrases):
            places = zip(firsts.tolist(), stops.tolist(), strict=True)
            for place, term in zip(places, self._terms_of(phrases), strict=True):
                found[place] = (*found.get(place, ()), term)
        return found


class LooseIndex(_TermIndex):
    """Terms as bags of keyed words.

    Fillers such as "of the" are ignored, so "cancer of the breast" is "Breast Cancers".
    """

    def __init__(self, index: PhraseIndex, key: WordKey, terms: np.ndarray | None = None) -> None:
        super().__init__(index, terms)
        self._key = key

    def get(self, words: Sequence[str]) -> tuple[int, ...]:
        """Return the terms that consist of these folded words."""
        phrases = self._index.get(word_keys(self._key).of_text(hash_words(words), words))
        return tuple(self._terms_of(np.array(phrases)) if phrases else ())

    def find(self, doc: Document, taken: Taken) -> Found:
        """Return the matches that do not lie within a surer one."""
        return self._grouped(*self._index.find(_text_hashes(doc, self._key), taken.reach))


@cache
def loose_index(lexicon: Lexicon, looseness: Looseness) -> LooseIndex:
    """Return the index of a lexicon's own terms."""
    return LooseIndex(*loose_names(lexicon, looseness))


def rewritten_index(lexicon: Lexicon, name: str, entries: Callable[[], Entries]) -> LooseIndex:
    """Return an index of other ways to write a lexicon's terms. It is built once and stored."""

    def build() -> Mapping[str, np.ndarray]:
        listed = list(entries())
        hashes = word_keys(inflected).of_names([word for words, _ in listed for word in words])
        bounds = np.cumsum([0, *(len(words) for words, _ in listed)])
        terms = np.array([term for _, term in listed], np.int64)
        return {**PhraseIndex.build(hashes, bounds, ordered=False).arrays, "terms": terms}

    arrays = lexicon.derived(f"{name}-{code_version()}", build)
    return LooseIndex(PhraseIndex(arrays), inflected, arrays["terms"])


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
            return PhraseIndex.build(np.concatenate(parts), np.arange(len(lexicon) + 1)).arrays

        super().__init__(PhraseIndex(lexicon.derived(f"glued-{code_version()}", build)))

    def find(self, doc: Document, taken: Taken) -> Found:
        """Return each token, and each run of up to three unspaced stretches, that spells a term."""
        words, (starts, ends, _, _) = doc.words, doc.token_arrays
        letters = [*map(_letters, words)]
        codes = np.frombuffer(doc.text.encode("utf-32-le"), np.uint32)
        has_letters = np.frombuffer(bytes(map(bool, letters)), bool)
        firsts, stops = _runs(codes, starts, has_letters, taken.reach).T
        runs, _, phrases = self._index.find(hash_words(letters, firsts, stops))
        found = {}
        for (first, stop), terms in self._grouped(firsts[runs], stops[runs], phrases).items():
            text = doc.text[starts[first] : ends[stop - 1]]
            if len(text) <= 4 or _PAUSE.search(text) or text.count("(") != text.count(")"):
                continue
            if " " not in text or all(w and w not in FUNCTION_WORDS for w in words[first:stop]):
                found[first, stop] = terms
        return found


@njit(cache=True)
def _runs(
    codes: np.ndarray, starts: np.ndarray, has_letters: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """Return the first and stop of the tokens, and the runs of whole stretches, beyond `reach`."""
    (words,) = has_letters.nonzero()
    spaced = np.ones(len(words) + 1, np.bool_)  # whether white space parts a word from the last
    for at in range(1, len(words)):
        gap = starts[words[at]] - 1
        while gap > starts[words[at - 1]] and codes[gap] > _SPACE:
            gap -= 1
        spaced[at] = codes[gap] <= _SPACE
    runs, count = np.empty(((_MOST_STRETCHES + 1) * len(words), 2), np.int64), 0
    for at, first in enumerate(words):
        stretches = 0
        for last in range(at, len(words)):
            if (last == at or spaced[last + 1]) and words[last] >= reach[first]:
                runs[count, 0], runs[count, 1] = first, words[last] + 1
                count += 1
            stretches += spaced[last + 1]
            if not spaced[at] or stretches == _MOST_STRETCHES:
                break
    return runs[:count]


@lru_cache(_REMEMBERED_WORDS)
def _letters(word: str) -> str:
    return inflected(word) if word[:1].isalnum() else ""
