"""SimString's features, and the layout of the index that its builder and its search share.

A string of n characters, padded with two marks at each end, has n + 2 trigrams: its *size*.
The second occurrence of a trigram in a string is another feature than the first, so a string is
a set of features. Features are numbered from the rarest, and strings from the smallest.
"""

from typing import NamedTuple

import numpy as np

from weaklink.matching.simstring_numba import inner, uint32

#: The mark that pads a string, which no character equals.
PAD = 0x110000
#: What precedes the first character of a string.
START = PAD << 21 | PAD
#: Stands for a feature that no indexed string has.
UNKNOWN = -1

#: Strings up to this size have postings, for their rarest features: see `prefix_length`.
LARGEST_POSTED = 127
#: A feature's postings are grouped by its position among the string's features, in bands that
#: start here, and then by the string's size, in classes.
BAND_STARTS = np.array([0, 1, 3, 6, 11])
_CLASS_STARTS = [0, 8, 11, 13, 15, 17, 19, 21, 24, 27, 30, 34, 39, 46, 56, 72]
BANDS, SIZE_CLASSES = len(BAND_STARTS), len(_CLASS_STARTS)
BAND_OF, CLASS_OF = (
    np.searchsorted(starts, np.arange(LARGEST_POSTED + 1), side="right") - 1
    for starts in (BAND_STARTS, _CLASS_STARTS)
)
#: The low bits of a signature, which hold the string's size.
SIZE_BITS = 7
SIZE_MASK = 2**SIZE_BITS - 1
#: Features share this many columns of the bit matrix. One more column is always empty.
COLUMNS = 512


class Layout(NamedTuple):
    """The arrays of an index."""

    table: np.ndarray  # (slots, 2): a hash table of trigram and feature
    repeats: np.ndarray  # (features,): the feature that is the same trigram once more
    first_string: np.ndarray  # (sizes + 1,): the first string of each size
    first_feature: np.ndarray  # (sizes + 1,): where that string starts in `features`
    features: np.ndarray  # each string's features, ascending; in 16 bits if they fit
    original: np.ndarray  # (strings,): each string's place in the caller's list
    cells: np.ndarray  # where each `cell` starts in the next two arrays
    postings: np.ndarray  # a string that has the cell's feature
    signatures: np.ndarray  # its size, and a bit for each of its later features
    columns: np.ndarray  # (COLUMNS + 1, strings / 64): a bit for each feature of each string


@inner
def extend(trigram: int, code: int) -> int:
    """Move a trigram, packed in 63 bits, on by one character."""
    return (trigram & (2**42 - 1)) << 21 | code


@inner
def slot_of(table: np.ndarray, trigram: int) -> int:
    """Return the row of the hash table that holds a trigram, or the free row where it belongs."""
    last = len(table) - 1
    slot = ((trigram ^ trigram >> 29) * 0x2545F4914F6CDD1D >> 32) & last
    while table[slot, 0] != trigram and table[slot, 1] != UNKNOWN:
        slot = (slot + 1) & last
    return slot


@inner
def sort_distinct(values: np.ndarray, count: int, result: np.ndarray) -> None:
    """Sort `values[:count]` into `result`, by counting what is below each value.

    On the few dozen features of a name this vectorises, and beats any sort that branches.
    """
    for index in range(count):
        value, below = values[index], np.int32(0)
        for other in range(count):
            below = np.int32(below + (values[other] < value))
        result[below] = value


@inner
def prefix_length(size: int) -> int:
    """Return how many features of a string have postings: enough for a cosine of 0.7."""
    return min(size // 2 + 1, 32) if size <= LARGEST_POSTED else 0


@inner
def cell(feature: int, band: int, size: int) -> int:
    """Return the number of the group of postings that a string of this size is in."""
    return (feature * BANDS + band) * SIZE_CLASSES + CLASS_OF[size]


@inner
def signature_bit(feature: int) -> int:
    """Return the bit that stands for a feature, among others, in a signature."""
    return 1 << (SIZE_BITS + uint32(feature) % (64 - SIZE_BITS))
