"""Why each candidate was decided as it was: every LF's vote, and the steps to its probability."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weaklink.label_model.model import Reasons
from weaklink.label_model.shifts import expit
from weaklink.labeling.votes import spans_from
from weaklink.reports.conflicts import FIRM
from weaklink.reports.labeled import Labeled
from weaklink.text.claims import Fragments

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
        labeled, candidates = self.labeled, evidence.candidates.take(rows).to_pylist()
        return [
            Verdict(
                spans_from(own["start"], own["end"], own["fragments"]),
                own["text"] or "",
                own["cui"],
                self.name_of(own["cui"]),
                float(labeled.probability[row]),
                bool(labeled.accepted[row]),
                {
                    lf: round(stance, 3)
                    for lf, stance in zip(self._lfs, evidence.stance[row].tolist(), strict=True)
                    if stance
                },
                list(self._steps(row)),
            )
            for row, own in zip(rows.tolist(), candidates, strict=True)
        ]

    def name_of(self, cui: str) -> str | None:
        """Return a concept's name, if the model has a vocabulary."""
        return self.model.vocabulary.name(cui) if self.model.vocabulary else None

    def _steps(self, row: int) -> Iterator[Step]:
        reasons, families = self._reasons, self.model.families_
        lead = self._lfs[reasons.lead[row]]
        score = self.evidence.proposal[row, reasons.lead[row]]
        moves = [
            (lead, f"proposes it with score {score:.2f}", reasons.prior[row]),
            (lead, "its estimated accuracy on this CUI", reasons.shift[row]),
        ]
        own = families.member_of[reasons.lead[row]]
        echoes = [lf for lf in families.members(own) if lf != reasons.lead[row]]
        if not reasons.sources[row, own] and (self.evidence.stance[row, echoes] > 0).any():
            moves.append((self._said(row, echoes, True)[0], "agrees, but a family counts once", 0))
        for family in np.argsort(-np.abs(reasons.sources[row]), kind="stable"):
            if added := reasons.sources[row, family]:
                moves.append((*self._said(row, families.members(family), added > 0), added))
        if shared := reasons.shared[row]:
            moves.append((lead, "errors that no other source can see", shared))
        if answer := reasons.answer[row]:
            moves.append(("review", "an answer on this wording and CUI", answer))
        reached = expit(np.cumsum([move[2] for move in moves])).round(4).tolist()
        for (source, reason, _), probability in zip(moves, reached, strict=True):
            yield Step(source, reason, probability)
        if abs((final := float(self.labeled.probability[row])) - reached[-1]) > _NOTICEABLE:
            calibrated = tuple(self.model.calibration_) != (1, 0)
            also = ", and calibration" if calibrated else ""
            yield Step("rivals", f"other CUIs and spans for these words{also}", round(final, 4))

    def _said(self, row: int, members: list[int], helps: bool) -> tuple[str, str]:
        """Name those of a family's LFs whose votes moved the probability, and what they did."""
        stance = self.evidence.stance[row]
        if voting := [lf for lf in members if (stance[lf] > 0 if helps else stance[lf] < 0)]:
            score = max(abs(stance[lf]) for lf in voting)
            verb = "agrees" if helps else "vetoes it" if score >= FIRM else "doubts it"
            did = f"{verb} with score {score:.2f}"
        else:
            voting = [lf for lf in members if self.evidence.passed_over[row, lf]] or members
            did = "did not mark it"
        return ", ".join(self._lfs[lf] for lf in voting), did
