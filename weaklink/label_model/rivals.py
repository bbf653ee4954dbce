"""Candidates that cannot both be right: two CUIs for one span, or two spans for the same words."""

from typing import NamedTuple

import numpy as np
from numba import njit

from weaklink.label_model.evidence import Evidence, expand_ranges, position
from weaklink.labeling.votes import spans_from
from weaklink.text.claims import Fragments

#: A candidate is often wrong in its CUI alone, so its span is likelier than it is.
_SPAN_POWER = 2
_CERTAIN = 1 - 1e-9


class Overlaps(NamedTuple):
    """Pairs of rival spans, as numbers of `Evidence.span`; shapes (pairs,)."""

    longer: np.ndarray
    shorter: np.ndarray
    nested: np.ndarray  # whether the longer holds all of the shorter
    lengths: np.ndarray  # of every span; shape (spans,)


def find_overlaps(evidence: Evidence) -> Overlaps:
    """Find the spans that compete for words.

    Coordinated mentions share words without competing: if either of two spans is discontinuous,
    they are rivals only when one holds the other.
    """
    firsts = evidence.span_firsts
    doc, start, end = evidence.doc[firsts], evidence.start[firsts], evidence.end[firsts]
    stop = np.searchsorted(position(doc, start), position(doc, end))
    one, other = expand_ranges(np.arange(1, len(firsts) + 1), stop)

    column = evidence.candidates["fragments"].take(firsts)
    broken, texts = column.is_valid().to_numpy(), column.to_pylist()

    def fragments(span: int) -> Fragments:
        return spans_from(int(start[span]), int(end[span]), texts[span])

    lengths = (end - start).astype(np.int64)
    for span in np.flatnonzero(broken).tolist():
        lengths[span] = sum(b - a for a, b in fragments(span))
    swap = lengths[other] > lengths[one]
    longer, shorter = np.where(swap, other, one), np.where(swap, one, other)
    nested = (start[longer] <= start[shorter]) & (end[shorter] <= end[longer])
    plain = ~(broken[longer] | broken[shorter])
    for pair in np.flatnonzero(nested & ~plain):
        outer, inner = fragments(longer[pair]), fragments(shorter[pair])
        nested[pair] = all(any(a <= c and d <= b for a, b in outer) for c, d in inner)
    rivals = plain | nested
    return Overlaps(longer[rivals], shorter[rivals], nested[rivals], lengths)


def resolve(
    evidence: Evidence, alone: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """Turn each candidate's probability on its own into one that allows for its rivals.

    A span is as likely as its best candidate, and its CUIs share that by their odds. Spans that
    cross weigh on each other. A span inside a longer one gets only what the longer leaves, and
    takes nothing from it. A span is CUI-less only if no part of it is linked.

    Returns the probabilities, and which candidates are accepted: those
    that reach `threshold` and have no likelier accepted rival.
    """
    if not len(evidence):
        return alone, np.zeros(0, bool)
    alone = np.minimum(alone, _CERTAIN)
    span, firsts, overlaps = evidence.span, evidence.span_firsts, find_overlaps(evidence)
    if evidence.unlinked.any():
        linked = np.maximum.reduceat(alone * ~evidence.unlinked, firsts)
        np.maximum.at(linked, overlaps.longer, linked[overlaps.shorter])
        alone = np.where(evidence.unlinked, alone * (1 - linked[span]) ** 2, alone)
    odds = alone / (1 - alone)
    share = odds / np.maximum(np.add.reduceat(odds, firsts), 1e-300)[span]
    best = np.maximum.reduceat(alone, firsts)

    crossing = np.zeros(len(firsts))
    one, other = overlaps.longer[~overlaps.nested], overlaps.shorter[~overlaps.nested]
    np.maximum.at(crossing, np.append(one, other), best[np.append(other, one)])
    likely = best * (1 - crossing) / (1 - best * crossing)

    likely *= _left(likely, overlaps)

    of_document = evidence.end == 0  # these all share the empty span, and are no rivals
    probability = np.where(of_document, alone, likely[span] * share).round(6)
    winners = np.lexsort((-probability, span))[firsts]
    ranked = np.lexsort((-overlaps.lengths, -probability[winners]))
    rank = np.argsort(ranked)
    ahead = rank[overlaps.longer] < rank[overlaps.shorter]
    first = np.where(ahead, overlaps.longer, overlaps.shorter)
    second = np.where(ahead, overlaps.shorter, overlaps.longer)
    order = np.argsort(rank[first], kind="stable")
    kept = _yield_to_likelier(probability[winners] >= threshold, first[order], second[order])
    accepted = of_document & (probability >= threshold)
    accepted[winners[kept]] = True
    return probability, accepted


def left_by_longer(evidence: Evidence, alone: np.ndarray) -> np.ndarray:
    """Return, for each candidate, the probability that no longer span around it is right."""
    if not len(evidence):
        return alone
    best = np.maximum.reduceat(alone, evidence.span_firsts)
    return _left(best, find_overlaps(evidence))[evidence.span]


def _left(likely: np.ndarray, overlaps: Overlaps) -> np.ndarray:
    outer, inner = overlaps.longer[overlaps.nested], overlaps.shorter[overlaps.nested]
    order = np.lexsort((inner, -overlaps.lengths[inner]))
    return _leave_to_longer(1 - (1 - likely) ** _SPAN_POWER, outer[order], inner[order])


@njit(cache=True)
def _leave_to_longer(likely: np.ndarray, outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Return what each span's outer ones leave to it. Longer inner spans come first."""
    left = np.ones(len(likely))
    for pair in range(len(outer)):
        claimed = likely[outer[pair]] * left[outer[pair]]
        left[inner[pair]] = max(0.0, left[inner[pair]] - claimed)
    return left


@njit(cache=True)
def _yield_to_likelier(kept: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Drop the second of each pair if the first is kept. Likelier first spans come first."""
    for pair in range(len(first)):
        if kept[first[pair]]:
            kept[second[pair]] = False
    return kept
