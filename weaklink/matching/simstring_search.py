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
from typing import NamedTuple

import numpy as np
from numba import njit

from weaklink.matching.kernels import (
    count_bits,
    inner,
    int32,
    int64,
    lowest_bit,
    prefetch,
    uint32,
    uint64,
)
from weaklink.matching.simstring_layout import (
    BAND_STARTS,
    BANDS,
    COLUMNS,
    SIZE_MASK,
    Layout,
    cell,
    prefix_length,
    signature_bit,
)
from weaklink.matching.simstring_trigrams import PAD, START, UNKNOWN, extend, slot_of, sort_distinct

COSINE, JACCARD, DICE, OVERLAP = range(4)

_TOLERANCE = 1e-9  # so that rounding loses no tie with the threshold
_BLOCK = 256  # words of a column that are added at a time, so that the sums stay in cache
_DIGITS = 32  # of a counter
_ROOM = 256  # for the matches of a query, at first. It costs nothing until it is used.
_SCALE = 256  # of a slope, which is a whole number
_LINES_AHEAD = 32  # of a run of postings, that are fetched before it is read
_LOOK_AHEAD = 12  # candidates that are being fetched while one is verified
_LOW_THRESHOLD = 0.52  # up to here, signatures reject too little to beat the columns


class _Scratch(NamedTuple):
    """Working memory, allocated once for all the queries of a call."""

    weights: np.ndarray  # (features,): 1 for those of the query
    unsorted: np.ndarray  # the query's features
    ordered: np.ndarray  # the same, rarest first
    required: np.ndarray  # (sizes,): how many features a string of that size must share
    band_sizes: np.ndarray  # (BANDS,): the least size that can first meet the query in a band
    later: np.ndarray  # the signature of the query's features after each position
    runs: np.ndarray  # (positions, BANDS, 2): the start and end of the postings to read
    flags: np.ndarray  # a byte for each posting of a run: whether its signature may match
    eight_flags: np.ndarray  # the same memory, as words
    passed: np.ndarray  # (strings,): the postings of one feature whose signatures may match
    candidates: np.ndarray  # (strings, 2): the string and size of those that passed a filter
    listed: np.ndarray  # (strings / 64,): a bit for each string that postings put among those
    digits: np.ndarray  # (_DIGITS, _BLOCK): a binary counter for each string of a block
    carries: np.ndarray  # (_BLOCK,)


@njit(cache=True)
def search_spans(
    index: Layout,
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    order: np.ndarray,
    measure: int,
    threshold: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Match each `codes[start:end]`. Return each match's query, string and similarity.

    `order` lists the queries by length, so that those of one length share a plan.
    """
    in_text = _text_features(index.table, codes)
    strings, most_features = len(index.original), len(codes) + 2
    eight_flags = np.empty(strings // 8 + 2, np.int64)
    scratch = _Scratch(
        weights=np.zeros(len(index.repeats), np.int8),
        unsorted=np.empty(most_features, np.int32),
        ordered=np.empty(most_features, np.int32),
        required=np.empty(len(index.first_string), np.int32),
        band_sizes=np.empty(BANDS, np.int32),
        later=np.empty(most_features, np.int64),
        runs=np.empty((most_features, BANDS, 2), np.uint32),
        flags=eight_flags.view(np.uint8),
        eight_flags=eight_flags,
        passed=np.empty(strings + 1, np.uint32),
        candidates=np.empty((strings + 1, 2), np.int32),
        listed=np.zeros(strings // 64 + 1, np.int64),
        digits=np.empty((_DIGITS, _BLOCK), np.int64),
        carries=np.empty(_BLOCK, np.int64),
    )
    found, total = np.empty((_ROOM * min(len(order), 10_000), 3), np.int32), int64(0)
    own_rows = np.empty((len(order), 2), np.int64)
    size = least = split = stop = int64(0)  # a literal would be compiled for separately
    for query in order:
        if size != ends[query] - starts[query] + 2:
            size = ends[query] - starts[query] + 2
            least, split, stop = _plan(index, scratch, measure, threshold, size)
        known = _load_query(index, scratch, codes, in_text, starts[query], ends[query])
        reach, count = stop, int64(0)
        while reach > least and scratch.required[reach - 1] > known:
            reach -= 1
        if split < reach:
            count = _search_columns(index, scratch, known, split, reach)
        if least < min(split, reach):
            count = _search_postings(index, scratch, known, least, min(split, reach), count)
        if total + count > len(found):
            found = _grown(found, total, 4 * (total + count))
        own_rows[query, 0] = total
        own_rows[query, 1] = total = _verify(index, scratch, count, found, total)
        for position in range(known):
            scratch.weights[scratch.unsorted[position]] = 0
    return _by_query(index.original, found[:total], own_rows, ends - starts + 2, measure)


@njit(cache=True)
def _by_query(
    original: np.ndarray, found: np.ndarray, own_rows: np.ndarray, sizes: np.ndarray, measure: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Turn rows of string, size and overlap into the columns that the caller gets."""
    queries, strings = np.empty(len(found), np.int32), np.empty(len(found), np.int32)
    similarities, match = np.empty(len(found)), 0
    for query, size in enumerate(sizes):
        for row in range(own_rows[query, 0], own_rows[query, 1]):
            queries[match], strings[match] = query, original[found[row, 0]]
            similarities[match] = _similarity(measure, found[row, 2], size, found[row, 1])
            match += 1
    return queries, strings, similarities


@njit(cache=True)
def _grown(rows: np.ndarray, used: int, capacity: int) -> np.ndarray:
    grown = np.empty((capacity, rows.shape[1]), np.int32)
    for row in range(used):
        for column in range(rows.shape[1]):
            grown[row, column] = rows[row, column]
    return grown


@njit(cache=True)
def _text_features(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Look up the trigram that ends at each character, once for all the spans that hold it."""
    features, trigram = np.empty(len(codes), np.int32), START
    for at in range(len(codes)):
        trigram = extend(trigram, codes[at])
        features[at] = table[slot_of(table, trigram), 1]
    return features


@inner
def _load_query(
    index: Layout, scratch: _Scratch, codes: np.ndarray, in_text: np.ndarray, start: int, end: int
) -> int:
    """List and weight the features of a span that any string has, and return their number."""
    known, trigram = 0, START
    for at in range(start, end + 2):
        trigram = extend(trigram, int64(codes[at]) if at < end else PAD)
        if start + 2 <= at < end:
            feature = int64(in_text[at])
        else:
            feature = index.table[slot_of(index.table, trigram), 1]
        while feature != UNKNOWN and scratch.weights[feature]:
            feature = index.repeats[feature]
        if feature != UNKNOWN:
            scratch.weights[feature], scratch.unsorted[known] = 1, feature
            known += 1
    return known


@inner
def _similarity(measure: int, overlap: int, size: int, other: int) -> float:
    if measure == COSINE:
        return overlap / math.sqrt(size * other)
    if measure == JACCARD:
        return overlap / (size + other - overlap)
    return overlap / ((size + other) / 2 if measure == DICE else min(size, other))


@inner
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


@inner
def _plan(
    index: Layout, scratch: _Scratch, measure: int, threshold: float, size: int
) -> tuple[int, int, int]:
    """Fill `required` and `band_sizes`, and divide the sizes that can match between the filters.

    Postings serve those from the first result up to the second, and columns up to the third.
    """
    least = split = stop = 2
    bands = 0
    while stop < len(index.first_string) - 1:
        required = scratch.required[stop] = _required_overlap(measure, threshold, size, stop)
        if required > size:
            break
        if required > stop:
            least = split = stop + 1
        elif split == stop and stop - required < prefix_length(stop) and threshold > _LOW_THRESHOLD:
            split += 1
        while bands < BANDS and stop - required >= BAND_STARTS[bands]:
            scratch.band_sizes[bands] = stop
            bands += 1
        stop += 1
    for band in range(bands, BANDS):
        scratch.band_sizes[band] = stop
    return least, split, stop


@inner
def _search_postings(
    index: Layout, scratch: _Scratch, known: int, least: int, stop: int, count: int
) -> int:
    """Add the candidates of sizes from `least` up to `stop` to the `count` listed so far."""
    # A match shares so many features that their square is at least `slope` times its size.
    # That is the cosine's own rule, and close to the Jaccard's and the Dice's.
    slope = _SCALE * scratch.required[least] ** 2 // least
    for size in range(least, stop):
        slope = min(slope, _SCALE * scratch.required[size] ** 2 // size)
    for position in range(_find_runs(index, scratch, known, least, stop)):
        passed = int64(0)
        for band in range(BANDS):
            first, end = scratch.runs[position, band, 0], scratch.runs[position, band, 1]
            signatures, later = index.signatures[first:end], scratch.later[position]
            _flag(signatures, later, known - position, BAND_STARTS[band], slope, scratch.flags)
            for word in range((len(signatures) + 7) >> 3):
                bits = scratch.eight_flags[word]
                while bits:
                    scratch.passed[passed] = hit = first + 8 * word + (lowest_bit(bits) >> 3)
                    prefetch(index.postings, hit)
                    bits, passed = bits & (bits - 1), passed + 1
        for at in range(passed):
            hit = scratch.passed[at]
            string, size = index.postings[hit], index.signatures[hit] & SIZE_MASK
            is_new = (least <= size) & (size < stop) & ~scratch.listed[string >> 6] >> (string & 63)
            scratch.listed[string >> 6] |= is_new << (string & 63)
            scratch.candidates[count, 0], scratch.candidates[count, 1] = string, size
            count += is_new
    return count


@inner
def _flag(
    signatures: np.ndarray, later: int, remaining: int, passed: int, slope: int, flags: np.ndarray
) -> None:
    """Flag the signatures that may match. With no branch and no table, this vectorises.

    The query has `remaining` features from the shared one on, and the strings have at least
    `passed` before it. A bit that only one side has is a feature that they do not share.
    """
    for at in range(len(signatures)):
        size, own = signatures[at] & SIZE_MASK, signatures[at] & ~SIZE_MASK
        most = min(remaining - count_bits(later & ~own), size - passed - count_bits(own & ~later))
        flags[at] = _SCALE * int32(most) * int32(most) >= int32(size) * int32(slope)
    for at in range(8):
        flags[len(signatures) + at] = 0


@inner
def _find_runs(index: Layout, scratch: _Scratch, known: int, least: int, stop: int) -> int:
    """Fill `ordered`, `later` and `runs`. Return how many positions can be the first shared.

    The runs are all found before any is read, so that their cache misses overlap.
    """
    sort_distinct(scratch.unsorted, known, scratch.ordered)
    signature = 0
    for position in range(known - 1, -1, -1):
        scratch.later[position] = signature
        signature |= signature_bit(scratch.ordered[position])
    positions, largest = known - scratch.required[least] + 1, stop - 1
    for position in range(positions):
        feature = scratch.ordered[position]
        while scratch.required[largest] > known - position:
            largest -= 1
        for band in range(BANDS):
            first = end = uint32(0)
            if scratch.band_sizes[band] <= largest:
                first = index.cells[cell(feature, band, scratch.band_sizes[band])]
                end = index.cells[cell(feature, band, largest) + 1]
                for line in range(int64(first), min(int64(end), first + 8 * _LINES_AHEAD), 8):
                    prefetch(index.signatures, line)
            scratch.runs[position, band, 0], scratch.runs[position, band, 1] = first, end
    return positions


@inner
def _search_columns(index: Layout, scratch: _Scratch, known: int, size: int, stop: int) -> int:
    """List the candidates of sizes from `size` up to `stop`, and return their number."""
    first_string, required, passed = index.first_string, scratch.required, int64(0)
    while size < stop:
        next_size = size + 1
        while next_size < stop and required[next_size] == required[size]:
            next_size += 1
        first, end = first_string[size], first_string[next_size]
        last_word = (end + 63) >> 6 if first < end else 0
        for word in range(first >> 6, last_word, _BLOCK):
            width = min(_BLOCK, last_word - word)
            top = _add_columns(index.columns, scratch, known, word, width, required[size])
            for offset in range(width):
                bits = scratch.digits[top, offset]
                while bits:
                    string = (word + offset) * 64 + lowest_bit(bits)
                    bits &= bits - 1
                    if first <= string < end:
                        while string >= first_string[size + 1]:
                            size += 1
                        scratch.candidates[passed, 0], scratch.candidates[passed, 1] = string, size
                        passed += 1
        size = next_size
    return passed


@inner
def _add_columns(
    columns: np.ndarray, scratch: _Scratch, known: int, word: int, width: int, required: int
) -> int:
    """Count, for each string of a block, the query's columns that it is in.

    A counter starts `required` below overflowing into its top digit, which then stays set.
    Return which digit that is.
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
    return top


@inner
def _column(features: np.ndarray, position: int, count: int) -> int:
    return features[position] % COLUMNS if position < count else COLUMNS


@inner
def _add_bits(a: int, b: int, c: int) -> tuple[int, int]:
    """Return the sum and the carry of three bits, at each of 64 places."""
    return a ^ b ^ c, a & b | (a ^ b) & c


@inner
def _verify(index: Layout, scratch: _Scratch, candidates: int, found: np.ndarray, rows: int) -> int:
    """Count what each candidate shares with the query, add the matches, and return `rows`."""
    for candidate in range(min(_LOOK_AHEAD, candidates)):
        _fetch_features(index, scratch, candidate)
    for candidate in range(candidates):
        _fetch_features(index, scratch, min(candidate + _LOOK_AHEAD, candidates - 1))
        string, size = scratch.candidates[candidate, 0], scratch.candidates[candidate, 1]
        start, overlap = _features_start(index, scratch, candidate), 0
        for at in range(uint64(start), uint64(start + size)):
            overlap += scratch.weights[uint32(index.features[at])]
        scratch.listed[string >> 6] = 0
        found[rows, 0], found[rows, 1], found[rows, 2] = string, size, overlap
        rows += overlap >= scratch.required[size]
    return rows


@inner
def _fetch_features(index: Layout, scratch: _Scratch, candidate: int) -> None:
    start = _features_start(index, scratch, candidate)
    prefetch(index.features, start)
    prefetch(index.features, start + scratch.candidates[candidate, 1] - 1)


@inner
def _features_start(index: Layout, scratch: _Scratch, candidate: int) -> int:
    string, size = scratch.candidates[candidate, 0], scratch.candidates[candidate, 1]
    return index.first_feature[size] + (string - index.first_string[size]) * size
