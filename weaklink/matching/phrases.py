"""An index of token sequences that finds all of them in a text in one pass.

A phrase is known by a 64-bit hash of its tokens' hashes. A bit filter of the phrases' beginnings
ends the scan from most tokens after one probe, and the index is three flat arrays.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from weaklink.matching.kernels import inner, prefetch
from weaklink.text.tokens import tokenize_all

#: A token with this hash is passed over inside a phrase, and neither starts nor ends one.
SKIP = np.uint64(1)
#: No phrase crosses a token with this hash, which is also that of a de-identification mask.
BARRIER = np.uint64(0)

_BITS_PER_ENTRY = 16
_LONGEST_UNORDERED = 10
_GUESSES = 3
_LOOK_AHEAD = 8  # tokens whose bits are being fetched while one is scanned from
_MIX, _COMPLETE = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


class Found(NamedTuple):
    """Where phrases occur, by first token and then by length; shapes (matches,)."""

    firsts: np.ndarray
    stops: np.ndarray
    phrases: np.ndarray


class PhraseIndex:
    """Token sequences, each known by its position in the list that the index was built from.

    >>> from weaklink.text.tokens import tokenize
    >>> index = PhraseIndex.from_strings(["chest pain", "pain"])
    >>> [array.tolist() for array in index.find(tokenize("No chest-pain.").hashes)]
    [[1, 2], [3, 3], [0, 1]]
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = {name: arrays[name] for name in ("keys", "phrases", "filter", "ordered")}
        keys, phrases, bits, ordered = self.arrays.values()
        self._tables = (keys, phrases, bits)
        self._ordered = bool(ordered[0])
        for table in self._tables:
            table.flags.writeable = False  # so that numba compiles for one array type only

    @classmethod
    def build(cls, hashes: np.ndarray, bounds: np.ndarray, *, ordered: bool = True) -> Self:
        """Index the phrases `hashes[bounds[i]:bounds[i + 1]]`, in their order or in any."""
        entries = max(len(hashes) + len(bounds), 64) * _BITS_PER_ENTRY
        bits = np.zeros(1 << (entries.bit_length() - 3), np.uint8)
        keys = phrase_keys(hashes, bounds, ordered, bits)
        phrases = np.argsort(keys, kind="stable").astype(np.int32)
        return cls(
            {
                "keys": keys[phrases],
                "phrases": phrases,
                "filter": bits,
                "ordered": np.array([ordered]),
            }
        )

    @classmethod
    def from_strings(cls, phrases: Sequence[str]) -> Self:
        """Index phrases by their folded tokens."""
        _, tokens, bounds = tokenize_all(phrases)
        return cls.build(tokens.hashes, bounds)

    def find(self, hashes: np.ndarray, reach: np.ndarray | None = None) -> Found:
        """Return every occurrence of every phrase among a text's token hashes.

        With `reach`, of shape (tokens,), only those that stop beyond `reach[first]`.
        """
        found = _find(hashes, reach, *self._tables, self._ordered)
        return Found(found[0], found[1], found[2])

    def get(self, hashes: np.ndarray) -> list[int]:
        """Return the phrases that consist of exactly these tokens."""
        return _get(hashes, *self._tables[:2], self._ordered).tolist()


@inner
def _extend(key: np.uint64, token: np.uint64, ordered: bool) -> np.uint64:
    mixed = (key + token if ordered else token) * _MIX
    mixed ^= mixed >> np.uint64(29)
    return mixed if ordered else key + mixed


@inner
def _slot(bits: np.ndarray, key: np.uint64) -> tuple[np.uint64, np.uint8]:
    byte = (key >> np.uint64(24)) & np.uint64(len(bits) - 1)
    return byte, np.uint8(1) << np.uint8(key & np.uint64(7))


@inner
def _has(bits: np.ndarray, key: np.uint64) -> bool:
    byte, bit = _slot(bits, key)
    return bits[byte] & bit != 0


@njit(cache=True)
def phrase_keys(
    hashes: np.ndarray, bounds: np.ndarray, ordered: bool, bits: np.ndarray
) -> np.ndarray:
    """Return each phrase's key, and mark in `bits` what a scan may meet on the way to it."""
    keys = np.empty(len(bounds) - 1, np.uint64)
    for phrase in range(len(keys)):
        key = np.uint64(0)
        for token in hashes[bounds[phrase] : bounds[phrase + 1]]:
            if token != SKIP:
                key = _extend(key, token, ordered)
                byte, bit = _slot(bits, key if ordered else token)
                bits[byte] |= bit
        byte, bit = _slot(bits, key * _COMPLETE)
        bits[byte] |= bit
        keys[phrase] = key
    return keys


@njit(cache=True)
def _find(
    hashes: np.ndarray,
    reach: np.ndarray | None,
    keys: np.ndarray,
    phrases: np.ndarray,
    bits: np.ndarray,
    ordered: bool,
) -> np.ndarray:
    runs, wanted = [], []
    for first in range(len(hashes)):
        _fetch_opening(bits, hashes[first + _LOOK_AHEAD : first + _LOOK_AHEAD + 2], ordered)
        if hashes[first] == SKIP:
            continue
        key = np.uint64(0)
        for last in range(first, len(hashes)):
            token = hashes[last]
            if token == BARRIER or (not ordered and last - first == _LONGEST_UNORDERED):
                break
            if token == SKIP:
                continue
            key = _extend(key, token, ordered)
            if not _has(bits, key if ordered else token):
                break
            if (reach is None or last >= reach[first]) and _has(bits, key * _COMPLETE):
                runs.append((first, last + 1))
                wanted.append(key)
    found = []
    for run, at in enumerate(_first_at_least(keys, np.array(wanted))):
        while at < len(keys) and keys[at] == wanted[run]:
            found.append((*runs[run], phrases[at]))
            at += 1
    columns = np.empty((3, len(found)), np.int64)
    for row, (first, stop, phrase) in enumerate(found):
        columns[0, row], columns[1, row], columns[2, row] = first, stop, phrase
    return columns


@inner
def _fetch_opening(bits: np.ndarray, tokens: np.ndarray, ordered: bool) -> None:
    """Start loading the bits that a scan of these tokens will probe."""
    key = np.uint64(0)
    for token in tokens:
        key = _extend(key, token, ordered)
        prefetch(bits, _slot(bits, key if ordered else token)[0])
        prefetch(bits, _slot(bits, key * _COMPLETE)[0])


@njit(cache=True)
def _get(hashes: np.ndarray, keys: np.ndarray, phrases: np.ndarray, ordered: bool) -> np.ndarray:
    key = np.uint64(0)
    for token in hashes:
        if token == BARRIER:
            return phrases[:0]
        if token != SKIP:
            key = _extend(key, token, ordered)
    start = stop = _first_at_least(keys, np.array([key]))[0]
    while key != 0 and stop < len(keys) and keys[stop] == key:
        stop += 1
    return phrases[start:stop]


@njit(cache=True)
def _first_at_least(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Search sorted hashes. They are evenly spread, so a key's value tells nearly where it is.

    Each round improves the guesses for all the wanted keys, so that their cache misses overlap.
    """
    size, places = len(keys), np.zeros(len(wanted), np.int64)
    for _ in range(_GUESSES + 1 if size else 0):
        for at, key in enumerate(wanted):
            off = (float(key) - float(keys[places[at]])) / 2.0**64 * size
            places[at] = min(max(places[at] + int(off), 0), size - 1)
            prefetch(keys, places[at])
    for at, key in enumerate(wanted):
        low, high, step = places[at], places[at], 2
        while low > 0 and keys[low - 1] >= key:
            low, step = max(0, low - step), 2 * step
        while high < size and keys[high] < key:
            high, step = min(size, high + step), 2 * step
        places[at] = low + np.searchsorted(keys[low:high], key)
    return places
