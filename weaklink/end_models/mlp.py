"""`mlp`: dense ReLU layers over a sentence's hashed words."""

from itertools import pairwise

import numpy as np

from weaklink.end_models.backend import tf
from weaklink.end_models.features import Sentences
from weaklink.end_models.network import Tensor, embedded
from weaklink.end_models.neural_classifier import ManyHotNetwork, NeuralClassifier
from weaklink.end_models.settings import MLPSettings


class _Perceptron(ManyHotNetwork):
    """The first layer is dense over word counts, computed as a sum of the words' rows."""

    def __init__(self, settings: MLPSettings, features: int, concepts: int) -> None:
        super().__init__(settings.seed, settings.learning_rate)
        widths, rates = settings.layers, settings.dropout
        self.words = self.new_embedding(features, widths[0])
        self.first_bias = self.add_weight((widths[0],), "zeros")
        self.hidden = [self.new_dense(*pair, "relu") for pair in pairwise(widths)]
        self.drops = [self.new_dropout(rates[min(at, len(rates) - 1)]) for at in range(len(widths))]
        self.concepts = self.new_output(widths[-1], concepts)

    def call(self, inputs: list[Tensor], training: bool = False) -> Tensor:
        rows, owners, sentences = inputs
        summed = tf.math.unsorted_segment_sum(embedded(self.words, rows), owners, sentences)
        state = self.drops[0](tf.nn.relu(summed + self.first_bias), training=training)
        for layer, drop in zip(self.hidden, self.drops[1:], strict=True):
            state = drop(layer(state), training=training)
        return self.concepts(state)


class MLP(NeuralClassifier):
    """A multi-layer perceptron from a sentence's words to its concepts."""

    kind, settings_class = "mlp", MLPSettings
    settings: MLPSettings

    def _build(self) -> None:
        self._network = _Perceptron(self.settings, len(self._table), len(self.cuis))

    def _terms(self, sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
        return sentences.terms(self.settings.bigrams)

    def _inputs(self, sentences: Sentences) -> list[np.ndarray]:
        hashes, owners = self._terms(sentences)
        rows = self._table.rows(hashes)
        return [rows[rows > 0], owners[rows > 0], np.array(sentences.size, np.int32)]
