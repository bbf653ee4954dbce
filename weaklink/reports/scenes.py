"""Stretches of text with the candidates in them, every LF's vote, and why each was decided so."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weaklink.label_model.model import Reasons
from weaklink.label_model.shifts import expit
from weaklink.labeling.votes import spans_from
from weaklink.reports.labeled import Labeled, Shelf
from weaklink.text.claims import Fragments, Mention, covering
from weaklink.text.document import Document

#: A document's id and a stretch of it. With 0 for its end, it is the whole document.
Place = tuple[str, int, int]

_CONTEXT = 110  # characters on each side of a place
_NOTICEABLE = 0.0005


class Step(NamedTuple):
    """One thing that moved a candidate's probability."""

    source: str
    reason: str
    probability: float  # after this step


class Verdict(NamedTuple):
    """A candidate, each LF's vote on it, and the steps that lead to its probability."""

    spans: Fragments
    text: str
    cui: str
    name: str | None
    probability: float
    accepted: bool
    votes: dict[str, float]  # the score of a vote for it, or minus that of a veto
    steps: list[Step]


class Scene(NamedTuple):
    """The text around a place, which starts at `offset` in its document, and what lies in it."""

    doc_id: str
    offset: int
    text: str
    focus: tuple[int, int]
    verdicts: list[Verdict]
    gold: list[tuple[Fragments, str]] | None  # None unless the document is annotated

    def line(self, reach: int = 40) -> tuple[str, str, str]:
        """Return the text before, in and after the focus, on one line."""
        start, end = (at - self.offset for at in self.focus)
        parts = (self.text[max(0, start - reach) : start], self.text[start:end])
        before, inside, after = (
            "".join(c if c.isprintable() else " " for c in part)
            for part in (*parts, self.text[end : end + reach])
        )
        return before, inside, after


class Explainer:
    """Gives the verdicts on a batch's candidates."""

    def __init__(self, labeled: Labeled) -> None:
        self.labeled, self.evidence, self.model = labeled, labeled.evidence, labeled.model
        self._numbers = {doc_id: at for at, doc_id in enumerate(self.evidence.votes.doc_ids)}
        self._lfs = [voter.name for voter in self.model.voters]

    @cached_property
    def _reasons(self) -> Reasons:
        return self.model.explain(self.evidence)

    def verdicts(self, doc_id: str, start: int = 0, end: int = 0) -> list[Verdict]:
        """Return the verdicts that touch a stretch of a document, or all of the document's."""
        evidence, number = self.evidence, self._numbers[doc_id]
        rows = np.arange(*np.searchsorted(evidence.doc, [number, number + 1]))
        if end:
            rows = rows[(evidence.start[rows] < end) & (evidence.end[rows] > start)]
        vocabulary, labeled = self.model.vocabulary, self.labeled
        return [
            Verdict(
                spans_from(own["start"], own["end"], own["fragments"]),
                own["text"] or "",
                own["cui"],
                vocabulary.name(own["cui"]) if vocabulary else None,
                float(labeled.probability[row]),
                bool(labeled.accepted[row]),
                {
                    lf: round(stance, 3)
                    for lf, stance in zip(self._lfs, evidence.stance[row].tolist(), strict=True)
                    if stance
                },
                list(self._steps(row)),
            )
            for row, own in zip(rows, evidence.candidates.take(rows).to_pylist(), strict=True)
        ]

    def _steps(self, row: int) -> Iterator[Step]:
        reasons, families = self._reasons, self.model.families_
        lead = self._lfs[reasons.lead[row]]
        score = self.evidence.proposal[row, reasons.lead[row]]
        moves = [
            (lead, f"proposes it with score {score:.2f}", reasons.prior[row]),
            (lead, "its estimated accuracy on this CUI", reasons.shift[row]),
        ]
        for family in np.argsort(-np.abs(reasons.sources[row]), kind="stable"):
            if added := reasons.sources[row, family]:
                moves.append((*self._said(row, families.members(family), added > 0), added))
        moves.append(("review", "an answer on this wording and CUI", reasons.answer[row]))
        reached = expit(np.cumsum([move[2] for move in moves])).round(4).tolist()
        for (source, reason, added), probability in zip(moves, reached, strict=True):
            if added or source == lead:
                yield Step(source, reason, probability)
        if abs((final := float(self.labeled.probability[row])) - reached[-1]) > _NOTICEABLE:
            calibrated = tuple(self.model.calibration_) != (1, 0)
            reason = "other CUIs and spans for these words" + ", and calibration" * calibrated
            yield Step("rivals", reason, round(final, 4))

    def _said(self, row: int, members: list[int], helps: bool) -> tuple[str, str]:
        """Name those of a family's LFs whose votes moved the probability, and what they did."""
        stance = self.evidence.stance[row]
        if voting := [lf for lf in members if (stance[lf] > 0 if helps else stance[lf] < 0)]:
            score = max(abs(stance[lf]) for lf in voting)
            did = f"{'agrees' if helps else 'vetoes it'} with score {score:.2f}"
        else:
            voting = [lf for lf in members if self.evidence.passed_over[row, lf]] or members
            did = "did not mark it"
        return ", ".join(self._lfs[lf] for lf in voting), did

    def scene(self, doc: Document, start: int, end: int, gold: Sequence[Mention] | None) -> Scene:
        """Return the scene around a stretch of a document, or of all of it if `end` is 0."""
        verdicts = self.verdicts(doc.id, start, end)
        annotated = [(m.spans, m.cui) for m in gold or () if not end or _touch(m.spans, start, end)]
        low, high = 0, len(doc.text)
        if end:
            spans = [*(v.spans for v in verdicts), *(spans for spans, _ in annotated)]
            offsets = [start, end, *(at for own in spans for at in covering(own)[0])]
            low, high = max(0, min(offsets) - _CONTEXT), max(offsets) + _CONTEXT
        shown = None if gold is None else annotated
        return Scene(doc.id, low, doc.text[low:high], (start, end), verdicts, shown)


def _touch(spans: Fragments, start: int, end: int) -> bool:
    return any(a < end and start < b for a, b in spans)


def find_scenes(
    shelf: Shelf, places: Collection[Place], gold: Mapping[str, Sequence[Mention]] | None = None
) -> dict[Place, Scene]:
    """Return the scene at each place that lies on the shelf."""
    in_document: dict[str, list[Place]] = {}
    for place in dict.fromkeys(places):
        in_document.setdefault(place[0], []).append(place)
    scenes = {}
    for labeled in shelf.only(in_document):
        explainer = Explainer(labeled)
        for doc in shelf.corpus.get(labeled.evidence.votes.doc_ids):
            for place in in_document[doc.id]:
                scenes[place] = explainer.scene(doc, *place[1:], (gold or {}).get(doc.id))
    return scenes
