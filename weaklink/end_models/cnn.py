"""`cnn`: stacked convolutions over a sentence's word embeddings."""

import numpy as np

from weaklink.end_models.network import Layers, Tensor
from weaklink.end_models.neural_classifier import NeuralClassifier
from weaklink.end_models.settings import CNNSettings
from weaklink.end_models.terms import Terms


class CNN(NeuralClassifier):
    """A convolutional network from a sentence's words to its concepts.

    It reads a batch as one sequence with gaps between the sentences, so none is padded.
    """

    kind, settings_class = "cnn", CNNSettings
    settings: CNNSettings

    def _inputs(self, sentences: Terms) -> list[np.ndarray]:
        """Return each position's rows and its slot in the pooled output, which is -1 in a gap."""
        settings, slots = self.settings, sentences.owners
        if settings.pooling == "flatten":
            places = np.arange(len(slots)) - sentences.bounds[slots]
            slots = np.where(places < settings.length, slots * settings.length + places, -1)
        rows, gap = self._table.rows(sentences.hashes), settings.kernel // 2
        spread = sentences.spread(rows, gap, 0), sentences.spread(slots.astype(np.int32), gap, -1)
        return [*spread, np.array(sentences.size, np.int32)]

    def _encode(self, layers: Layers, rows: Tensor, slots: Tensor, sentences: Tensor) -> Tensor:
        settings, ops = self.settings, layers.ops
        places = settings.length if settings.pooling == "flatten" else 1
        words = layers.embedding("words", rows, len(self._table), settings.embedding)
        state = ops.sum(words, axis=1)
        for at, filters in enumerate(settings.filters):
            without_gaps = ops.where(slots[:, None] >= 0, state, 0.0)
            state = layers.convolution(f"convolution{at}", without_gaps, filters, settings.kernel)
        pooled = layers.pool(state, slots, sentences * places, maximum=True)
        flat = ops.reshape(pooled, (-1, places * settings.filters[-1]))
        return layers.dropout("dropout", flat, settings.dropout)
