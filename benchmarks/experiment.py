"""One corpus's votes, from which label models are fitted and scored."""

import copy
import os
from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import weaklink
from weaklink import CUI_LESS, Document, LabelModel, Mention, Union, Voter, Votes
from weaklink.evaluation import Counts, read_gold
from weaklink.label_model.combiner import Combiner
from weaklink.label_model.evidence import Evidence
from weaklink.label_model.labels import to_mentions
from weaklink.label_model.rivals import resolve
from weaklink.labeling.graph import Graph
from weaklink.project.finishing import reshape, span_form

ROOT = Path(__file__).parents[1]
Scores = tuple[float, float]
Claims = set[tuple[str, Any, str]]


def bc5cdr(name: str) -> Path:
    """Return one of BC5CDR's files."""
    return Path(os.environ["WEAKLINK_DATA"], "bc5cdr", f"{name}.PubTator.txt").resolve()


def pair(scores: Scores) -> str:
    """Write a mention F1 and a document F1."""
    return f"{scores[0]:.1f} / {scores[1]:.1f}"


class PlainSnorkel(Combiner):
    """Snorkel's label model on one column an LF, with our resolution of overlaps."""

    def fit(self, votes: Any) -> Self:
        """Fit with Snorkel's defaults."""
        from snorkel.labeling.model import LabelModel

        self.model = LabelModel(verbose=False)
        self.model.fit(self.evidence(votes).label_matrix(), seed=0, progress_bar=False)
        return self

    def decide(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Accept what Snorkel takes for likelier right than wrong."""
        return resolve(evidence, self.model.predict_proba(evidence.label_matrix())[:, 1], 0.5)


class Experiment:
    """A config's votes on its corpus and on its gold's text, scored by the pubtator protocol."""

    def __init__(
        self, config: str, variant: str = "default", overrides: Mapping[str, Any] | None = None
    ):
        output = ROOT / "runs" / "results" / f"{config}-{variant}"
        settings = {"output": output, **(overrides or {})}
        self.project = weaklink.Project(ROOT / "configs" / f"{config}.yaml", overrides=settings)
        applied, graph = weaklink.apply(self.project), self.project.graph
        states, self.runs = applied.states, applied.runs
        self.docs = [
            list(self.project.corpus),
            list(weaklink.read_corpus(self.project.config.evaluation.gold)),
        ]
        self.train, self.dev = (graph.votes(docs, states) for docs in self.docs)
        self.voters = [Voter.of(node) for node in graph.nodes.values()]
        self.states, self.form = states, span_form(self.project.config)

    @classmethod
    @cache
    def of(cls, config: str) -> Self:
        """Return the experiment on a config as it stands."""
        return cls(config)

    def _with(self, voters: list[Voter], change: Callable[[Votes, list[Document]], Votes]) -> Self:
        changed = copy.copy(self)
        changed.__dict__.pop("model", None)
        changed.voters = voters
        changed.train, changed.dev = map(change, (self.train, self.dev), self.docs)
        return changed

    def without(self, *lfs: str) -> Self:
        """Drop some LFs' votes. The LFs that read them keep what they made of them."""
        voters = [
            v._replace(teachers=()) for v in self.voters if v.name.partition(".")[0] not in lfs
        ]
        kept = pc.field("lf").isin([voter.name for voter in voters])
        return self._with(voters, lambda v, _: Votes(v.table.filter(kept), v.doc_ids, v.skipped))

    def limiting(self, lf: str, doc_ids: Collection[str]) -> Self:
        """Let an LF have run on these documents only."""
        kept = (pc.field("lf") != lf) | pc.field("doc_id").isin(list(doc_ids))

        def limit(votes: Votes, _: object) -> Votes:
            skipped = {**votes.skipped, lf: [i for i in votes.doc_ids if i not in doc_ids]}
            return Votes(votes.table.filter(kept), votes.doc_ids, skipped)

        return self._with(self.voters, limit)

    def adding(
        self, make: Callable[[weaklink.Vocabulary], list[weaklink.LabelingFunction]]
    ) -> Self:
        """Run further LFs, and every judge again on what they propose."""
        vocabulary = self.project.vocabulary
        graph = Graph(
            [*(node.lf for node in self.project.graph.nodes.values()), *make(vocabulary)],
            vocabulary,
        )
        voters = [Voter.of(node) for node in graph.nodes.values()]
        return self._with(voters, lambda _, docs: graph.votes(docs, self.states))

    @cached_property
    def model(self) -> Combiner:
        """The label model."""
        return self.fit(LabelModel)

    def fit(self, kind: type[Combiner], **settings: Any) -> Combiner:
        """Fit a model on the corpus's votes."""
        return kind(self.voters, self.project.vocabulary, **settings).fit(self.train)

    def gold(self, paths: Any = None) -> Claims:
        """Return the linked gold mentions of the dev split, or of other files."""
        settings, same_as = self.project.config.evaluation, self.project.vocabulary.merged_ids()
        mentions = read_gold(
            paths or settings.gold, gold_types=settings.gold_types, same_as=same_as
        )
        return {mention[:3] for mention in mentions if mention.cui != CUI_LESS}

    def _claims(self, labels: pa.Table, votes: Votes) -> Claims:
        documents = to_mentions(labels.filter(pc.field("accepted")), votes.doc_ids)
        return {
            m[:3]
            for mentions in documents
            for m in reshape(mentions, self.form)
            if m.cui != CUI_LESS
        }

    def scores(self, model: Combiner | None = None) -> Scores:
        """Return a model's mention and document F1 on the dev split."""
        return _f1(self.gold(), self._claims((model or self.model).label(self.dev), self.dev))

    def train_scores(self, leaving_out: Collection[str]) -> Scores:
        """Score the label model's labels of the corpus itself, but for some documents."""
        sides = (
            self.gold(self.project.config.corpus.paths),
            self._claims(self.model.label(self.train), self.train),
        )
        return _f1(*({claim for claim in side if claim[0] not in leaving_out} for side in sides))

    def row(self, kind: type[Combiner] = LabelModel, **settings: Any) -> str:
        """Fit a model and write its scores."""
        usual = kind is LabelModel and not settings
        return pair(self.scores(self.model if usual else self.fit(kind, **settings)))

    def proposals(self, name: str) -> Claims:
        """Return what one LF proposes on the dev split."""
        own = Votes(self.dev.table.filter(pc.field("lf") == name), self.dev.doc_ids)
        return self._claims(Union([name]).label(own), own)

    def single_lf(self, name: str) -> Scores:
        """Score one LF's proposals."""
        return _f1(self.gold(), self.proposals(name))

    def words_per_second(self, name: str) -> float:
        """Return how fast an LF cast its votes on the corpus, to two digits."""
        words = sum(len(doc.text.split()) for doc in self.docs[0])
        return float(f"{words / self.runs[name].seconds:.2g}")

    def best_single_lf(self) -> str:
        """Write the best mention F1 and the best document F1 of any one LF."""
        scores = [self.single_lf(voter.name) for voter in self.voters if voter.proposes]
        return pair(tuple(np.max(scores, axis=0)))

    @cached_property
    def checked(self) -> tuple[Evidence, pd.DataFrame]:
        """The dev split's candidates, each with whether the gold has it."""
        evidence, gold = self.model.evidence(self.dev), self.gold()
        labels = self.model.label(evidence)
        right = []
        for mentions in to_mentions(labels, self.dev.doc_ids):
            right += [
                not gold.isdisjoint(_forms(mention, mentions, self.form)) for mention in mentions
            ]
        return evidence, labels.to_pandas().assign(right=right)

    def calibration_error(self) -> float:
        """Return the expected calibration error, in bins of 0.1, from a probability of 0.1."""
        labels = self.checked[1].query("probability >= 0.1")
        bins = labels.groupby(np.minimum(labels["probability"] * 10, 9).astype(int))
        return float((bins["probability"].sum() - bins["right"].sum()).abs().sum() / len(labels))

    def rank_correlation(self) -> str:
        """Write the rank correlation of estimated and true precision, in cells of 10 votes."""
        evidence, labels = self.checked
        candidate, lf = np.nonzero(evidence.proposal)
        cells = labels.iloc[candidate].assign(lf=lf).groupby(["lf", "cui"])
        means = cells[["probability", "right"]].mean()[cells.size() >= 10]
        return f"{means.corr('spearman').iloc[0, 1]:.2f} ({len(means)})"

    def ceiling(self) -> float:
        """Return the share of the gold that is among the candidates."""
        return float(self.checked[1]["right"].sum() / len(self.gold()))


def _forms(mention: Mention, candidates: list[Mention], form: str) -> Claims:
    """Return how a candidate would be written, alone or with a list that it is part of."""
    lists = [[]] + [[other] for other in candidates if len(other.spans) > 1]
    return {reshape([mention, *others], form)[0][:3] for others in lists}


def _f1(gold: Claims, predicted: Claims) -> Scores:
    documents = ({(doc_id, cui) for doc_id, _, cui in side} for side in (gold, predicted))
    return 100 * Counts.of_sets(gold, predicted).f1, 100 * Counts.of_sets(*documents).f1
