import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weaklink import Document, PhraseIndex, hash_words, words_of

AWKWARD = st.text(
    st.sampled_from("ab Z9-'s_[]*.\n\r\tİßéβ😀’\u0301\ufeff") | st.characters(codec="utf-8"),
    max_size=60,
)
quick = settings(derandomize=True, deadline=None, max_examples=300)


def sentences(text):
    return [sentence.text for sentence in Document("d", text).sentences]


@quick
@given(AWKWARD)
def test_tokens_and_sentences_keep_their_places(text):
    doc = Document("d", text)
    for pieces in (doc.tokens, doc.sentences):
        bounds = [offset for piece in pieces for offset in (piece.start, piece.end)]
        assert bounds == sorted(bounds)
        assert all(0 <= piece.start < piece.end <= len(text) for piece in pieces)
    assert "".join("".join(s.text for s in doc.sentences).split()) == "".join(text.split())
    for token, word, hashed in zip(doc.tokens, doc.words, doc.token_arrays.hashes, strict=True):
        if hashed:
            assert hash_words([word])[0] == hashed
            assert words_of(token.text) == [word]


@quick
@given(st.text("abXY019 ,.-(\n", max_size=60))
def test_plain_text_has_the_tokens_of_a_regular_expression(text):
    assert words_of(text) == re.findall(r"[a-z0-9]+|[,.(]", text.lower())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ménière’s disease", "MENIERE DISEASE"),
        ("Me\u0301nie\u0300re", "meniere"),
        ("β-blocker", "beta blocker"),
        ("İleus", "ileus"),
        ("ﬁbrosis", "fibrosis"),
        ("non–small\u00a0cell", "non-small cell"),
    ],
)
def test_spellings_that_are_one_name(one, other):
    assert words_of(one) == words_of(other)


@pytest.mark.parametrize(
    "expected",
    [
        ["Takes aspirin 81 mg p.o. b.i.d. for pain.", "No fever."],
        ["Seen by Dr. Smith for E. coli sepsis.", "Temp 38.5 today."],
        ["Medications:", "1. Aspirin", "2. Metoprolol", "- stop warfarin"],
        ["Known congestive heart\nfailure, now worse."],
        ["HPI: cough", "PMH: asthma"],
        ["Take one q.d.", "Return if worse."],
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_clinical_sentences(expected, line_end):
    expected = [sentence.replace("\n", line_end) for sentence in expected]
    text = "".join(s + (" " if s.endswith(".") else line_end) for s in expected)
    assert sentences(text) == expected


def test_masks_never_match():
    doc = Document("d", "Dr. [**Last Name (Fever) 12**] saw ___ for fever.")
    assert [span.start for span in doc.find("fever", ignore_case=True)] == [43]
    assert "name" not in doc.words


def test_neighbouring_words_stop_at_the_sentence():
    span = next(Document("d", "Has cough. No high fever, today. Goes home.").find("fever"))
    assert (span.words_before(5), span.words_after(5)) == (["no", "high"], ["today"])


def test_a_document_does_not_show_its_text():
    doc = Document("d", "Quincy has a cough")
    assert "Quincy" not in repr(doc) + repr(doc.tokens)


@quick
@given(
    st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=3), min_size=1, max_size=6),
    st.lists(st.sampled_from("abcd"), max_size=12),
)
def test_the_phrase_index_equals_brute_force(phrases, words):
    index = PhraseIndex.from_strings([" ".join(phrase) for phrase in phrases])
    found = index.find(Document("d", " ".join(words)).token_arrays.hashes)
    assert set(zip(*found, strict=True)) == {
        (first, first + len(phrase), number)
        for number, phrase in enumerate(phrases)
        for first in range(len(words))
        if words[first : first + len(phrase)] == phrase
    }
