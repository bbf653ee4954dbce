"""`Candidate`: what judges and fitted LFs read."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from weaklink.text.claims import Fragments, Vote
from weaklink.text.document import Document, Span


@dataclass(slots=True, repr=False)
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
    votes: dict[str, float] = field(default_factory=dict)
    vetoes: dict[str, float] = field(default_factory=dict)
    text: str = field(init=False)
    score: float = field(init=False)

    def __post_init__(self) -> None:
        self.text, self.score = self.span.text, max(self.votes.values()) if self.votes else 1.0
        if self.vetoes:
            self.score *= 1 - max(self.vetoes.values())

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


class _Claims:
    """One LF's votes on one document, as the candidates that it proposes and its vetoes."""

    def __init__(self, lf: str, doc: Document, votes: Sequence[Vote]) -> None:
        self.lf, self.vetoes = lf, [vote for vote in votes if vote.veto]
        self.proposed = {
            (spans, cui): Candidate(
                Span(doc, spans), cui, {lf: score * (1 if link is None else link)}, {}
            )
            for spans, cui, veto, score, _, _, link in votes
            if spans and cui and not veto
        }


class BatchVotes(dict[str, Sequence[list[Vote] | None]]):
    """Each LF's votes on some documents: a list for each, or None where it did not run.

    Most candidates are one LF's alone, so they are made once and every judge is given the same.
    """

    def __init__(self, docs: Sequence[Document]) -> None:
        self.docs = docs
        self._claims: dict[str, list[_Claims]] = {}
        self._merged: dict[tuple[str, ...], list[list[Candidate]]] = {}

    def unshared(self) -> "BatchVotes":
        """Return the same votes with candidates of their own, for code that may alter them."""
        copy = BatchVotes(self.docs)
        copy.update(self)
        return copy

    def candidates(self, lfs: Sequence[str]) -> list[list[Candidate]]:
        """Return the candidates that some LFs propose in each document, in text order."""
        for lf in set(lfs) - set(self._claims):
            casts = zip(self.docs, self[lf], strict=True)
            self._claims[lf] = [_Claims(lf, doc, cast or ()) for doc, cast in casts]
        if (key := tuple(lfs)) not in self._merged:
            by_lf = [self._claims[lf] for lf in lfs]
            self._merged[key] = [_merge([own[at] for own in by_lf]) for at in range(len(self.docs))]
        return self._merged[key]


def _merge(claims: Sequence[_Claims]) -> list[Candidate]:
    merged: dict[tuple[Fragments, str], Candidate] = {}
    for proposed in (own.proposed for own in claims if own.proposed):
        both = {key: merged[key] for key in merged.keys() & proposed.keys()}
        merged |= proposed
        for key, held in both.items():
            merged[key] = Candidate(held.span, held.cui, held.votes | proposed[key].votes, {})
    keys = sorted(merged)
    candidates = [*map(merged.__getitem__, keys)]
    for own in claims:
        for veto in own.vetoes:
            at = bisect_left(keys, (veto.spans, ""))
            while at < len(keys) and keys[at][0] == veto.spans:
                if veto.cui in (None, (held := candidates[at]).cui):
                    vetoes = held.vetoes | {own.lf: veto.score}
                    candidates[at] = Candidate(held.span, held.cui, held.votes, vetoes)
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
