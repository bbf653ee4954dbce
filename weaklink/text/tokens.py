"""The tokeniser that notes and vocabulary names share.

A token is a run of letters and digits, or one punctuation mark. Hyphens and a possessive "'s"
only separate words, so "Crohn's-like" and "crohn like" have the same tokens. A de-identification
mask is one token that equals no word.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numba import njit

from weaklink.text.folding import SPELLINGS, fold, spell

#: What `Tokens.kinds` holds.
WORD, NUMBER, PUNCTUATION, MASK = range(4)

_LONGEST_MASK = 200
_HASH_START, _HASH_STEP = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_SPACE, _HYPHEN, _APOSTROPHE, _UNDERSCORE, _OPEN, _CLOSE, _STAR, _S = map(ord, " -'_[]*s")
_SPELLED = np.array(sorted(map(ord, SPELLINGS)), np.uint32)
_SPELLINGS = np.array(
    [list(SPELLINGS[chr(code)].encode().ljust(8, b"\0")) for code in _SPELLED], np.uint8
)


class Tokens(NamedTuple):
    """The tokens of a text, as parallel arrays of shape (tokens,)."""

    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray
    hashes: np.ndarray  # of the folded word; 0 for a mask


def tokenize(text: str) -> Tokens:
    """Split a text into tokens, whose offsets refer to it."""
    codes = np.frombuffer(fold(text).encode("utf-32-le"), np.uint32)
    return Tokens(*_scan(codes))


#: `tokenize` for a name or a mention, which is often split several times in a row.
tokenize_name = lru_cache(4)(tokenize)


def tokenize_all(texts: Sequence[str]) -> tuple[str, Tokens, np.ndarray]:
    """Tokenise many short texts at once.

    Returns the texts joined, the tokens of that, and the bounds of each text among the tokens,
    of shape (texts + 1,).
    """
    joined = "\n".join(texts)
    tokens = tokenize(joined)
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    return joined, tokens, np.searchsorted(tokens.starts, offsets)


def words_of(text: str, tokens: Tokens | None = None) -> list[str]:
    """Return the tokens of a text as folded strings. A mask is the empty string.

    >>> words_of("Crohn's-like colitis, per [**Name 12**].")
    ['crohn', 'like', 'colitis', ',', 'per', '', '.']
    """
    starts, ends, kinds, _ = tokens or tokenize_name(text)
    folded = fold(text)
    if MASK in kinds.tobytes():
        ends = np.where(kinds == MASK, starts, ends)
    words = [folded[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    return words if folded.isascii() else [w if w.isascii() else spell(w) for w in words]


def normalize(text: str) -> str:
    """Return the form under which two spellings of a name are the same name.

    >>> normalize("Parkinson's  Disease") == normalize("parkinson-disease")
    True
    """
    return " ".join(words_of(text))


def hash_words(
    words: Sequence[str], firsts: np.ndarray | None = None, stops: np.ndarray | None = None
) -> np.ndarray:
    """Hash each folded word as `tokenize` does, or else each `"".join(words[first:stop])`."""
    codes = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    bounds = np.fromiter(chain([0], map(len, words)), np.int64, len(words) + 1).cumsum()
    if firsts is None:
        return _hash_pieces(codes, bounds[:-1], bounds[1:])
    return _hash_pieces(codes, bounds[firsts], bounds[stops])


@njit(cache=True)
def _hash_pieces(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(starts), np.uint64)
    for piece in range(len(hashes)):
        hashes[piece] = _hash(codes, starts[piece], ends[piece])
    return hashes


@njit(cache=True)
def _scan(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    size = len(codes)
    starts, ends = np.empty(size, np.int32), np.empty(size, np.int32)
    kinds, hashes = np.empty(size, np.uint8), np.empty(size, np.uint64)
    count = start = 0
    while start < size:
        code, end = codes[start], start + 1
        if _in_word(code):
            kind = NUMBER if _is_digit(code) else WORD
            while end < size and _in_word(codes[end]):
                if not _is_digit(codes[end]):
                    kind = WORD
                end += 1
        elif code <= _SPACE or code == _HYPHEN:
            start = end
            continue
        elif _is_possessive(codes, start):
            start = end + 1
            continue
        else:
            end = _mask_end(codes, start)
            kind = MASK if end > start + 1 else PUNCTUATION
        starts[count], ends[count], kinds[count] = start, end, kind
        hashes[count] = np.uint64(0) if kind == MASK else _hash(codes, start, end)
        count += 1
        start = end
    return starts[:count].copy(), ends[:count].copy(), kinds[:count].copy(), hashes[:count].copy()


@njit(cache=True, inline="always")
def _is_digit(code: int) -> bool:
    return 48 <= code <= 57


@njit(cache=True, inline="always")
def _in_word(code: int) -> bool:
    return 97 <= code <= 122 or _is_digit(code) or code > 127


@njit(cache=True)
def _is_possessive(codes: np.ndarray, at: int) -> bool:
    if codes[at] != _APOSTROPHE or at == 0 or at + 1 == len(codes) or codes[at + 1] != _S:
        return False
    return _in_word(codes[at - 1]) and (at + 2 == len(codes) or not _in_word(codes[at + 2]))


@njit(cache=True)
def _mask_end(codes: np.ndarray, start: int) -> int:
    """Return where the `___` or `[**...**]` at `start` ends, or `start + 1` if there is none."""
    end, size = start + 1, len(codes)
    if codes[start] == _UNDERSCORE:
        while end < size and codes[end] == _UNDERSCORE:
            end += 1
    elif codes[start] == _OPEN and end + 1 < size and codes[end] == codes[end + 1] == _STAR:
        for last in range(start + 5, min(size, start + _LONGEST_MASK)):
            if codes[last] == _CLOSE and codes[last - 1] == codes[last - 2] == _STAR:
                return last + 1
    return end


@njit(cache=True, inline="always")
def _hash(codes: np.ndarray, start: int, end: int) -> np.uint64:
    """FNV-1a over the code points, with Greek letters and ligatures spelled out."""
    value = _HASH_START
    for at in range(start, end):
        code = codes[at]
        row = np.searchsorted(_SPELLED, code) if code > 127 else len(_SPELLED)
        if row < len(_SPELLED) and _SPELLED[row] == code:
            for letter in _SPELLINGS[row]:
                if letter:
                    value = (value ^ np.uint64(letter)) * _HASH_STEP
        else:
            value = (value ^ np.uint64(code)) * _HASH_STEP
    return value
