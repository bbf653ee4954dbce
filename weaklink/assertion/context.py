"""ConText's algorithm: a trigger holds up to the end of its sentence, or a phrase that ends it."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import chain, compress, repeat

import numpy as np
from numba import njit

from weaklink.assertion.marking import mark_tokens
from weaklink.assertion.triggers import (
    AFTER,
    BEFORE,
    ENDS,
    FAMILY_MEMBER,
    NEGATED,
    NEXT,
    OTHER,
    PREVIOUS,
    PURPOSE,
    ROLE,
    STATEMENT,
    TREATMENT,
    UNCERTAIN,
)
from weaklink.text.claims import NOT_ASSESSED, Attributes, Fragments
from weaklink.text.document import Document

#: How many tokens a trigger reaches. A review of systems denies long lists; a hedge is local.
_REACH_AFTER, _REACH_OF_A_HEDGE, _REACH_BEFORE = 60, 8, 5


def assess(
    doc: Document, spans: Sequence[Fragments], accepted: Sequence[bool] | None = None
) -> list[Attributes]:
    """Return the negation, uncertainty, subject and section of each mention in a document.

    `accepted` tells the mentions from the rejected candidates, which are assessed too but change
    nothing for any other span. Without it, all are mentions.

    >>> doc = Document("note", "Denies chest pain but has a cough.")
    >>> [found.negated for found in assess(doc, [((7, 17),), ((28, 33),), ()])]
    [True, False, None]
    """
    if not all(spans):
        flags = accepted and [*compress(accepted, spans)]
        assessed = iter(assess(doc, [*filter(None, spans)], flags))
        return [next(assessed) if fragments else NOT_ASSESSED for fragments in spans]
    if not spans:
        return []
    counts = np.fromiter(map(len, spans), np.int64, len(spans))
    offsets = np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.int64)
    are_names = np.ones(len(spans), np.bool_) if accepted is None else np.array(accepted, np.bool_)
    marks, opens_sentence = mark_tokens(doc)
    found = _find(offsets, counts, are_names, *doc.token_arrays[:2], marks, opens_sentence).tolist()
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
    counts: np.ndarray,
    accepted: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    marks: np.ndarray,
    opens_sentence: np.ndarray,
) -> np.ndarray:
    """Return the bits that hold for each mention.

    `offsets` has the start and end of each fragment, and `counts` how many each mention has.
    """
    firsts = np.searchsorted(ends, offsets[0::2], side="right")
    stops = np.searchsorted(starts, offsets[1::2])
    owners = np.repeat(np.arange(len(counts)), counts)

    # The "without" of "migraine without aura, gout" reaches no further than its own mention.
    limits = np.full(len(starts), len(starts))
    for fragment, owner in enumerate(owners):
        first, stop = firsts[fragment], stops[fragment]
        if accepted[owner] and stop - first > 2 and not (marks[first:stop, ROLE] & STATEMENT).any():
            for token in range(first + 1, stop - 1):  # the "no" of "no fever" still reaches on
                limits[token] = min(limits[token], stop)

    # What stands in the gap of "abdomen is not tender" counts, so the last fragment is assessed.
    found = np.empty(len(counts), np.int64)
    held_by = np.full(len(starts), -1)
    for fragment, owner in enumerate(owners):
        first, stop = firsts[fragment], stops[fragment]
        if fragment + 1 < len(owners) and owners[fragment + 1] == owner:
            held_by[first:stop] = owner
        else:
            found[owner] = _from_left(first, marks, opens_sentence, limits, held_by, int(owner))
            found[owner] |= _from_right(stop, marks, opens_sentence)
    return found


@njit(cache=True)
def _from_left(
    first: int,
    marks: np.ndarray,
    opens_sentence: np.ndarray,
    limits: np.ndarray,
    held_by: np.ndarray,
    mention: int,
) -> int:
    found = ended = passed = 0
    for token in range(first - 1, max(first - _REACH_AFTER, 0) - 1, -1):
        if opens_sentence[token + 1]:
            break
        if first - token > _REACH_OF_A_HEDGE:
            ended |= UNCERTAIN
        if first < limits[token] and held_by[token] != mention:
            found |= marks[token, AFTER] & ~ended
        if token == first - 1:
            found |= marks[token, NEXT]
        ended |= marks[token, ENDS]
        if passed & PURPOSE and marks[token, ROLE] & TREATMENT:
            ended |= NEGATED
        passed |= marks[token, ROLE]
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
