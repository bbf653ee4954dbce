"""Searching a SimString index.

A threshold says how many features a string of each size must share with the query. Two filters
find the few strings that may, and counting their shared features makes the answer exact.

*Postings* serve the sizes at which a match can lack few features. The rarest feature that it
shares then comes early in both strings, so only the first lists of the query are read, and in
those only the cells of early positions. A signature beside each posting rejects nearly all of
them without a look at the string.

*Columns* serve the other sizes, which low thresholds reach. The query's columns of a bit matrix
are added up for hundreds of strings an instruction, at a cost that no threshold changes.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64, njit
from numba.extending import intrinsic

from weaklink.matching.simstring_trigrams import (
    BAND_STARTS,
    BANDS,
    COLUMNS,
    LARGEST_POSTED,
    PAD,
    SIZE_MASK,
    START,
    UNKNOWN,
    Layout,
    cell,
    extend,
    prefix_length,
    signature_bit,
    slot_of,
    sort_distinct,
)

COSINE, JACCARD, DICE, OVERLAP = range(4)

_TOLERANCE = 1e-9  # so that rounding loses no tie with the threshold
_SPENT = -LARGEST_POSTED  # a weight that no other features of a posted string can make up for
_BLOCK = 256  # words of a column that are added at a time, so that the sums stay in cache
_DIGITS = 32


class _Scratch(NamedTuple):
    """Working memory, allocated once for all the queries of a call."""

    weights: np.ndarray  # (features,): 1 for those of the query
    unsorted: np.ndarray  # the query's features
    ordered: np.ndarray  # the same, rarest first
    required: np.ndarray  # (sizes,): how many features a string of that size must share
    band_sizes: np.ndarray  # (BANDS,): the least size that can first meet the query in a band
    candidates: np.ndarray  # postings that passed the signature test
    digits: np.ndarray  # (_DIGITS, _BLOCK): a binary counter for each string of a block
    carries: np.ndarray  # (_BLOCK,)
    found: np.ndarray  # (strings, 3): the string, size and overlap of each match of the query


@njit(cache=True)
def search_spans(
    index: Layout,
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    measure: int,
    threshold: float,
) -> np.ndarray:
    """Match each `codes[start:end]`. Return rows of query, string, string size and overlap."""
    inner = _inner_features(index.table, codes)
    scratch = _Scratch(
        np.zeros(len(index.repeats), np.int8),
        np.empty(len(codes) + 2, np.int32),
        np.empty(len(codes) + 2, np.int32),
        np.empty(len(index.first_string) + LARGEST_POSTED, np.int32),
        np.empty(BANDS, np.int32),
        np.empty(len(index.original), np.int64),
        np.empty((_DIGITS, _BLOCK), np.int64),
        np.empty(_BLOCK, np.int64),
        np.empty((len(index.original), 3), np.int32),
    )
    matches, total = np.empty((1024, 4), np.int32), 0
    for query in range(len(starts)):
        size = ends[query] - starts[query] + 2
        known = _load_query(index, scratch, codes, inner, starts[query], ends[query])
        least, split, stop = _plan(index, scratch, measure, threshold, size, known)
        count = _search_columns(index, scratch, known, split, stop) if split < stop else 0
        if least < split:
            count = _search_postings(index, scratch, known, least, split, count)
        for position in range(known):
            scratch.weights[scratch.unsorted[position]] = 0
        if total + count > len(matches):
            matches = _grown(matches, total, 2 * (total + count))
        for match in range(count):
            matches[total, 0], matches[total, 1] = query, index.original[scratch.found[match, 0]]
            matches[total, 2], matches[total, 3] = scratch.found[match, 1], scratch.found[match, 2]
            total += 1
    return matches[:total]


@njit(cache=True)
def _grown(rows: np.ndarray, used: int, capacity: int) -> np.ndarray:
    grown = np.empty((capacity, rows.shape[1]), np.int32)
    for row in range(used):
        for column in range(rows.shape[1]):
            grown[row, column] = rows[row, column]
    return grown


@njit(cache=True)
def _inner_features(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Look up the trigram that ends at each character, once for all the spans that hold it."""
    features, trigram = np.empty(len(codes), np.int32), START
    for at in range(len(codes)):
        trigram = extend(trigram, codes[at])
        features[at] = table[slot_of(table, trigram), 1]
    return features


@njit(cache=True)
def _load_query(
    index: Layout, scratch: _Scratch, codes: np.ndarray, inner: np.ndarray, start: int, end: int
) -> int:
    """List and weight the features of a span that any string has, and return their number."""
    known, trigram = 0, START
    for at in range(start, end + 2):
        trigram = extend(trigram, np.int64(codes[at]) if at < end else PAD)
        if start + 2 <= at < end:
            feature = np.int64(inner[at])
        else:
            feature = index.table[slot_of(index.table, trigram), 1]
        while feature != UNKNOWN and scratch.weights[feature]:
            feature = index.repeats[feature]
        if feature != UNKNOWN:
            scratch.weights[feature], scratch.unsorted[known] = 1, feature
            known += 1
    return known


@njit(cache=True)
def _required_overlap(measure: int, threshold: float, size: int, other: int) -> int:
    if measure == COSINE:
        overlap = threshold * math.sqrt(size * other)
    elif measure == JACCARD:
        overlap = threshold * (size + other) / (1 + threshold)
    elif measure == DICE:
        overlap = threshold * (size + other) / 2
    else:
        overlap = threshold * min(size, other)
    return int(overlap - _TOLERANCE) + 1


@njit(cache=True)
def _plan(
    index: Layout, scratch: _Scratch, measure: int, threshold: float, size: int, known: int
) -> tuple[int, int, int]:
    """Fill `required`, and divide the sizes that can match between the two filters.

    Postings serve those from the first result up to the second, and columns up to the third.
    """
    least = split = stop = 2
    while stop < len(index.first_string) - 1:
        required = _required_overlap(measure, threshold, size, stop)
        if required > known:
            break
        scratch.required[stop] = required
        if required > stop:
            least = split = stop + 1
        elif split == stop and stop - required < prefix_length(stop):
            split += 1
        stop += 1
    return least, split, stop


@njit(cache=True)
def _search_postings(
    index: Layout, scratch: _Scratch, known: int, least: int, stop: int, count: int
) -> int:
    """Add the matches of sizes from `least` up to `stop` to the `count` found so far."""
    required, ordered = scratch.required, scratch.ordered
    sort_distinct(scratch.unsorted, known, ordered)
    bands = 0
    for size in range(least, stop):
        while bands < BANDS and size - required[size] >= BAND_STARTS[bands]:
            scratch.band_sizes[bands] = size
            bands += 1

    largest = stop - 1
    for position in range(known - required[least] + 1):
        feature, remaining, later = ordered[position], known - position, 0
        for other in range(position + 1, known):
            later |= signature_bit(ordered[other])
        while required[largest] > remaining:
            largest -= 1
        passed = 0
        for band in range(bands):
            if scratch.band_sizes[band] > largest:
                break
            first = index.cells[cell(feature, band, scratch.band_sizes[band])]
            for posting in range(first, index.cells[cell(feature, band, largest) + 1]):
                signature = index.signatures[posting]
                size = signature & SIZE_MASK
                # A bit that only one side has is at least one feature that they do not share.
                if (
                    remaining - _count_bits(later & ~signature) >= required[size]
                    and least <= size <= largest
                    and size - BAND_STARTS[band] - _count_bits((signature ^ size) & ~later)
                    >= required[size]
                ):
                    scratch.candidates[passed] = posting
                    passed += 1
        for posting in scratch.candidates[:passed]:
            size = index.signatures[posting] & SIZE_MASK
            count = _verify(index, scratch, index.postings[posting], size, count)
        scratch.weights[feature] = _SPENT  # every match that has it is found: none comes twice
    return count


@njit(cache=True)
def _search_columns(index: Layout, scratch: _Scratch, known: int, size: int, stop: int) -> int:
    """Find the matches of sizes from `size` up to `stop`, and return their number."""
    first_string, required, count = index.first_string, scratch.required, 0
    while size < stop:
        next_size = size + 1
        while next_size < stop and required[next_size] == required[size]:
            next_size += 1
        first, end = first_string[size], first_string[next_size]
        last_word = (end + 63) >> 6 if first < end else 0
        for word in range(first >> 6, last_word, _BLOCK):
            width = min(_BLOCK, last_word - word)
            enough = _add_columns(index.columns, scratch, known, word, width, required[size])
            for offset in range(width):
                bits = enough[offset]
                while bits:
                    string = (word + offset) * 64 + _count_bits(~bits & (bits - 1))
                    bits &= bits - 1
                    if first <= string < end:
                        while string >= first_string[size + 1]:
                            size += 1
                        count = _verify(index, scratch, np.int32(string), size, count)
        size = next_size
    return count


@njit(cache=True)
def _add_columns(
    columns: np.ndarray, scratch: _Scratch, known: int, word: int, width: int, required: int
) -> np.ndarray:
    """Return a bit for each string of a block that is in `required` of the query's columns.

    Each string's counter starts that far below overflowing, and its top digit stays set.
    """
    digits, carries, top = scratch.digits, scratch.carries, 2
    while 1 << top < required:
        top += 1
    for digit in range(top + 1):
        fill = -(((1 << top) - required) >> digit & 1)
        for at in range(width):
            digits[digit, at] = fill
    for position in range(0, known, 4):
        a = columns[_column(scratch.unsorted, position, known), word:]
        b = columns[_column(scratch.unsorted, position + 1, known), word:]
        c = columns[_column(scratch.unsorted, position + 2, known), word:]
        d = columns[_column(scratch.unsorted, position + 3, known), word:]
        for at in range(width):
            ones, first_carry = _add_bits(digits[0, at], a[at], b[at])
            digits[0, at], second_carry = _add_bits(ones, c[at], d[at])
            digits[1, at], carries[at] = _add_bits(digits[1, at], first_carry, second_carry)
        for digit in range(2, top):
            for at in range(width):
                digits[digit, at], carries[at] = _add_bits(digits[digit, at], carries[at], 0)
        for at in range(width):
            digits[top, at] |= carries[at]
    return digits[top]


@njit(cache=True)
def _column(features: np.ndarray, position: int, count: int) -> int:
    return features[position] % COLUMNS if position < count else COLUMNS


@njit(cache=True)
def _add_bits(a: int, b: int, c: int) -> tuple[int, int]:
    """Return the sum and the carry of three bits, at each of 64 places."""
    return a ^ b ^ c, a & b | (a ^ b) & c


@njit(cache=True)
def _verify(index: Layout, scratch: _Scratch, string: int, size: int, count: int) -> int:
    """Count what a string shares with the query, record it if it matches, and return `count`."""
    start = index.first_feature[size] + (string - index.first_string[size]) * size
    overlap = 0
    for at in range(np.uint64(start), np.uint64(start + size)):
        overlap += scratch.weights[np.uint32(index.features[at])]
    if overlap < scratch.required[size]:
        return count
    scratch.found[count, 0], scratch.found[count, 1] = string, size
    scratch.found[count, 2] = overlap
    return count + 1


@intrinsic
def _count_bits(_context: Any, _bits: Any) -> Any:
    """Count the set bits of an integer, with the processor's own instruction."""
    return int64(int64), lambda _context, builder, _signature, values: builder.ctpop(values[0])
