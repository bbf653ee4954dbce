"""`Candidate`: what judges and fitted LFs read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from weaklink.text.claims import Fragments, Vote
from weaklink.text.document import Document, Span


@dataclass(slots=True, repr=False)
class Candidate:
    """A span with a CUI that some LF proposed."""

    span: Span
    cui: str
    votes: dict[str, float] = field(default_factory=dict)  # each proposer's score
    vetoes: dict[str, float] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Candidate({self.span!r}, {self.cui!r})"

    @property
    def doc(self) -> Document:
        """The document that the span is in."""
        return self.span.doc

    @property
    def text(self) -> str:
        """The span's text."""
        return self.span.text

    @property
    def score(self) -> float:
        """The surest proposer's score, less the surest veto's share of it."""
        return max(self.votes.values(), default=1.0) * (1 - max(self.vetoes.values(), default=0))

    def accept(self, score: float = 1.0) -> Vote:
        """Vote for the candidate."""
        return Vote(self.span.fragments, self.cui, False, score)

    def reject(self, score: float = 1.0) -> Vote:
        """Vote against the candidate."""
        return Vote(self.span.fragments, self.cui, True, score)


def gather(doc: Document, votes: Mapping[str, Iterable[Vote]]) -> list[Candidate]:
    """Return the candidates that these LFs' votes propose in a document, in text order."""
    on_span: dict[Fragments, dict[str, Candidate]] = {}
    vetoes = []
    for lf, cast in votes.items():
        for vote in cast:
            if vote.veto:
                vetoes.append((lf, vote))
            elif vote.spans and vote.cui:
                rivals = on_span.setdefault(vote.spans, {})
                if vote.cui not in rivals:
                    rivals[vote.cui] = Candidate(Span(doc, vote.spans), vote.cui)
                rivals[vote.cui].votes[lf] = vote.score * (1 if vote.link is None else vote.link)
    for lf, vote in vetoes:
        for candidate in on_span.get(vote.spans, {}).values():
            if vote.cui in (None, candidate.cui):
                candidate.vetoes[lf] = vote.score
    return [on_span[spans][cui] for spans in sorted(on_span) for cui in sorted(on_span[spans])]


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
