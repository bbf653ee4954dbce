"""ConText's algorithm: a trigger holds up to the end of its sentence, or a phrase that ends it."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import chain, repeat
from operator import itemgetter

import numpy as np
from numba import njit

from weaklink.assertion.triggers import (
    AFTER,
    BEFORE,
    ENDS,
    FAMILY_MEMBER,
    NEGATED,
    NEXT,
    OTHER,
    PREVIOUS,
    UNCERTAIN,
    load_triggers,
)
from weaklink.text.claims import NOT_ASSESSED, Attributes, Fragments
from weaklink.text.document import Document
from weaklink.text.tokens import PUNCTUATION, WORD

#: How many tokens a trigger reaches. A review of systems denies long lists; a hedge is local.
_REACH_AFTER, _REACH_OF_A_HEDGE, _REACH_BEFORE = 60, 8, 5


def assess(doc: Document, spans: Sequence[Fragments]) -> list[Attributes]:
    """Return the negation, uncertainty, subject and section of each mention in a document.

    >>> doc = Document("note", "Denies chest pain but has a cough.")
    >>> [found.negated for found in assess(doc, [((7, 17),), ((28, 33),), ()])]
    [True, False, None]
    """
    if not all(spans):
        assessed = iter(assess(doc, [fragments for fragments in spans if fragments]))
        return [next(assessed) if fragments else NOT_ASSESSED for fragments in spans]
    if not spans:
        return []
    # What stands in the gap of "abdomen is not tender" counts, so the last fragment is assessed.
    lasts = map(itemgetter(-1), spans)
    earlier = [part for fragments in spans if len(fragments) > 1 for part in fragments[:-1]]
    offsets = np.fromiter(chain(*lasts, *earlier), np.int64, 2 * (len(spans) + len(earlier)))
    index, effects = load_triggers()
    tokens, hashes = doc.token_arrays[:3], doc.token_arrays.hashes
    sentences = np.array(doc.sentence_starts)
    found = _find(offsets, len(spans), *tokens, sentences, *index.find(hashes), effects).tolist()
    starts, names = zip(*doc.sections, strict=True)
    if len(names) == 1:
        return [*map(_attributes, found, repeat(names[0]))]
    sections = [names[bisect_right(starts, fragments[0][0]) - 1] for fragments in spans]
    return [*map(_attributes, found, sections)]


@cache
def _attributes(bits: int, section: str | None) -> Attributes:
    in_family = bits & FAMILY_MEMBER or section == "family_history"
    subject = "family_member" if in_family else "other" if bits & OTHER else "patient"
    return Attributes(bool(bits & NEGATED), bool(bits & UNCERTAIN), subject, section)


@njit(cache=True)
def _find(
    offsets: np.ndarray,
    mentions: int,
    starts: np.ndarray,
    ends: np.ndarray,
    kinds: np.ndarray,
    sentence_starts: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    phrases: np.ndarray,
    effects: np.ndarray,
) -> np.ndarray:
    """Return the bits that hold for each mention.

    `offsets` has the start and end of each mention's last fragment, and then of all the others.
    """
    size = len(starts)
    mention_firsts = np.searchsorted(ends, offsets[0::2], side="right")
    mention_stops = np.searchsorted(starts, offsets[1::2])
    opens_sentence = np.zeros(size + 1, np.bool_)
    opens_sentence[np.searchsorted(starts, sentence_starts)] = True
    opens_sentence[size] = True

    # The "without" of "migraine without aura, gout" reaches no further than its own mention.
    limits = np.full(size, size)
    for fragment, stop in enumerate(mention_stops):
        edge = fragment < mentions  # of "no fever", if that is a name, "no" still reaches on
        for token in range(mention_firsts[fragment] + edge, stop - edge):
            limits[token] = min(limits[token], stop)

    marks = _mark(kinds, opens_sentence, firsts, stops, phrases, effects)
    found = np.empty(mentions, np.int64)
    for mention in range(mentions):
        found[mention] = _from_left(mention_firsts[mention], marks, opens_sentence, limits)
        found[mention] |= _from_right(mention_stops[mention], marks, opens_sentence)
    return found


@njit(cache=True)
def _mark(
    kinds: np.ndarray,
    opens_sentence: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    phrases: np.ndarray,
    effects: np.ndarray,
) -> np.ndarray:
    """Put the effects of the longest triggers on the tokens at their edges; shape (tokens, 5)."""
    marks = np.zeros((len(kinds), effects.shape[1]), np.uint8)
    chosen = np.full(len(kinds), -1)
    for match in np.argsort(firsts - stops, kind="mergesort"):
        first, last, effect = firsts[match], stops[match] - 1, effects[phrases[match]]
        is_answer = kinds[first] == PUNCTUATION and first < last  # "Fever:" may end a line
        broken = opens_sentence[first + 1 + is_answer : last + 1].any()
        if broken or chosen[first : last + 1].max() >= 0:
            continue
        chosen[first : last + 1] = match
        marks[last, AFTER], marks[last, NEXT] = effect[AFTER], effect[NEXT]
        marks[first, BEFORE], marks[first, ENDS] = effect[BEFORE], effect[ENDS]
        # "Fever: no." answers what stands before it, and "Lungs: no rales" does not.
        goes_on = not opens_sentence[last + 1] and kinds[last + 1] == WORD
        if not (goes_on and effect[AFTER]):
            marks[first, PREVIOUS] = effect[PREVIOUS]
            if effect[PREVIOUS] and kinds[first] == PUNCTUATION:
                marks[last, AFTER] = 0
    return marks


@njit(cache=True)
def _from_left(
    first: int, marks: np.ndarray, opens_sentence: np.ndarray, limits: np.ndarray
) -> int:
    found = ended = 0
    for token in range(first - 1, max(first - _REACH_AFTER, 0) - 1, -1):
        if opens_sentence[token + 1]:
            break
        if first - token > _REACH_OF_A_HEDGE:
            ended |= UNCERTAIN
        if first < limits[token]:
            found |= marks[token, AFTER] & ~ended
        if token == first - 1:
            found |= marks[token, NEXT]
        ended |= marks[token, ENDS]
    return found


@njit(cache=True)
def _from_right(stop: int, marks: np.ndarray, opens_sentence: np.ndarray) -> int:
    found = ended = 0
    for token in range(stop, stop + _REACH_BEFORE):
        if opens_sentence[token]:
            break
        found |= marks[token, BEFORE] & ~ended
        if token == stop:
            found |= marks[token, PREVIOUS]
        ended |= marks[token, ENDS]
    return found
