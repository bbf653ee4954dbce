"""Scores for semantic types, and filters by them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from weaklink.errors import ConfigError
from weaklink.evaluation.scores import Counts
from weaklink.plurals import counted
from weaklink.text.claims import CUI_LESS, Mention
from weaklink.vocabulary.semantic_types import SEMANTIC_TYPES, fold_st21pv

#: Under this, `by_type` counts the mentions that have no type.
NO_TYPE = "untyped"

_TUIS = re.compile(r"T\d{3}(?:, ?T\d{3})*")
#: A group is left out of the gold if under this share of its predictions have a gold concept.
_LEFT_OUT_BELOW = 0.05
#: Such predictions are pointed out from this share of all.
_WORTH_A_WARNING = 0.1

Fold = Callable[[str | None], list[str]]


def is_tui(kind: str) -> bool:
    """Tell a UMLS semantic type, or a list of them, from a corpus's own class.

    >>> is_tui("T047"), is_tui("Disease")
    (True, False)
    """
    return bool(_TUIS.fullmatch(kind))


def types_of(kind: str | None) -> list[str]:
    """Split MedMentions' "T116,T123" into its types."""
    if kind and is_tui(kind):
        return kind.replace(",", " ").split()
    return [kind] if kind else []


def folding_for(gold: Sequence[Mention]) -> Fold:
    """Return how to compare types with this gold: folded if it has only ST21pv's, else as is."""
    tuis = {
        tui for kind in {m.semantic_type for m in gold} for tui in types_of(kind) if is_tui(tui)
    }
    if not tuis or any(fold_st21pv(tui) != tui for tui in tuis):
        return types_of
    return lambda kind: sorted({(is_tui(t) and fold_st21pv(t)) or t for t in types_of(kind)})


def require_comparable(gold: Sequence[Mention], predicted: Sequence[Mention]) -> None:
    """Refuse to score types if one side has none, or only one side's are the UMLS's."""
    wanted, given = (
        {m.semantic_type for m in side if m.semantic_type} for side in (gold, predicted)
    )
    if not wanted:
        problem = "the gold has none"
    elif not given:
        problem = "the predictions have none, as when their vocabulary has no types"
    elif set(map(is_tui, wanted)).isdisjoint(map(is_tui, given)):
        problem = f"the gold's are such as {min(wanted)}, and the predictions' such as {min(given)}"
    else:
        return
    raise ConfigError(f"semantic types cannot be scored: {problem}. Drop --types and --by-type.")


def with_types(mentions: Sequence[Mention], wanted: Collection[str], fold: Fold) -> list[Mention]:
    """Keep the gold mentions that have one of the wanted classes or types, in any case."""
    lower = {kind.lower() for kind in wanted}
    return [m for m in mentions if any(kind.lower() in lower for kind in fold(m.semantic_type))]


def without_other_types(
    predicted: Sequence[Mention], wanted: Collection[str], fold: Fold
) -> list[Mention]:
    """Drop the predictions that say they are of another class than those wanted.

    A TUI says nothing of a corpus's class such as "Disease", so such a prediction is kept.
    """
    lower, by_tui = {kind.lower() for kind in wanted}, any(is_tui(k.upper()) for k in wanted)

    def is_kept(kind: str | None) -> bool:
        if kind is None or (is_tui(kind) and not by_tui):
            return True
        return any(each.lower() in lower for each in fold(kind))

    return [mention for mention in predicted if is_kept(mention.semantic_type)]


def wider_than_gold(gold: Sequence[Mention], predicted: Sequence[Mention]) -> Iterator[str]:
    """Warn if many predictions are of semantic groups that the gold plainly leaves out."""
    concepts = {mention.cui for mention in gold} - {CUI_LESS}
    given, known = Counter[str](), Counter[str]()
    for mention in predicted:
        if kind := SEMANTIC_TYPES.get(mention.semantic_type or ""):
            given[kind.group] += 1
            known[kind.group] += mention.cui in concepts
    outside = sorted(group for group in given if known[group] < _LEFT_OUT_BELOW * given[group])
    inside, count = sorted(given.keys() - outside), sum(given[group] for group in outside)
    if inside and count >= _WORTH_A_WARNING * len(predicted):
        within = " ".join(f"--within {group}" for group in inside)
        yield (
            f"The gold seems to leave out the semantic groups of {count:,} of "
            f"{counted(len(predicted), 'prediction')} ({', '.join(outside)}), which count as wrong "
            f"all the same. To score the rest alone, add `{within}`."
        )


def typed_spans(mentions: Sequence[Mention], fold: Fold) -> set[tuple[object, str]]:
    """Return each (place, type) that the mentions claim, whether or not they are linked."""
    return {((m.doc_id, m.spans), k) for m in mentions if m.spans for k in fold(m.semantic_type)}


def typing_by_type(
    gold: Sequence[Mention], predicted: Sequence[Mention], fold: Fold
) -> dict[str, Counts]:
    """Count each type's (span, type) pairs."""
    wanted, given = typed_spans(gold, fold), typed_spans(predicted, fold)
    sides = wanted & given, given - wanted, wanted - given
    return _by_type(*(Counter(kind for _, kind in side) for side in sides))


def linking_by_type(
    gold: Sequence[Mention], predicted: Sequence[Mention], fold: Fold
) -> dict[str, Counts]:
    """Split the strict counts by type: a false positive's own, and otherwise the gold's."""
    wanted, given = (
        {(m.doc_id, m.spans, m.cui): [*fold(m.semantic_type), NO_TYPE][0] for m in side}
        for side in (gold, predicted)
    )
    return _by_type(
        Counter(kind for key, kind in wanted.items() if key in given),
        Counter(kind for key, kind in given.items() if key not in wanted),
        Counter(kind for key, kind in wanted.items() if key not in given),
    )


def _by_type(*tallies: Counter[str]) -> dict[str, Counts]:
    kinds = {kind for tally in tallies for kind in tally}
    return {kind: Counts(*(tally[kind] for tally in tallies)) for kind in kinds}
