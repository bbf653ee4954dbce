"""How a network is written: once, as a function of its `Layers`.

Keras trains that function (see `trainer`). NumPy evaluates the same function for predictions, so
a trained model starts without importing TensorFlow, and can afford to read each document alone.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numba import njit

Tensor = Any
#: The arrays that a network reads, and those that its loss does.
Batch = tuple[list[np.ndarray], list[np.ndarray]]


class Layers(Protocol):
    """Layers by name. In training, each is made when it is first called."""

    #: `numpy`, or `keras.ops`, which spells its functions in the same way.
    ops: Any

    def embedding(self, name: str, rows: Tensor, size: int, width: int) -> Tensor:
        """Look rows up in a table of shape (size, width)."""

    def dense(self, name: str, state: Tensor, width: int, bias: float = 0) -> Tensor:
        """Apply a dense layer without an activation. `bias` is its bias's first value."""

    def convolution(self, name: str, state: Tensor, filters: int, kernel: int) -> Tensor:
        """Apply a ReLU convolution along the first axis, keeping its length."""

    def dropout(self, name: str, state: Tensor, rate: float) -> Tensor:
        """Drop a share of the values, in training only."""

    def pool(self, state: Tensor, slots: Tensor, count: Tensor, *, maximum: bool = False) -> Tensor:
        """Sum the rows of each slot, or take their maximum and 0. Slot -1 is left out."""


class Network(Protocol):
    """What is computed from a batch's arrays, and what training minimises."""

    def forward(self, layers: Layers, *inputs: Tensor) -> Any:
        """Return the outputs."""

    def loss(self, layers: Layers, outputs: Any, *targets: Tensor) -> Tensor:
        """Return the loss, of what `forward` returned."""


class Trained:
    """`Layers` with fixed weights, on NumPy. Each method is the twin of one Keras layer."""

    ops: Any = np

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = {name: array for name, array in weights.items() if "state." not in name}

    def embedding(self, name: str, rows: np.ndarray, size: int, width: int) -> np.ndarray:  # noqa: D102
        return self.weights[f"{name}.embeddings"].take(rows, 0)

    def dense(self, name: str, state: np.ndarray, width: int, bias: float = 0) -> np.ndarray:  # noqa: D102
        return state @ self.weights[f"{name}.kernel"] + self.weights[f"{name}.bias"]

    def convolution(self, name: str, state: np.ndarray, filters: int, kernel: int) -> np.ndarray:  # noqa: D102
        windows = _windows(state, kernel)
        summed = windows @ self.weights[f"{name}.kernel"].reshape(-1, filters)
        return np.maximum(summed + self.weights[f"{name}.bias"], 0)

    def dropout(self, name: str, state: np.ndarray, rate: float) -> np.ndarray:  # noqa: D102
        return state

    def pool(  # noqa: D102
        self, state: np.ndarray, slots: np.ndarray, count: np.ndarray, *, maximum: bool = False
    ) -> np.ndarray:
        return _pool(state.reshape(-1, state.shape[-1]), slots.ravel(), int(count), maximum)


def cross_entropy(ops: Any, logits: Tensor, targets: Tensor) -> Tensor:
    """Return the binary cross-entropy of each log-odds against a soft target."""
    return ops.maximum(logits, 0) + ops.log1p(ops.exp(-ops.abs(logits))) - targets * logits


def divergence(logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the cross-entropy less the targets' own entropy, so that a perfect model has 0."""
    losses, is_soft = cross_entropy(np, logits, targets), (targets > 0) & (targets < 1)
    soft = targets[is_soft]
    losses[is_soft] += soft * np.log(soft) + (1 - soft) * np.log1p(-soft)
    return losses


def unit(ops: Any, vectors: Tensor) -> Tensor:
    """Scale each row to length 1, or leave it at 0."""
    return vectors / ops.sqrt(ops.sum(vectors * vectors, axis=1, keepdims=True) + 1e-12)


@njit(cache=True)
def _windows(state: np.ndarray, kernel: int) -> np.ndarray:
    """Set each row's neighbours side by side, with zeros past the ends as Keras pads them."""
    size, width = state.shape
    windows = np.zeros((size, kernel * width), np.float32)
    for row in range(size):
        for place in range(kernel):
            source = row + place - (kernel - 1) // 2
            if 0 <= source < size:
                for column in range(width):
                    windows[row, place * width + column] = state[source, column]
    return windows


@njit(cache=True)
def _pool(state: np.ndarray, slots: np.ndarray, count: int, maximum: bool) -> np.ndarray:
    pooled = np.zeros((count, state.shape[1]), np.float32)
    for row, slot in enumerate(slots):
        if slot >= 0:
            into, values = pooled[slot], state[row]
            for column in range(len(into)):
                held, value = into[column], values[column]
                into[column] = max(held, value) if maximum else held + value
    return pooled
