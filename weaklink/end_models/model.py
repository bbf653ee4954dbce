"""`EndModel`: the interface that all end models share, and `load_model`."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, overload

import numpy as np

from weaklink.end_models.examples import Labeled, TrainingSet
from weaklink.end_models.settings import Settings
from weaklink.end_models.stored import Arrays, read_folder, write_folder
from weaklink.errors import ConfigError, InputError, NotFittedError
from weaklink.files.store import atomic_folder, reading
from weaklink.settings import validated
from weaklink.text.claims import Mention
from weaklink.text.document import Document
from weaklink.vocabulary.vocabulary import Vocabulary

#: Each kind of model and its class, which is imported on first use.
KINDS = {"logreg": "LogReg", "mlp": "MLP", "cnn": "CNN", "linker": "Linker"}
RECORD = "model"

_LEAST_REPORTED = 0.02  # the probability down to which `rejected` reaches


class Saved(NamedTuple):
    """What a model exported, where it lies, and the vocabulary that its loader was given."""

    own: Mapping[str, Any]
    parts: Mapping[str, Arrays]
    folder: Path
    vocabulary: Vocabulary | None


class EndModel(ABC):
    """A model that learns from labelled documents and then predicts by itself.

    Parameters
    ----------
    **settings
        Those under the model's name in a config.

    Attributes
    ----------
    notes
        What a reader of its results should know, such as that gold labels were used.
    record
        How it was trained: the losses, and in a project the versions and input hashes.
    """

    kind: ClassVar[str]
    settings_class: ClassVar[type[Settings]]
    settings: Settings

    def __init__(self, **settings: Any) -> None:
        self.settings = validated(self.settings_class, settings, f"end model `{self.kind}`")
        self.notes: list[str] = []
        self.record: dict[str, Any] = {}

    def fit(
        self,
        labeled: Iterable[Labeled | tuple[Document, Sequence[Mention]]],
        vocabulary: Vocabulary,
        workspace: Path | None = None,
    ) -> Self:
        """Learn from documents and their labels, reading them once.

        `workspace` is a folder for the sentences and the checkpoints. If an interrupted call
        with the same inputs used it, training goes on from there.
        """
        if workspace is None:
            with tempfile.TemporaryDirectory() as scratch:
                return self.fit(labeled, vocabulary, Path(scratch))
        items = (Labeled(*item) for item in labeled)
        data = TrainingSet(
            items, workspace / "examples", self.settings.held_out, self.settings.seed
        )
        self.record = {"losses": self._fit(data, vocabulary, workspace)}
        return self

    @overload
    def predict(self, docs: str | Document, *, rejected: bool = False) -> list[Mention]: ...  # type: ignore[overload-overlap]
    @overload
    def predict(
        self, docs: Iterable[str | Document], *, rejected: bool = False
    ) -> list[list[Mention]]: ...
    def predict(
        self, docs: str | Document | Iterable[str | Document], *, rejected: bool = False
    ) -> list[Mention] | list[list[Mention]]:
        """Return the mentions in a text or a document, or in each of several.

        Each document is read by itself, so the rest of its batch cannot change its result.
        With `rejected`, the mentions below the threshold are returned too.
        """
        if isinstance(docs, str | Document):
            return self.predict([docs], rejected=rejected)[0]
        if isinstance(docs, Mapping) or hasattr(docs, "columns") or not isinstance(docs, Iterable):
            given = type(docs).__name__
            raise ConfigError(
                f"`predict` takes texts or Documents, such as a column, not a {given}."
            )
        self._require_fitted()
        threshold = self.settings.threshold
        least = min(_LEAST_REPORTED, threshold) if rejected else threshold
        return [self._predict(_as_document(doc, at), least) for at, doc in enumerate(docs)]

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model as a folder of JSON and arrays that holds no readable note text."""
        self._require_fitted()
        folder = Path(folder)
        if folder.exists() and not (folder / f"{RECORD}.json").exists() and any(folder.iterdir()):
            raise InputError(folder, "this folder holds something else. Name a new one.")
        with atomic_folder(folder) as scratch:
            own, parts = self._export(scratch)
            record = {
                "kind": self.kind,
                "settings": self.settings.model_dump(mode="json"),
                "notes": self.notes,
                "training": self.record,
                "model": own,
            }
            write_folder(scratch, RECORD, record, parts)

    def word_vectors(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the embedding of each of these words that has one."""
        raise ConfigError(f"a {self.kind} learns no embeddings. Use mlp, cnn or linker.")

    def concept_vectors(self) -> dict[str, np.ndarray]:
        """Return the vector that scores each concept."""
        return self.word_vectors(())

    def _require_fitted(self) -> None:
        if not self.record:
            raise NotFittedError(f"this {self.kind} has not been trained. Call `fit` first.")

    @abstractmethod
    def _fit(
        self, data: TrainingSet, vocabulary: Vocabulary, workspace: Path
    ) -> dict[str, list[float | None]]:
        """Train, and return the held-out losses of each part of the model."""

    @abstractmethod
    def _predict(self, doc: Document, least: float) -> list[Mention]:
        """Return the mentions that have at least this probability."""

    @abstractmethod
    def _export(self, folder: Path) -> tuple[dict[str, Any], dict[str, Arrays]]:
        """Return what was learned, as JSON and as arrays. Anything else goes into `folder`."""

    @abstractmethod
    def _import(self, saved: Saved) -> None: ...


def _as_document(item: object, position: int) -> Document:
    if not isinstance(item, str | Document):
        problem = f"item {position} is a {type(item).__name__}, not a string or a Document"
        raise ConfigError(f'{problem}. Give a missing note as "".')
    return Document(str(position), item) if isinstance(item, str) else item


def model_class(kind: str) -> type[EndModel]:
    """Return the class of `logreg`, `mlp`, `cnn` or `linker`."""
    if kind not in KINDS:
        raise ConfigError(f"there is no end model `{kind}`. Use one of {', '.join(KINDS)}.")
    return getattr(import_module(f"weaklink.end_models.{kind}"), KINDS[kind])


def end_model(kind: str, **settings: Any) -> EndModel:
    """Return an untrained `logreg`, `mlp`, `cnn` or `linker`, for use outside a project."""
    return model_class(kind)(**settings)


def load_model(
    folder: str | PathLike[str], vocabulary: Vocabulary | None = None, **settings: Any
) -> EndModel:
    """Load a saved end model. It needs no project, LFs or corpus, and loading it runs no code.

    Parameters
    ----------
    vocabulary
        The one that a linker was trained with, unless it is embedded or compiled on this machine.
    **settings
        Another `threshold`, or for a linker another `variant`.
    """
    folder = Path(folder)
    if not isinstance(vocabulary, Vocabulary | None):
        raise ConfigError("`vocabulary` must be what `Vocabulary.load(paths, ...)` returns.")
    if not folder.is_dir():
        raise InputError(folder, "there is no such folder. `weaklink train` prints a model's.")
    record, parts = read_folder(folder, RECORD)
    with reading(folder):
        model = end_model(record["kind"], **record["settings"] | settings)
        if fixed := sorted(set(settings) - model.settings.AT_PREDICTION):
            raise ConfigError(f"`{fixed[0]}` of a trained model cannot change. Train another.")
        model.notes, model.record = record["notes"], record["training"]
        model._import(Saved(record["model"], parts, folder, vocabulary))
    return model
