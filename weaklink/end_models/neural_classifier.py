"""What `mlp` and `cnn` share: a Keras network with a sigmoid output for each concept."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from weaklink.end_models.classifier import Optimiser, SentenceClassifier
from weaklink.end_models.examples import Example, shuffled_batches
from weaklink.end_models.features import Sentences
from weaklink.end_models.network import Batch, Layers, Tensor, Trained, cross_entropy
from weaklink.end_models.settings import CNNSettings, MLPSettings
from weaklink.end_models.terms import Terms


class NeuralClassifier(SentenceClassifier):
    """A sentence classifier that is a `Network`."""

    settings: MLPSettings | CNNSettings

    @abstractmethod
    def _inputs(self, sentences: Terms) -> list[np.ndarray]: ...

    @abstractmethod
    def _encode(self, layers: Layers, rows: Tensor, slots: Tensor, sentences: Tensor) -> Tensor:
        """Return a vector for each sentence, from what `_inputs` returned."""

    def forward(self, layers: Layers, *inputs: Tensor) -> Tensor:
        """Return each sentence's log-odds. They start at about one concept a sentence."""
        concepts = len(self.cuis)
        return layers.dense(
            "concepts", self._encode(layers, *inputs), concepts, -np.log(concepts + 1)
        )

    def loss(self, layers: Layers, outputs: Tensor, *targets: Tensor) -> Tensor:
        """Return a sentence's binary cross-entropy, summed over the concepts."""
        ops = layers.ops
        return ops.mean(ops.sum(cross_entropy(ops, outputs, targets[0]), axis=1))

    def word_vectors(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the first layer's weights for each of these words that has any."""
        terms, table = (
            self._glossary.terms(Sentences.of_texts(words)),
            self._weights["words.embeddings"],
        )
        is_one = np.diff(terms.bounds) == 1
        rows = self._table.rows(terms.hashes[terms.bounds[:-1][is_one]])
        known = zip(compress(words, is_one), rows, strict=True)
        return {word: table[own[own > 0]].sum(0) for word, own in known if own.any()}

    def concept_vectors(self) -> dict[str, np.ndarray]:
        """Return each concept's weights in the last layer, less what all concepts share."""
        kernel = self._weights["concepts.kernel"].T
        return dict(zip(self.cuis, kernel - kernel.mean(0), strict=True))

    def _use(self, weights: Mapping[str, np.ndarray]) -> None:
        self._layers = Trained(weights)
        self._weights = self._layers.weights

    def _logits(self, sentences: Terms) -> np.ndarray:
        return self.forward(self._layers, *self._inputs(sentences))

    def _optimiser(self) -> Optimiser:
        return _Descent(self)

    def _batch(self, examples: Sequence[Example], rng: np.random.Generator | None = None) -> Batch:
        return self._inputs(self._read(examples, rng)), [self._dense_targets(examples)]


class _Descent:
    """Trains a neural classifier, a batch at a time."""

    def __init__(self, model: NeuralClassifier) -> None:
        from weaklink.end_models.trainer import Trainer

        settings = model.settings
        self._arrays, self._size = model._batch, settings.batch_size
        rates = settings.learning_rate, settings.embedding_rate
        self._trainer = Trainer(model, *model._batch([Example("any")]), rates, settings.seed)
        self.state, self.restore = self._trainer.state, self._trainer.restore

    def learn(self, examples: Sequence[Example], epoch: int, rng: np.random.Generator) -> None:
        batches = shuffled_batches(examples, self._size, rng)
        self._trainer.learn((self._arrays(batch, rng) for batch in batches), len(batches), epoch)
