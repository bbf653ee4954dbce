"""Training a `Network` with Keras layers, on a GPU if TensorFlow finds one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from weaklink.end_models.backend import keras, tf
from weaklink.end_models.network import Batch, Network, Tensor
from weaklink.end_models.stored import Arrays

_SPREAD = 0.05  # of an embedding's first values
_EPSILON = 1e-4  # a gradient well below this is noise, and is not scaled up
_DECAY = 0.3  # an epoch's learning rate is the first's over 1 + _DECAY * epoch


class KerasLayers:
    """`Layers` that train. Each gets a seed of its own, so no global generator is touched."""

    ops = keras.ops

    def __init__(self, seed: int) -> None:
        self.made: dict[str, Any] = {}
        self.training, self._seed = True, seed

    def _layer(self, name: str, make: Callable[[int], Any]) -> Any:
        if name not in self.made:
            self.made[name] = make(self._seed * 1000 + len(self.made) + 1)
        return self.made[name]

    def embedding(self, name: str, rows: Tensor, size: int, width: int) -> Tensor:
        """Read each row once, so that its gradient comes summed."""
        first = partial(keras.initializers.RandomUniform, -_SPREAD, _SPREAD)
        layer = self._layer(name, lambda seed: keras.layers.Embedding(size, width, first(seed)))
        distinct, where = tf.unique(tf.reshape(rows, [-1]))
        return tf.gather(layer(distinct), tf.reshape(where, tf.shape(rows)))

    def dense(self, name: str, state: Tensor, width: int, bias: float = 0) -> Tensor:  # noqa: D102
        make = partial(keras.layers.Dense, bias_initializer=keras.initializers.Constant(bias))
        return self._layer(name, lambda seed: make(width, kernel_initializer=_glorot(seed)))(state)

    def convolution(self, name: str, state: Tensor, filters: int, kernel: int) -> Tensor:  # noqa: D102
        make = partial(keras.layers.Conv1D, filters, kernel, padding="same", activation="relu")
        layer = self._layer(name, lambda seed: make(kernel_initializer=_glorot(seed)))
        return tf.squeeze(layer(tf.expand_dims(state, 0)), 0)

    def dropout(self, name: str, state: Tensor, rate: float) -> Tensor:  # noqa: D102
        layer = self._layer(name, lambda seed: keras.layers.Dropout(rate, seed=seed))
        return layer(state, training=self.training)

    def pool(self, state: Tensor, slots: Tensor, count: Tensor, *, maximum: bool = False) -> Tensor:  # noqa: D102
        if maximum:
            return tf.nn.relu(tf.math.unsorted_segment_max(state, slots, count))
        return tf.math.unsorted_segment_sum(state, slots, count)


def _glorot(seed: int) -> Any:
    return keras.initializers.GlorotUniform(seed)


class Trainer:
    """A network's Keras layers and optimiser.

    Parameters
    ----------
    inputs, targets
        The arrays of any batch. Later ones may differ from them in their first dimensions.
    rates
        The learning rates: Adam's for the dense layers, and Adagrad's for the embeddings.
    """

    def __init__(
        self,
        network: Network,
        inputs: Sequence[np.ndarray],
        targets: Sequence[np.ndarray],
        rates: tuple[float, float],
        seed: int,
    ) -> None:
        self.layers = layers = KerasLayers(seed)
        network.loss(layers, network.forward(layers, *map(tf.constant, inputs)), *targets)
        weights = {
            f"{name}.{weight.name}": weight
            for name, layer in layers.made.items()
            for weight in layer.trainable_weights
        }
        tables = [weight for weight in weights.values() if weight.name == "embeddings"]
        dense = [weight for weight in weights.values() if weight.name != "embeddings"]
        adagrads = [_RowAdagrad(table, rates[1]) for table in tables]
        adam = keras.optimizers.Adam(rates[0], epsilon=_EPSILON)
        adam.build(dense)
        state = [*adam.variables, *(adagrad.squares for adagrad in adagrads)]
        state += [seed for layer in layers.made.values() for seed in layer.non_trainable_variables]
        self._variables = weights | {f"state.{at}": held for at, held in enumerate(state)}

        def step(pace: Tensor, *batch: Tensor) -> None:
            with tf.GradientTape() as tape:
                outputs = network.forward(layers, *batch[: len(inputs)])
                loss = network.loss(layers, outputs, *batch[len(inputs) :])
            of_dense, of_tables = tape.gradient(loss, [dense, tables])
            adam.learning_rate = pace * rates[0]
            adam.apply(of_dense, dense)
            for adagrad, gradient in zip(adagrads, of_tables, strict=True):
                adagrad.apply(gradient, pace)

        arrays = [np.ones((), np.float32), *inputs, *targets]
        shapes = [tf.TensorSpec([None, *a.shape[1:]][: a.ndim], a.dtype) for a in arrays]
        self._step = tf.function(step, autograph=False).get_concrete_function(*shapes)

    def learn(self, batches: Iterable[Batch], count: int, epoch: int) -> None:
        """Train on `count` batches, ever more gently, so that an epoch ends on settled weights."""
        for number, (inputs, targets) in enumerate(batches):
            pace = np.float32((1 - number / count) / (1 + _DECAY * epoch))
            self._step(*map(tf.constant, [pace, *inputs, *targets]))

    def state(self) -> Arrays:
        """Return the weights and, as `state.N`, the state of the optimiser and the dropout."""
        return {name: variable.numpy() for name, variable in self._variables.items()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take over all or part of a `state`."""
        for name, array in state.items():
            self._variables[name].assign(array)


class _RowAdagrad:
    """Adagrad for an embedding, with one accumulator a row.

    A step costs what its batch does, however many rows there are. A rare word learns from its
    few sentences at once, while a common one's steps shrink.
    """

    def __init__(self, table: Any, rate: float) -> None:
        self._table, self._rate = table, rate
        self.squares = tf.Variable(tf.zeros((table.shape[0], 1)), trainable=False)

    def apply(self, gradient: Any, pace: Tensor) -> None:
        rows, values = gradient.indices, gradient.values
        squares = tf.gather(self.squares, rows) + tf.reduce_mean(values**2, 1, keepdims=True)
        self.squares.scatter_update(tf.IndexedSlices(squares, rows))
        change = tf.sqrt(pace) * self._rate * values * tf.math.rsqrt(squares + _EPSILON**2)
        self._table.value.scatter_sub(tf.IndexedSlices(change, rows))
