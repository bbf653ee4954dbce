import numpy as np

from weaklink import BARRIER, SKIP, Document, WordTable, derived, hash_words, inflected, word_keys


def test_names_skip_the_punctuation_at_which_a_text_stops():
    doc = Document("note", "Tumours of skin, type II [**Name**]")
    tumor, skin, two = hash_words(["tumor", "skin", "2"])
    keys = word_keys(inflected)
    assert keys.of_names(doc.words).tolist() == [tumor, SKIP, skin, SKIP, SKIP, two, BARRIER]
    for _ in ("worked out", "remembered"):
        in_text = keys.of_text(doc.token_arrays.hashes, doc.words)
        assert in_text.tolist() == [tumor, SKIP, skin, BARRIER, SKIP, two, BARRIER]
        in_text[:] = SKIP  # the caller's to change


def test_words_that_oust_each_other_keep_their_own_numbers():
    table = WordTable(lambda words: [*map(len, words)])
    rivals = np.array([5, 5 + 2**40, 5], np.uint64)
    for _ in range(2):
        assert table.of(rivals, ["a", "abc", "a"]).tolist() == [1, 3, 1]


def test_the_keys_that_saved_models_hold_stay_as_they_are():
    words = "anaemias ninth metastases headaches ventricular hypertensive adenomatous".split()
    assert [*map(inflected, words)][:4] == ["anemia", "9", "metastasis", "headach"]
    assert [*map(derived, words)][4:] == ["ventricl", "hypertens", "adenoma"]
