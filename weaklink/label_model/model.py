"""The label model. `docs/label-model.md` gives its equations."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weaklink.errors import NotFittedError
from weaklink.files.store import read_json, read_table, write_json, write_table
from weaklink.label_model.combiner import DEFAULT_THRESHOLD, Combiner
from weaklink.label_model.evidence import Evidence, Voter
from weaklink.label_model.families import Families, find_families, independent
from weaklink.label_model.rivals import left_by_longer, resolve
from weaklink.label_model.screening import screen
from weaklink.label_model.shifts import DISCREDITED, Observations, Shifts, expit, logit
from weaklink.label_model.sources import fit_weights, source_votes, two_sided
from weaklink.label_model.supervision import Supervision, calibration
from weaklink.labeling.votes import SCHEMA, Votes
from weaklink.vocabulary.vocabulary import Vocabulary

_SAMPLE_VOTES = 500_000  # families and Snorkel's weights come from a sample of about this size
_KNOWN = 6.0  # the log-odds that a person's answer or a gold label gives
_FEW_CANDIDATES = 200
_BACKS = 0.2
_VISIBLE = 0.25  # the share of a source's errors that other sources can see


class Reasons(NamedTuple):
    """Why each candidate has its probability: the log-odds add up to `alone`."""

    lead: np.ndarray  # the LF whose proposal is likeliest to be right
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
        self.answers_, self.calibration_ = known.hashed_answers(), (1.0, 0.0)
        sample, whole = _sample(batches, known.gold)
        evidence = self.evidence(sample)
        self.families_ = (find_families if self.dependencies else independent)(evidence)

        discredited = screen(evidence, self.families_)
        trusted = np.ones(len(self.voters))
        trusted[list(discredited)] = 0
        start = (evidence.proposal * self._precisions() * trusted).max(axis=1, initial=0)
        self.weights_, self.notes_ = fit_weights(evidence, self.families_, start)
        for family in range(len(self.families_.names)):
            self.weights_[family] *= trusted[self.families_.members(family)].max()
        self.notes_ += [
            f"LF `{self.voters[lf].name}` is disregarded: {why}." for lf, why in discredited.items()
        ]
        everything = [evidence] if whole else map(self.evidence, batches)
        sides = two_sided(source_votes(evidence, self.families_))
        seen, cuis = self._observe_all(everything, known, trusted, sides)
        self.shifts_ = Shifts.fit(seen, cuis, self.type_of, discredited, 3 if self.per_cui else 1)

        if len(evidence) < _FEW_CANDIDATES:
            self.notes_.append(
                f"There are only {len(evidence)} candidates, which is too little to learn from: "
                "the accuracies are close to the LFs' declared precisions. Add documents."
            )
        if known.gold:
            truth = known.truth(evidence)
            self.calibration_ = calibration(self.decide(evidence)[0], truth)
        self.notes_ += known.notes()
        return self

    def type_of(self, cui: str) -> str:
        """Return the semantic type, or types, that a CUI's accuracies shrink towards."""
        return ",".join(sorted(self.vocabulary.types(cui))) if self.vocabulary else ""

    def _precisions(self) -> np.ndarray:
        """Return each LF's declared precision, or that of the LF that it copies."""
        return np.array([self.voters[lf].precision for lf in self.families_.originals])

    def _proposals(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each proposal's candidate, LF and prior log-odds. A copy's repeats are left out."""
        originals = np.array(self.families_.originals, int)
        repeated = (originals != np.arange(len(originals))) & (evidence.proposal[:, originals] > 0)
        candidate, lf = np.nonzero((evidence.proposal > 0) & ~repeated)
        return candidate, lf, logit(self._precisions()[lf] * evidence.proposal[candidate, lf])

    def _weighed(self, evidence: Evidence) -> np.ndarray:
        """Return the log-odds that each source's vote adds; shape (candidates, sources)."""
        votes = source_votes(evidence, self.families_)
        against, in_favour = self.weights_.T
        return np.where(votes > 0, votes * in_favour, -votes * against)

    def _observe_all(
        self,
        batches: Iterable[Evidence],
        known: Supervision,
        trusted: np.ndarray,
        sides: np.ndarray,
    ) -> tuple[Observations, list[str]]:
        """Gather what is known of every proposal, and the CUIs that the observations number."""
        numbers: dict[str, int] = {}
        parts = []
        for evidence in batches:
            seen, wording = self._observe(evidence, known, trusted, sides)
            cuis = np.array(
                [numbers.setdefault(cui, len(numbers)) for cui in evidence.cuis], np.int32
            )
            parts.append((*seen._replace(cui=cuis[seen.cui]), wording))
        *columns, wording = map(np.concatenate, zip(*parts, strict=True))
        del parts
        seen = Observations(*columns)
        # Errors cluster by wording, so n votes on one wording count as the square root of n.
        _, wording, repeats = np.unique(wording, return_inverse=True, return_counts=True)
        seen.weight[:] *= (repeats**-0.5)[wording]
        return seen, list(numbers)

    def _observe(
        self, evidence: Evidence, known: Supervision, trusted: np.ndarray, sides: np.ndarray
    ) -> tuple[Observations, np.ndarray]:
        """Return what the other sources say of each proposal, and a hash of its LF and wording.

        An LF's accuracy is that of its votes that are in play. A veto rule or a longer span
        explains why one vote is wrong, and says nothing of the LF's other votes on the CUI.
        """
        candidate, lf, prior = self._proposals(evidence)
        family = np.array(self.families_.member_of, int)[lf]
        weighed = self._weighed(evidence)
        telling = np.where(sides, weighed, np.maximum(weighed, 0))
        others = telling.sum(axis=1)[candidate] - telling[candidate, family]
        others -= np.log1p(_rival_odds(evidence, candidate, family, np.exp(prior) * trusted[lf]))
        truth = known.truth(evidence)
        truth = np.where(truth == 0, self._answers(evidence), truth)[candidate]

        spared = np.exp((weighed - telling).sum(axis=1))
        start = np.zeros(len(evidence))
        np.maximum.at(start, candidate, expit(prior) * trusted[lf])
        in_play = left_by_longer(evidence, start * spared) * spared
        seen = Observations(
            lf.astype(np.int16),
            evidence.cui[candidate],
            prior.astype(np.float32),
            np.where(truth == 0, others, _KNOWN * truth).astype(np.float32),
            in_play[candidate].astype(np.float32),
        )
        return seen, evidence.wording[candidate] + lf.astype(np.uint64)

    def _leads(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each candidate's surest proposal: its LF, prior log-odds and shift."""
        candidate, lf, prior = self._proposals(evidence)
        cells, cell_of = np.unique(lf * len(evidence.cuis) + evidence.cui[candidate], False, True)
        named = (
            (cell // len(evidence.cuis), evidence.cuis[cell % len(evidence.cuis)])
            for cell in cells.tolist()
        )
        shift = np.array([self.shifts_.get(own, self.type_of(cui), cui)[0] for own, cui in named])[
            cell_of
        ]
        order = np.lexsort((-prior, shift < DISCREDITED / 2, candidate))
        best = order[np.searchsorted(candidate[order], np.arange(len(evidence)))]
        return lf[best], prior[best], shift[best]

    def _answers(self, evidence: Evidence) -> np.ndarray:
        """Return 1 where a person accepted the wording for the CUI, -1 where not, else 0."""
        if not any(self.answers_.values()):
            return np.zeros(len(evidence))
        yes, no = (np.array(self.answers_[side], np.uint64) for side in ("yes", "no"))
        return np.isin(evidence.wording, yes).astype(float) - np.isin(evidence.wording, no)

    def explain(self, evidence: Evidence) -> Reasons:
        """Break each candidate's probability down into what each source added."""
        if not hasattr(self, "shifts_"):
            raise NotFittedError("the label model has not been fitted. Call `fit` first.")
        lead, prior, shift = self._leads(evidence)
        sources = self._weighed(evidence)
        own = np.arange(len(lead)), np.array(self.families_.member_of, int)[lead]
        sources[own] = np.minimum(sources[own], 0)
        weighed = prior + shift + sources.sum(axis=1)

        declared, raised = expit(prior), expit(weighed)
        families = np.eye(len(self.families_.names), dtype=np.float32)[self.families_.member_of]
        proposers = (
            ((evidence.proposal > 0) @ families > 0) & (self.weights_[:, 1] >= _BACKS)
        ).sum(axis=1)
        unseen = np.maximum(raised - declared, 0) * (1 - _VISIBLE) ** np.maximum(proposers, 1) ** 2
        shared = logit(raised - unseen) - logit(raised)

        answers = self._answers(evidence)
        answer = np.where(answers == 0, 0, _KNOWN * answers - weighed - shared)
        return Reasons(
            lead, prior, shift, sources, shared, answer, expit(weighed + shared + answer)
        )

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


def _rival_odds(
    evidence: Evidence, candidate: np.ndarray, family: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    """Return, for each proposal, the best odds with which another source names another CUI."""
    if not len(evidence):
        return odds
    backing = np.zeros((len(evidence), family.max() + 1), np.float32)
    np.maximum.at(backing, (candidate, family), np.float32(odds * ~evidence.unlinked[candidate]))
    on_span = np.maximum.reduceat(backing, evidence.span_firsts)[evidence.span]
    rivals = np.where((backing == 0) & (evidence.end > 0)[:, None], on_span, 0)
    return rivals.max(axis=1)[candidate]


def _sample(batches: Iterable[Votes], always: Mapping[str, Any]) -> tuple[Votes, bool]:
    """Gather the votes on a bounded share of the documents, and say whether that is all of them.

    Documents are drawn by a hash of their ids, so the batching does not matter.
    """
    bound = 1 << 32
    doc_ids: list[str] = []
    skipped: dict[str, list[str]] = {}
    tables = [SCHEMA.empty_table()]

    def drawn(ids: Iterable[str]) -> list[str]:
        return [i for i in ids if zlib.crc32(i.encode()) < bound or i in always]

    def narrowed(tables: Iterable[pa.Table], ids: list[str]) -> Iterator[pa.Table]:
        return (
            table.filter(pc.is_in(table["doc_id"], pa.array(ids, pa.string()))) for table in tables
        )

    for batch in batches:
        doc_ids += (ids := drawn(batch.doc_ids))
        tables += narrowed([batch.table], ids)
        for lf, missed in batch.skipped.items():
            skipped.setdefault(lf, []).extend(drawn(missed))
        while sum(map(len, tables)) > _SAMPLE_VOTES and len(doc_ids) > len(always) + 20:
            bound //= 2
            doc_ids = drawn(doc_ids)
            tables = list(narrowed(tables, doc_ids))
    return Votes(pa.concat_tables(tables), sorted(doc_ids), skipped), bound == 1 << 32
