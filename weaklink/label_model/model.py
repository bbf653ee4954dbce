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
from weaklink.label_model.rivals import resolve
from weaklink.label_model.shifts import Observations, Shifts, expit, logit
from weaklink.label_model.sources import fit_weights, prior_weights, source_votes
from weaklink.label_model.supervision import Supervision, calibration
from weaklink.labeling.votes import SCHEMA, Votes
from weaklink.vocabulary.vocabulary import Vocabulary

_SAMPLE_VOTES = 500_000  # families and Snorkel's weights come from a sample of about this size
_CREDIBLE = 0.15  # Snorkel does not see candidates that start out less likely than this
_KNOWN = 6.0  # the log-odds that a person's answer or a gold label gives
_FEW_CANDIDATES = 200


class Reasons(NamedTuple):
    """Why each candidate has its probability: the log-odds add up to `alone`."""

    lead: np.ndarray  # the LF whose proposal is likeliest to be right
    prior: np.ndarray  # log-odds from its declared precision and its score
    shift: np.ndarray  # what its estimated accuracy on the CUI adds
    sources: np.ndarray  # shape (candidates, families): what each other source adds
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

        # An LF that proposes rubbish would swamp Snorkel's view, so a first pass finds it.
        self.weights_ = prior_weights(self.voters, self.families_)
        self._fit_shifts([evidence], known, levels=1)
        lead, prior, shift = self._leads(evidence)
        start = expit(prior + shift)
        self.weights_, self.notes_ = fit_weights(
            evidence, self.families_, lead, start, start >= _CREDIBLE
        )
        everything = [evidence] if whole else map(self.evidence, batches)
        self._fit_shifts(everything, known, levels=3 if self.per_cui else 1)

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
        """Return the semantic type that a CUI's accuracies shrink towards."""
        return (self.vocabulary.semantic_type(cui) if self.vocabulary else None) or ""

    def _proposals(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each proposal's candidate, LF and prior log-odds. A copy's repeats are left out."""
        originals = np.array(self.families_.originals, int)
        repeated = (originals != np.arange(len(originals))) & (evidence.proposal[:, originals] > 0)
        candidate, lf = np.nonzero((evidence.proposal > 0) & ~repeated)
        precision = np.array([voter.precision for voter in self.voters])[originals]
        return candidate, lf, logit(precision[lf] * evidence.proposal[candidate, lf])

    def _weighed(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Return the log-odds that each source adds for, and against; shapes (candidates, sources)."""
        votes = source_votes(evidence, self.families_)
        against, in_favour = self.weights_.T
        return np.maximum(votes, 0) * in_favour, np.maximum(-votes, 0) * against

    def _fit_shifts(self, batches: Iterable[Evidence], known: Supervision, levels: int) -> None:
        numbers: dict[str, int] = {}
        parts, wordings = [], []
        member_of = np.array(self.families_.member_of, int)
        for evidence in batches:
            candidate, lf, prior = self._proposals(evidence)
            in_favour, against = self._weighed(evidence)
            others = (in_favour + against).sum(axis=1)[candidate] - in_favour[
                candidate, member_of[lf]
            ]
            others -= np.log1p(self._rival_odds(evidence, candidate, member_of[lf], prior))
            truth = known.truth(evidence)
            truth = np.where(truth == 0, self._answers(evidence), truth)[candidate]
            cuis = np.array(
                [numbers.setdefault(cui, len(numbers)) for cui in evidence.cuis], np.int32
            )
            ratio = np.where(truth == 0, others, _KNOWN * truth)
            parts.append(
                (lf.astype(np.int16), cuis[evidence.cui[candidate]], *np.float32([prior, ratio]))
            )
            wordings.append(evidence.wording[candidate] + lf.astype(np.uint64))
        lf, cui, prior, ratio = map(np.concatenate, zip(*parts, strict=True))
        # Errors cluster by wording, so n votes on one wording count as the square root of n.
        _, wording, repeats = np.unique(np.concatenate(wordings), False, True, True)
        seen = Observations(lf, cui, prior, ratio, (repeats**-0.5).astype(np.float32)[wording])
        self.shifts_ = Shifts.fit(seen, list(numbers), self.type_of, levels)

    def _rival_odds(
        self, evidence: Evidence, candidate: np.ndarray, family: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        """Return, for each proposal, the best odds with which another source names another CUI."""
        backing = np.zeros((len(evidence), len(self.families_.names)), np.float32)
        np.maximum.at(backing, (candidate, family), np.exp(prior).astype(np.float32))
        if not len(evidence):
            return prior
        on_span = np.maximum.reduceat(backing, evidence.span_firsts)[evidence.span]
        rivals = np.where((backing == 0) & (evidence.end > 0)[:, None], on_span, 0)
        return rivals.max(axis=1)[candidate]

    def _leads(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each candidate's likeliest proposal: its LF, prior log-odds and shift."""
        candidate, lf, prior = self._proposals(evidence)
        cells, cell_of = np.unique(lf * len(evidence.cuis) + evidence.cui[candidate], False, True)
        named = (
            (cell // len(evidence.cuis), evidence.cuis[cell % len(evidence.cuis)])
            for cell in cells.tolist()
        )
        shift = np.array([self.shifts_.get(own, self.type_of(cui), cui)[0] for own, cui in named])[
            cell_of
        ]
        order = np.lexsort((-(prior + shift), candidate))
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
        in_favour, against = self._weighed(evidence)
        in_favour[np.arange(len(lead)), np.array(self.families_.member_of, int)[lead]] = 0
        sources = in_favour + against
        log_odds = prior + shift + sources.sum(axis=1)
        answers = self._answers(evidence)
        answer = np.where(answers == 0, 0, _KNOWN * answers - log_odds)
        return Reasons(lead, prior, shift, sources, answer, expit(log_odds + answer))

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
