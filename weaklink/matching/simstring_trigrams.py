"""SimString's features, and the hash table that numbers them.

A string of n characters, padded with two marks at each end, has n + 2 trigrams: its *size*.
The second occurrence of a trigram in a string is another feature than the first, so a string is
a set of features.
"""

import numpy as np

from weaklink.matching.kernels import inner

#: The mark that pads a string, which no character equals.
PAD = 0x110000
#: What precedes the first character of a string.
START = PAD << 21 | PAD
#: Stands for a feature that no indexed string has.
UNKNOWN = -1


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
