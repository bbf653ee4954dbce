"""A fit beside gold annotations: each LF's true accuracy, the models' scores, and the errors."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from weaklink.corpus.shards import StoredCorpus
from weaklink.evaluation import PROTOCOLS, Scores
from weaklink.label_model.labels import to_mentions
from weaklink.labeling.apply import apply_frozen
from weaklink.labeling.vote_store import VoteStore
from weaklink.parallel import open_pool
from weaklink.project.finishing import reshape, span_form
from weaklink.project.fit import Fit
from weaklink.project.gold import evaluate
from weaklink.reports.commonest import PLACE, Commonest
from weaklink.reports.gold import CheckedVotes, Gold
from weaklink.reports.labeled import Labeled, Shelf, worded
from weaklink.text.claims import Mention, covering
from weaklink.text.document import Document, Span

#: The first three are accepted labels that the gold lacks, and the others gold that was missed.
ERROR_KINDS = ("wrong CUI", "wrong boundary", "not a mention", "rejected", "never proposed")


def shelve(gold: Gold, fit: Fit, workers: int) -> list[tuple[Shelf, list[str]]]:
    """Return where the votes on the gold's documents are, with the ids of those in each place.

    The frozen LFs run on those outside the corpus, and the votes are cached as the corpus's are.
    """
    project, shelves = fit.project, [(Shelf.of(fit), gold.inside)]
    if gold.outside:
        corpus = StoredCorpus(project.output / "gold" / "corpus")
        store = VoteStore(project.output / "gold" / "votes")
        corpus.sync(gold.state, lambda: gold.outside)
        store.prune(corpus.shards)
        with open_pool(workers) as pool:
            lfs, shards = project.graph.nodes, corpus.shards
            apply_frozen(project.get_graph, lfs, corpus.folder, shards, store, fit.states, pool)
        shelves.append((Shelf(corpus, store, fit.model), list(corpus.entries)))
    return shelves


class Comparison:
    """What the gold says of each LF, of the label model and of majority vote.

    Attributes
    ----------
    votes
        How right each LF is.
    scores
        The models' scores, as `weaklink evaluate` gives them.
    errors, error_counts
        The label model's strict errors, by kind, wording and CUI.
    """

    def __init__(self, gold: Gold, fit: Fit, workers: int) -> None:
        self.gold, self.shelves = gold, shelve(gold, fit, workers)
        self.votes = CheckedVotes(gold, [voter.name for voter in fit.model.voters])
        self._form = span_form(fit.project.config)
        self._docs: dict[str, Document] = {}
        self._proposed: set[tuple[str, int, int, str]] = set()
        ours, majority = dict[str, Sequence[Mention]](), dict[str, Sequence[Mention]]()
        for shelf, doc_ids in self.shelves:
            self._docs |= {doc.id: doc for doc in shelf.corpus.get(doc_ids)}
            for labeled in shelf.only(doc_ids):
                hits = labeled.frame.loc[self.votes.add(labeled.evidence), [*PLACE, "cui"]]
                self._proposed.update(hits.itertuples(index=False, name=None))
                ours |= self._predictions(labeled, labeled.accepted)
                majority |= self._predictions(labeled, labeled.majority)
        self.scores = {
            "label-model": _score(gold, fit, ours),
            "majority-vote": _score(gold, fit, majority),
        }
        self._sort_errors(ours)

    def _predictions(self, labeled: Labeled, kept: np.ndarray) -> dict[str, Sequence[Mention]]:
        doc_ids = labeled.evidence.votes.doc_ids
        labels = labeled.evidence.candidates.append_column("probability", [labeled.probability])
        mentions = to_mentions(labels.filter(kept), doc_ids)
        return {i: reshape(own, self._form) for i, own in zip(doc_ids, mentions, strict=True)}

    def _sort_errors(self, predicted: dict[str, Sequence[Mention]]) -> None:
        select = PROTOCOLS[self.scores["label-model"].protocol].select
        rows = [
            (kind, doc_id, *covering(m.spans)[0], Span(self._docs[doc_id], m.spans).text, m.cui)
            for doc_id, own in predicted.items()
            for kind, m in self._errors(select(self.gold.mentions[doc_id]), select(own))
        ]
        table = pd.DataFrame(rows, columns=["kind", *PLACE, "text", "cui"])
        self.error_counts = dict.fromkeys(ERROR_KINDS, 0) | Counter(table["kind"])
        self.errors = Commonest(["kind", "wording", "cui"])
        if rows:
            self.errors.add(worded(pa.Table.from_pandas(table)).assign(kind=table["kind"]))

    def _errors(self, gold: list[Mention], own: list[Mention]) -> Iterator[tuple[str, Mention]]:
        wanted, given = ({(m.spans, m.cui) for m in side} for side in (gold, own))
        spans = {m.spans for m in gold}
        inside = {at for fragments in spans for a, b in fragments for at in range(a, b)}
        for m in own:
            if (m.spans, m.cui) not in wanted:
                touches = any(not inside.isdisjoint(range(a, b)) for a, b in m.spans)
                yield ERROR_KINDS[0 if m.spans in spans else 1 if touches else 2], m
        for m in gold:
            if (m.spans, m.cui) not in given:
                was_proposed = (m.doc_id, *covering(m.spans)[0], m.cui) in self._proposed
                yield ERROR_KINDS[3 if was_proposed else 4], m


def _score(gold: Gold, fit: Fit, predicted: dict[str, Sequence[Mention]]) -> Scores:
    mentions = [m._replace(doc_id=gold.gold_ids[i]) for i, own in predicted.items() for m in own]
    return evaluate(gold.paths, mentions, fit.project)
