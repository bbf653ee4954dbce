"""A word's characters as a few hashes, so that an unknown word resembles known ones."""

import numpy as np
from numba import njit

from weaklink.end_models.features import Sentences, combine
from weaklink.text.folding import fold

#: How many characters each affix has; negative for a suffix.
_AFFIXES = (3, 5, 7, -3, -6)
#: The columns of `spelling`. Those before SHAPE do not depend on case or neighbours.
WORD, STEM, SHAPE = 0, 2, len(_AFFIXES) + 1

_PRIME, _HYPHEN = np.uint64(0x100000001B3), ord("-")


def spelling(sentences: Sentences) -> np.ndarray:
    """Hash each token's word, affixes and shape; shape (tokens, SHAPE + 1).

    >>> rows = spelling(Sentences.of_texts(["Hepatitis hepatic"]))
    >>> (rows[0] == rows[1]).tolist()
    [False, True, True, False, False, False, False]
    """
    starts, ends, kinds, hashes = sentences.tokens
    first, last = (int(starts[0]), int(ends[-1])) if len(starts) else (0, 0)
    text = sentences.text[first:last]
    written, folded = (
        np.frombuffer(form.encode("utf-32-le", "replace"), np.uint32) for form in (text, fold(text))
    )
    return _spelling(written, folded, starts - first, ends - first, kinds, hashes)


@njit(cache=True)
def _spelling(
    written: np.ndarray,
    folded: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    kinds: np.ndarray,
    hashes: np.ndarray,
) -> np.ndarray:
    rows = np.zeros((len(starts), SHAPE + 1), np.uint64)
    for token, (start, end) in enumerate(zip(starts, ends)):  # noqa: B905 (numba has no `strict`)
        rows[token, WORD] = hashes[token]
        for column, size in enumerate(_AFFIXES, 1):
            value = np.uint64(column)
            affix = folded[start:end][:size] if size > 0 else folded[start:end][size:]
            for code in affix[: len(affix) if hashes[token] else 0]:  # a mask has no letters
                value = (value ^ np.uint64(code)) * _PRIME + np.uint64(1)
            rows[token, column] = value
        capitals = digits = 0
        for at in range(start, end):
            capitals += written[at] != folded[at]
            digits += 48 <= folded[at] <= 57
        case = 3 if capitals > 1 else (1 if written[start] != folded[start] else 2) * capitals
        joined = (start > 0 and folded[start - 1] == _HYPHEN) + 2 * (
            end < len(folded) and folded[end] == _HYPHEN
        )
        shape = ((kinds[token] * 4 + case) * 4 + joined) * 2 + (digits > 0)
        rows[token, SHAPE] = shape * 8 + min(end - start, 5)
    return rows


def bag_keys(sentences: Sentences) -> np.ndarray:
    """Hash each text so that word order and endings do not count; shape (texts,)."""
    words = sentences.tokens.kinds < 2
    stems = spelling(sentences)[words, STEM]
    keys = np.zeros(sentences.size, np.uint64)
    np.add.at(keys, sentences.owners[words], combine(stems, stems))
    return keys
