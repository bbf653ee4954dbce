"""What `mlp` and `cnn` share: a Keras network with a sigmoid output for each concept."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from weaklink.end_models.backend import tf
from weaklink.end_models.classifier import SentenceClassifier
from weaklink.end_models.examples import Example, shuffled_batches
from weaklink.end_models.features import Sentences
from weaklink.end_models.network import Network, Tensor, pace_of
from weaklink.end_models.settings import CNNSettings, MLPSettings
from weaklink.end_models.stored import Arrays


class ManyHotNetwork(Network):
    """A network from `words`, an embedding, to `concepts`, a layer of log-odds."""

    words: Any
    concepts: Any

    def new_output(self, inputs: int, concepts: int) -> Any:
        """Return a last layer that starts at the odds of about one concept a sentence."""
        return self.new_dense(inputs, concepts, bias=-float(np.log(concepts + 1)))

    def loss_of(self, outputs: Tensor, targets: Sequence[Tensor]) -> Tensor:
        """Return the binary cross-entropy of a sentence, summed over the concepts."""
        losses = tf.nn.sigmoid_cross_entropy_with_logits(targets[0], outputs)
        return tf.reduce_mean(tf.reduce_sum(losses, 1))


class NeuralClassifier(SentenceClassifier):
    """A sentence classifier that trains a `ManyHotNetwork`."""

    settings: MLPSettings | CNNSettings
    _network: ManyHotNetwork

    @abstractmethod
    def _inputs(self, sentences: Sentences) -> list[np.ndarray]: ...

    def _learn(self, examples: list[Example], epoch: int, rng: np.random.Generator) -> None:
        for batch in shuffled_batches(examples, self.settings.batch_size, rng):
            inputs = self._inputs(Sentences.of_texts([example.text for example in batch]))
            self._network.step(inputs, [self._dense_targets(batch)], pace_of(epoch))

    def _logits(self, sentences: Sentences) -> np.ndarray:
        return self._network.run(self._inputs(sentences))

    def _weights(self, *, training: bool = False) -> Arrays:
        return self._network.arrays(training=training)

    def _restore(self, weights: Mapping[str, np.ndarray]) -> None:
        self._network.restore(weights)
