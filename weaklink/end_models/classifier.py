"""What `logreg`, `mlp` and `cnn` share: from a sentence to any of the commonest CUIs."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from weaklink.assertion import assess
from weaklink.end_models.cues import Cues
from weaklink.end_models.epochs import run_epochs
from weaklink.end_models.examples import Example, TrainingSet, examples_of
from weaklink.end_models.features import FeatureTable, Sentences
from weaklink.end_models.model import EndModel, Saved
from weaklink.end_models.names import best_known, in_prose, names_of, with_names
from weaklink.end_models.network import divergence
from weaklink.end_models.settings import ClassifierSettings
from weaklink.end_models.stored import Arrays
from weaklink.end_models.terms import SENSE, WORDING, Glossary, Terms
from weaklink.end_models.wordings import Pair, passed_over, shares_of
from weaklink.text.claims import Attributes, Fragments, Mention
from weaklink.text.document import Document
from weaklink.vocabulary.vocabulary import Vocabulary

_MADE_UP_AN_EPOCH = (3_000, 30_000)  # the fewest and the most sentences with a name put in
_MADE_UP_A_CONCEPT = 25
_LEAST_AN_EPOCH = 5_000  # sentences; a small corpus is repeated
_SCORED_AT_ONCE = 512
_HIDDEN_WORDINGS = 0.2
_UNCOVERED = 10_000  # other concepts, whose names must predict nothing


class Optimiser(Protocol):
    """Fits a classifier's weights."""

    def learn(self, examples: Sequence[Example], epoch: int, rng: np.random.Generator) -> None:
        """Train on these sentences."""

    def state(self) -> Arrays:
        """Return the weights, and whatever else `learn` changes."""

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Go back to a `state`."""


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
    _weights: Arrays

    def _fit(
        self, data: TrainingSet, vocabulary: Vocabulary, workspace: Path
    ) -> dict[str, list[float | None]]:
        settings = self.settings
        self.cuis = [cui for cui, _ in data.concepts.most_common(settings.concepts)]
        self._types = [vocabulary.semantic_type(cui) for cui in self.cuis]
        self._columns = {cui: column for column, cui in enumerate(self.cuis)}
        wordings = {pair: n for pair, n in data.wordings.items() if pair[1] in self._columns}
        others = set(best_known(vocabulary, _UNCOVERED * settings.names)) - set(self.cuis)
        names = names_of(vocabulary, self.cuis if settings.names else ())
        uncovered = names_of(vocabulary, others)
        known = [*(pair for pair, _ in data.wordings.most_common()), *names, *uncovered]
        texts = [text for text, _ in (*wordings, *names)]
        junk = passed_over(texts, self._glossary_of(known), self.cuis, data.sample())
        wordings = {pair: n for pair, n in wordings.items() if pair[0] not in junk}
        names, known = ([pair for pair in own if pair[0] not in junk] for own in (names, known))
        self._glossary = self._glossary_of(known if settings.phrases else [])
        covered = [*wordings, *names]
        own = self._glossary.terms(Sentences.of_texts([text for text, _ in covered]))
        self._cues = Cues.learn(own, np.array([self._columns[cui] for _, cui in covered], int))
        self._table = FeatureTable.commonest(
            own.meanings,
            (self._read(piece).hashes for piece in data.pieces()),
            settings.hash_bits,
            settings.features,
        )
        shares = shares_of(wordings, in_prose(names), in_prose(uncovered)) if settings.names else {}
        lesson = _Lesson(self, data, shares)
        return {self.kind: run_epochs(f"Training {self.kind}", lesson, settings, workspace / "run")}

    def _glossary_of(self, pairs: Sequence[Pair]) -> Glossary:
        """Index wordings. The concepts that are not covered share one sense."""
        senses = [self._columns.get(cui, len(self.cuis)) for _, cui in pairs]
        return Glossary.of([text for text, _ in pairs], senses)

    def _read(self, examples: Sequence[Example], rng: np.random.Generator | None = None) -> Terms:
        """Return the sentences' terms. With `rng`, some show only their sense, as new ones will."""
        terms = self._glossary.terms(Sentences.of_examples(examples))
        if rng:
            is_hidden = rng.random(len(terms.hashes)) < _HIDDEN_WORDINGS
            terms.hashes[is_hidden & (terms.hashes[:, SENSE] > 0), WORDING] = 0
        return terms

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

    def _predict(self, doc: Document, least: float) -> list[Mention]:
        found: list[tuple[int, float]] = []
        places: list[Fragments] = []
        for part in Sentences.of_document(doc):
            sentences = self._glossary.terms(part)
            logits = self._logits(sentences)
            for row, column in np.argwhere(logits >= np.log(least / (1 - least))).tolist():
                probability = 1 / (1 + float(np.exp(-logits[row, column])))
                for place in self._cues.locate(sentences, row, column) or [()]:
                    found.append((column, probability))
                    places.append(place)
        best: dict[tuple[int, Attributes], float] = {}
        contexts = assess(doc, places, [chance >= self.settings.threshold for _, chance in found])
        for (column, probability), context in zip(found, contexts, strict=True):
            key = column, context._replace(section=None)
            best[key] = max(probability, best.get(key, 0))
        return [
            Mention(
                doc.id, (), self.cuis[column], round(probability, 6), self._types[column], context
            )
            for (column, context), probability in best.items()
        ]

    def _export(self, folder: Path) -> tuple[dict[str, Any], dict[str, Arrays]]:
        words = {"buckets": self._table.buckets, **self._cues._asdict()}
        return {"cuis": self.cuis, "types": self._types}, {
            "words": words,
            "glossary": self._glossary.arrays,
            "weights": self._weights,
        }

    def _import(self, saved: Saved) -> None:
        own, parts = saved.own, saved.parts
        self.cuis, self._types, words = own["cuis"], own["types"], parts["words"]
        self._table = FeatureTable(words["buckets"], self.settings.hash_bits)
        self._cues = Cues(words["keys"], words["anchors"])
        self._glossary = Glossary(parts["glossary"])
        self._use(parts["weights"])

    @abstractmethod
    def _optimiser(self) -> Optimiser: ...

    @abstractmethod
    def _use(self, weights: Mapping[str, np.ndarray]) -> None:
        """Predict with an optimiser's state from now on, and keep its weights in `_weights`."""

    @abstractmethod
    def _logits(self, sentences: Terms) -> np.ndarray:
        """Return the log-odds of each concept; shape (sentences, concepts)."""


class _Lesson:
    """A classifier with its training set, for `run_epochs`."""

    def __init__(
        self, model: SentenceClassifier, data: TrainingSet, shares: Mapping[Pair, float]
    ) -> None:
        self._model, self._data, self._optimiser = model, data, model._optimiser()
        self._names, self._shares = list(shares), np.array(list(shares.values()))
        self._held_out = [example for item in data.held_out for example in examples_of(*item)]

    def state(self) -> Arrays:
        return self._optimiser.state()

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._optimiser.restore(state)
        self._model._use(state)

    def learn(self, epoch: int, rng: np.random.Generator) -> float | None:
        model, examples = self._model, self._data.epoch(epoch)
        count = int(np.clip(_MADE_UP_A_CONCEPT * len(model.cuis), *_MADE_UP_AN_EPOCH))
        made_up = with_names(examples, self._names, count, rng, self._shares / self._shares.sum())
        examples += made_up
        self._optimiser.learn(examples * -(-_LEAST_AN_EPOCH // len(examples)), epoch, rng)
        model._use(self.state())
        loss = positives = 0.0
        for start in range(0, len(self._held_out), _SCORED_AT_ONCE):
            batch = self._held_out[start : start + _SCORED_AT_ONCE]
            logits, targets = model._logits(model._read(batch)), model._dense_targets(batch)
            loss += float(divergence(logits, targets).sum(dtype=float))
            positives += float(targets.sum())
        return loss / positives if positives else None
