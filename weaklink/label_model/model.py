"""The label model. `docs/label-model.md` gives its equations."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from weaklink.errors import NotFittedError
from weaklink.files.store import read_json, read_table, write_json, write_table
from weaklink.label_model.combiner import DEFAULT_THRESHOLD, Combiner
from weaklink.label_model.evidence import Evidence, Voter
from weaklink.label_model.families import Families, find_families, independent
from weaklink.label_model.observing import Observer
from weaklink.label_model.rivals import resolve
from weaklink.label_model.sampling import sample_votes
from weaklink.label_model.screening import screen
from weaklink.label_model.shifts import DISCREDITED, Shifts, expit, logit
from weaklink.label_model.sources import (
    proposals,
    source_votes,
    two_sided,
    weighed_votes,
)
from weaklink.label_model.supervision import KNOWN, Supervision, answered, calibration
from weaklink.label_model.weights import fit_weights
from weaklink.labeling.votes import Votes
from weaklink.plurals import counted
from weaklink.vocabulary.vocabulary import Vocabulary

_FEW_CANDIDATES = 200
_BACKS = 0.2  # a proposer whose "yes" weighs less than this is no second witness
_UNSEEN = 0.85  # the share of one proposer's errors that other sources cannot see


class Reasons(NamedTuple):
    """Why each candidate has its probability: the log-odds add up to `alone`."""

    lead: np.ndarray  # the LF with the surest proposal
    prior: np.ndarray  # log-odds from its declared precision and its score
    shift: np.ndarray  # what its estimated accuracy on the CUI adds
    sources: np.ndarray  # shape (candidates, families): what each other source adds
    shared: np.ndarray  # what is taken back for the errors that no other source can see
    answer: np.ndarray  # what a person's answer adds
    alone: np.ndarray  # the probability, before rivals and calibration


class LabelModel(Combiner):
    """Weighs votes by each LF's accuracy on each CUI, which it estimates without labels.

    Parameters
    ----------
    voters, vocabulary, threshold
        As for `Combiner`.
    per_cui, dependencies
        Turn off the per-CUI accuracies or the grouping of LFs, to measure what they add.

    Attributes
    ----------
    families_
        The independent sources.
    weights_
        Shape (sources, 2): the log-odds that a source's vote against, or for, adds.
    shifts_
        Each LF's accuracy on each CUI, as a shift of its declared precision.
    notes_
        What a user should know of the fit, such as that there was little to learn from.
    """

    def __init__(
        self,
        voters: Sequence[Voter | str],
        vocabulary: Vocabulary | None = None,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        per_cui: bool = True,
        dependencies: bool = True,
    ) -> None:
        super().__init__(voters, vocabulary, threshold=threshold)
        self.per_cui, self.dependencies = per_cui, dependencies

    def fit(self, votes: Votes | Iterable[Votes], supervision: Supervision | None = None) -> Self:
        """Learn from votes, given whole or as batches that can be gone through twice.

        `supervision` holds gold labels and a person's answers, if there are any.
        """
        batches = [votes] if isinstance(votes, Votes) else votes
        if iter(batches) is batches:
            batches = list(batches)
        known = supervision or Supervision()
        self.answers_, self.calibration_ = known.hashed_answers, (1.0, 0.0)
        sample, whole = sample_votes(batches, known.gold)
        evidence = self.evidence(sample)
        families = self.families_ = (find_families if self.dependencies else independent)(evidence)

        discredited = screen(evidence, families)
        trusted = np.array([lf not in discredited for lf in range(len(self.voters))], bool)
        self.weights_, self.notes_ = fit_weights(evidence, families, trusted)

        sides = two_sided(source_votes(evidence, families))
        observer = Observer(families, self.weights_, trusted, sides, known)
        seen, cuis = observer.observe([evidence] if whole else map(self.evidence, batches))
        self.shifts_ = Shifts.fit(seen, cuis, self.type_of, discredited, 3 if self.per_cui else 1)

        for lf, why in discredited.items():
            self.notes_.append(f"LF `{self.voters[lf].name}` is disregarded: {why}.")
        if not len(evidence):
            self.notes_.append("No LF proposed anything. Check the vocabulary and its `types`.")
        elif len(evidence) < _FEW_CANDIDATES:
            self.notes_.append(
                f"With only {counted(len(evidence), 'candidate')} there is too little to learn "
                "from: the accuracies are close to the LFs' declared precisions. Add documents."
            )
        if known.gold:
            truth = known.truth(evidence)
            self.calibration_ = calibration(self.decide(evidence)[0], truth)
        self.notes_ += known.notes()
        return self

    def type_of(self, cui: str) -> str:
        """Return the semantic type, or types, that a CUI's accuracies shrink towards."""
        return ",".join(sorted(self.vocabulary.types(cui))) if self.vocabulary else ""

    def explain(self, evidence: Evidence) -> Reasons:
        """Break each candidate's probability down into what each source added."""
        if not hasattr(self, "shifts_"):
            raise NotFittedError("the label model has not been fitted. Call `fit` first.")
        lead, prior, shift = self._leads(evidence)
        sources = weighed_votes(evidence, self.families_, self.weights_)
        own = np.arange(len(lead)), np.array(self.families_.member_of, int)[lead]
        sources[own] = np.minimum(sources[own], 0)
        log_odds = prior + shift + sources.sum(axis=1)
        shared = self._shared_errors(evidence, expit(prior), expit(log_odds))
        answers = answered(evidence, self.answers_)
        answers[(answers > 0) & self._vetoed_here(evidence, own[1])] = 0
        answer = np.where(answers == 0, 0, KNOWN * answers - log_odds - shared)
        alone = expit(log_odds + shared + answer)
        return Reasons(lead, prior, shift, sources, shared, answer, alone)

    def _vetoed_here(self, evidence: Evidence, leading: np.ndarray) -> np.ndarray:
        """Say where a rule or the proposer's own family says no, as to a redefined short form.

        An answer is about a wording in general, so it does not overrule that.
        """
        outright = np.array([not voter.soft_vetoes for voter in self.voters], bool)
        outright &= self.weights_[self.families_.member_of, 0] < 0
        kin = leading[:, None] == np.array(self.families_.member_of)
        return np.asarray(((evidence.stance <= -0.5) & (outright | kin)).any(axis=1))

    def _leads(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each candidate's surest proposal: its LF, prior log-odds and shift."""
        candidate, lf, prior = proposals(evidence, self.families_)
        cuis, types = evidence.cuis, [self.type_of(cui) for cui in evidence.cuis]
        cells, cell_of = np.unique(lf * len(cuis) + evidence.cui[candidate], return_inverse=True)
        pairs = (divmod(cell, len(cuis)) for cell in cells.tolist())
        shifts = [self.shifts_.get(own, types[cui], cuis[cui])[0] for own, cui in pairs]
        shift = np.array(shifts)[cell_of]
        order = np.lexsort((-prior, shift < DISCREDITED / 2, candidate))
        best = order[np.searchsorted(candidate[order], np.arange(len(evidence)))]
        return lf[best], prior[best], shift[best]

    def _shared_errors(
        self, evidence: Evidence, declared: np.ndarray, raised: np.ndarray
    ) -> np.ndarray:
        """Return the log-odds that take back most of a rise, unless several sources proposed."""
        membership = np.eye(len(self.weights_), dtype=np.float32)[self.families_.member_of]
        found = (evidence.stance > 0) & np.array([voter.proposes for voter in self.voters], bool)
        witnesses = (found @ membership > 0) & (self.weights_[:, 1] >= _BACKS)
        unseen = _UNSEEN ** (np.maximum(witnesses.sum(axis=1), 1) ** 3)
        return logit(raised - unseen * np.maximum(raised - declared, 0)) - logit(raised)

    def decide(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Return each candidate's probability, given its votes and its rivals."""
        alone = self.explain(evidence).alone
        slope, offset = self.calibration_
        if (slope, offset) == (1, 0):
            return resolve(evidence, alone, self.threshold)
        needed = expit((logit(np.array(self.threshold)) - offset) / slope)
        probability, accepted = resolve(evidence, alone, float(needed))
        return expit(slope * logit(probability) + offset).round(6), accepted

    def save(self, folder: Path) -> None:
        """Store the fitted model as JSON and Parquet."""
        content = {
            "voters": [voter._asdict() for voter in self.voters],
            "threshold": self.threshold,
            "families": self.families_._asdict(),
            "weights": self.weights_.tolist(),
            "calibration": self.calibration_,
            "answers": self.answers_,
            "notes": self.notes_,
        }
        write_json(folder / "model.json", "label-model", content)
        write_table(folder / "shifts.parquet", "shifts", self.shifts_.table)

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary | None = None) -> Self:
        """Open a model that `save` stored."""
        content = read_json(folder / "model.json", "label-model")
        voters = [Voter(**voter) for voter in content["voters"]]
        model = cls(voters, vocabulary, threshold=content["threshold"])
        model.families_ = Families(**content["families"])
        model.weights_ = np.array(content["weights"]).reshape(-1, 2)
        model.calibration_ = tuple(content["calibration"])
        model.answers_, model.notes_ = content["answers"], content["notes"]
        model.shifts_ = Shifts(read_table(folder / "shifts.parquet", "shifts"))
        return model
