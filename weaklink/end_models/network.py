"""`Network`: a Keras model with its compiled steps, for batches of any size."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from weaklink.end_models.backend import keras, tf
from weaklink.end_models.stored import Arrays

Tensor = Any
_SPREAD = 0.05  # of an embedding's first values


class Network(keras.Model):
    """Subclasses make their layers with the methods here, which seed them, and define `call`.

    `call` takes the arrays of one batch in a list. `loss_of` takes what `call` returns and the
    arrays of the targets.
    """

    def __init__(self, seed: int, learning_rate: float) -> None:
        super().__init__(name="network")
        self._seeds, self._learning_rate = count(seed * 1000 + 1), learning_rate
        self._compiled: dict[str, Any] = {}

    def new_embedding(self, rows: int, width: int) -> Any:
        """Return a table of weights, of which a step updates only the rows that it reads."""
        first = keras.initializers.RandomUniform(-_SPREAD, _SPREAD, next(self._seeds))
        layer = keras.layers.Embedding(rows, width, first)
        layer.build()
        return layer

    def new_dense(self, inputs: int, width: int, activation: Any = None, bias: float = 0) -> Any:
        """Return a dense layer."""
        layer = keras.layers.Dense(
            width,
            activation,
            kernel_initializer=keras.initializers.GlorotUniform(next(self._seeds)),
            bias_initializer=keras.initializers.Constant(bias),
        )
        layer.build((None, inputs))
        return layer

    def new_convolution(self, inputs: int, filters: int, kernel: int) -> Any:
        """Return a ReLU convolution that keeps the sequence's length."""
        first = keras.initializers.GlorotUniform(next(self._seeds))
        layer = keras.layers.Conv1D(
            filters, kernel, padding="same", activation="relu", kernel_initializer=first
        )
        layer.build((1, None, inputs))
        return layer

    def new_dropout(self, rate: float) -> Any:
        """Return a dropout layer."""
        return keras.layers.Dropout(rate, seed=next(self._seeds))

    def build(self, input_shape: Any) -> None:
        """Do nothing, as every layer is built when it is made."""

    def loss_of(self, outputs: Any, targets: Sequence[Tensor]) -> Tensor:
        """Return a batch's loss."""
        raise NotImplementedError

    @cached_property
    def _adam(self) -> Any:
        optimizer = _LazyAdam(self._learning_rate, name="adam")
        optimizer.build(self.trainable_variables)
        return optimizer

    def run(self, inputs: Sequence[np.ndarray]) -> Any:
        """Return the outputs for a batch, as arrays."""
        outputs = self._graph("run", lambda *batch: self(list(batch)), inputs)
        return tf.nest.map_structure(lambda tensor: tensor.numpy(), outputs)

    def step(
        self, inputs: Sequence[np.ndarray], targets: Sequence[np.ndarray], pace: float
    ) -> None:
        """Learn from a batch, at `pace` times the learning rate."""
        adam, split = self._adam, len(inputs)

        def step(pace: Tensor, *batch: Tensor) -> None:
            with tf.GradientTape() as tape:
                loss = self.loss_of(self(list(batch[:split]), training=True), batch[split:])
            adam.learning_rate = pace * self._learning_rate
            adam.apply(tape.gradient(loss, self.trainable_variables), self.trainable_variables)

        self._graph("step", step, [np.array(pace, np.float32), *inputs, *targets])

    def _graph(self, name: str, function: Callable[..., Any], arrays: Sequence[np.ndarray]) -> Any:
        """Call `function` as a graph that is traced once, whatever the arrays' first dimensions."""
        if name not in self._compiled:
            shapes = [tf.TensorSpec([None, *a.shape[1:]][: a.ndim], a.dtype) for a in arrays]
            traced = tf.function(function, autograph=False)
            self._compiled[name] = traced.get_concrete_function(*shapes)
        return self._compiled[name](*map(tf.constant, arrays))

    def arrays(self, *, training: bool = False) -> Arrays:
        """Return the weights, and if `training` the state of the dropout and the optimiser."""
        held = self._held(training)
        return {name: variable.numpy() for name, variable in held.items()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take over what `arrays` returned."""
        for name, variable in self._held("state-0" in arrays).items():
            variable.assign(arrays[name])

    def _held(self, training: bool) -> dict[str, Any]:
        state = [*self._adam.variables, *self.non_trainable_variables] if training else []
        weights = {f"weight-{at}": v for at, v in enumerate(self.trainable_variables)}
        return weights | {f"state-{at}": v for at, v in enumerate(state)}


class _LazyAdam(keras.optimizers.Adam):
    """Adam that leaves alone the rows of an embedding that a batch did not read.

    A step then costs what its batch does, however many words have weights. Those rows get no
    momentum, which would be stale by the time they are read again.
    """

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        if not isinstance(gradient, tf.IndexedSlices):
            super().update_step(gradient, variable, learning_rate)
            return
        rows, values = gradient.indices, gradient.values
        velocity = self._velocities[self._get_variable_index(variable)].value
        squares = 0.95 * tf.gather(velocity, rows) + 0.05 * tf.square(values)
        velocity.scatter_update(tf.IndexedSlices(squares, rows))
        change = learning_rate * values * tf.math.rsqrt(squares + self.epsilon**2)
        variable.scatter_sub(tf.IndexedSlices(change, rows))


def embedded(embedding: Any, rows: Tensor) -> Tensor:
    """Look up rows, reading each once so that its gradient comes summed. Keeps their shape."""
    distinct, where = tf.unique(tf.reshape(rows, [-1]))
    return tf.gather(tf.gather(embedding.embeddings, distinct), tf.reshape(where, tf.shape(rows)))


def pace_of(epoch: int) -> float:
    """Return the share of the learning rate that an epoch uses."""
    return 1 / (1 + 0.3 * epoch)
