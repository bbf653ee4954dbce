"""`coordination`: mentions that share words, as in "breast and ovarian cancer"."""

from collections.abc import Iterator, Sequence

from labeling_functions.lexical.english import FUNCTION_WORDS
from labeling_functions.lexical.loose import loose_index
from labeling_functions.lexical.senses import Senses, sense_finder
from weaklink import Candidate, Document, Judge, Span, Vote

_CONJUNCTIONS = frozenset(("and", "or", "nor", "/"))
_MOST_CONJUNCTS, _LONGEST_CONJUNCT = 4, 3


class Coordination(Judge):
    """Completes the other members of a list with the words that a mention shares with them.

    "breast and ovarian cancer" also holds "breast ... cancer", and "cleft lip and palate" holds
    "cleft ... palate". Its votes are discontinuous.
    """

    family: str | None = "dictionary"
    precision: float = 0.6
    matches_names = True
    alters_candidates = False
    reads: tuple[str, ...] = ("exact_match", "variants", "synonyms")

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for each member of a list that makes a name with a neighbouring mention's words."""
        sure = {c.span.fragments: c.span.token_range for c in candidates if c.score >= 0.6}
        whole = {(place.start, place.stop) for place in sure.values()}
        edges = {edge for first, stop in whole for edge in ((first, 1), (stop - 1, -1))}
        for first, stop in sorted(whole):
            if stop - first > 1:
                heads = [range(at, stop) for at in range(first + 1, stop)]
                yield from self._complete(doc, first - 1, -1, heads, edges)
                modifiers = [range(first, at) for at in range(stop - 1, first, -1)]
                yield from self._complete(doc, stop, 1, modifiers, edges)

    def _complete(
        self, doc: Document, at: int, step: int, shared: list[range], edges: set[tuple[int, int]]
    ) -> Iterator[Vote]:
        """Walk away from a mention over conjunctions and commas, completing each member."""
        words = doc.words
        for member in range(_MOST_CONJUNCTS):
            joiners = []
            while 0 <= at < len(words) and (words[at] in _CONJUNCTIONS or words[at] == ","):
                joiners.append(words[at])
                at += step
            if not joiners or (member == 0 and _CONJUNCTIONS.isdisjoint(joiners)):
                return
            if not 0 <= at < len(words) or (at, step) in edges:
                return  # that member is a mention by itself
            found = self._longest_member(doc, at, step, shared)
            if not found:
                return
            own, span, senses = found
            yield from (span.vote(cui, score=score) for cui, score in senses)
            at += step * len(own)

    def _longest_member(
        self, doc: Document, at: int, step: int, shared: list[range]
    ) -> tuple[range, Span, Senses] | None:
        words = doc.words
        for length in range(_LONGEST_CONJUNCT, 0, -1):
            own = range(at, at + length) if step > 0 else range(at - length + 1, at + 1)
            if own.start < 0 or own.stop > len(words):
                continue
            if not all(words[t].isalnum() and words[t] not in FUNCTION_WORDS for t in own):
                continue
            for common in shared:
                name = tuple(words[t] for t in sorted((*own, *common)))
                terms = loose_index(self.vocabulary.lexicon, "synonyms").get(name)
                if not terms or not {words[t] for t in own}.isdisjoint(words[t] for t in common):
                    continue
                span = doc.token_span(own.start, own.stop) + doc.token_span(
                    common.start, common.stop
                )
                senses = sense_finder(self.vocabulary).loose(terms, span.text, 1.0, False)
                if senses and span.sentence.end >= span.end:
                    return own, span, senses
        return None
