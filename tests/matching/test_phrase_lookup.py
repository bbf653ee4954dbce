import numpy as np
import pytest

from weaklink import PhraseIndex


@pytest.mark.parametrize(("phrases", "words"), [(0, 3), (1, 3), (40, 2), (5000, 3), (5000, 400)])
def test_lookup_agrees_with_a_dictionary_however_many_phrases_repeat(phrases, words):
    rng = np.random.default_rng(phrases + words)
    tokens = rng.integers(2, 2**63, words + 1).astype(np.uint64)
    listed = tokens[rng.integers(words, size=(phrases, 2))]
    index = PhraseIndex.build(listed.ravel(), np.arange(0, 2 * phrases + 1, 2))
    for query in [*listed[:200], *tokens[rng.integers(words + 1, size=(200, 2))]]:
        assert index.get(query) == np.flatnonzero((listed == query).all(axis=1)).tolist()
