"""The rules by which one document's predictions are counted against its gold."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from weaklink.evaluation.scores import Counts
from weaklink.text.claims import CUI_LESS, Fragments, Mention

#: A mention as it is compared: its span and its CUI.
Key = tuple[Fragments, str]


class Protocol(NamedTuple):
    """A way of counting."""

    #: Picks the mentions with a span that count, from one side's of one document.
    select: Callable[[Sequence[Mention]], list[Mention]]
    #: Counts gold and predictions whose spans need only overlap.
    relaxed: Callable[[set[Key], set[Key]], Counts]
    #: Whether predictions are ignored in a document for which the gold has no mention.
    skips_documents_without_gold: bool


def _last_on_each_span(mentions: Sequence[Mention]) -> list[Mention]:
    return [*{mention.spans: mention for mention in mentions if mention.spans}.values()]


def _every_linked(mentions: Sequence[Mention]) -> list[Mention]:
    linked = (mention for mention in mentions if mention.spans and mention.cui != CUI_LESS)
    return [*{(mention.spans, mention.cui): mention for mention in linked}.values()]


class _Unclaimed:
    """The predictions that no gold mention has taken yet, by CUI and in order of their starts."""

    def __init__(self, keys: Iterable[Key]) -> None:
        self.spans: defaultdict[str, list[Fragments]] = defaultdict(list)
        self._longest = 0
        for spans, cui in sorted(keys):
            self.spans[cui].append(spans)
            self._longest = max(self._longest, _end(spans) - spans[0][0])

    def overlapping(self, gold: Key, at_least: int) -> list[Fragments]:
        """List those that share `at_least` characters with the gold. Spans that touch share 0."""
        (spans, cui), mine = gold, self.spans[gold[1]]
        first = bisect_left(mine, spans[0][0] - self._longest, key=lambda other: other[0][0])
        stop = bisect_right(mine, _end(spans), key=lambda other: other[0][0])
        return [other for other in self.spans[cui][first:stop] if _shared(spans, other) >= at_least]

    def claim(self, spans: Fragments, cui: str) -> None:
        del self.spans[cui][bisect_left(self.spans[cui], spans)]

    def __len__(self) -> int:
        return sum(map(len, self.spans.values()))


def _end(spans: Fragments) -> int:
    return max(end for _, end in spans)


def _shared(one: Fragments, other: Fragments) -> int:
    return max(min(b, d) - max(a, c) for a, b in one for c, d in other)


def _semeval_relaxed(gold: set[Key], predicted: set[Key]) -> Counts:
    """Count as the organisers' script does, quirks included, visiting the gold in text order.

    A gold mention claims every prediction that overlaps or touches it, and all but one are false
    positives. It does so even if it was matched exactly, so that one escapes being counted.
    """
    found, unclaimed, surplus = gold & predicted, _Unclaimed(predicted - gold), 0
    for key in sorted(gold):
        if claimed := unclaimed.overlapping(key, at_least=0):
            found.add(key)
            surplus += len(claimed) - 1
            for spans in claimed:
                unclaimed.claim(spans, key[1])
    return Counts(len(found), surplus + len(unclaimed), len(gold) - len(found))


def _one_to_one_relaxed(gold: set[Key], predicted: set[Key]) -> Counts:
    """Pair exact matches, then each other gold mention with the overlapping one that ends first."""
    found, unclaimed = len(gold & predicted), _Unclaimed(predicted - gold)
    for key in sorted(gold - predicted, key=lambda key: (_end(key[0]), key)):
        if choices := unclaimed.overlapping(key, at_least=1):
            unclaimed.claim(min(choices, key=_end), key[1])
            found += 1
    return Counts(found, len(predicted) - found, len(gold) - found)


PROTOCOLS = {
    "semeval": Protocol(_last_on_each_span, _semeval_relaxed, skips_documents_without_gold=True),
    "pubtator": Protocol(_every_linked, _one_to_one_relaxed, skips_documents_without_gold=False),
}
