"""What the tagger sees of each token, as hashes that many words share.

As in CliNER, that is the word, its affixes, length and shape, and the same of its neighbours.
"""

import numpy as np
from numba import njit

from weaklink import Document

#: How many different features there can be.
BUCKETS = 1 << 20

_WORD, _PREFIX, _SUFFIX2, _SUFFIX3, _SUFFIX4, _SHAPE, _LENGTH, _GAP = range(8)
_NOTHING = 8
#: Each feature joins two traits, given by their kind and their place beside the token.
_TEMPLATES = np.array(
    [
        *((trait, 0, _NOTHING, 0) for trait in (_NOTHING, _PREFIX, _SUFFIX2, _SUFFIX4)),
        *((_WORD, place, _NOTHING, 0) for place in (-2, -1, 0, 1, 2)),
        *((_SUFFIX3, place, _NOTHING, 0) for place in (-1, 0, 1)),
        *((_SHAPE, place, _NOTHING, 0) for place in (-1, 1)),
        (_SHAPE, 0, _LENGTH, 0),
        (_GAP, 0, _GAP, 1),
        (_WORD, -2, _WORD, -1),
        (_WORD, -1, _WORD, 0),
    ]
)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_EDGE, _HIDDEN = np.uint64(1), np.uint64(2)


def features_of(doc: Document, hidden: np.ndarray | None = None) -> np.ndarray:
    """Return each token's features, of shape (tokens, features a token).

    Of a token that is `hidden`, only the shape and the ending show.
    """
    starts, ends, _, words = doc.token_arrays
    codes = np.frombuffer(doc.text.encode("utf-32-le", "surrogatepass"), np.uint32)
    hidden = np.zeros(len(starts), np.bool_) if hidden is None else hidden
    return _combine(_traits(codes, starts, ends, words, hidden))


@njit(cache=True, inline="always")
def _mixed(key: np.uint64, value: int | np.uint64) -> np.uint64:
    key = (key + np.uint64(value)) * _MIX
    return key ^ (key >> np.uint64(29))


@njit(cache=True, inline="always")
def _class_of(code: int) -> int:
    """Return "A", "a" or "0" for a letter or digit, and any other character as it is."""
    if 65 <= code <= 90:
        return 65
    return 97 if 97 <= code <= 122 or code > 127 else 48 if 48 <= code <= 57 else code


@njit(cache=True, inline="always")
def _letters(codes: np.ndarray, start: int, end: int) -> np.uint64:
    key = _MIX
    for at in range(start, end):
        key = _mixed(key, 48 if 48 <= codes[at] <= 57 else codes[at] | 32)
    return key


@njit(cache=True)
def _traits(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, words: np.ndarray, hidden: np.ndarray
) -> np.ndarray:
    traits = np.zeros((len(starts), _NOTHING + 1), np.uint64)
    for token, row in enumerate(traits):
        start, end = starts[token], ends[token]
        shape, last = _MIX, 0
        for at in range(start, end):
            if _class_of(codes[at]) != last:
                last = _class_of(codes[at])
                shape = _mixed(shape, last)
        row[_SHAPE], row[_LENGTH] = shape, min(end - start, 10)
        for at in range(ends[token - 1] if token else 0, start):  # a space, hyphen or line end
            row[_GAP] = max(row[_GAP], 3 if codes[at] == 10 else 2 if codes[at] == 45 else 1)
        if words[token] == 0:  # nothing is learned from what a de-identification mask holds
            continue
        # A number may be part of a date or a record number, so its digits all count as 0.
        row[_WORD] = _letters(codes, start, end) if last == 48 else words[token]
        row[_PREFIX] = _letters(codes, start, min(end, start + 4))
        for size, trait in ((2, _SUFFIX2), (3, _SUFFIX3), (4, _SUFFIX4)):
            gives_it_away = hidden[token] and end - start < size + 3
            row[trait] = _HIDDEN if gives_it_away else _letters(codes, max(start, end - size), end)
        if hidden[token]:
            row[_WORD] = row[_PREFIX] = _HIDDEN
    return traits


@njit(cache=True)
def _combine(traits: np.ndarray) -> np.ndarray:
    size = len(traits)
    features = np.empty((size, len(_TEMPLATES)), np.int32)
    for token in range(size):
        for template in range(len(_TEMPLATES)):
            key = _mixed(_MIX, template)
            for half in (0, 2):
                trait, at = _TEMPLATES[template, half], token + _TEMPLATES[template, half + 1]
                key = _mixed(key, traits[at, trait] if 0 <= at < size else _EDGE)
            features[token, template] = key % np.uint64(BUCKETS)
    return features
