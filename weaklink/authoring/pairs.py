"""The corpus's (wording, CUI) pairs with their counts and examples, for `review` and `suggest`."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from weaklink.label_model.rivals import find_overlaps
from weaklink.project.answers import Answers
from weaklink.reports.commonest import Commonest
from weaklink.reports.labeled import Labeled, Shelf
from weaklink.reports.scenes import Place, in_context

PAIR = ["wording", "cui"]

_REPEATS = 0.5  # n occurrences in one document count as n to this power
_MERGE_EVERY = 20


def at_stake(labeled: Labeled) -> pd.DataFrame:
    """List the candidates that an answer could move: those not inside a longer accepted one."""
    evidence = labeled.evidence
    overlaps, taken = find_overlaps(evidence), np.zeros(len(evidence.span_firsts), bool)
    taken[evidence.span[labeled.accepted]] = True
    covered = np.zeros_like(taken)
    covered[overlaps.shorter[overlaps.nested & taken[overlaps.longer]]] = True
    frame = labeled.frame.assign(accepted=labeled.accepted, probability=labeled.probability)
    return frame[~covered[evidence.span] & (evidence.end > 0)]


def count_pairs(shelf: Shelf) -> pd.DataFrame:
    """Return each pair's `count`, how many are `accepted`, their mean `probability`, and places.

    `weight` and `accepted_weight` count repeats within a document for less.
    """
    sums: list[pd.DataFrame] = []
    places = Commonest(PAIR)
    for labeled in shelf.everything("Counting wordings"):
        frame = at_stake(labeled)
        places.add(frame)
        weight = frame.groupby([*PAIR, "doc_id"])["start"].transform("size") ** (_REPEATS - 1)
        frame = frame.assign(weight=weight, accepted_weight=weight * frame["accepted"])
        summed = ["accepted", "probability", "weight", "accepted_weight"]
        sums.append(frame.groupby(PAIR)[summed].sum())
        if len(sums) > _MERGE_EVERY:
            sums = [pd.concat(sums).groupby(PAIR).sum()]
    pairs = places.table().join(pd.concat(sums).groupby(PAIR).sum(), on=PAIR)
    return pairs.assign(probability=pairs["probability"] / pairs["count"])


def unanswered(pairs: pd.DataFrame, answered: Answers) -> pd.DataFrame:
    """Keep the rows whose wording and CUI have no answer yet."""
    keys = zip(pairs["wording"], pairs["cui"], strict=True)
    return pairs[np.array([key not in answered for key in keys], bool)]


def quoted(shelf: Shelf, examples: Iterable[list[Place]]) -> list[list[str]]:
    """Return each place of each list as a line of text."""
    lists, wanted = list(examples), dict[str, list[Place]]()
    for place in (place for own in lists for place in own):
        wanted.setdefault(place[0], []).append(place)
    lines = {
        place: in_context(doc.text, *place[1:])
        for doc in shelf.corpus.get(wanted)
        for place in wanted[doc.id]
    }
    return [[lines[place] for place in own] for own in lists]
