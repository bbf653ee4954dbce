"""What the other sources say of each proposal: the data from which accuracies are estimated."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from weaklink.label_model.evidence import Evidence
from weaklink.label_model.families import Families
from weaklink.label_model.rivals import left_by_longer
from weaklink.label_model.shifts import Observations, expit
from weaklink.label_model.sources import proposals, weighed_votes
from weaklink.label_model.supervision import KNOWN, Supervision, answered


@dataclass(frozen=True)
class Observer:
    """Turns votes into `Observations`, given the sources and their weights."""

    families: Families
    weights: np.ndarray
    trusted: np.ndarray  # shape (LFs,): False for one that is disregarded
    two_sided: np.ndarray  # shape (sources,): whether it votes both ways
    known: Supervision

    def observe(self, batches: Iterable[Evidence]) -> tuple[Observations, list[str]]:
        """Return what is known of every proposal, and the CUIs that the observations number."""
        numbers: dict[str, int] = {}
        parts = []
        for evidence in batches:
            seen, wording = self._observe(evidence)
            cuis = [numbers.setdefault(cui, len(numbers)) for cui in evidence.cuis]
            parts.append((*seen._replace(cui=np.array(cuis, np.int32)[seen.cui]), wording))
        *columns, wording = map(np.concatenate, zip(*parts, strict=True))
        del parts
        seen = Observations(*columns)
        # Errors cluster by wording, so n votes on one wording count as the square root of n.
        _, wording, repeats = np.unique(wording, return_inverse=True, return_counts=True)
        seen.weight[:] *= (repeats**-0.5)[wording]
        return seen, list(numbers)

    def _observe(self, evidence: Evidence) -> tuple[Observations, np.ndarray]:
        """Return one batch's observations, and a hash of each one's LF and wording.

        An LF's accuracy is that of its votes that are in play. A veto rule or a longer span
        explains why one vote is wrong, and says nothing of the LF's other votes on the CUI.
        """
        candidate, lf, prior = proposals(evidence, self.families)
        family, trusted = np.array(self.families.member_of, int)[lf], self.trusted[lf]
        weighed = weighed_votes(evidence, self.families, self.weights)
        telling = np.where(self.two_sided, weighed, np.maximum(weighed, 0))
        others = telling.sum(axis=1)[candidate] - telling[candidate, family]
        others -= np.log1p(_rival_odds(evidence, candidate, family, np.exp(prior) * trusted))
        gold, answers = self.known.truth(evidence), answered(evidence, self.known.hashed_answers)
        truth = np.where(gold == 0, answers, gold)[candidate]

        spared = np.exp((weighed - telling).sum(axis=1))
        start = np.zeros(len(evidence))
        np.maximum.at(start, candidate, expit(prior) * trusted)
        in_play = left_by_longer(evidence, start * spared) * spared
        seen = Observations(
            lf.astype(np.int16),
            evidence.cui[candidate],
            prior.astype(np.float32),
            np.where(truth == 0, others, KNOWN * truth).astype(np.float32),
            in_play[candidate].astype(np.float32),
        )
        return seen, evidence.wording[candidate] + lf.astype(np.uint64)


def _rival_odds(
    evidence: Evidence, candidate: np.ndarray, family: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    """Return, for each proposal, the best odds with which another source names another CUI."""
    if not len(evidence):
        return odds
    backing = np.zeros((len(evidence), family.max() + 1), np.float32)
    linked = (odds * ~evidence.unlinked[candidate]).astype(np.float32)
    np.maximum.at(backing, (candidate, family), linked)
    on_span = np.maximum.reduceat(backing, evidence.span_firsts)[evidence.span]
    rivals = np.where((backing == 0) & (evidence.end > 0)[:, None], on_span, 0)
    return rivals.max(axis=1)[candidate]
