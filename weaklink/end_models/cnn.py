"""`cnn`: stacked convolutions over a sentence's word embeddings."""

from itertools import pairwise

import numpy as np

from weaklink.end_models.backend import tf
from weaklink.end_models.features import Sentences
from weaklink.end_models.network import Tensor, embedded
from weaklink.end_models.neural_classifier import ManyHotNetwork, NeuralClassifier
from weaklink.end_models.settings import CNNSettings


class _Convolutions(ManyHotNetwork):
    """It reads a batch as one sequence with gaps between the sentences, so none is padded."""

    def __init__(self, settings: CNNSettings, features: int, concepts: int) -> None:
        super().__init__(settings.seed, settings.learning_rate)
        widths = (settings.embedding, *settings.filters)
        self.places = settings.length if settings.pooling == "flatten" else 1
        self.words = self.new_embedding(features, settings.embedding)
        self.stack = [self.new_convolution(*pair, settings.kernel) for pair in pairwise(widths)]
        self.drop = self.new_dropout(settings.dropout)
        self.concepts = self.new_output(self.places * widths[-1], concepts)

    def call(self, inputs: list[Tensor], training: bool = False) -> Tensor:
        rows, slots, sentences = inputs
        state, is_word = embedded(self.words, rows), tf.cast(slots >= 0, tf.float32)[:, None]
        for convolution in self.stack:
            state = convolution((state * is_word)[None])[0]
        pooled = tf.nn.relu(tf.math.unsorted_segment_max(state, slots, sentences * self.places))
        flat = tf.reshape(pooled, [sentences, self.places * state.shape[1]])
        return self.concepts(self.drop(flat, training=training))


class CNN(NeuralClassifier):
    """A convolutional network from a sentence's words to its concepts."""

    kind, settings_class = "cnn", CNNSettings
    settings: CNNSettings

    def _build(self) -> None:
        self._network = _Convolutions(self.settings, len(self._table), len(self.cuis))

    def _inputs(self, sentences: Sentences) -> list[np.ndarray]:
        """Return each position's row and its slot in the pooled output, which is -1 in a gap."""
        settings, slots = self.settings, sentences.owners
        if settings.pooling == "flatten":
            places = np.arange(len(slots)) - sentences.bounds[slots]
            slots = np.where(places < settings.length, slots * settings.length + places, -1)
        rows, gap = self._table.rows(sentences.tokens.hashes), settings.kernel // 2
        spread = sentences.spread(rows, gap, 0), sentences.spread(slots.astype(np.int32), gap, -1)
        return [*spread, np.array(sentences.size, np.int32)]
