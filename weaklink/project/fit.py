"""`Fit`: a project's stored label model, with its labels, accuracies and frozen LF state."""

import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.compute as pc

from weaklink.errors import NotFittedError
from weaklink.files.store import content_digest, digest, read_json, read_table, read_table_pieces
from weaklink.label_model.labels import to_mentions
from weaklink.label_model.model import LabelModel
from weaklink.labeling.vote_store import files_unchanged
from weaklink.project.answers import read_answers
from weaklink.project.project import Project
from weaklink.text.claims import Mention
from weaklink.text.document import Document

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

RECORD, LABELS, ACCURACIES = "fit.json", "labels.parquet", "accuracies.parquet"
PREVIOUS_RECORD, PREVIOUS_LABELS = "previous-fit.json", "previous-labels.parquet"
_GOLD = "the files of `label_model.gold`"


def identities(project: Project) -> dict[str, str]:
    """Hash what the user controls of the labels, piece by piece. An upgrade changes none of it."""
    settings = project.config.label_model
    lfs = {
        f"LF `{name}`": digest(
            node.fingerprint.own,
            node.lf.model_dump(include={"family", "precision"}, exclude_unset=True),
        )
        for name, node in project.graph.nodes.items()
    }
    gold = {_GOLD: digest([*map(content_digest, settings.gold)])} if settings.gold else {}
    return {
        **lfs,
        **gold,
        "the vocabulary": project.vocabulary.digest,
        "`label_model`": digest(
            settings.model_dump(exclude={"gold"}, exclude_defaults=True), len(settings.gold)
        ),
        "the review answers": digest(sorted(read_answers(project).items())),
    }


class Fit:
    """The result of `fit_label_model`, as it is stored.

    Attributes
    ----------
    record
        The fit's config, versions and input hashes, its counts, and how each LF ran.
    lfs_run
        The LFs that had to run for it just now.
    """

    def __init__(self, project: Project, lfs_run: list[str] | None = None) -> None:
        self.project, self.folder, self.lfs_run = project, project.label_model_folder, lfs_run or []
        if not self.folder.exists():
            raise NotFittedError("there is no label model yet. Run `weaklink fit-label-model`.")
        self.record: dict[str, Any] = read_json(self.folder / RECORD, "fit")

    @cached_property
    def model(self) -> LabelModel:
        """The label model."""
        return LabelModel.load(self.folder, self.project.vocabulary)

    @property
    def notes(self) -> list[str]:
        """What a reader of any result should know, such as that gold labels were used."""
        return self.record["notes"]

    @property
    def disclosures(self) -> list[str]:
        """Those of the `notes` that go with every prediction: what human input the fit had."""
        return self.record["disclosures"]

    @property
    def states(self) -> dict[str, Path]:
        """The folder of each fitted LF's state, as frozen with the model."""
        return {name: self.folder / state for name, state in self.record["states"].items()}

    @property
    def labels_path(self) -> Path:
        """The Parquet file of every candidate with its probability."""
        return self.folder / LABELS

    @property
    def accuracies_path(self) -> Path:
        """The Parquet file of each LF's estimated accuracy on each CUI."""
        return self.folder / ACCURACIES

    def labels(self) -> "pd.DataFrame":
        """Return every candidate with its probability, and whether it is accepted."""
        return read_table(self.labels_path, "labels").to_pandas()

    def accuracies(self) -> "pd.DataFrame":
        """Return each LF's estimated accuracy on each CUI, with its support and interval."""
        return read_table(self.accuracies_path, "accuracies").to_pandas()

    def labeled_documents(
        self, *, rejected: bool = False
    ) -> Iterator[tuple[Document, list[Mention]]]:
        """Yield each document of the corpus with its labels, holding one shard at a time."""
        corpus = self.project.corpus
        if (corpus.digest, corpus.layout) != (self.record["corpus"], self.record["layout"]):
            raise NotFittedError(
                "the corpus has changed since the fit. Run `weaklink fit-label-model`."
            )
        pieces = read_table_pieces(self.labels_path, "labels")
        labels = next(pieces, None)
        for shard in corpus.shards:
            docs = corpus.read(shard)
            doc_ids = [doc.id for doc in docs]
            mentions: list[list[Mention]] = [[] for _ in docs]
            while labels is not None and (
                not len(labels) or labels["doc_id"][0].as_py() in doc_ids
            ):
                kept = labels if rejected else labels.filter(pc.field("accepted"))
                for held, more in zip(mentions, to_mentions(kept, doc_ids), strict=True):
                    held += more
                labels = next(pieces, None)
            yield from zip(docs, mentions, strict=True)

    def changes(self) -> list[str]:
        """Name what the user has changed since the fit, the corpus aside."""
        then, now = self.record["identities"], identities(self.project)
        if not all(path.exists() for path in self.project.config.label_model.gold):
            now[_GOLD] = then.get(_GOLD, "")  # a model may be used where its notes are not
        changed = [name for name in then | now if then.get(name) != now.get(name)]
        files = self.record["files"].items()
        root = self.project.root
        return changed + [name for name, held in files if not files_unchanged(root, {name: held})]

    def require_current(self) -> None:
        """Refuse a model whose LFs have changed, and point out one whose corpus has."""
        if self.project.is_replica:
            return
        if changed := self.changes():
            raise NotFittedError(
                f"the label model is out of date, as these have changed: {', '.join(changed)}. "
                "Run `weaklink fit-label-model`."
            )
        project = self.project
        if all(path.exists() for path in project.config.corpus.paths):
            synced = project.corpus.is_current(project.corpus_state())
            if not synced or project.corpus.digest != self.record["corpus"]:
                logger.warning(
                    "The corpus's files have been written since the label model was fitted. "
                    "`weaklink fit-label-model` brings it up to date."
                )
