"""What each token of a document does as a trigger. That depends on the text alone."""

import re
from functools import cache

import numpy as np
from numba import njit

from weaklink.assertion.triggers import (
    AFTER,
    BEFORE,
    COMPANY,
    ENDS,
    FILLER,
    NEGATED,
    NEXT,
    PREDICATE,
    PREVIOUS,
    RELATIVE,
    ROLE,
    WHO,
    load_triggers,
)
from weaklink.text.document import Document
from weaklink.text.tokens import PUNCTUATION, WORD, hash_words

# A hyphen is no token, so signs are read from the text. That of "(-)-nicotine" is part of a name.
_SIGN = re.compile(r"\([-+\N{MINUS SIGN}\N{EN DASH}]\)(?!-)")


def mark_tokens(doc: Document) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's effects, of shape (tokens, 6), and whether it opens a sentence.

    The second has one more entry, which is true, for the end of the text.
    """
    index, effects = load_triggers()
    starts, _, kinds, hashes = doc.token_arrays
    sentences = np.array(doc.sentence_starts)
    marks, opens_sentence = _mark(starts, kinds, sentences, *index.find(hashes), effects)
    _mark_clauses(marks, hashes, _comma())
    _mark_signs(doc, marks, opens_sentence)
    return marks, opens_sentence


@njit(cache=True)
def _mark(
    starts: np.ndarray,
    kinds: np.ndarray,
    sentence_starts: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    phrases: np.ndarray,
    effects: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Put every role on its last token, and the longest triggers' effects on their edges."""
    opens_sentence = np.zeros(len(starts) + 1, np.bool_)
    opens_sentence[np.searchsorted(starts, sentence_starts)] = True
    opens_sentence[-1] = True

    marks = np.zeros((len(kinds), effects.shape[1]), np.uint8)
    is_trigger = np.empty(len(phrases), np.bool_)
    for match, phrase in enumerate(phrases):
        marks[stops[match] - 1, ROLE] |= effects[phrase, ROLE]
        is_trigger[match] = not effects[phrase, ROLE] or effects[phrase, :ROLE].any()
    firsts, stops, phrases = firsts[is_trigger], stops[is_trigger], phrases[is_trigger]

    taken = np.zeros(len(kinds), np.bool_)
    for match in np.argsort(firsts - stops, kind="mergesort"):
        first, last, effect = firsts[match], stops[match] - 1, effects[phrases[match]]
        is_answer = kinds[first] == PUNCTUATION and first < last  # "Fever:" may end a line
        broken = opens_sentence[first + 1 + is_answer : last + 1].any()
        if broken or taken[first : last + 1].any():
            continue
        taken[first : last + 1] = True
        if effect[ROLE] & RELATIVE and _is_company(first, marks, opens_sentence):
            continue
        marks[last, AFTER], marks[last, NEXT] = effect[AFTER], effect[NEXT]
        marks[first, BEFORE], marks[first, ENDS] = effect[BEFORE], effect[ENDS]
        # "Fever: no." answers what stands before it, and "Lungs: no rales" does not.
        goes_on = not opens_sentence[last + 1] and kinds[last + 1] == WORD
        if not (goes_on and effect[AFTER]):
            marks[first, PREVIOUS] = effect[PREVIOUS]
            if effect[PREVIOUS] and kinds[first] == PUNCTUATION:
                marks[last, AFTER] = 0
    return marks, opens_sentence


@njit(cache=True)
def _is_company(relative: int, marks: np.ndarray, opens_sentence: np.ndarray) -> bool:
    """Say whether a relative only tells the story or comes along, as in "by her parents"."""
    if not opens_sentence[relative + 1] and marks[relative + 1, ROLE] & WHO:
        return False
    for token in range(relative - 1, -1, -1):
        if opens_sentence[token + 1]:
            break
        if not marks[token, ROLE] & (FILLER | RELATIVE):
            return bool(marks[token, ROLE] & COMPANY)
    return False


@cache
def _comma() -> np.uint64:
    return np.uint64(hash_words([","])[0])


@njit(cache=True)
def _mark_clauses(marks: np.ndarray, hashes: np.ndarray, comma: np.uint64) -> None:
    """End negation at the comma of "no fever, has cough", but not of "gout, too, was excluded"."""
    for token in range(1, len(hashes)):
        opens_clause = marks[token, ROLE] & PREDICATE and hashes[token - 1] == comma
        if opens_clause and not marks[token : token + 2, BEFORE].any():
            marks[token - 1, ENDS] |= NEGATED


def _mark_signs(doc: Document, marks: np.ndarray, opens_sentence: np.ndarray) -> None:
    """Let "(-)" deny what follows it in "(-) fever", and what it follows in "fever (-)"."""
    starts, _, kinds, _ = doc.token_arrays
    led_from = None  # where the last sign stands, if it came before its finding
    for sign in _SIGN.finditer(doc.text):
        first, stop = np.searchsorted(starts, sign.span()).tolist()
        if first == stop:  # it is inside a mask
            continue
        follows_word = not opens_sentence[first] and kinds[first - 1] != PUNCTUATION
        in_series = led_from is not None and not opens_sentence[led_from + 1 : first + 1].any()
        goes_on = not opens_sentence[stop] and kinds[stop] != PUNCTUATION
        leads = goes_on and (in_series or not follows_word)
        led_from = first if leads else None
        if sign.group() == "(+)":
            continue
        if leads:
            marks[stop - 1, AFTER] |= NEGATED
        else:
            after_colon = first > 0 and doc.text[starts[first - 1]] == ":"
            marks[first - after_colon, PREVIOUS] |= NEGATED
