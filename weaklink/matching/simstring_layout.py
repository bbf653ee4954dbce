"""The layout of a SimString index, which its builder and its search share.

Features are numbered from the rarest, and strings from the smallest.
"""

from typing import NamedTuple

import numpy as np

from weaklink.matching.kernels import inner, uint32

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
