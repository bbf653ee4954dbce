"""A fit beside gold annotations: each LF's true accuracy, the models' scores, and the errors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from weaklink.corpus import CorpusOptions, read_annotations, read_corpus
from weaklink.corpus.shards import StoredCorpus
from weaklink.errors import InputError
from weaklink.evaluation import PROTOCOLS, Scores, read_gold
from weaklink.evaluation.pairing import pair_ids
from weaklink.files.store import digest, stat_digest
from weaklink.label_model.accuracies import tally
from weaklink.label_model.labels import to_mentions
from weaklink.label_model.supervision import Supervision
from weaklink.labeling.apply import apply_frozen
from weaklink.labeling.vote_store import VoteStore
from weaklink.parallel import Pool
from weaklink.project.finishing import reshape, span_form
from weaklink.project.fit import Fit
from weaklink.project.gold import evaluate
from weaklink.reports.commonest import PLACE, Commonest
from weaklink.reports.labeled import Labeled, Shelf, worded
from weaklink.text.claims import CUI_LESS, Mention, covering
from weaklink.text.document import Document, Span

#: The first three are accepted labels that the gold lacks, and the others gold that was missed.
ERROR_KINDS = ("wrong CUI", "wrong boundary", "not a mention", "rejected", "never proposed")


class Gold:
    """Annotated documents with the votes on them, whether or not they are in the corpus.

    The frozen LFs run on those that are not, and their votes are cached as the corpus's are.

    Attributes
    ----------
    mentions
        Each document's gold, by the id that it is stored under.
    shelves
        Where the documents are stored, with the ids of those in each place.
    """

    def __init__(self, fit: Fit, paths: Sequence[Path], pool: Pool) -> None:
        project, self.fit, self.paths = fit.project, fit, list(paths)
        settings = project.config.evaluation
        options = CorpusOptions(encoding=project.config.corpus.encoding)
        texts = {k: v for path in paths for k, v in read_annotations(path, options).texts.items()}
        sources = settings.text if tuple(paths) == settings.gold else ()
        sources = sources or (tuple(paths) if any(texts.values()) else ())
        notes = {doc.id: doc for doc in read_corpus(sources, options)} if sources else {}
        given = {own: notes[name] for name, own in pair_ids(texts, notes).items()}

        paired = pair_ids(texts, project.corpus.entries)
        inside = {
            doc.id: paired[doc.id]
            for doc in project.corpus.get(paired)
            if given.get(paired[doc.id], doc).text == doc.text
        }
        outside = {given[own].id: own for own in sorted(given.keys() - set(inside.values()))}
        self.gold_ids = inside | outside
        if not self.gold_ids:
            problem = "none of its documents is in the corpus, and it does not hold their text."
            raise InputError(paths[0], f"{problem} Name the notes in `evaluation.text`.")
        self.shelves = [(Shelf.of(fit), list(inside))]
        if outside:
            state = digest([stat_digest(path.resolve()) for path in sources], sorted(outside))
            shelf = self._shelve(state, [notes[name] for name in outside], pool)
            self.shelves.append((shelf, list(outside)))

        stored_as = {own: name for name, own in self.gold_ids.items()}
        self.mentions: dict[str, list[Mention]] = {name: [] for name in self.gold_ids}
        same_as = project.vocabulary.merged_ids()
        for m in read_gold(paths, gold_types=settings.gold_types, same_as=same_as, options=options):
            if m.doc_id in stored_as:
                self.mentions[stored_as[m.doc_id]].append(m._replace(doc_id=stored_as[m.doc_id]))

    def _shelve(self, state: str, docs: list[Document], pool: Pool) -> Shelf:
        project = self.fit.project
        corpus = StoredCorpus(project.output / "gold" / "corpus")
        store = VoteStore(project.output / "gold" / "votes")
        corpus.sync(state, lambda: docs)
        apply_frozen(project.get_graph, corpus, store, self.fit.states, pool)
        return Shelf(corpus, store, self.fit.model)

    def batches(self) -> Iterator[tuple[Labeled, list[Document], np.ndarray]]:
        """Yield the votes, their documents, and which candidates the gold has."""
        known = Supervision(self.mentions)
        for shelf, doc_ids in self.shelves:
            for labeled in shelf.only(doc_ids):
                docs = list(shelf.corpus.get(labeled.evidence.votes.doc_ids))
                yield labeled, docs, known.truth(labeled.evidence) > 0


class Comparison:
    """What the gold says of each LF, of the label model and of majority vote.

    Attributes
    ----------
    cells
        For each `lf` and `cui`: its `gold_votes`, and their `true_accuracy`.
    lfs
        Each LF's `precision`, the share of its votes that are right, and its `recall`.
    scores
        The models' scores, as `weaklink evaluate` gives them.
    errors, error_counts
        The label model's strict errors, by kind, wording and CUI.
    """

    def __init__(self, gold: Gold) -> None:
        project, names = gold.fit.project, [voter.name for voter in gold.fit.model.voters]
        form, tallies, found = span_form(project.config), [], np.zeros(len(names))
        predicted: dict[str, dict[str, Sequence[Mention]]] = {
            "label-model": {},
            "majority-vote": {},
        }
        self._docs: dict[str, Document] = {}
        self._proposed: set[tuple[str, int, int, str]] = set()
        for labeled, docs, right in gold.batches():
            evidence, doc_ids = labeled.evidence, labeled.evidence.votes.doc_ids
            self._docs |= {doc.id: doc for doc in docs}
            hits = labeled.frame.loc[right, [*PLACE, "cui"]]
            self._proposed.update(hits.itertuples(index=False, name=None))
            tallies.append(tally(evidence, right.astype(float)))
            linked = (labeled.frame["cui"] != CUI_LESS).to_numpy() & (evidence.end > 0)
            found += (evidence.proposal[right & linked] > 0).sum(axis=0)
            labels = evidence.candidates.append_column("probability", [labeled.probability])
            for held, kept in zip(
                predicted.values(), (labeled.accepted, labeled.majority), strict=True
            ):
                mentions = to_mentions(labels.filter(kept), doc_ids)
                held |= {i: reshape(own, form) for i, own in zip(doc_ids, mentions, strict=True)}

        cells = pa.concat_tables(tallies).to_pandas()
        cells["lf"] = pd.Series(names).take(cells["lf"]).array
        sums = cells.groupby(["lf", "cui"], as_index=False).sum()
        self.cells = sums[["lf", "cui"]].assign(
            gold_votes=sums["votes"], true_accuracy=(sums["right"] / sums["votes"]).round(4)
        )
        by_lf = sums.groupby("lf")[["votes", "right"]].sum().reindex(names)
        linked_gold = {
            (m.doc_id, m.spans, m.cui)
            for mentions in gold.mentions.values()
            for m in mentions
            if m.spans and m.cui != CUI_LESS
        }
        recall = found / len(linked_gold) if linked_gold else np.nan
        self.lfs = pd.DataFrame({"precision": by_lf["right"] / by_lf["votes"], "recall": recall})
        self.scores = {name: _score(gold, held) for name, held in predicted.items()}
        self._sort_errors(gold, predicted["label-model"])

    def _sort_errors(self, gold: Gold, predicted: dict[str, Sequence[Mention]]) -> None:
        select = PROTOCOLS[self.scores["label-model"].protocol].select
        rows = [
            (kind, doc_id, *covering(m.spans)[0], Span(self._docs[doc_id], m.spans).text, m.cui)
            for doc_id, own in predicted.items()
            for kind, m in self._errors(select(gold.mentions[doc_id]), select(own))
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


def _score(gold: Gold, predicted: dict[str, Sequence[Mention]]) -> Scores:
    mentions = [m._replace(doc_id=gold.gold_ids[i]) for i, own in predicted.items() for m in own]
    return evaluate(gold.paths, mentions, gold.fit.project)
