"""Building a SimString index, in a few passes that each write straight into its arrays."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from weaklink.matching.kernels import inner, int64
from weaklink.matching.simstring_layout import (
    BAND_OF,
    BANDS,
    COLUMNS,
    SIZE_CLASSES,
    Layout,
    cell,
    prefix_length,
    signature_bit,
)
from weaklink.matching.simstring_trigrams import PAD, START, UNKNOWN, extend, slot_of, sort_distinct


def build_layout(strings: pa.LargeStringArray) -> Layout:
    """Index strings."""
    sizes = np.asarray(pc.utf8_length(strings), np.int32) + 2
    original = np.argsort(sizes, kind="stable").astype(np.int32)
    counts = np.bincount(sizes)
    first_string = np.cumsum(np.append(0, counts))
    first_feature = np.cumsum(np.append(0, counts * np.arange(len(counts))))

    features: np.ndarray = np.empty(first_feature[-1], np.int32)
    table, repeats, frequencies = _number_features(strings, original, features)
    rarest_first = np.argsort(frequencies, kind="stable")
    ranks = np.append(np.argsort(rarest_first), UNKNOWN).astype(np.int32)  # UNKNOWN stays so
    table[:, 1] = ranks[table[:, 1]]
    repeats = ranks[repeats[rarest_first]]

    # A cell is counted two places on. The running sum then has its start one place on, and
    # filling moves that to its end, which is the start of the next.
    cells = np.zeros(len(repeats) * BANDS * SIZE_CLASSES + 2, np.uint32)
    columns = np.zeros((COLUMNS + 1, -(-len(strings) // 64)), np.int64)
    _rank_and_count(features, first_string, ranks, cells[2:], columns)
    np.cumsum(cells, out=cells)
    if len(repeats) <= 2**16:
        features = features.astype(np.uint16)
    postings, signatures = np.empty(cells[-1], np.int32), np.empty(cells[-1], np.int64)
    _post(features, first_string, cells[1:], postings, signatures)
    by_size = first_string, first_feature, features, original
    return Layout(table, repeats, *by_size, cells, postings, signatures, columns)


def _number_features(
    strings: pa.LargeStringArray, order: np.ndarray, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill `features`, numbered as they are met. Return the table, repeats and frequencies."""
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(memoryview(offsets).toreadonly(), np.int64)[strings.offset :]
    text = np.frombuffer(memoryview(data).toreadonly(), np.uint8)
    slots = 2 ** int(32 * len(features) ** 0.5 + 1).bit_length()  # enough for an alphabet
    while True:
        table = np.full((slots, 2), UNKNOWN, np.int64)
        repeats = np.full(slots // 2, UNKNOWN, np.int32)
        frequencies, last_user = np.zeros_like(repeats), np.full_like(repeats, -1)
        count = _extract(text, bounds, order, features, table, repeats, frequencies, last_user)
        if count >= 0:
            return table, repeats[:count], frequencies[:count]
        slots *= 4


@njit(cache=True)
def _extract(
    text: np.ndarray,
    bounds: np.ndarray,
    order: np.ndarray,
    features: np.ndarray,
    table: np.ndarray,
    repeats: np.ndarray,
    frequencies: np.ndarray,
    last_user: np.ndarray,
) -> int:
    """Return how many distinct features the UTF-8 strings have, or -1 if the table is too small."""
    count = written = 0
    for string in order:
        at, end, trigram = bounds[string], bounds[string + 1], START
        while at < end + 2:
            if count == len(repeats):
                return -1
            code, at = _decode(text, at) if at < end else (PAD, at + 1)
            trigram = extend(trigram, code)
            slot = slot_of(table, trigram)
            if table[slot, 1] == UNKNOWN:
                table[slot, 0], table[slot, 1] = trigram, count
                count += 1
            feature = table[slot, 1]
            while last_user[feature] == string:
                if repeats[feature] == UNKNOWN:
                    repeats[feature] = count
                    count += 1
                feature = repeats[feature]
            last_user[feature] = string
            frequencies[feature] += 1
            features[written] = feature
            written += 1
    return count


@inner
def _decode(text: np.ndarray, at: int) -> tuple[int, int]:
    """Return the code point that starts at a byte of UTF-8, and where the next one starts."""
    code = int64(text[at])
    if code < 0x80:
        return code, at + 1
    width = 2 + (code >= 0xE0) + (code >= 0xF0)
    code &= 0x7F >> width
    for following in range(at + 1, at + width):
        code = code << 6 | text[following] & 0x3F
    return code, at + width


@njit(cache=True)
def _rank_and_count(
    features: np.ndarray,
    first_string: np.ndarray,
    ranks: np.ndarray,
    counts: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Renumber and sort each string's features, count its postings, and set its column bits."""
    ranked = np.empty(len(first_string), np.int32)
    start = 0
    for size in range(len(first_string) - 1):
        for string in range(first_string[size], first_string[size + 1]):
            own = features[start : start + size]
            for position in range(size):
                ranked[position] = ranks[own[position]]
                columns[ranked[position] % COLUMNS, string >> 6] |= 1 << (string & 63)
            sort_distinct(ranked, size, own)
            for position in range(prefix_length(size)):
                counts[cell(own[position], BAND_OF[position], size)] += 1
            start += size


@njit(cache=True)
def _post(
    features: np.ndarray,
    first_string: np.ndarray,
    next_free: np.ndarray,
    postings: np.ndarray,
    signatures: np.ndarray,
) -> None:
    start = 0
    for size in range(len(first_string) - 1):
        for string in range(first_string[size], first_string[size + 1]):
            signature = size
            for position in range(size - 1, -1, -1):
                feature = int64(features[start + position])
                if position < prefix_length(size):
                    group = cell(feature, BAND_OF[position], size)
                    postings[next_free[group]], signatures[next_free[group]] = string, signature
                    next_free[group] += 1
                signature |= signature_bit(feature)
            start += size
