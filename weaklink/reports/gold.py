"""Gold annotations in or outside a project's corpus, and how right each LF's votes on them are."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from weaklink.corpus import read_corpus
from weaklink.corpus.detection import Paths, as_paths
from weaklink.errors import InputError
from weaklink.evaluation.pairing import pair_ids
from weaklink.files.store import digest, stat_digest
from weaklink.label_model.accuracies import tally
from weaklink.label_model.evidence import Evidence
from weaklink.label_model.supervision import Supervision
from weaklink.project.gold import GoldFiles
from weaklink.project.project import Project
from weaklink.text.claims import CUI_LESS

GoldPaths = Paths | None


class Gold:
    """Annotated documents.

    Attributes
    ----------
    inside, outside
        The ids of those that are in the corpus, and the others themselves.
    state
        A hash that changes when `outside` does.
    mentions, gold_ids
        Each document's gold, and the id that the gold calls it by.
    """

    def __init__(self, project: Project, paths: Sequence[Path]) -> None:
        self.paths = list(paths)
        settings = project.config.evaluation
        files = GoldFiles(project, paths)
        texts = files.texts
        sources = settings.text if tuple(paths) == settings.gold else ()
        sources = sources or (tuple(paths) if any(texts.values()) else ())
        reading = project.config.corpus.for_other_notes
        notes = {doc.id: doc for doc in read_corpus(sources, reading)} if sources else {}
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
        self.inside, self.outside = list(inside), [notes[name] for name in outside]
        self.state = digest([stat_digest(path.resolve()) for path in sources], list(outside))
        docs = chain(project.corpus.get(inside), self.outside)
        self.mentions = files.mentions_in(docs, self.gold_ids, settings.gold_types)


def open_gold(project: Project, gold: GoldPaths) -> Gold | None:
    """Return the gold that a user names, or else the config's, if there is any."""
    paths = as_paths(project.config.evaluation.gold if gold is None else gold)
    return Gold(project, paths) if paths else None


class CheckedVotes:
    """How many of each LF's votes the gold bears out. A veto is right if its target is wrong."""

    def __init__(self, gold: Gold, lfs: list[str]) -> None:
        self._lfs, self._known = lfs, Supervision(gold.mentions)
        self._tallies: list[pa.Table] = []
        self._proposed, self._found = np.zeros((2, len(lfs)))
        mentions = (m for own in gold.mentions.values() for m in own)
        self._linked = len({m[:3] for m in mentions if m.spans and m.cui != CUI_LESS})

    def add(self, evidence: Evidence) -> np.ndarray:
        """Count a batch of annotated documents, and say which of its candidates are right."""
        right = self._known.truth(evidence) > 0
        self._tallies.append(tally(evidence, right.astype(float)))
        linked = np.array([cui != CUI_LESS for cui in evidence.cuis], bool)[evidence.cui]
        self._proposed += (evidence.proposal > 0).sum(axis=0)
        self._found += (evidence.proposal[right & linked & (evidence.end > 0)] > 0).sum(axis=0)
        return right

    def _sums(self, *keys: str) -> pd.DataFrame:
        cells = pa.concat_tables(self._tallies).to_pandas()
        cells["lf"] = pd.Series(self._lfs).take(cells["lf"]).array
        sums = cells.groupby(list(keys))[["votes", "right"]].sum()
        return sums.assign(right=(sums["right"] / sums["votes"]).round(4))

    def by_cell(self) -> pd.DataFrame:
        """Return, for each `lf` and `cui`, its `gold_votes` and their `true_accuracy`."""
        names = {"votes": "gold_votes", "right": "true_accuracy"}
        return self._sums("lf", "cui").rename(columns=names).reset_index()

    def by_lf(self) -> pd.DataFrame:
        """Return each LF's `precision` and, if it proposes any mention, its `recall`."""
        recall = np.where(self._proposed, self._found / (self._linked or np.nan), np.nan)
        precision = self._sums("lf")["right"].reindex(self._lfs)
        return pd.DataFrame({"precision": precision, "recall": recall.round(4)})
