"""`Candidate`: what judges and fitted LFs read."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from weaklink.text.claims import Fragments, Vote
from weaklink.text.document import Document, Span


@dataclass(slots=True, repr=False, init=False)
class Candidate:
    """A span with a CUI that some LF proposed.

    Attributes
    ----------
    votes, vetoes
        The score of each LF that proposed it, and of each that vetoed it.
    text
        The span's text.
    score
        The surest proposer's score, less the surest veto's share of it.
    """

    span: Span
    cui: str
    votes: dict[str, float]
    vetoes: dict[str, float]
    text: str
    score: float

    def __init__(
        self,
        span: Span,
        cui: str,
        votes: dict[str, float] | None = None,
        vetoes: dict[str, float] | None = None,
    ) -> None:
        self.span, self.cui, self.votes, self.vetoes = span, cui, votes or {}, vetoes or {}
        self.text, self.score = span.text, max(votes.values()) if votes else 1.0
        if vetoes:
            self.score *= 1 - max(vetoes.values())

    def __repr__(self) -> str:
        return f"Candidate({self.span!r}, {self.cui!r})"

    @property
    def doc(self) -> Document:
        """The document that the span is in."""
        return self.span.doc

    def accept(self, score: float = 1.0) -> Vote:
        """Vote for the candidate."""
        return Vote(self.span.fragments, self.cui, False, score)

    def reject(self, score: float = 1.0) -> Vote:
        """Vote against the candidate."""
        return Vote(self.span.fragments, self.cui, True, score)


#: Candidates by their first fragment, their other fragments and their CUI. That is text order.
_Proposed = dict[tuple[int, int, Fragments, str], Candidate]


class BatchVotes(dict[str, Sequence[list[Vote] | None]]):
    """Each LF's votes on some documents: a list for each, or None where it did not run.

    Judges read much the same LFs, so each one's candidates are made from an earlier one's.
    """

    def __init__(self, docs: Sequence[Document]) -> None:
        self.docs = docs
        self._proposed: dict[frozenset[str], list[_Proposed]] = {frozenset(): [{} for _ in docs]}
        self._vetoes: dict[str, list[list[Vote]]] = {}
        self._candidates: dict[frozenset[str], list[list[Candidate]]] = {}

    def unshared(self) -> "BatchVotes":
        """Return the same votes with candidates of their own, for code that may alter them."""
        copy = BatchVotes(self.docs)
        copy.update(self)
        return copy

    def candidates(self, lfs: Sequence[str]) -> list[list[Candidate]]:
        """Return the candidates that some LFs propose in each document, in text order."""
        for lf in set(lfs) - set(self._vetoes):
            self._vetoes[lf] = [[vote for vote in cast or () if vote.veto] for cast in self[lf]]
        if (wanted := frozenset(lfs)) not in self._candidates:
            vetoing = [lf for lf in lfs if any(self._vetoes[lf])]
            self._candidates[wanted] = [
                _with_vetoes(proposed, {lf: self._vetoes[lf][at] for lf in vetoing})
                for at, proposed in enumerate(self._proposed_by(lfs))
            ]
        return self._candidates[wanted]

    def _proposed_by(self, lfs: Sequence[str]) -> list[_Proposed]:
        sizes = {lf: sum(map(len, filter(None, self[lf]))) for lf in lfs}
        at_hand = (known for known in self._proposed if known <= sizes.keys())
        most = max(at_hand, key=lambda known: sum(sizes[lf] for lf in known))
        merged = [*map(dict.copy, self._proposed[most])]
        for lf in (lf for lf in lfs if lf not in most):
            for held, doc, cast in zip(merged, self.docs, self[lf], strict=True):
                if cast:
                    _add_proposals(held, lf, doc, cast)
        self._proposed[frozenset(lfs)] = merged
        return merged


def _add_proposals(held: _Proposed, lf: str, doc: Document, votes: Sequence[Vote]) -> None:
    for spans, cui, veto, score, _, _, link in votes:
        if spans and cui and not veto:
            key, own = (*spans[0], spans[1:], cui), {lf: score if link is None else score * link}
            if old := held.get(key):
                held[key] = Candidate(old.span, cui, old.votes | own)
            else:
                held[key] = Candidate(Span(doc, spans), cui, own)


def _with_vetoes(proposed: _Proposed, vetoes: Mapping[str, Sequence[Vote]]) -> list[Candidate]:
    keys = sorted(proposed)
    candidates = [*map(proposed.__getitem__, keys)]
    for lf, cast in vetoes.items():
        for spans, cui, _, score, _, _, _ in cast:
            at = bisect_left(keys, (*spans[0], spans[1:])) if spans else len(keys)
            while at < len(keys) and (held := candidates[at]).span.fragments == spans:
                if cui in (None, held.cui):
                    candidates[at] = Candidate(
                        held.span, held.cui, held.votes, held.vetoes | {lf: score}
                    )
                at += 1
    return candidates


def longest_first(candidates: Sequence[Candidate], minimum_score: float = 0.5) -> list[Candidate]:
    """Pick candidates that do not overlap, the longest and then the surest first, in text order.

    This is the plain reading of some LFs' votes, from which a fitted LF can learn.
    """
    sure = (candidate for candidate in candidates if candidate.score >= minimum_score)
    taken: set[int] = set()
    picked = []
    for candidate in sorted(sure, key=lambda c: (c.span.start - c.span.end, -c.score)):
        covered = range(candidate.span.start, candidate.span.end)
        if taken.isdisjoint(covered):
            taken.update(covered)
            picked.append(candidate)
    return sorted(picked, key=lambda candidate: candidate.span.start)
