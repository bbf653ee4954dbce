import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

from weaklink.errors import ConfigError
from weaklink.files.store import map_array, write_arrays
from weaklink.matching.simstring import SimStringIndex

MEASURES = ["cosine", "jaccard", "dice", "overlap"]
THRESHOLDS = ["0.05", "0.3", "0.5", "0.6", "0.7", "0.75", "0.8", "0.9", "1"]


def trigrams(string):
    padded = [None, None, *string, None, None]
    return Counter(zip(padded, padded[1:], padded[2:], strict=False))


def squared_similarity(measure, shared, size, other):
    """In exact arithmetic, so that a tie with the threshold is a tie."""
    return {
        "cosine": Fraction(shared**2, size * other),
        "jaccard": Fraction(shared, size + other - shared) ** 2,
        "dice": Fraction(2 * shared, size + other) ** 2,
        "overlap": Fraction(shared, min(size, other)) ** 2,
    }[measure]


def assert_equals_brute_force(strings, queries):
    index, features = SimStringIndex.build(strings), [trigrams(string) for string in strings]
    counts = [
        ((own & other).total(), own.total(), other.total())
        for own in map(trigrams, queries)
        for other in features
    ]
    distinct, inverse = np.unique(counts, axis=0, return_inverse=True)
    for measure in MEASURES:
        squares = [squared_similarity(measure, *row) for row in distinct.tolist()]
        similarities = np.array([math.sqrt(square) for square in squares])[inverse]
        for threshold in THRESHOLDS:
            least = Fraction(threshold) ** 2
            (expected,) = np.array([square >= least for square in squares])[inverse].nonzero()
            found = index.search(queries, float(threshold), measure)
            pairs = found.query * len(strings) + found.string
            assert found.query.tolist() == (expected // len(strings)).tolist()
            assert sorted(pairs) == expected.tolist()
            np.testing.assert_allclose(found.similarity, similarities[pairs])


def mistype(rng, string, alphabet):
    for _ in range(rng.randrange(1 + len(string) // 6 + 1)):
        at = rng.randrange(len(string) + 1)
        string = string[:at] + rng.choice(["", *alphabet]) + string[at + rng.randrange(2) :]
    return string


@pytest.mark.parametrize("longest", [6, 40, 200])
@pytest.mark.parametrize("alphabet", ["a", "ab", "abcdefghij ", "a$\0é中😀\U0010ffff"])
def test_search_equals_brute_force(alphabet, longest):
    rng = random.Random(f"{alphabet}{longest}")
    stems = ["".join(rng.choices(alphabet, k=rng.randrange(longest))) for _ in range(30)]
    strings = [mistype(rng, rng.choice(stems), alphabet) for _ in range(200)]
    queries = [mistype(rng, rng.choice(stems), alphabet + "z") for _ in range(25)]
    assert_equals_brute_force([*strings, ""], [*queries, "", "zzz"])


def test_more_distinct_trigrams_than_the_first_table_or_16_bits_hold():
    rng = random.Random(0)
    alphabet = [chr(0x4E00 + offset) for offset in range(2000)]
    strings = ["".join(rng.choices(alphabet, k=12)) for _ in range(5000)]
    assert_equals_brute_force(strings, [mistype(rng, string, alphabet) for string in strings[:4]])


def test_more_strings_of_one_size_than_a_block_holds():
    strings = [f"{number:05}" for number in range(20_000)]
    assert_equals_brute_force(strings, ["19999", "012"])


def test_windows_match_as_their_joined_words_do():
    rng = random.Random(1)
    words = rng.choices(["chest", "pain", "pains", "a", "", "ménière", "\ud800"], k=60)
    index = SimStringIndex.build(["chest pain", "a pain", "a", "", "meniere pain", "pain pain"])
    windows = [(a, b) for a in range(61) for b in range(a, min(61, a + 5))]
    found = index.search_windows(words, *np.array(windows).T, 0.6)
    expected = index.search([" ".join(words[a:b]) for a, b in windows], 0.6)
    assert len(found.query) > 50
    np.testing.assert_equal(found, expected)


def test_a_stored_index_answers_from_memory_maps(tmp_path):
    write_arrays(tmp_path, SimStringIndex.build(["anemia", "anaemia", "fever"]).arrays())
    index = SimStringIndex({name: map_array(tmp_path, name) for name in SimStringIndex.ARRAYS})
    assert len(index) == 3
    assert sorted(index.search(["anemia"], 0.7).string) == [0, 1]


@pytest.mark.parametrize(
    "strings",
    [
        pa.array(["cough", "fever", "rash"], pa.large_string())[1:],
        pa.chunked_array([["fever"], ["rash"]]),
    ],
)
def test_arrow_slices_and_chunks(strings):
    assert SimStringIndex.build(strings).search(["rash", "cough"], 1).string.tolist() == [1]


def test_nothing_to_search_or_to_search_for():
    assert len(SimStringIndex.build([]).search(["fever"], 0.5).query) == 0
    assert len(SimStringIndex.build(["fever"]).search([], 0.5).query) == 0


@pytest.mark.parametrize(("threshold", "measure"), [(0, "dice"), (70, "dice"), (0.7, "edit")])
def test_bad_settings_are_refused(threshold, measure):
    with pytest.raises(ConfigError, match=r"threshold|measure"):
        SimStringIndex.build(["fever"]).search(["fever"], threshold, measure)
