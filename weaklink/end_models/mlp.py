"""`mlp`: dense ReLU layers over a sentence's hashed words."""

import numpy as np

from weaklink.end_models.network import Layers, Tensor
from weaklink.end_models.neural_classifier import NeuralClassifier
from weaklink.end_models.settings import MLPSettings
from weaklink.end_models.terms import Terms


class MLP(NeuralClassifier):
    """A multi-layer perceptron from a sentence's word counts to its concepts."""

    kind, settings_class = "mlp", MLPSettings
    settings: MLPSettings

    def _inputs(self, sentences: Terms) -> list[np.ndarray]:
        """Return the row and sentence of each known hash. Row 0, once a sentence, is the bias."""
        hashes, owners = sentences.hashes.ravel(), sentences.owners.repeat(2)
        rows, each = self._table.rows(hashes), np.arange(sentences.size, dtype=np.int32)
        rows, owners = np.append(rows[rows > 0], 0 * each), np.append(owners[rows > 0], each)
        return [rows, owners, np.array(sentences.size, np.int32)]

    def _encode(self, layers: Layers, rows: Tensor, slots: Tensor, sentences: Tensor) -> Tensor:
        """Compute the first layer as a sum of rows, so that the counts are never made dense."""
        widths, rates = self.settings.layers, self.settings.dropout
        words = layers.embedding("words", rows, len(self._table), widths[0])
        state = layers.pool(words, slots, sentences)
        for at, width in enumerate(widths):
            state = layers.ops.maximum(layers.dense(f"dense{at}", state, width) if at else state, 0)
            state = layers.dropout(f"dropout{at}", state, rates[min(at, len(rates) - 1)])
        return state
