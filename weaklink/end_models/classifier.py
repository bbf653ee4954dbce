"""What `logreg`, `mlp` and `cnn` share: from a sentence to any of the commonest CUIs."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from weaklink.assertion import assess
from weaklink.end_models.cues import Cues
from weaklink.end_models.epochs import run_epochs
from weaklink.end_models.examples import Example, TrainingSet, examples_of, with_names
from weaklink.end_models.features import FeatureTable, Sentences
from weaklink.end_models.model import LEAST_REPORTED, EndModel
from weaklink.end_models.names import names_of
from weaklink.end_models.settings import ClassifierSettings
from weaklink.end_models.stored import Arrays
from weaklink.text.claims import Attributes, Fragments, Mention
from weaklink.text.document import Document
from weaklink.vocabulary.vocabulary import Vocabulary

_MADE_UP_AN_EPOCH = (3_000, 30_000)  # the fewest and the most sentences with a name put in
_SCORED_AT_ONCE = 512


class SentenceClassifier(EndModel):
    """A model that says which concepts a sentence mentions, but not where.

    Its predictions have no span. There is one for each concept and clinical context in a
    document, so "denies fever" and "has fever" stay apart.

    Attributes
    ----------
    cuis
        The concepts that it covers, commonest first.
    """

    settings: ClassifierSettings
    cuis: list[str]

    def _fit(
        self, data: TrainingSet, vocabulary: Vocabulary, workspace: Path
    ) -> dict[str, list[float | None]]:
        settings = self.settings
        self.cuis = [cui for cui, _ in data.concepts.most_common(settings.concepts)]
        self._types = [vocabulary.semantic_type(cui) for cui in self.cuis]
        self._columns = {cui: column for column, cui in enumerate(self.cuis)}
        used = [pair for pair in data.wordings if pair[1] in self._columns]
        used += names_of(vocabulary, self.cuis) if settings.names else []
        texts = [text for text, _ in used]
        self._cues = Cues.learn(texts, np.array([self._columns[cui] for _, cui in used], int))
        self._table = FeatureTable.commonest(
            self._terms(Sentences.of_texts(texts))[0],
            (Sentences.of_texts([e.text for e in piece]).tokens.hashes for piece in data.pieces()),
            settings.hash_bits,
            settings.features,
        )
        self._build()
        names = [(text, cui) for text, cui in used if not text.isupper()] if settings.names else []
        lesson = _Lesson(self, data, names)
        return {self.kind: run_epochs(f"Training {self.kind}", lesson, settings, workspace / "run")}

    def _terms(self, sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
        """Return the hashes that the model reads, and the sentence of each."""
        return sentences.terms(bigrams=False)

    def _targets(self, examples: Sequence[Example]) -> Iterator[tuple[int, int, float]]:
        """Yield the probability that a sentence has a concept, wherever it is above 0."""
        for row, example in enumerate(examples):
            best: dict[str, float] = {}
            for _, _, cui, probability, _ in example.labels:
                if cui in self._columns and probability > best.get(cui, 0):
                    best[cui] = probability
            yield from ((row, self._columns[cui], p) for cui, p in best.items())

    def _dense_targets(self, examples: Sequence[Example]) -> np.ndarray:
        """Return one batch's targets; shape (sentences, concepts)."""
        targets = np.zeros((len(examples), len(self.cuis)), np.float32)
        for row, column, probability in self._targets(examples):
            targets[row, column] = probability
        return targets

    def _predict(self, doc: Document, rejected: bool) -> list[Mention]:
        least = (
            min(LEAST_REPORTED, self.settings.threshold) if rejected else self.settings.threshold
        )
        found: list[tuple[int, float]] = []
        places: list[Fragments] = []
        for sentences in Sentences.of_document(doc):
            logits = self._logits(sentences)
            for row, column in np.argwhere(logits >= np.log(least / (1 - least))).tolist():
                probability = 1 / (1 + float(np.exp(-logits[row, column])))
                for place in self._cues.locate(sentences, row, column) or [()]:
                    found.append((column, probability))
                    places.append(place)
        best: dict[tuple[int, Attributes], float] = {}
        for (column, probability), context in zip(found, assess(doc, places), strict=True):
            key = column, context._replace(section=None)
            best[key] = max(probability, best.get(key, 0))
        return [
            Mention(doc.id, (), self.cuis[column], probability, self._types[column], context)
            for (column, context), probability in best.items()
        ]

    def _export(self, folder: Path) -> tuple[dict[str, Any], dict[str, Arrays]]:
        words = {"buckets": self._table.buckets, **self._cues._asdict()}
        return {"cuis": self.cuis, "types": self._types}, {
            "words": words,
            "weights": self._weights(),
        }

    def _import(
        self,
        own: Mapping[str, Any],
        parts: Mapping[str, Arrays],
        folder: Path,
        vocabulary: Vocabulary | None,
    ) -> None:
        self.cuis, self._types, words = own["cuis"], own["types"], parts["words"]
        self._table = FeatureTable(words["buckets"], self.settings.hash_bits)
        self._cues = Cues(words["keys"], words["anchors"])
        self._build()
        self._restore(parts["weights"])

    @abstractmethod
    def _build(self) -> None:
        """Make the untrained weights."""

    @abstractmethod
    def _learn(self, examples: list[Example], epoch: int, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def _logits(self, sentences: Sentences) -> np.ndarray:
        """Return the log-odds of each concept; shape (sentences, concepts)."""

    @abstractmethod
    def _weights(self, *, training: bool = False) -> Arrays:
        """Return a copy of the weights, with the optimiser's state if `training`."""

    @abstractmethod
    def _restore(self, weights: Mapping[str, np.ndarray]) -> None: ...


class _Lesson:
    """A classifier with its training set. Each epoch adds sentences with names put into them."""

    def __init__(
        self, model: SentenceClassifier, data: TrainingSet, names: list[tuple[str, str]]
    ) -> None:
        self._model, self._data, self._names = model, data, names
        self._held_out = [example for item in data.held_out for example in examples_of(*item)]
        self.restore = model._restore

    def state(self) -> Arrays:
        return self._model._weights(training=True)

    def learn(self, epoch: int, rng: np.random.Generator) -> float | None:
        examples = self._data.epoch(epoch)
        count = int(np.clip(2 * len(self._names), *_MADE_UP_AN_EPOCH))
        self._model._learn(examples + with_names(examples, self._names, count, rng), epoch, rng)
        loss = positives = 0.0
        for start in range(0, len(self._held_out), _SCORED_AT_ONCE):
            batch = self._held_out[start : start + _SCORED_AT_ONCE]
            logits = self._model._logits(Sentences.of_texts([example.text for example in batch]))
            targets = self._model._dense_targets(batch)
            loss += float((np.logaddexp(0, logits) - targets * logits).sum(dtype=float))
            positives += targets.sum()
        return loss / len(self._held_out) if positives else None
