"""The optional human input: a few gold documents, and answers on (wording, CUI) pairs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from weaklink.label_model.evidence import Evidence, wording_hashes
from weaklink.label_model.shifts import expit, logit
from weaklink.labeling.votes import spans_from
from weaklink.plurals import counted
from weaklink.text.claims import Mention, covering
from weaklink.text.tokens import hash_words

#: The log-odds that a person's answer or a gold label gives.
KNOWN = 6.0

_CALIBRATION_STIFFNESS = 5.0  # pulls the correction towards none, as gold documents are few


@dataclass(frozen=True)
class Supervision:
    """What people have said.

    Attributes
    ----------
    gold
        All the mentions of each annotated document, by its id.
    answers
        Whether a wording means a CUI, by (wording, CUI).
    """

    gold: Mapping[str, Collection[Mention]] = field(default_factory=dict)
    answers: Mapping[tuple[str, str], bool] = field(default_factory=dict)

    def truth(self, evidence: Evidence) -> np.ndarray:
        """Return 1 for each candidate that the gold has, -1 if it lacks it, and 0 without gold."""
        annotated = np.array([doc_id in self.gold for doc_id in evidence.votes.doc_ids], bool)
        rows = np.flatnonzero(annotated[evidence.doc])
        right = {
            (doc_id, spans, mention.cui)
            for doc_id in self.gold.keys() & evidence.votes.doc_ids
            for mention in self.gold[doc_id]
            for spans in (covering(mention.spans), ())
        }
        columns = evidence.candidates.take(rows).select(["doc_id", "start", "end", "cui"])
        truth = np.zeros(len(evidence))
        truth[rows] = [
            1 if (doc_id, spans_from(start, end, None), cui) in right else -1
            for doc_id, start, end, cui in zip(*columns.to_pydict().values(), strict=True)
        ]
        return truth

    @cached_property
    def hashed_answers(self) -> dict[str, list[int]]:
        """Return the accepted and the rejected pairs, hashed as `Evidence.wording` is."""
        wordings, cuis = ([pair[side] for pair in self.answers] for side in (0, 1))
        hashes = wording_hashes(wordings) ^ hash_words(cuis)
        verdicts = dict(zip(hashes.tolist(), self.answers.values(), strict=True))
        return {
            "yes": sorted(pair for pair, right in verdicts.items() if right),
            "no": sorted(pair for pair, right in verdicts.items() if not right),
        }

    def notes(self) -> list[str]:
        """Say what human input the model has had."""
        documents = counted(len(self.gold), "document")
        gold = f"Not label-free: calibrated on the gold labels of {documents}."
        answers = f"Not label-free: uses {counted(len(self.answers), 'reviewed answer')}."
        return [note for note, given in ((gold, self.gold), (answers, self.answers)) if given]


def answered(evidence: Evidence, answers: Mapping[str, list[int]]) -> np.ndarray:
    """Return 1 where `Supervision.hashed_answers` accept a candidate, -1 where not, else 0."""
    if not any(answers.values()):
        return np.zeros(len(evidence))
    yes, no = (np.isin(evidence.wording, np.array(answers[s], np.uint64)) for s in ("yes", "no"))
    return yes.astype(float) - no


def calibration(probability: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Fit the slope and offset that correct the log-odds of the candidates with gold."""
    rows = (truth != 0) & (probability >= 0.02)
    inputs = np.stack([logit(probability[rows]), np.ones(rows.sum())], axis=1)
    unchanged = line = np.array([1.0, 0.0])
    curvature = inputs.T @ inputs / 4 + _CALIBRATION_STIFFNESS * np.eye(2)
    for _ in range(100):
        residual = (truth[rows] > 0) - expit(inputs @ line)
        slope = inputs.T @ residual - _CALIBRATION_STIFFNESS * (line - unchanged)
        line = line + np.linalg.solve(curvature, slope)
    return round(max(float(line[0]), 0.1), 6), round(float(line[1]), 6)
