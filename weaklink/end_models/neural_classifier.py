"""What `mlp` and `cnn` share: a Keras network with a sigmoid output for each concept."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from weaklink.end_models.classifier import Optimiser, SentenceClassifier
from weaklink.end_models.examples import Example, shuffled_batches
from weaklink.end_models.features import Sentences
from weaklink.end_models.network import Layers, Tensor, Trained, cross_entropy
from weaklink.end_models.settings import CNNSettings, MLPSettings


class NeuralClassifier(SentenceClassifier):
    """A sentence classifier that is a `Network`."""

    settings: MLPSettings | CNNSettings

    @abstractmethod
    def _inputs(self, sentences: Sentences) -> list[np.ndarray]: ...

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

    def _use(self, weights: Mapping[str, np.ndarray]) -> None:
        self._layers = Trained(weights)
        self._weights = self._layers.weights

    def _logits(self, sentences: Sentences) -> np.ndarray:
        return self.forward(self._layers, *self._inputs(sentences))

    def _optimiser(self) -> Optimiser:
        def arrays(batch: Sequence[Example]) -> tuple[list[np.ndarray], list[np.ndarray]]:
            return self._inputs(self._read(batch)), [self._dense_targets(batch)]

        return _Descent(self, arrays)


class _Descent:
    """Trains a neural classifier, a batch at a time."""

    def __init__(
        self,
        model: NeuralClassifier,
        arrays: Callable[[Sequence[Example]], tuple[list[np.ndarray], list[np.ndarray]]],
    ) -> None:
        from weaklink.end_models.trainer import Trainer

        settings = model.settings
        self._arrays, self._size = arrays, settings.batch_size
        rates = settings.learning_rate, settings.embedding_rate
        self._trainer = Trainer(model, *arrays([Example("any")]), rates, settings.seed)
        self.state, self.restore = self._trainer.state, self._trainer.restore

    def learn(self, examples: Sequence[Example], epoch: int, rng: np.random.Generator) -> None:
        for batch in shuffled_batches(examples, self._size, rng):
            self._trainer.step(*self._arrays(batch), epoch)
