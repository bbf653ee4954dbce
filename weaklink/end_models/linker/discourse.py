"""What a whole document tells of its mentions: overlaps, short forms and lists."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from weaklink.matching.word_keys import FILLERS
from weaklink.text.claims import Fragments
from weaklink.text.document import Document
from weaklink.text.forms import is_symbol

_SHORT_FORM = re.compile(r"[(\[](?<=\s.) ?(?P<mention>\w[\w./+-]{0,8}\w) ?[)\];,:]")
_CONJUNCTIONS = frozenset(("and", "or", "/"))
_MOST_CONJUNCTS = 4

#: A link below this probability is past saving by the rest of its document.
FAINT = 0.15
_SURE = 0.6
_BACKED, _ALONE = 3.0, 0.25  # what they multiply a link's odds by
_ACRONYM = 3  # characters


class Link(NamedTuple):
    """A run of tokens, its concept, and the probability that both are right."""

    first: int
    stop: int
    cui: str
    probability: float

    def backed(self, factor: float = _BACKED) -> Self:
        """Multiply the link's odds."""
        odds = self.probability * factor
        return self._replace(probability=odds / (odds + 1 - self.probability))


def rank(first: int, stop: int, probability: float, threshold: float) -> tuple[float, ...]:
    """Put accepted spans first, and of those the one that gets the most tokens right on average."""
    return probability < threshold, probability * (first - stop), first, stop


def without_overlaps(links: Iterable[Link], threshold: float) -> list[Link]:
    """Keep, of links that overlap, the first by `rank`, in the text's order.

    >>> links = [Link(0, 2, "a", 0.4), Link(1, 2, "b", 0.6), Link(1, 9, "c", 0.2)]
    >>> [link.cui for link in without_overlaps(links, 0.3)]
    ['a']
    """
    taken: set[int] = set()
    kept = []
    for link in sorted(links, key=lambda x: rank(x.first, x.stop, x.probability, threshold)):
        if taken.isdisjoint(tokens := range(link.first, link.stop)):
            taken.update(tokens)
            kept.append(link)
    return sorted(kept)


def reconsidered(doc: Document, links: Sequence[Link]) -> list[Link]:
    """Trust a link more if its concept has another, sure wording. Else doubt an acronym."""
    texts = [doc.text[doc.token_starts[a] : doc.token_ends[b - 1]] for a, b, _, _ in links]
    sure: defaultdict[str, set[str]] = defaultdict(set)
    for link, text in zip(links, texts, strict=True):
        if link.probability >= _SURE:
            sure[link.cui].add(text.lower())
    weighed = []
    for link, text in zip(links, texts, strict=True):
        if link.probability >= FAINT and sure[link.cui] - {text.lower()}:
            link = link.backed()
        elif len(text) <= _ACRONYM and is_symbol(text):
            link = link.backed(_ALONE)
        weighed.append(link)
    return weighed


def with_short_forms(doc: Document, links: Sequence[Link]) -> list[Link]:
    """Give each use of a short form the link that ends at its definition, or else none."""
    ending = {link.stop: link for link in links}
    senses: dict[str, Link | None] = {}
    for short in doc.find(_SHORT_FORM):
        if short.text.islower() or not any(map(str.isalpha, short.text)):
            continue
        stem = short.text[:-1] if re.search(r"[A-Z]s$", short.text) else short.text
        bracket = short.token_range.start - 1
        long = ending.get(bracket)
        if long and _abbreviates(stem, doc.words[long.first : bracket], loosely=True):
            senses[stem] = senses.get(stem) or long
        elif _abbreviates(stem, doc.words[max(0, bracket - len(stem) - 3) : bracket]):
            senses[stem] = senses.get(stem) or (
                long and long._replace(probability=long.probability * 0.7)
            )
    if not senses:
        return list(links)
    uses = {use: long for stem, long in senses.items() for use in _uses(doc, stem)}
    kept = [link for link in links if link[:2] not in uses]
    return kept + [Link(*at, *long[2:]) for at, long in uses.items() if long]


def _uses(doc: Document, stem: str) -> Iterator[tuple[int, int]]:
    """Yield the first token and the stop of each use of a short form, or of its plural."""
    start = -1
    while (start := doc.text.find(stem, start + 1)) >= 0:
        end = start + len(stem)
        tokens = doc.span(start, end).token_range
        whole = doc.token_span(tokens.start, tokens.stop) if tokens else None
        if whole and whole.start == start and doc.text[end : whole.end] in ("", "s"):
            yield tokens.start, tokens.stop


def _abbreviates(short: str, words: Sequence[str], *, loosely: bool = False) -> bool:
    """Say whether the short form's letters run through the words, or `loosely` begin most.

    >>> _abbreviates("HTN", ["has", "hypertension"]), _abbreviates("DM", ["myotonic", "dystrophy"])
    (True, False)
    """
    letters = [letter for letter in short.lower() if letter.isalpha()]
    if loosely and 2 * sum(word[:1] in letters for word in words) > max(len(letters), len(words)):
        return True
    for first, word in enumerate(words):
        remaining = iter("".join(words[first:]))
        if word[:1] == letters[0] and all(letter in remaining for letter in letters):
            return True
    return False


def conjuncts(doc: Document, link: Link, taken: Collection[int] = ()) -> Iterator[list[Fragments]]:
    """Yield the readings of each other member of a list that shares words with a mention.

    Tokens that are `taken` belong to mentions of their own.

    >>> doc = Document("d", "breast and ovarian cancer")
    >>> list(conjuncts(doc, Link(2, 4, "ovarian cancer", 0.9)))
    [[((0, 6), (19, 25))]]
    """
    words, starts, ends = doc.words, doc.token_starts, doc.token_ends
    first, stop = link.first, link.stop
    if stop - first < 2:
        return
    if (
        stop + 1 < len(words)
        and words[stop] in _CONJUNCTIONS
        and stop + 1 not in taken
        and words[stop + 1] not in FILLERS
    ):
        yield [((starts[first], ends[stop - 2]), (starts[stop + 1], ends[stop + 1]))]
    at = first - 1
    if at < 1 or words[at] not in _CONJUNCTIONS:
        return
    for _ in range(_MOST_CONJUNCTS):
        while at > 0 and (words[at] in _CONJUNCTIONS or words[at] == ","):
            at -= 1
        if at in taken or words[at] in FILLERS:
            return
        yield [
            ((starts[at], ends[at]), (starts[head], ends[stop - 1]))
            for head in range(first + 1, stop)
        ]
        if (at := at - 1) < 1 or words[at] != ",":
            return
