"""Votes with the label model's decisions on them, read a shard at a time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weaklink.corpus.shards import StoredCorpus
from weaklink.label_model.combiner import MajorityVote
from weaklink.label_model.evidence import plain_wording
from weaklink.label_model.model import LabelModel
from weaklink.labeling.vote_store import VoteStore
from weaklink.labeling.votes import Votes
from weaklink.progress import progress
from weaklink.project.fit import Fit


class Labeled:
    """A batch of votes, and what the label model makes of each candidate in it."""

    def __init__(self, model: LabelModel, votes: Votes) -> None:
        self.model, self.evidence = model, model.evidence(votes)
        self.probability, self.accepted = model.decide(self.evidence)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Each candidate's `doc_id`, `start`, `end`, `wording` and `cui`."""
        return worded(self.evidence.candidates)

    @cached_property
    def majority(self) -> np.ndarray:
        """Which candidates majority vote accepts."""
        return MajorityVote(self.model.voters, self.model.vocabulary).decide(self.evidence)[1]


def worded(table: pa.Table) -> pd.DataFrame:
    """Return the places and CUIs of candidates or votes, with their text as a plain wording."""
    texts = table["text"].fill_null("").combine_chunks().dictionary_encode()
    plain = pa.array(map(plain_wording, texts.dictionary.to_pylist()), pa.string())
    kept = table.select(["doc_id", "start", "end", "cui"])
    return kept.add_column(3, "wording", plain.take(texts.indices)).to_pandas()


@dataclass(frozen=True)
class Shelf:
    """Stored documents with their stored votes, and the model that weighs those."""

    corpus: StoredCorpus
    store: VoteStore
    model: LabelModel

    @classmethod
    def of(cls, fit: Fit) -> "Shelf":
        """Return the corpus that a model was fitted on."""
        return cls(fit.project.corpus, fit.project.vote_store, fit.model)

    def everything(self, doing: str) -> Iterator[Labeled]:
        """Yield each shard, under a progress bar that says what is being done."""
        with progress(doing, len(self.corpus)) as advance:
            for shard, doc_ids in self.corpus.shards.items():
                yield Labeled(self.model, self._votes(shard, doc_ids))
                advance(len(doc_ids))

    def only(self, doc_ids: Collection[str]) -> Iterator[Labeled]:
        """Yield these documents, a shard's worth at a time."""
        wanted = set(doc_ids)
        for shard, members in self.corpus.shards.items():
            if kept := [doc_id for doc_id in members if doc_id in wanted]:
                votes = self._votes(shard, kept)
                table = votes.table.filter(pc.is_in(votes.table["doc_id"], pa.array(kept)))
                yield Labeled(self.model, Votes(table, kept, votes.skipped))

    def _votes(self, shard: str, doc_ids: list[str]) -> Votes:
        return self.store.votes([voter.name for voter in self.model.voters], shard, doc_ids)
